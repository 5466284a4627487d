package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// maxWidth is the most values in a row, at any point of a network.
const maxWidth = 1 << 24

func (s *Step) hasWeights() bool { return s.Weights.Rows != 0 || s.Weights.Cols != 0 }

// Width returns the number of values that the stack makes of a row with the
// given number of values.
func (s Stack) Width(input int) int {
	for i := range s {
		if s[i].hasWeights() {
			input = s[i].Weights.Rows
		}
	}
	return input
}

// Width returns the number of values in an embedding. The network is valid.
func (n *Network) Width() int { return n.Paths[0].outputWidth() + min(len(n.Lift), 1) }

func (p *Path) outputWidth() int {
	trunk := p.Trunk.Width(p.Width)
	if len(p.Branches) == 0 {
		return trunk
	}
	width := 0
	for _, branch := range p.Branches {
		width += branch.Width(trunk)
	}
	return width
}

// Validate reports the first reason why the network cannot encode: shapes that
// do not meet, an unknown activation, or a number that is not finite.
func (n *Network) Validate() error {
	if len(n.Paths) == 0 {
		return errors.New("the network has no path")
	}
	seen := checked{}
	for i := range n.Paths {
		if err := seen.path(n, &n.Paths[i]); err != nil {
			return fmt.Errorf("path %d of the network: %w", i, err)
		}
	}
	if n.Parts < 0 || n.Parts > 1 && n.Width()%n.Parts != 0 {
		return fmt.Errorf("an embedding of %d values does not have %d equal parts", n.Width(), n.Parts)
	}
	// Every path gives these stacks the same width, so one check serves all.
	first := &n.Paths[0]
	if err := seen.stack(n.Lift, first.outputWidth()); err != nil {
		return fmt.Errorf("the lift: %w", err)
	}
	if values := n.Lift.Width(first.outputWidth()); len(n.Lift) > 0 && values != 1 {
		return fmt.Errorf("the lift gives %d values, and must give one", values)
	}
	if err := seen.stack(n.Decoder, first.Trunk.Width(first.Width)); err != nil {
		return fmt.Errorf("the decoder: %w", err)
	}
	if err := seen.stack(n.ViewClassifier, first.Width); err != nil {
		return fmt.Errorf("the view classifier: %w", err)
	}
	if scores := n.ViewClassifier.Width(first.Width); len(n.ViewClassifier) > 0 && scores != len(n.Paths) {
		return fmt.Errorf("the view classifier gives %d scores for %d paths", scores, len(n.Paths))
	}
	return nil
}

// tensorID is the same for two matrices that are one window on one memory.
type tensorID struct {
	first              *float32
	rows, cols, stride int
}

func identify(m blas.Matrix) tensorID { return tensorID{&m.Data[0], m.Rows, m.Cols, m.Stride} }

func asRow(values []float32) blas.Matrix { return blas.Wrap(1, len(values), values) }

// checked holds the tensors known to be finite, so a shared one is read once.
type checked map[tensorID]bool

func (c checked) path(n *Network, p *Path) error {
	if p.Width < 1 || p.Width > maxWidth {
		return fmt.Errorf("its input has %d values, outside 1 to %d", p.Width, maxWidth)
	}
	if err := c.stack(p.Trunk, p.Width); err != nil {
		return fmt.Errorf("trunk: %w", err)
	}
	trunk := p.Trunk.Width(p.Width)
	for i, branch := range p.Branches {
		if err := c.stack(branch, trunk); err != nil {
			return fmt.Errorf("branch %d: %w", i, err)
		}
	}
	switch first, width := &n.Paths[0], p.outputWidth(); {
	case width > maxWidth:
		return fmt.Errorf("its embedding has %d values; the limit is %d", width, maxWidth)
	case width != first.outputWidth():
		return fmt.Errorf("its embedding has %d values, and that of path 0 has %d", width, first.outputWidth())
	case len(n.Decoder) > 0 && trunk != first.Trunk.Width(first.Width):
		return errors.New("a decoder needs equally wide trunks")
	case len(n.ViewClassifier) > 0 && p.Width != first.Width:
		return errors.New("a view classifier needs equally wide inputs")
	}
	return nil
}

func (c checked) stack(s Stack, width int) error {
	for i := range s {
		step := &s[i]
		if err := step.checkShape(width); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
		for _, tensor := range []blas.Matrix{asRow(step.Shift), asRow(step.Scale), step.Weights, asRow(step.Bias)} {
			if !c.finite(tensor) {
				return fmt.Errorf("step %d holds NaN or infinity", i)
			}
		}
		width = s[i : i+1].Width(width)
	}
	return nil
}

func (s *Step) checkShape(input int) error {
	output := input
	if w := s.Weights; s.hasWeights() {
		output = w.Rows
		if w.Cols != input || w.Rows < 1 || w.Rows > maxWidth || w.Stride < w.Cols || len(w.Data) < (w.Rows-1)*w.Stride+w.Cols {
			return fmt.Errorf("weights of %d x %d do not fit an input of %d values", w.Rows, w.Cols, input)
		}
	}
	fits := func(values []float32, width int) bool { return values == nil || len(values) == width }
	switch {
	case !fits(s.Shift, input) || !fits(s.Scale, input):
		return fmt.Errorf("the shift or scale does not have the input's %d values", input)
	case !fits(s.Bias, output):
		return fmt.Errorf("the bias has %d values for %d outputs", len(s.Bias), output)
	case !slices.Contains([]Activation{Linear, Sigmoid, Tanh, Root}, s.Activation):
		return fmt.Errorf("unknown activation %.20q", s.Activation)
	case s.Length < 0 || !isFinite(float64(s.Length)):
		return fmt.Errorf("%g is not a length", s.Length)
	}
	return nil
}

func (c checked) finite(m blas.Matrix) bool {
	if m.Cols == 0 || c[identify(m)] {
		return true
	}
	for i := range m.Rows {
		if !allFinite(m.Row(i)) {
			return false
		}
	}
	c[identify(m)] = true
	return true
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// allFinite looks at single values only if their sum, which is fast, is not finite.
func allFinite(values []float32) bool {
	return isFinite(kernels.Sum(values)) || !slices.ContainsFunc(values, func(v float32) bool { return !isFinite(float64(v)) })
}
