package recipe

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

// A head gets the room that the joined projection leaves, within these bounds.
const leastHead, mostHead = 128, 256

// afterLayers returns a sample of the training rows after the learned layers and next.
func (f *fitter) afterLayers(s Settings, sp *space, l *learned, next stages) []model.Samples {
	toHidden := stages(sp.Preparation.Stacks(s.shape())).then(l.feed).then(trunks(l.network))
	return linear.Apply(toHidden.then(next), f.data.sample(headRows, 0).Views)
}

// head fits the closed-form map that follows the learned layers, if there is one.
func (f *fitter) head(ctx context.Context, s Settings, sp *space, l *learned, room int) (stages, error) {
	p := s.Head
	if p.Method == "" {
		return nil, nil
	}
	if p.Outputs == 0 {
		p.Outputs = room
	}
	options, shape := linear.Options{CommonMean: true}, linear.Shape{RMS: 1}
	if p.Method == PCA {
		options.Components, shape.Components = max(mostHead, p.Outputs), p.Outputs
	}
	if l.heads[p.Method] == nil {
		baselines, err := linear.NewBaselines(ctx, f.afterLayers(s, sp, l, nil), options)
		if err != nil {
			return nil, err
		}
		l.heads[p.Method] = baselines
	}
	baselines := l.heads[p.Method]
	projection, err := baselines.Head(ctx, p.linear(shape))
	return stages(baselines.Preparation.Stacks(shape)[:1]).then(projection), err
}

// sharpen returns the head followed by an output for each training class:
// sigmoid(s.Sharpen (cosine to the class's mean - 1)). That is nearly a softmax once
// the embedding is scaled, so two rows score by the classes that they may belong to.
func (f *fitter) sharpen(s Settings, sp *space, l *learned, head stages) (stages, error) {
	if s.Sharpen == 0 {
		return head, nil
	}
	if classes := model.Classes(f.data.Views); classes > leastHead {
		return nil, fmt.Errorf("sharpen takes up to %d classes, and there are %d", leastHead, classes)
	}
	head = head.then(toLength(1))
	views := f.afterLayers(s, sp, l, head)
	means := blas.New(model.Classes(views), views[0].X.Cols)
	for _, view := range views {
		for row, class := range view.Label {
			kernels.Add(means.Row(class), means.Row(class), view.X.Row(row))
		}
	}
	for class := range means.Rows {
		kernels.Normalize(means.Row(class), float32(s.Sharpen))
	}
	bias := slices.Repeat([]float32{float32(-s.Sharpen)}, means.Rows)
	return head.then(stages{{{Weights: means, Bias: bias, Activation: model.Sigmoid}}}), nil
}
