package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// maxJointWidth bounds the views' widths together; the matrices are its square.
const maxJointWidth = 12000

// joint is what the multi-view methods know of views that stand side by side,
// each centred on its own mean.
type joint struct {
	views       []columns
	rows, width int
	scatters    []*Scatter
	// covariances are those of each view on its own.
	covariances []blas.Matrix
	// means has a row for each class, with each view's weighted mean.
	means blas.Matrix
}

func join(ctx context.Context, views []model.Samples) (*joint, error) {
	if err := checkLabelled(views); err != nil {
		return nil, err
	}
	j := new(joint)
	for _, view := range views {
		j.views = append(j.views, columns{start: j.width, end: j.width + view.X.Cols})
		j.rows, j.width = j.rows+view.X.Rows, j.width+view.X.Cols
	}
	if j.width > maxJointWidth {
		return nil, fmt.Errorf("the %d views have %d features together, and the limit is %d: keep fewer PCA components",
			len(views), j.width, maxJointWidth)
	}
	j.means = blas.New(model.Classes(views), j.width)
	for v, view := range views {
		s, err := gather(ctx, j.means.Rows, view)
		if err != nil {
			return nil, err
		}
		centre, means, covariance := s.centre(), j.views[v].of(j.means), s.covariance()
		j.views[v].shift = s.shift(centre)
		s.weightedMeans(means, 0, centre)
		addScaled(covariance, 1, gram(means))
		j.scatters, j.covariances = append(j.scatters, s), append(j.covariances, covariance)
	}
	return j, nil
}

// MvDA is multi-view discriminant analysis: a projection for each view, such
// that classes are tight and far apart across all views together. That is LDA on
// rows that are zero outside their own view's columns. It is safe for concurrent use.
type MvDA struct {
	problem discriminant
	within  blas.Matrix
}

// NewMvDA reads the views, which may differ in width and in rows.
func NewMvDA(ctx context.Context, views []model.Samples) (*MvDA, error) {
	j, err := join(ctx, views)
	if err != nil {
		return nil, err
	}
	counts := make([]int, j.means.Rows)
	for _, s := range j.scatters {
		for class, count := range s.counts {
			counts[class] += count
		}
	}
	if slices.Max(counts) < 2 {
		return nil, errors.New("MvDA needs a class with two rows")
	}
	m := &MvDA{problem: discriminant{views: j.views}, within: blas.New(j.width, j.width)}
	for v, view := range j.views {
		share := float64(views[v].X.Rows) / float64(j.rows)
		addScaled(block(m.within, view, view), share, j.covariances[v])
		// Weigh each view's class mean by its part in the class's joint mean.
		for class, count := range j.scatters[v].counts {
			mean := view.of(j.means).Row(class)
			kernels.Scale(mean, float32(math.Sqrt(share*float64(count)/float64(max(counts[class], 1)))), mean)
		}
	}
	between := gram(j.means)
	addScaled(m.within, -1, between)
	if j.means.Rows <= j.width {
		m.problem.means = j.means
	} else {
		m.problem.between = between
	}
	return m, nil
}

// Solve returns up to outputs directions, or all if outputs is 0. A tie above 0,
// in the units of a ridge, penalises each view's distance from the mean of the
// views' projections; it is for views that share a feature space.
func (m *MvDA) Solve(ridge, tie float64, outputs int) (*Projection, error) {
	views, within, mean := m.problem.views, m.within, meanEigenvalue(m.within)
	if tie > 0 {
		width := views[0].end
		if slices.ContainsFunc(views, func(c columns) bool { return c.end-c.start != width }) {
			return nil, errors.New("tied MvDA needs views that share a feature space")
		}
		within = within.Clone()
		for i := range within.Rows {
			row := within.Row(i)
			row[i] += float32(tie * mean)
			for j := i % width; j < len(row); j += width {
				row[j] -= float32(tie * mean / float64(len(views)))
			}
		}
	}
	return m.problem.solve(within, ridge*mean, outputs)
}

// Correlation holds the covariances between two or more views, for CCA and PLS.
// With more than two, both maximise the sum over all pairs of views. It is safe
// for concurrent use.
type Correlation struct {
	views       []columns
	covariances []blas.Matrix
	// cross is the covariance of all views' columns, with zero within a view.
	cross blas.Matrix
}

// NewCorrelation reads the views. Their rows are paired by position if their
// labels agree row by row, or if they have none, unless byClass is set.
// Otherwise a row is paired with every row of its class in the other views.
func NewCorrelation(ctx context.Context, views []model.Samples, byClass bool) (*Correlation, error) {
	if len(views) < 2 {
		return nil, errors.New("CCA and PLS need at least two views")
	}
	byPosition := !byClass && Paired(views)
	if byPosition {
		views = slices.Clone(views)
		for v := range views {
			views[v].Label = make([]int, views[v].X.Rows)
		}
	}
	j, err := join(ctx, views)
	if err != nil {
		return nil, err
	}
	c := &Correlation{views: j.views, covariances: j.covariances}
	if !byPosition {
		c.cross = gram(j.means)
	} else if c.cross, err = j.pairedCovariance(ctx, views); err != nil {
		return nil, err
	}
	for _, view := range j.views {
		own := block(c.cross, view, view)
		for i := range own.Rows {
			clear(own.Row(i))
		}
	}
	return c, nil
}

// Paired reports whether the views have equally many rows and the same labels,
// row by row, so that rows in the same position can be taken to belong together.
func Paired(views []model.Samples) bool {
	return !slices.ContainsFunc(views, func(v model.Samples) bool {
		return v.X.Rows != views[0].X.Rows || !slices.Equal(v.Label, views[0].Label)
	})
}

func (j *joint) pairedCovariance(ctx context.Context, views []model.Samples) (blas.Matrix, error) {
	rows := views[0].X.Rows
	weight := float32(1 / math.Sqrt(float64(rows)))
	return blockGram(ctx, rows, j.width, func(block blas.Matrix, start int) {
		for v, view := range j.views {
			step := model.Step{Shift: view.shift, Scale: slices.Repeat([]float32{weight}, view.end-view.start)}
			model.Stack{step}.ApplyTo(view.of(block), views[v].X.RowRange(start, start+block.Rows))
		}
	})
}

// CCA returns up to outputs canonical directions, or all if outputs is 0: those
// along which the views are most correlated.
func (c *Correlation) CCA(ridge float64, outputs int) (*Projection, error) {
	whiteners := make([]blas.Matrix, len(c.views))
	for v, covariance := range c.covariances {
		var err error
		if whiteners[v], err = whitener(covariance, ridge*meanEigenvalue(covariance)); err != nil {
			return nil, err
		}
	}
	whitened := blas.New(c.cross.Rows, c.cross.Cols)
	for a, rows := range c.views {
		for b, cols := range c.views[:a] {
			blas.MulT(block(whitened, rows, cols), mul(whiteners[a], block(c.cross, rows, cols)), whiteners[b])
			block(whitened, cols, rows).CopyTransposed(block(whitened, rows, cols))
		}
	}
	p, err := c.project(whitened, outputs)
	if err != nil {
		return nil, err
	}
	for i, sum := range p.Strength {
		p.Strength[i] = math.Pow(sum/float64(len(c.views)-1), 2)
	}
	for v, view := range c.views {
		view.of(p.directions).Copy(mul(view.of(p.directions), whiteners[v]))
	}
	return p, nil
}

// PLS returns up to outputs directions, or all if outputs is 0, along which the
// views covary most. For two views they are the singular vectors of the covariance.
func (c *Correlation) PLS(outputs int) (*Projection, error) {
	p, err := c.project(c.cross, outputs)
	if err != nil {
		return nil, err
	}
	first := p.Strength[0]
	for i, covariance := range p.Strength {
		p.Strength[i] = covariance * covariance / (first * first)
	}
	return p, nil
}

// project returns the eigenvectors of cross with positive eigenvalues, and
// those values in place of the strengths. No view has more directions than features.
func (c *Correlation) project(cross blas.Matrix, outputs int) (*Projection, error) {
	widest := 0
	for _, view := range c.views {
		widest = max(widest, view.end-view.start)
	}
	values, vectors, err := blas.Eigen(cross, atMost(outputs, widest))
	if err != nil {
		return nil, err
	}
	if values = aboveNoise(values); len(values) == 0 {
		return nil, errors.New("the views are not correlated: they need rows or classes in common")
	}
	return &Projection{Strength: values, directions: vectors.RowRange(0, len(values)), views: c.views}, nil
}
