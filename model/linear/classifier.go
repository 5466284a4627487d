package linear

import (
	"context"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// ViewClassifier returns a single dense step, for model.Network.ViewClassifier,
// that gives a row one score for each of the views. They share a feature space.
// It takes the views to be equally likely Gaussians with one covariance.
func ViewClassifier(ctx context.Context, views []model.Samples) (model.Stack, error) {
	const components, ridge = 200, 0.03
	if err := checkViews(views); err != nil {
		return nil, err
	}
	sample := sampleByView(views)
	preparation, err := Prepare(ctx, sample, Options{Components: components, CommonMean: true})
	if err != nil {
		return nil, err
	}
	stacks := preparation.Stacks(Shape{Whitening: 0.5, RMS: 1})
	s, err := ScatterOf(ctx, Apply(stacks, sample)...)
	if err != nil {
		return nil, err
	}
	t, err := whitener(s.covariance(), ridge) // the rows' mean variance is 1
	if err != nil {
		return nil, err
	}
	// With z = t x, the nearest mean m has the largest m.z - m.m/2.
	means := mulT(model.Stack{{Bias: s.origin}}.Apply(s.means), t)
	step := stacks[0][0]
	step.Weights, step.Bias = mul(mul(means, t), step.Weights), make([]float32, len(views))
	for v := range step.Bias {
		step.Bias[v] = float32(-kernels.Dot(means.Row(v), means.Row(v)) / 2)
	}
	return model.Stack{step}, nil
}

// sampleByView returns evenly spaced rows of each view, labelled by their view.
// A view is far easier to tell than a class, so a few hundred of each will do.
func sampleByView(views []model.Samples) []model.Samples {
	const total, least = 1500, 100
	sample := make([]model.Samples, len(views))
	for v, view := range views {
		x := blas.New(min(view.X.Rows, max(total/len(views), least)), view.X.Cols)
		for i := range x.Rows {
			copy(x.Row(i), view.X.Row(i*view.X.Rows/x.Rows))
		}
		sample[v] = model.Samples{X: x, Label: slices.Repeat([]int{v}, x.Rows)}
	}
	return sample
}
