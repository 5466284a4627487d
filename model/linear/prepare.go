package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// Options say how Prepare treats the views.
type Options struct {
	// Components is the most principal axes to find; 0 turns PCA off.
	Components int
	// Separate says that each view has its own feature space, and so its own
	// axes. Otherwise all views share one set.
	Separate bool
	// CommonMean subtracts the mean of all rows in a shared space, so that
	// encoding needs no view. Otherwise each view loses its own mean.
	CommonMean bool
	// Standardize gives each feature unit variance first. Features in
	// different units need it, and so do most separate spaces. It is also done
	// unasked where PCA would lose most features beside a few far larger ones.
	Standardize bool
	// Root takes each value's square root before all else, and keeps its sign. That
	// evens out the noise in counts and histograms.
	Root bool
}

// Shape chooses one of the outputs that a Preparation can give.
type Shape struct {
	// Components is how many of the axes to keep; 0 keeps all that were found.
	Components int
	// Whitening is the power of its standard deviation by which a component is
	// divided: 0 for none, 0.5 for half, 1 for full. It needs PCA.
	Whitening float64
	// RMS, unless 0, is the root mean square to which the training rows'
	// values are then scaled, in each feature space.
	RMS float64
}

// Preparation holds the views' means, scales and principal axes. Any Shape can
// be had from it without reading the rows again. It is safe for concurrent use.
type Preparation struct {
	means  [][]float32 // for each view
	spaces []space     // for each view, or one for all
	first  model.Stack // the root, or nothing
}

// space is the decomposition of one feature space.
type space struct {
	width int
	scale []float32 // nil unless features are standardised
	// variance is the mean variance of a feature, and variances that along each axis.
	variance  float64
	variances []float64
	axes      blas.Matrix
}

// Prepare fits the centring and the PCA that every trainer starts with. It reads
// no labels, and copies a whole view only to take its root.
func Prepare(ctx context.Context, views []model.Samples, o Options) (*Preparation, error) {
	if err := checkViews(views); err != nil {
		return nil, err
	}
	if o.Components < 0 {
		return nil, fmt.Errorf("PCA cannot keep %d components", o.Components)
	}
	size := len(views)
	if o.Separate {
		size = 1
	}
	p := new(Preparation)
	if o.Root {
		p.first = model.Stack{{Activation: model.Root}}
		views = Apply([]model.Stack{p.first}, views)
	}
	for first := 0; first < len(views); first += size {
		c, err := centre(views[first:first+size], o)
		if err != nil {
			return nil, err
		}
		s, err := c.decompose(ctx, o)
		if err != nil {
			return nil, err
		}
		p.spaces = append(p.spaces, s)
		for v := range size {
			p.means = append(p.means, ofView(c.means, v))
		}
	}
	return p, nil
}

func checkViews(views []model.Samples) error {
	if len(views) == 0 {
		return errors.New("there are no training rows")
	}
	for v, view := range views {
		if view.X.Rows == 0 || view.X.Cols == 0 {
			return fmt.Errorf("view %d of %d has no training rows or no features", v+1, len(views))
		}
	}
	return nil
}

func (c *centred) decompose(ctx context.Context, o Options) (s space, err error) {
	if o.Components > 0 {
		if s.variances, s.axes, err = c.principalAxes(ctx, o.Components); err != nil {
			return s, err
		}
		if len(s.variances) == 0 {
			return s, errors.New("no feature varies by more than its rounding")
		}
		if !o.Standardize && len(s.variances) < min(o.Components, c.mostAxes()) && c.losesColumns(s.variances, s.axes) {
			o.Standardize = true
			if c, err = centre(c.views, o); err != nil {
				return s, err
			}
			return c.decompose(ctx, o)
		}
	}
	s.width, s.variance = c.width, c.variance
	if o.Standardize {
		s.scale = c.scale
		return s, nil
	}
	// The scale was only for the arithmetic; go back to the features' own units.
	square := float64(c.scale[0]) * float64(c.scale[0])
	s.variance /= square
	for i := range s.variances {
		s.variances[i] /= square
	}
	return s, nil
}

// Components returns how many axes a view has. That is fewer than were asked
// for if its numerical rank is lower, and 0 without PCA.
func (p *Preparation) Components(view int) int { return len(ofView(p.spaces, view).variances) }

// Stacks returns, for each view, the steps that prepare its rows: one, or two with
// a root. Views in one space share their weights.
func (p *Preparation) Stacks(shape Shape) []model.Stack {
	steps := make([]model.Step, len(p.spaces))
	for i, s := range p.spaces {
		steps[i].Scale = s.scale
		factors := s.factors(shape)
		if s.variances != nil {
			steps[i].Weights = scaledRows(s.axes, factors)
		} else if shape.RMS != 0 {
			steps[i].Scale = toFloat32(factors)
			for j, scale := range s.scale {
				steps[i].Scale[j] *= scale
			}
		}
	}
	stacks := make([]model.Stack, len(p.means))
	for v, mean := range p.means {
		step := ofView(steps, v)
		step.Shift = mean
		stacks[v] = slices.Concat(p.first, model.Stack{step})
	}
	return stacks
}

// Reshape takes rows that have passed through the stacks of the zero Shape, and
// returns a copy as the stacks of another shape would give it, without a product.
func (p *Preparation) Reshape(plain []model.Samples, shape Shape) []model.Samples {
	out := make([]model.Samples, len(plain))
	for v, view := range plain {
		factors := toFloat32(ofView(p.spaces, v).factors(shape))
		out[v] = model.Samples{X: model.Stack{{Scale: factors}}.Apply(view.X.ColRange(0, len(factors))), Label: view.Label}
	}
	return out
}

// factors returns what multiplies each kept component, or each feature without PCA.
func (s space) factors(shape Shape) []float64 {
	variances := s.variances
	if variances == nil {
		variances, shape.Whitening = slices.Repeat([]float64{s.variance}, s.width), 0
	} else {
		variances = variances[:atMost(shape.Components, len(variances))]
	}
	factors := make([]float64, len(variances))
	var meanSquare float64
	for i, variance := range variances {
		factors[i] = math.Pow(variance, -shape.Whitening/2)
		meanSquare += variance * factors[i] * factors[i] / float64(len(factors))
	}
	if shape.RMS != 0 {
		for i := range factors {
			factors[i] *= shape.RMS / math.Sqrt(meanSquare)
		}
	}
	return factors
}

// atMost returns how many of the available items a limit allows; 0 is no limit.
func atMost(limit, available int) int {
	if limit <= 0 {
		return available
	}
	return min(limit, available)
}

func toFloat32(values []float64) []float32 {
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return narrow
}
