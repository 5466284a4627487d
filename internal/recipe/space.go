package recipe

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

// space is the training rows under one preparation.
type space struct {
	*linear.Baselines
	// sample is the rows that the preparation was fitted to.
	sample Data
	// These cache rows on the principal axes: a few to measure outputs on, the
	// cohort, and a fold's validation rows.
	few, cohort, heldOut []model.Samples
}

func (f *fitter) space(ctx context.Context, s Settings) (*space, error) {
	options := linear.Options{Separate: f.data.Separate, CommonMean: !s.CenterViews, Standardize: s.Standardize, Root: s.Root}
	if s.PCA > 0 {
		options.Components = max(s.PCA, f.components)
	}
	if known := f.spaces[options]; known != nil {
		return known, nil
	}
	made := &space{sample: f.data}
	if s.Method.neural() && (s.projects() || s.Feed != FeedPrepared || s.Root) {
		made.sample = f.data.sample(sampleRows, 0)
	}
	var err error
	if made.Baselines, err = linear.NewBaselines(ctx, made.sample.Views, options); err != nil {
		return nil, err
	}
	if f.spaces == nil {
		f.spaces = map[linear.Options]*space{}
	}
	f.spaces[options] = made
	return made, nil
}

// prepared returns some rows as the settings prepare them. Their projection on the
// principal axes serves all settings, so it is kept in the cache.
func (sp *space) prepared(s Settings, cache *[]model.Samples, rows func() []model.Samples) []model.Samples {
	if *cache == nil {
		*cache = linear.Apply(sp.Preparation.Stacks(linear.Shape{}), rows())
	}
	return sp.Preparation.Reshape(*cache, s.shape())
}

// width returns the number of values that next makes of a prepared row.
func (sp *space) width(s Settings, next stages) int {
	return stages(sp.Preparation.Stacks(s.shape())).then(next).of(0).Width(sp.sample.Views[0].X.Cols)
}

// meanSquares returns each view's mean squared length after next.
func (sp *space) meanSquares(s Settings, next stages) []float64 {
	const fewRows = 600
	few := sp.prepared(s, &sp.few, func() []model.Samples { return sp.sample.sample(fewRows, 0).Views })
	var squares []float64
	for _, view := range linear.Apply(next.then(nil), few) {
		squares = append(squares, kernels.Dot(view.X.Data, view.X.Data)/float64(view.X.Rows))
	}
	return squares
}

func mean(values []float64) float64 { return floats.Sum(values) / float64(len(values)) }

// lifted returns last, a linear map that follows before, with the settings' lift.
func (sp *space) lifted(s Settings, before, last stages) stages {
	width := sp.width(s, before.then(last))
	// With no map to extend, the lift needs a square one.
	if s.Lift == 0 || width > 4*maxWidth {
		return last
	}
	value := float32(s.Lift * math.Sqrt(mean(sp.meanSquares(s, before.then(last)))))
	last = last.then(nil)
	for v, stack := range last {
		last[v] = withConstant(stack, width, value)
	}
	return last
}

// toUnitRMS returns next, scaled so that its outputs have an RMS of 1: in each
// view by itself if they are separate, and otherwise in all together.
func (sp *space) toUnitRMS(s Settings, next stages, separate bool) stages {
	squares := sp.meanSquares(s, next)
	if !separate {
		squares = []float64{mean(squares)}
	}
	scales := make(stages, len(squares))
	for v, square := range squares {
		prepare := sp.Preparation.Stacks(s.shape())[v]
		width := slices.Concat(prepare, next.of(v)).Width(sp.sample.Views[v].X.Cols)
		factor := float32(1)
		if square > 0 {
			factor = float32(math.Sqrt(float64(width) / square))
		}
		scales[v] = model.Stack{{Scale: slices.Repeat([]float32{factor}, width)}}
	}
	return next.then(scales)
}

// whitening returns the map that evens out the spread within classes, as far as
// a ridge of its mean eigenvalue lets it.
func (sp *space) whitening(ctx context.Context, s Settings) (stages, error) {
	views := linear.Apply(sp.Preparation.Stacks(s.shape()), sp.sample.Views)
	together := len(views)
	if sp.sample.Separate {
		together = 1
	}
	var all stages
	for group := range slices.Chunk(views, together) {
		scatter, err := linear.ScatterOf(ctx, group...)
		if err != nil {
			return nil, err
		}
		stack, err := scatter.Whitening(1)
		if err != nil {
			return nil, err
		}
		all = append(all, stack)
	}
	return sp.toUnitRMS(s, all, sp.sample.Separate), nil
}
