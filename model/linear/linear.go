// Package linear holds PCA and the closed-form methods: LDA, MvDA, CCA and PLS.
// They serve as baselines, and as the inputs, starts and heads of the neural
// methods.
//
// [Baselines] goes from training rows to a network. Its stages can be used on
// their own: [Prepare] centres the views and finds their principal axes, and
// [Scatter], [MvDA] and [Correlation] hold what the methods need of the prepared
// rows, so that trying another setting does not read the rows again.
//
// A ridge is added to the diagonal of a scatter matrix as a multiple of its mean
// eigenvalue, so it means the same at any scale.
package linear

import (
	"reflect"

	"github.com/crossview-ml/crossview/model"
)

// Apply returns the views with their rows passed through their stacks. There is
// one stack for each view, or one for all.
func Apply(stacks []model.Stack, views []model.Samples) []model.Samples {
	out := make([]model.Samples, len(views))
	for v, view := range views {
		out[v] = model.Samples{X: ofView(stacks, v).Apply(view.X), Label: view.Label}
	}
	return out
}

// Network returns the network that passes rows like those of the views through
// the stages in turn. A stage has one stack for each view, or one for all. If
// every view is treated alike, the network has a single path.
func Network(views []model.Samples, stages ...[]model.Stack) *model.Network {
	paths, alike := make([]model.Path, len(views)), true
	for v, view := range views {
		paths[v].Width = view.X.Cols
		for _, stage := range stages {
			paths[v].Trunk = append(paths[v].Trunk, ofView(stage, v)...)
		}
		alike = alike && reflect.DeepEqual(paths[v], paths[0])
	}
	if alike {
		paths = paths[:1]
	}
	return &model.Network{Paths: paths}
}

// ofView returns a view's item from a list with one for each view, or one for all.
func ofView[T any](items []T, view int) T {
	if len(items) == 1 {
		return items[0]
	}
	return items[view]
}
