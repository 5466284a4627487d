package linear

import (
	"errors"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// Projection is the directions that a method found, best first.
type Projection struct {
	// Strength is each direction's worth, from 0 to 1: the share of its variance
	// that lies between classes for LDA and MvDA, its squared correlation for
	// CCA, and its squared covariance as a share of the first's for PLS.
	Strength []float64

	// directions has the views' columns side by side.
	directions blas.Matrix
	views      []columns
}

// columns is where a view lies among views that stand side by side.
type columns struct {
	start, end int
	// shift is the view's mean, or nil if it is centred already.
	shift []float32
}

func (c columns) of(m blas.Matrix) blas.Matrix { return m.ColRange(c.start, c.end) }

// block returns the part of a square matrix that relates two views.
func block(m blas.Matrix, rows, cols columns) blas.Matrix {
	return cols.of(m.RowRange(rows.start, rows.end))
}

// Stacks returns the step that centres a row and projects it on the first
// outputs directions, or on all if outputs is 0. There is one stack for each
// view; LDA has a single one for all.
//
// Each direction is weighted by its strength to the power emphasis. At 0 all
// count alike; about 0.5 makes the number of outputs matter much less.
func (p *Projection) Stacks(outputs int, emphasis float64) []model.Stack {
	factors := make([]float64, atMost(outputs, len(p.Strength)))
	for i := range factors {
		factors[i] = math.Pow(p.Strength[i]/p.Strength[0], emphasis)
	}
	stacks := make([]model.Stack, len(p.views))
	for v, view := range p.views {
		stacks[v] = model.Stack{{Shift: view.shift, Weights: scaledRows(view.of(p.directions), factors)}}
	}
	return stacks
}

// discriminant is the problem that LDA and MvDA share: find the directions with
// the most between-class variance for their within-class variance.
type discriminant struct {
	views []columns
	// Either means, whose Gram matrix is the between-class covariance, or that
	// covariance itself is set, whichever is smaller.
	means, between blas.Matrix
}

func (d *discriminant) solve(within blas.Matrix, ridge float64, outputs int) (*Projection, error) {
	t, err := whitener(within, ridge)
	if err != nil {
		return nil, err
	}
	values, axes, err := d.whitenedAxes(t, atMost(outputs, t.Rows))
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, errors.New("the classes do not differ: it takes at least two with different means")
	}
	for i, ratio := range values {
		values[i] = ratio / (1 + ratio)
	}
	return &Projection{Strength: values, directions: mul(axes, t), views: d.views}, nil
}

// whitenedAxes decomposes the between-class covariance as t transforms it.
func (d *discriminant) whitenedAxes(t blas.Matrix, k int) ([]float64, blas.Matrix, error) {
	if d.means.Rows == 0 {
		values, axes, err := blas.Eigen(mulT(mul(t, d.between), t), k)
		values = aboveNoise(values)
		return values, axes.RowRange(0, len(values)), err
	}
	// With fewer classes than features, the axes are mixtures of the class means.
	means := mulT(d.means, t)
	products := blas.New(means.Rows, means.Rows)
	blas.GramT(products, means)
	values, mixtures, err := blas.Eigen(products, min(k, means.Rows-1))
	if values = aboveNoise(values); len(values) == 0 {
		return nil, blas.Matrix{}, err
	}
	axes := mul(mixtures.RowRange(0, len(values)), means)
	normalizeRows(axes)
	return values, axes, nil
}
