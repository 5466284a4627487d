// Package dcan trains Deeply Coupled Auto-encoder Networks ("Deeply Coupled
// Auto-encoder Networks for Cross-view Classification"): a stack of denoising
// auto-encoders for each view, whose layers are coupled by a margin between classes.
//
// [Paper] gives the published objective, and [Default] a steadier one on the same
// layers. Both take rows that the caller has prepared, usually with package linear.
package dcan

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/margin"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

// Train returns a network with a path for each view, and a step for each layer.
// Its stages are named "layer 1" and so on, and then "all layers". run may be nil.
func Train(ctx context.Context, views []model.Samples, config Config, run *fit.Run) (*model.Network, error) {
	t := &trainer{views: views, config: config, run: run}
	return t.train(ctx)
}

// ByLayer returns a DCAN network cut after each of its layers, shallowest first.
// The cuts share its weights, and keep any steps that a caller has put before them.
func ByLayer(network *model.Network) []*model.Network {
	var cuts []*model.Network
	for v, path := range network.Paths {
		depth := 0
		for i, step := range path.Trunk {
			if step.Activation != model.Tanh {
				continue
			}
			if v == 0 {
				cuts = append(cuts, &model.Network{ViewClassifier: network.ViewClassifier})
			}
			cuts[depth].Paths = append(cuts[depth].Paths, model.Path{Width: path.Width, Trunk: slices.Clip(path.Trunk[:i+1])})
			depth++
		}
	}
	return cuts
}

type trainer struct {
	views  []model.Samples
	config Config
	run    *fit.Run
	layers []*layer
}

func (t *trainer) train(ctx context.Context) (*model.Network, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	if t.run == nil {
		t.run = new(fit.Run)
	}
	for depth := range t.config.Layers {
		s, err := t.addLayer(ctx)
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", depth+1, err)
		}
		if err := t.minimize(ctx, fmt.Sprintf("layer %d", depth+1), s, t.config.Iterations); err != nil {
			return nil, err
		}
	}
	if t.config.JointIterations > 0 {
		s, err := t.join(ctx)
		if err != nil {
			return nil, err
		}
		if err := t.minimize(ctx, "all layers", s, t.config.JointIterations); err != nil {
			return nil, err
		}
	}
	return t.network(), nil
}

// separate reports whether the next layer's inputs lie in different spaces.
func (t *trainer) separate() bool {
	return len(t.layers) == 0 && (t.config.Separate ||
		slices.ContainsFunc(t.views, func(v model.Samples) bool { return v.X.Cols != t.views[0].X.Cols }))
}

// random returns a generator that depends on the seed and the stage alone.
func (t *trainer) random(stage int) *rand.Rand {
	return rand.New(rand.NewPCG(t.config.Seed, uint64(stage)))
}

// addLayer starts a layer on the clean output of the last, and returns its objective.
func (t *trainer) addLayer(ctx context.Context) (*stage, error) {
	c, random, input := t.config, t.random(len(t.layers)), t.embed(t.layers)
	l := &layer{gain: float32(c.Gain), gamma: c.Gamma}
	if err := l.measure(input, c.RMS, t.separate()); err != nil {
		return nil, err
	}
	l.standardizeViews(input)
	var common []model.Samples
	if c.Margin == CosineMargin {
		t.startAnchored(l, input, random)
	} else {
		var err error
		if common, err = t.startPaper(ctx, l, input, random); err != nil {
			return nil, err
		}
	}
	t.layers = append(t.layers, l)
	return t.newStage(ctx, []*layer{l}, input, common, c.Lambda > 0, random)
}

// join returns the objective of all layers together. Neighbours are found anew
// in the embedding that the layers give.
func (t *trainer) join(ctx context.Context) (*stage, error) {
	var common []model.Samples
	if t.config.Margin == NeighbourMargin {
		common = t.embed(t.layers)
	}
	input := t.embed(nil)
	t.layers[0].standardizeViews(input)
	return t.newStage(ctx, t.layers, input, common, false, t.random(len(t.layers)))
}

// newStage corrupts the input, which it takes over, and couples the top layer.
func (t *trainer) newStage(ctx context.Context, layers []*layer, input, common []model.Samples, decode bool, random *rand.Rand) (*stage, error) {
	c, top := t.config, layers[len(layers)-1]
	// Two copies with opposite noise cancel its first-order effect. With many rows
	// it cancels by itself.
	const fewRows = 10_000
	mirrored := c.Margin == CosineMargin && c.Corruption == Gaussian && c.Noise > 0 && model.Rows(input) <= fewRows

	var corrupted, targets []blas.Matrix
	var label, view []int
	for v, in := range input {
		x, noisy := in.X, blas.New(in.X.Rows, in.X.Cols)
		c.corrupt(noisy, x, random.Uint64())
		if label = append(label, in.Label...); mirrored {
			opposite := blas.New(x.Rows, x.Cols)
			kernels.Scale(opposite.Data, 2, x.Data)
			kernels.Sub(opposite.Data, opposite.Data, noisy.Data)
			x, noisy, label = blas.Stack(x, x), blas.Stack(noisy, opposite), append(label, in.Label...)
		}
		if corrupted, view = append(corrupted, noisy), append(view, slices.Repeat([]int{v}, x.Rows)...); decode {
			scale(x.Data, top.target)
			targets = append(targets, x)
		}
	}

	precision := t.precision(top)
	if c.Margin == CosineMargin {
		m := margin.New(top.width(), label, view, margin.Options{Temperature: c.Temperature, Seed: random.Uint64(), Precision: precision})
		return newStage(layers, corrupted, targets, cosineMargin{m, blas.New(len(label), top.width())}, precision), nil
	}
	var space []blas.Matrix
	for _, view := range common {
		space = append(space, view.X)
	}
	neighbours, err := nearest(ctx, space, label, c.Neighbours)
	if err != nil {
		return nil, err
	}
	return newStage(layers, corrupted, targets, newNeighbourMargin(top.width(), label, neighbours, c.Cap), precision), nil
}

// precision returns Int16 where a layer's products are large enough to repay rounding their operands.
func (t *trainer) precision(l *layer) blas.Precision {
	if w := l.views[0].w; t.config.Float32 || min(w.Rows, w.Cols) < 64 {
		return blas.Float32
	}
	return blas.Int16
}

// minimize runs one stage, and leaves its result in the layers.
func (t *trainer) minimize(ctx context.Context, name string, s *stage, iterations int) error {
	x := s.parameters()
	err := t.run.LBFGS(ctx, name, x, s.evaluate, lbfgs.Options{MaxIterations: iterations, Tolerance: t.config.Tolerance})
	s.store(x)
	return err
}

// embed returns a copy of the training rows after the given layers. Computing it
// anew for each stage costs less than an iteration, and saves keeping it.
func (t *trainer) embed(layers []*layer) []model.Samples {
	return linear.Apply(t.stacks(layers), t.views)
}

// stacks returns the steps of the given layers, for each view.
func (t *trainer) stacks(layers []*layer) []model.Stack {
	stacks := make([]model.Stack, len(t.views))
	for v := range stacks {
		for _, l := range layers {
			stacks[v] = append(stacks[v], l.step(v))
		}
	}
	return stacks
}

func (t *trainer) network() *model.Network {
	network := new(model.Network)
	for v, stack := range t.stacks(t.layers) {
		network.Paths = append(network.Paths, model.Path{Width: t.views[v].X.Cols, Trunk: stack})
	}
	return network
}

func (t *trainer) check() error {
	if err := t.config.Validate(); err != nil {
		return err
	}
	if len(t.views) < 2 {
		return fmt.Errorf("DCAN needs at least two views, and the data has %d", len(t.views))
	}
	sizes := make([]int, model.Classes(t.views))
	for v, view := range t.views {
		if view.X.Rows == 0 || view.X.Cols == 0 {
			return fmt.Errorf("view %d of %d has no training rows or no features", v+1, len(t.views))
		}
		if len(view.Label) != view.X.Rows || slices.Min(view.Label) < 0 {
			return errors.New("DCAN needs a label for every training row")
		}
		for _, class := range view.Label {
			sizes[class]++
		}
	}
	switch {
	case slices.Min(sizes) == 0:
		return errors.New("the classes must be numbered from 0 without gaps")
	case len(sizes) < 2:
		return errors.New("DCAN needs at least two classes, and all rows have the same one")
	case slices.Max(sizes) < 2:
		return errors.New("DCAN needs a class with two rows, and every class has one")
	}
	return memory.Check(t.config.Bytes(model.Rows(t.views), widest(t.views), len(t.views)), "training DCAN")
}
