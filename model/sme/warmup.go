package sme

import (
	"context"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

const (
	batchRows = 256
	// autoSteps is about where more mini-batches stop paying for their time.
	autoSteps     = 260
	maxAutoEpochs = 40
)

// Epochs returns the number of epochs in which a warm-up on the given number of
// rows takes at least that many steps.
func Epochs(steps, rows int) int { return ints.CeilDiv(steps, ints.CeilDiv(max(rows, 1), batchRows)) }

// warmUp moves x with mini-batch Adam, which gains far more from each pass over
// the rows than L-BFGS does at the start. o has no coupling: the Fisher and
// consistency terms need all rows, and are left to L-BFGS.
func warmUp(ctx context.Context, views []model.Samples, o *objective, x, l1 []float32, precision blas.Precision, run *fit.Run) error {
	s := newSampler(views, o.Seed, o.Noise)
	epochs := o.Warmup
	if epochs == AutoWarmup {
		epochs = min(maxAutoEpochs, Epochs(autoSteps, model.Rows(views)))
	}
	if epochs == 0 {
		return nil
	}
	evaluate := func(step int, grad, x []float32) float64 {
		o.use(s.batch(step), precision)
		return o.evaluate(grad, x)
	}
	return run.Adam(ctx, "warm-up", x, evaluate, fit.AdamOptions{Steps: epochs * s.batches, Rate: o.Rate, L1: l1})
}

// sampler deals each view's rows, shuffled anew each epoch, into mini-batches.
type sampler struct {
	views, picked  []model.Samples
	order          [][]int
	seed           uint64
	batches, epoch int
	// noise is drawn once; each row gets a window on it, at a random offset.
	noise []float32
}

const noiseOffsets = 1 << 16

func newSampler(views []model.Samples, seed uint64, noise float64) *sampler {
	s := &sampler{
		views: views, picked: make([]model.Samples, len(views)), order: make([][]int, len(views)),
		seed: seed, batches: ints.CeilDiv(model.Rows(views), batchRows), epoch: -1,
	}
	if noise > 0 {
		rng := rand.New(rand.NewPCG(seed, noiseStream))
		for _, view := range views {
			for len(s.noise) < noiseOffsets+view.X.Cols {
				s.noise = append(s.noise, float32(noise*rng.NormFloat64()))
			}
		}
	}
	return s
}

func (s *sampler) batch(step int) []model.Samples {
	if epoch := step / s.batches; epoch != s.epoch {
		s.epoch = epoch
		rng := rand.New(rand.NewPCG(s.seed, uint64(epochStreams+2*epoch)))
		for v, view := range s.views {
			s.order[v] = rng.Perm(view.X.Rows)
		}
	}
	offsets := rand.NewPCG(s.seed, uint64(epochStreams+2*step+1))
	// Dealing goes on from view to view, so that no batch comes out empty.
	first := step % s.batches
	for v, view := range s.views {
		picked := &s.picked[v]
		values, labels := picked.X.Data[:0], picked.Label[:0]
		for ; first < view.X.Rows; first += s.batches {
			row := s.order[v][first]
			values, labels = append(values, view.X.Row(row)...), append(labels, view.Label[row])
			if added := values[len(values)-view.X.Cols:]; s.noise != nil {
				kernels.Add(added, added, s.noise[offsets.Uint64()%noiseOffsets:][:len(added)])
			}
		}
		first -= view.X.Rows
		picked.X, picked.Label = blas.Wrap(len(labels), view.X.Cols, values), labels
	}
	return s.picked
}
