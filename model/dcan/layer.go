package dcan

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// weights are the parameters of one view in one layer, or their gradient.
type weights struct {
	w blas.Matrix // units x inputs
	// b is the encoder's bias, and c the decoder's.
	b, c []float32
}

func newWeights(w blas.Matrix) weights {
	return weights{w.Clone(), make([]float32, w.Rows), make([]float32, w.Cols)}
}

func (p weights) size() int { return len(p.w.Data) + len(p.b) + len(p.c) }

// in returns weights of p's shape that lie at the start of a flat vector.
func (p weights) in(flat []float32) weights {
	biases := flat[len(p.w.Data):p.size()]
	return weights{blas.Wrap(p.w.Rows, p.w.Cols, flat), biases[:len(p.b)], biases[len(p.b):]}
}

func (p weights) set(from weights) {
	copy(p.w.Data, from.w.Data)
	copy(p.b, from.b)
	copy(p.c, from.c)
}

// layer is one coupled auto-encoder: a set of weights for each view.
type layer struct {
	views []weights
	// A view's input is x = scale (row - mean).
	mean  [][]float32
	scale []float32

	// The rest are the constants of objective.go.
	gain, decoderGain, target  float32
	lambda, gamma, anchor, tie float64
	start                      []blas.Matrix
}

func (l *layer) width() int { return l.views[0].w.Rows }

// step returns the layer as the network holds it, with scale and gain in the weights.
func (l *layer) step(view int) model.Step {
	p := l.views[view]
	step := model.Step{Shift: l.mean[view], Weights: p.w.Clone(), Bias: slices.Clone(p.b), Activation: model.Tanh}
	kernels.Scale(step.Weights.Data, l.gain*l.scale[view], step.Weights.Data)
	kernels.Scale(step.Bias, l.gain, step.Bias)
	return step
}

// standardize writes a view's input to dst, which may be rows itself.
func (l *layer) standardize(dst, rows blas.Matrix, view int) {
	for i := range rows.Rows {
		kernels.Sub(dst.Row(i), rows.Row(i), l.mean[view])
		kernels.Scale(dst.Row(i), l.scale[view], dst.Row(i))
	}
}

// standardizeViews is standardize for whole views, in place.
func (l *layer) standardizeViews(views []model.Samples) {
	for v, view := range views {
		pool.Ranges(view.X.Rows, 4*blockRows, func(start, end int) {
			l.standardize(view.X.RowRange(start, end), view.X.RowRange(start, end), v)
		})
	}
}

// measure sets the means and scales that give the centred views the given RMS:
// each on its own if their spaces are separate, and otherwise all together.
func (l *layer) measure(views []model.Samples, rms float64, separate bool) error {
	squares, counts := make([]float64, len(views)), make([]float64, len(views))
	l.mean, l.scale = make([][]float32, len(views)), make([]float32, len(views))
	pool.Run(len(views), func(v int) {
		l.mean[v], squares[v] = moments(views[v].X)
		counts[v] = float64(views[v].X.Rows * views[v].X.Cols)
	})
	for v := range views {
		meanSquare := squares[v] / counts[v]
		if !separate {
			meanSquare = sum(squares) / sum(counts)
		}
		if l.scale[v] = float32(rms / math.Sqrt(meanSquare)); !(l.scale[v] > 0 && l.scale[v] < math.MaxFloat32) {
			return errors.New("its input does not vary, or holds values that are too large or not numbers")
		}
	}
	return nil
}

// moments returns the mean row, and the sum of squared distances from it.
func moments(x blas.Matrix) (mean []float32, squares float64) {
	sums := make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			sums[j] += float64(v)
		}
	}
	for _, s := range sums {
		mean = append(mean, float32(s/float64(x.Rows)))
	}
	for i := range x.Rows {
		squares += kernels.SquaredDistance(x.Row(i), mean)
	}
	return mean, squares
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// corrupt writes a corrupted copy of x to dst.
func (c Config) corrupt(dst, x blas.Matrix, seed uint64) {
	pool.Ranges(x.Rows, blockRows, func(start, end int) {
		random := rand.New(rand.NewPCG(seed, uint64(start)))
		for i := start; i < end; i++ {
			row := dst.Row(i)
			for j, v := range x.Row(i) {
				if c.Corruption == Gaussian {
					v += float32(c.Noise * c.RMS * random.NormFloat64())
				} else if random.Float64() < c.Noise {
					v = 0
				}
				row[j] = v
			}
		}
	})
}
