package linear

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// epsilon is the largest relative error of rounding to float32.
const epsilon = 1.0 / (1 << 24)

// centred stands for the rows of some views in one feature space, one view below
// the other, centred and scaled to about 1. No copy of it is ever whole.
type centred struct {
	views       []model.Samples
	rows, width int
	// means has one row for each view, or one for all.
	means [][]float32
	// meanErrors is what rounding each mean to float32 leaves in its rows.
	meanErrors [][]float32
	// scale multiplies each centred column.
	scale []float32
	// variances are those of the scaled columns, and variance is their mean.
	variances []float64
	variance  float64
	// rounding bounds the variance that each scaled column owes to being
	// stored in float32 at its offset.
	rounding []float64
}

func centre(views []model.Samples, o Options) (*centred, error) {
	c := &centred{views: views, width: views[0].X.Cols}
	moments := make([]columnMoments, len(views))
	all := newColumnMoments(c.width)
	for v, view := range views {
		if view.X.Cols != c.width {
			return nil, fmt.Errorf("views of %d and %d features cannot share a feature space", c.width, view.X.Cols)
		}
		moments[v] = measure(view.X)
		if err := moments[v].checkFinite(view.X); err != nil {
			return nil, err
		}
		all.merge(moments[v])
	}
	c.rows = all.rows
	if o.CommonMean {
		moments = []columnMoments{all}
	}
	variances, offsets := make([]float64, c.width), make([]float64, c.width)
	for _, m := range moments {
		mean, meanError := toFloat32(m.mean), make([]float32, c.width)
		for j := range mean {
			meanError[j] = float32(m.mean[j] - float64(mean[j]))
			variances[j] += m.squares[j] / float64(c.rows)
			offsets[j] = max(offsets[j], math.Abs(m.mean[j]))
		}
		c.means, c.meanErrors = append(c.means, mean), append(c.meanErrors, meanError)
	}
	return c, c.setScale(variances, offsets, o.Standardize)
}

func (c *centred) setScale(variances, offsets []float64, standardize bool) error {
	// Below this a column's reciprocal would leave the range of float32.
	const leastVariance = 1e-70
	largest := slices.Max(variances)
	if largest < leastVariance {
		return errors.New("no feature varies from row to row within a view")
	}
	c.scale, c.variances, c.rounding = make([]float32, c.width), make([]float64, c.width), make([]float64, c.width)
	for j, variance := range variances {
		rounding := epsilon * epsilon * offsets[j] * offsets[j]
		switch {
		case !standardize:
			// A power of two changes no digit, and keeps squares within range.
			c.scale[j] = float32(math.Ldexp(1, -math.Ilogb(largest)/2))
		case variance > max(rounding, leastVariance):
			c.scale[j] = float32(1 / math.Sqrt(variance))
		}
		square := float64(c.scale[j]) * float64(c.scale[j])
		c.variances[j], c.rounding[j] = variance*square, rounding*square
		c.variance += c.variances[j] / float64(c.width)
	}
	if c.variance == 0 {
		return errors.New("no feature varies by more than its rounding")
	}
	return nil
}

// roundingAlong bounds the variance along a unit axis that is there only because
// the rows and their means are stored in float32.
func (c *centred) roundingAlong(axis []float32) float64 {
	var variance float64
	for j, v := range axis {
		variance += float64(v*v) * c.rounding[j]
	}
	// Independent noise shows no more than this multiple along any axis.
	variance *= math.Pow(1+math.Sqrt(float64(c.width)/float64(c.rows)), 2)
	scaled := make([]float32, c.width)
	kernels.Mul(scaled, axis, c.scale)
	for _, meanError := range c.meanErrors {
		variance += math.Pow(kernels.Dot(scaled, meanError), 2)
	}
	return variance
}

// fill sets dst to the window of c that starts at the given row and column.
func (c *centred) fill(dst blas.Matrix, top, left int) {
	right := left + dst.Cols
	for v, view := range c.views {
		first, last := max(top, 0), min(top+dst.Rows, view.X.Rows)
		mean := ofView(c.means, v)[left:right]
		pool.Ranges(max(last-first, 0), 1+(64<<10)/dst.Cols, func(start, end int) {
			for i := first + start; i < first+end; i++ {
				row := dst.Row(i - top)
				kernels.Sub(row, view.X.Row(i)[left:right], mean)
				kernels.Mul(row, row, c.scale[left:right])
			}
		})
		top -= view.X.Rows
	}
}

func (c *centred) fillRows(block blas.Matrix, start int) { c.fill(block, start, 0) }

// columnMoments are the mean of each column and its sum of squares about that.
type columnMoments struct {
	rows          int
	mean, squares []float64
}

func newColumnMoments(width int) columnMoments {
	return columnMoments{mean: make([]float64, width), squares: make([]float64, width)}
}

func measure(x blas.Matrix) columnMoments {
	const tasks = 64
	size := max(ints.CeilDiv(x.Rows, tasks), 256)
	parts := make([]columnMoments, ints.CeilDiv(x.Rows, size))
	pool.Ranges(x.Rows, size, func(start, end int) {
		m := newColumnMoments(x.Cols)
		m.rows = end - start
		// Measuring from the first row keeps a large offset out of the squares.
		origin := x.Row(start)
		sums, squares := m.mean[:len(origin)], m.squares[:len(origin)]
		for i := start; i < end; i++ {
			for j, value := range x.Row(i)[:len(origin)] {
				d := float64(value) - float64(origin[j])
				sums[j] += d
				squares[j] += d * d
			}
		}
		for j, sum := range sums {
			m.squares[j] -= sum * sum / float64(m.rows)
			m.mean[j] = float64(origin[j]) + sum/float64(m.rows)
		}
		parts[start/size] = m
	})
	all := newColumnMoments(x.Cols)
	for _, part := range parts {
		all.merge(part)
	}
	return all
}

func (m *columnMoments) merge(other columnMoments) {
	share := float64(other.rows) / float64(m.rows+other.rows)
	for j, mean := range other.mean {
		d := mean - m.mean[j]
		m.mean[j] += share * d
		m.squares[j] += other.squares[j] + float64(m.rows)*share*d*d
	}
	m.rows += other.rows
}

// checkFinite names a value of x, whose moments are m, that is NaN or infinite.
func (m *columnMoments) checkFinite(x blas.Matrix) error {
	notFinite := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	if j := slices.IndexFunc(m.mean, notFinite); j >= 0 {
		for i := range x.Rows {
			if value := x.Row(i)[j]; notFinite(float64(value)) {
				return fmt.Errorf("row %d of a view holds %g in column %d", i+1, value, j+1)
			}
		}
	}
	return nil
}
