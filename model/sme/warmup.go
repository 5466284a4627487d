package sme

import (
	"context"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

const (
	batchRows  = 256
	warmupRate = 0.03
	// autoSteps is about where more mini-batches stop paying for their time.
	autoSteps     = 400
	maxAutoEpochs = 40
)

// warmUp moves x with mini-batch Adam, which gains far more from each pass over
// the rows than L-BFGS does at the start. o has no coupling: the Fisher and
// consistency terms need all rows, and are left to L-BFGS.
func warmUp(ctx context.Context, views []model.Samples, o *objective, x, l1 []float32, precision blas.Precision, run *fit.Run) error {
	s := newSampler(views, o.Seed)
	epochs := o.Warmup
	if epochs == AutoWarmup {
		epochs = min(maxAutoEpochs, ceilDiv(autoSteps, s.batches))
	}
	if epochs == 0 {
		return nil
	}
	evaluate := func(step int, grad, x []float32) float64 {
		o.use(s.batch(step), precision)
		return o.evaluate(grad, x)
	}
	return run.Adam(ctx, "warm-up", x, evaluate, fit.AdamOptions{Steps: epochs * s.batches, Rate: warmupRate, L1: l1})
}

// sampler deals each view's rows, shuffled anew each epoch, into mini-batches.
type sampler struct {
	views, picked  []model.Samples
	order          [][]int
	seed           uint64
	batches, epoch int
}

func newSampler(views []model.Samples, seed uint64) *sampler {
	return &sampler{
		views: views, picked: make([]model.Samples, len(views)), order: make([][]int, len(views)),
		seed: seed, batches: ceilDiv(countRows(views), batchRows), epoch: -1,
	}
}

func (s *sampler) batch(step int) []model.Samples {
	if epoch := step / s.batches; epoch != s.epoch {
		s.epoch = epoch
		rng := rand.New(rand.NewPCG(s.seed, uint64(epochStreams+epoch)))
		for v, view := range s.views {
			s.order[v] = rng.Perm(view.X.Rows)
		}
	}
	// Dealing goes on from view to view, so that no batch comes out empty.
	first := step % s.batches
	for v, view := range s.views {
		picked := &s.picked[v]
		values, labels := picked.X.Data[:0], picked.Label[:0]
		for ; first < view.X.Rows; first += s.batches {
			row := s.order[v][first]
			values, labels = append(values, view.X.Row(row)...), append(labels, view.Label[row])
		}
		first -= view.X.Rows
		picked.X, picked.Label = blas.Wrap(len(labels), view.X.Cols, values), labels
	}
	return s.picked
}
