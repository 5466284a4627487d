package face

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/internal/pool"
)

// Options adjusts one pass over a set. None of it changes an image's row.
type Options struct {
	// Training adds the mirror images, if the settings ask for them.
	Training bool
	// SkipFaceless lists images without a face in Result.Skipped. Otherwise they
	// are an error, which names them and wraps [ErrNoFace].
	SkipFaceless bool
	// Grey fills Result.Grey.
	Grey bool
	// Progress, if set, is called after each image, by one goroutine at a time.
	Progress func(done, total int)
}

// Result is a described set, or a batch of one.
type Result struct {
	// Set has a row for each image that was not skipped, in order, with its label,
	// view and name. If the settings have yaw bins, those are the views.
	Set *dataset.Set
	// Mirrored is how many of Set's rows, the last ones, are mirror images.
	Mirrored int
	// Rows gives, for each row of Set, the row of the input that it came from.
	Rows []int
	// Grey has each row's grey levels, from 0 to 1, at the working size.
	Grey blas.Matrix
	// Skipped names the images without a face, and Crowded those with several.
	Skipped, Crowded []string
}

// Describe describes the images of a set in parallel. It holds one decoded image
// for each thread at a time.
func (e *Extractor) Describe(ctx context.Context, set *dataset.Set, options Options) (*Result, error) {
	images, err := newSource(set)
	if err != nil {
		return nil, err
	}
	result, err := e.describeRange(ctx, images, 0, images.count, options)
	if err == nil && len(result.Rows) == 0 {
		return nil, noFaceError(result.Skipped)
	}
	return result, err
}

// Batches is Describe for size images at a time, so that the rows need not fit in
// memory either. A batch has no rows if all its images were skipped. An error
// ends the sequence.
func (e *Extractor) Batches(ctx context.Context, set *dataset.Set, size int, options Options) iter.Seq2[*Result, error] {
	if size < 1 {
		panic("face: a batch needs a positive size")
	}
	return func(yield func(*Result, error) bool) {
		images, err := newSource(set)
		if err != nil {
			yield(nil, err)
			return
		}
		for start := 0; start < images.count; start += size {
			result, err := e.describeRange(ctx, images, start, start+min(size, images.count-start), options)
			if !yield(result, err) || err != nil {
				return
			}
		}
	}
}

func noFaceError(names []string) error {
	const shown = 20
	if len(names) == 1 {
		return fmt.Errorf("%s: %w", names[0], ErrNoFace)
	}
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += ", ..."
	}
	return fmt.Errorf("%w in %d images: %s", ErrNoFace, len(names), list)
}

// batch holds the work on consecutive images. Image i fills row i of x and grey,
// and its mirror image fills row i + len(outcomes).
type batch struct {
	images   source
	start    int
	x, grey  blas.Matrix
	outcomes []outcome
}

type outcome struct {
	yaw   float64
	faces int
	err   error
}

func (e *Extractor) describeRange(ctx context.Context, images source, start, end int, options Options) (*Result, error) {
	rows := end - start
	if options.Training && e.settings.Mirror {
		rows *= 2
	}
	columns := e.Width()
	if options.Grey {
		columns += e.settings.Width * e.settings.Height
	}
	what := fmt.Sprintf("describing %d images with %d values each", rows, columns)
	if err := memory.Check(4*int64(rows)*int64(columns), what); err != nil {
		return nil, fmt.Errorf("%w; use a smaller image size or fewer descriptors", err)
	}
	b := &batch{images: images, start: start, x: blas.New(rows, e.Width()), outcomes: make([]outcome, end-start)}
	if options.Grey {
		b.grey = blas.New(rows, e.settings.Width*e.settings.Height)
	}
	var (
		progress sync.Mutex
		done     = start
		failedAt atomic.Int64 // earlier images still run, so the fault reported is always the first
	)
	failedAt.Store(int64(end))
	pool.Run(end-start, func(i int) {
		if int64(start+i) > failedAt.Load() || ctx.Err() != nil {
			return
		}
		err := e.describeInto(b, i)
		if b.outcomes[i].err = err; err != nil && !errors.Is(err, ErrNoFace) {
			failedAt.Store(int64(start + i))
		}
		if options.Progress != nil {
			progress.Lock()
			defer progress.Unlock()
			done++
			options.Progress(done, images.count)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return e.collect(b, options.SkipFaceless)
}

func (e *Extractor) describeInto(b *batch, i int) error {
	c, err := e.cropRow(b.images, b.start+i)
	if err != nil {
		return err
	}
	b.outcomes[i] = outcome{yaw: c.yaw, faces: c.faces}
	for row := i; row < b.x.Rows; row += len(b.outcomes) {
		if row > i {
			c = e.mirror(c)
		}
		if err := e.describe(b.x.Row(row), c); err != nil {
			return err
		}
		if b.grey.Rows > 0 {
			levels := b.grey.Row(row)
			for j := range levels {
				levels[j] = float32(c.grey.Pix[j]) / 255
			}
		}
	}
	return nil
}

// collect drops the rows of skipped images, and labels the rest.
func (e *Extractor) collect(b *batch, skipFaceless bool) (*Result, error) {
	result := &Result{}
	var kept []int
	for i, o := range b.outcomes {
		switch {
		case errors.Is(o.err, ErrNoFace):
			result.Skipped = append(result.Skipped, b.images.name(b.start+i))
			continue
		case o.err != nil:
			return nil, fmt.Errorf("%s: %w", b.images.name(b.start+i), o.err)
		case o.faces > 1:
			result.Crowded = append(result.Crowded, b.images.name(b.start+i))
		}
		kept = append(kept, i)
		result.Rows = append(result.Rows, b.start+i)
	}
	if len(result.Skipped) > 0 && !skipFaceless {
		return nil, noFaceError(result.Skipped)
	}
	if b.x.Rows > len(b.outcomes) {
		result.Mirrored = len(kept)
		result.Rows = slices.Repeat(result.Rows, 2)
		for _, i := range kept[:result.Mirrored] {
			kept = append(kept, i+len(b.outcomes))
		}
	}
	if b.grey.Rows > 0 {
		result.Grey = keepRows(b.grey, kept)
	}
	in := b.images.Set
	result.Set = &dataset.Set{
		X:     []blas.Matrix{keepRows(b.x, kept)},
		Label: lists.Pick(in.Label, result.Rows), Classes: in.Classes,
		View: lists.Pick(in.View, result.Rows), Views: in.Views,
		Name: lists.Pick(in.Name, result.Rows),
	}
	e.assignViews(result, b)
	return result, nil
}

// assignViews moves rows to their yaw bins, or mirror images to the mirrored views.
func (e *Extractor) assignViews(result *Result, b *batch) {
	set, firstMirrored := result.Set, len(result.Rows)-result.Mirrored
	if bins := e.settings.YawBins; len(bins) > 0 {
		set.View, set.Views = make([]int, len(result.Rows)), make([]string, len(bins))
		for i, centre := range bins {
			set.Views[i] = yawView(centre)
		}
		for i, row := range result.Rows {
			yaw := b.outcomes[row-b.start].yaw
			if i >= firstMirrored {
				yaw = -yaw
			}
			set.View[i] = nearestBin(bins, yaw)
		}
	} else if set.View != nil && result.Mirrored > 0 {
		var mirrored []int
		set.Views, mirrored = e.settings.mirrorViews(set.Views)
		for i := firstMirrored; i < len(set.View); i++ {
			set.View[i] = mirrored[set.View[i]]
		}
	}
}

// keepRows moves the given rows, which are in rising order, to the top of m.
func keepRows(m blas.Matrix, rows []int) blas.Matrix {
	for to, from := range rows {
		if to != from {
			copy(m.Row(to), m.Row(from))
		}
	}
	return m.RowRange(0, len(rows))
}
