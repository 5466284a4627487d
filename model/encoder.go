package model

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/crossview-ml/crossview/blas"
)

// UnknownView stands for the view of a row that comes without one. The
// network's view classifier then chooses it.
const UnknownView = -1

// ErrViewNeeded is returned for a row of unknown view when the network has
// several paths and no view classifier.
var ErrViewNeeded = errors.New("the model encodes each view in its own way, and needs to be told each row's view")

// RowError names the first row of a call that has no valid output. The call
// has still encoded every row that has one.
type RowError struct {
	// Row counts from 0.
	Row int
}

func (e *RowError) Error() string {
	return fmt.Sprintf("row %d holds NaN, infinity or values too large to encode", e.Row+1)
}

// Encoder runs a network. It is safe for concurrent use, and its scratch memory
// grows with the number of processors, not of callers. Once warm, the methods
// that take a destination allocate nothing.
//
// A view is an index into the network's paths; a network with a single path
// ignores it. A destination never overlaps the input, and one of the wrong
// shape is a reason to panic.
type Encoder struct {
	network *Network
	runner  *runner
	// Programs are compiled on first use, since most callers use few of them.
	paths, decoders []func() *program
	classifier      func() *program
}

// NewEncoder returns an encoder for a network, which must not change afterwards.
func NewEncoder(n *Network) (*Encoder, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	e := &Encoder{network: n, runner: newRunner()}
	c := newCompiler()
	for _, path := range n.Paths {
		e.paths = append(e.paths, sync.OnceValue(func() *program { return c.compile(path, n.Lift, true) }))
		e.decoders = append(e.decoders, sync.OnceValue(func() *program {
			return c.compile(Path{Width: path.Width, Trunk: slices.Concat(path.Trunk, n.Decoder)}, nil, false)
		}))
	}
	e.classifier = sync.OnceValue(func() *program {
		return c.compile(Path{Width: n.Paths[0].Width, Trunk: n.ViewClassifier}, nil, false)
	})
	return e, nil
}

// Encode sets each row of dst to the embedding of that row of x. All rows have
// the given view, which may be UnknownView.
func (e *Encoder) Encode(dst, x blas.Matrix, view int) error {
	return e.runView(e.paths, dst, x, view)
}

// EncodeMixed is Encode for rows that each have their own view.
func (e *Encoder) EncodeMixed(dst, x blas.Matrix, views []int) error {
	if len(views) != x.Rows {
		panic("model: one view is needed for each row")
	}
	if len(e.paths) == 1 {
		return e.Encode(dst, x, 0)
	}
	for _, view := range views {
		if _, err := e.pathOf(view, x.Cols); err != nil {
			return err
		}
	}
	return e.runMixed(e.paths, dst, x, views)
}

// Decode returns the decoder's output for each row of x: the virtual frontal
// images of an SME network.
func (e *Encoder) Decode(x blas.Matrix, view int) (blas.Matrix, error) {
	n := e.network
	if len(n.Decoder) == 0 {
		return blas.Matrix{}, errors.New("the model has no decoder; only SME trains one")
	}
	dst := blas.New(x.Rows, n.Decoder.Width(n.Paths[0].Trunk.Width(n.Paths[0].Width)))
	return dst, e.runView(e.decoders, dst, x, view)
}

// PathOf returns the index of the path that encodes a view, or UnknownView if
// the view classifier is to choose it.
func (n *Network) PathOf(view int) (int, error) {
	switch {
	case len(n.Paths) == 1:
		return 0, nil
	case view == UnknownView && len(n.ViewClassifier) == 0:
		return 0, ErrViewNeeded
	case view < UnknownView || view >= len(n.Paths):
		return 0, fmt.Errorf("the model has no view %d; its views are 0 to %d", view, len(n.Paths)-1)
	}
	return view, nil
}

// pathOf is PathOf for rows of the given width, which must suit the path.
func (e *Encoder) pathOf(view, width int) (int, error) {
	path, err := e.network.PathOf(view)
	if want := e.network.Paths[max(path, 0)].Width; err == nil && width != want {
		err = fmt.Errorf("the rows have %d values, and the model expects %d", width, want)
	}
	return path, err
}

func (e *Encoder) runView(programs []func() *program, dst, x blas.Matrix, view int) error {
	view, err := e.pathOf(view, x.Cols)
	if err != nil {
		return err
	}
	if view == UnknownView {
		return e.runMixed(programs, dst, x, nil)
	}
	b := e.runner.start(dst, x)
	b.run(programs[view](), nil)
	return b.finish()
}

// runMixed gathers the rows of each view, so that they share the reading of its
// weights. Nil views are all unknown.
func (e *Encoder) runMixed(programs []func() *program, dst, x blas.Matrix, views []int) error {
	const sortedRows = 4096 // bounds the call's own memory
	if dst.Rows != x.Rows {
		panic("model: the destination has the wrong shape")
	}
	b := e.runner.start(dst, x)
	bad := x.Rows
	for start := 0; start < x.Rows; start += sortedRows {
		end := min(start+sortedRows, x.Rows)
		b.x, b.bad, b.views = x.RowRange(start, end), end-start, b.views[:0]
		for row := start; row < end; row++ {
			view := UnknownView
			if views != nil {
				view = views[row]
			}
			b.views = append(b.views, view)
		}
		e.classify(b)
		b.dst = dst.RowRange(start, end)
		for view, program := range programs {
			if rows := b.pick(view); len(rows) > 0 {
				b.run(program(), rows)
			}
		}
		if start+b.bad < end {
			bad = min(bad, start+b.bad)
		}
	}
	b.x, b.bad = x, bad
	return b.finish()
}

// classify replaces each unknown view in the batch by the likeliest one.
func (e *Encoder) classify(b *batch) {
	rows := b.pick(UnknownView)
	if len(rows) == 0 {
		return
	}
	b.dst = b.scores.Matrix(b.x.Rows, len(e.paths))
	b.run(e.classifier(), rows)
	for _, row := range rows {
		// NaN scores match nothing; their row has been rejected already.
		scores := b.dst.Row(row)
		b.views[row] = slices.Index(scores, slices.Max(scores))
	}
}

// pick returns the batch's rows of one view. They are valid until its next call.
func (b *batch) pick(view int) []int {
	b.picked = b.picked[:0]
	for row, v := range b.views {
		if v == view {
			b.picked = append(b.picked, row)
		}
	}
	return b.picked
}
