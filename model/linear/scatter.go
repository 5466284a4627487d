package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// Scatter gathers the class means and the within-class scatter of rows in one
// feature space, which it may be given block by block. Once the rows are in, its
// other methods may be called any number of times, also concurrently.
type Scatter struct {
	rows   int
	counts []int
	// origin is the first row. Means are kept relative to it, so that a large
	// offset costs them no digits.
	origin []float32
	means  blas.Matrix
	within blas.Matrix // a sum, not a mean

	deviations, part blas.Matrix
}

// NewScatter returns an empty scatter for labels below classes. It takes about
// 4 x width x (classes + 2 x width) bytes.
func NewScatter(width, classes int) *Scatter {
	return &Scatter{
		counts: make([]int, classes),
		means:  blas.New(classes, width),
		within: blas.New(width, width),
	}
}

// ScatterOf returns the scatter of all rows of the views, which share a feature space.
func ScatterOf(ctx context.Context, views ...model.Samples) (*Scatter, error) {
	if err := checkLabelled(views); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(views, func(v model.Samples) bool { return v.X.Cols != views[0].X.Cols }) {
		return nil, errors.New("views of different widths cannot share a feature space")
	}
	return gather(ctx, model.Classes(views), views...)
}

func checkLabelled(views []model.Samples) error {
	if slices.ContainsFunc(views, func(v model.Samples) bool { return len(v.Label) != v.X.Rows }) {
		return errors.New("the method needs a label for every training row")
	}
	return checkViews(views)
}

func gather(ctx context.Context, classes int, views ...model.Samples) (*Scatter, error) {
	s := NewScatter(views[0].X.Cols, classes)
	for _, view := range views {
		size := blockLength(view.X.Rows, view.X.Cols)
		for start := 0; start < view.X.Rows && ctx.Err() == nil; start += size {
			end := min(start+size, view.X.Rows)
			s.Add(view.X.RowRange(start, end), view.Label[start:end])
		}
	}
	s.deviations, s.part = blas.Matrix{}, blas.Matrix{}
	return s, ctx.Err()
}

// Add takes in a block of rows, and needs as much scratch memory as they fill.
// Blocks of a few thousand rows are the fastest.
func (s *Scatter) Add(x blas.Matrix, labels []int) {
	if s.deviations.Rows < x.Rows {
		s.deviations, s.part = blas.New(x.Rows, x.Cols), blas.New(x.Cols, x.Cols)
	}
	// Welford's update gives each row's exact share of the scatter as it
	// arrives. Subtracting the between-class scatter from the total instead
	// would cancel away the digits of tight classes.
	used := 0
	for i := range x.Rows {
		if s.origin == nil {
			s.origin = slices.Clone(x.Row(i))
		}
		d, mean, seen := s.deviations.Row(used), s.means.Row(labels[i]), float64(s.counts[labels[i]])
		kernels.Sub(d, x.Row(i), s.origin)
		kernels.Sub(d, d, mean)
		kernels.Axpy(mean, float32(1/(seen+1)), d)
		s.counts[labels[i]]++
		if seen > 0 {
			kernels.Scale(d, float32(math.Sqrt(seen/(seen+1))), d)
			used++
		}
	}
	s.rows += x.Rows
	if used > 0 {
		blas.Gram(s.part, s.deviations.RowRange(0, used))
		addScaled(s.within, 1, s.part)
	}
}

// LDA returns up to outputs linear discriminants, or all if outputs is 0. There
// is at most one fewer than there are classes. Each has unit within-class
// variance, the ridge included.
func (s *Scatter) LDA(ridge float64, outputs int) (*Projection, error) {
	if s.rows == 0 {
		return nil, errors.New("there are no training rows")
	}
	width, classes := s.means.Cols, s.means.Rows
	centre := s.centre()
	d := discriminant{views: []columns{{0, width, s.shift(centre)}}}
	fill := func(block blas.Matrix, start int) { s.weightedMeans(block, start, centre) }
	if classes <= width {
		d.means = blas.New(classes, width)
		fill(d.means, 0)
	} else {
		d.between, _ = blockGram(context.Background(), classes, width, fill)
	}
	within := s.covariance()
	if meanEigenvalue(within) == 0 {
		return nil, errors.New("LDA needs a class with two different rows")
	}
	return d.solve(within, ridge*meanEigenvalue(within), outputs)
}

// Whitening returns the step that multiplies a row by the inverse square root of
// the within-class covariance plus a ridge. It keeps every dimension, and does
// not centre. If no class varies, it changes nothing.
func (s *Scatter) Whitening(ridge float64) (model.Stack, error) {
	p, err := s.whitening(ridge)
	if err != nil {
		return nil, err
	}
	return p.Stacks(0, 0)[0], nil
}

func (s *Scatter) whitening(ridge float64) (*Projection, error) {
	within := s.covariance()
	variances, axes, err := blas.Eigen(within, within.Rows)
	if err != nil {
		return nil, err
	}
	ones := slices.Repeat([]float64{1}, within.Rows)
	factors := slices.Clone(ones)
	if mean := meanEigenvalue(within); mean > 0 {
		for i, variance := range variances {
			factors[i] = math.Pow(max(variance+ridge*mean, blas.Noise*variances[0]), -0.25)
		}
	}
	return &Projection{Strength: ones, directions: gram(scaledRows(axes, factors)), views: []columns{{end: within.Cols}}}, nil
}

// covariance returns the within-class covariance.
func (s *Scatter) covariance() blas.Matrix {
	covariance := blas.New(s.within.Rows, s.within.Cols)
	addScaled(covariance, 1/float64(max(s.rows, 1)), s.within)
	return covariance
}

// centre returns the mean of all rows, relative to the origin.
func (s *Scatter) centre() []float32 {
	sums := make([]float64, s.means.Cols)
	for class, count := range s.counts {
		share := float64(count) / float64(s.rows)
		for j, v := range s.means.Row(class) {
			sums[j] += share * float64(v)
		}
	}
	return toFloat32(sums)
}

// shift returns the mean of all rows, or nil if it is next to nothing beside the
// first row's distance from it. Without a shift, an encoder can fold the step
// into the one before.
func (s *Scatter) shift(centre []float32) []float32 {
	mean := make([]float32, len(centre))
	kernels.Add(mean, s.origin, centre)
	if kernels.Dot(mean, mean) < 1e-8*kernels.Dot(centre, centre) {
		return nil
	}
	return mean
}

// weightedMeans fills dst with the centred means of the classes from first on,
// weighted so that their Gram matrix is the between-class covariance.
func (s *Scatter) weightedMeans(dst blas.Matrix, first int, centre []float32) {
	for i := range dst.Rows {
		row := dst.Row(i)
		kernels.Sub(row, s.means.Row(first+i), centre)
		kernels.Scale(row, float32(math.Sqrt(float64(s.counts[first+i])/float64(s.rows))), row)
	}
}
