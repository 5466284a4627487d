package dcan

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

func (t *trainer) nextWidth(input []model.Samples) int {
	return cmp.Or(t.config.Layers[len(t.layers)], widest(input))
}

func widest(views []model.Samples) (width int) {
	for _, view := range views {
		width = max(width, view.X.Cols)
	}
	return width
}

// startPaper gives a layer the paper's constants and its first weights. It
// returns the input in a space that all views share, where neighbours can be found.
func (t *trainer) startPaper(ctx context.Context, l *layer, input []model.Samples, random *rand.Rand) ([]model.Samples, error) {
	c, width := t.config, t.nextWidth(input)
	l.decoderGain, l.target, l.lambda = l.gain, 1, c.Lambda
	if !t.separate() {
		p, err := linear.Prepare(ctx, input, linear.Options{Components: width})
		if err != nil {
			return nil, err
		}
		w := padRows(p.Stacks(linear.Shape{})[0][0].Weights, width, random)
		for range input {
			l.views = append(l.views, newWeights(w))
		}
		return input, nil
	}

	const ridge = 0.1
	mvda, err := linear.NewMvDA(ctx, input)
	if err != nil {
		return nil, err
	}
	projection, err := mvda.Solve(ridge, 0, width)
	if err != nil {
		return nil, err
	}
	stacks := projection.Stacks(0, 0)
	common := linear.Apply(stacks, input)
	// MvDA's scale is arbitrary; keep the input's, as principal axes would.
	var output layer
	if err := output.measure(common, c.RMS, false); err != nil {
		return nil, err
	}
	for _, stack := range stacks {
		w := stack[0].Weights
		scale(w.Data, output.scale[0])
		l.views = append(l.views, newWeights(padRows(w, width, random)))
	}
	return common, nil
}

// padRows returns w with small random rows added, up to the given number.
func padRows(w blas.Matrix, rows int, random *rand.Rand) blas.Matrix {
	return blas.Stack(w, gaussian(rows-w.Rows, w.Cols, 0.01, random))
}

func gaussian(rows, cols int, deviation float64, random *rand.Rand) blas.Matrix {
	m := blas.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(deviation * random.NormFloat64())
	}
	return m
}

// startAnchored gives a layer the constants and first weights that go with the
// cosine margin. The constants are relative to the start, the widths and the
// number of views, so that a setting means the same for any shape.
func (t *trainer) startAnchored(l *layer, input []model.Samples, random *rand.Rand) {
	// tanh is nearly linear up to targetRMS, so it can reconstruct that much.
	const targetRMS, biasDeviation = 0.2, 0.5
	c, views, inputs, width := t.config, float64(len(input)), widest(input), t.nextWidth(input)
	length, anchor := c.Start, c.Anchor
	if len(t.layers) > 0 {
		length, anchor = c.DeepStart, c.DeepAnchor
	}
	for v, view := range input {
		var p weights
		switch {
		case t.separate():
			p = newWeights(orthogonal(width, view.X.Cols, length, random))
			p.b = gaussian(1, width, biasDeviation, random).Data
		case v > 0:
			p = newWeights(l.start[0])
		case width > inputs:
			p = newWeights(orthogonal(width, inputs, length, random))
		default:
			p = newWeights(blas.New(width, inputs))
			for i := range width {
				p.w.Row(i)[i] = float32(length)
			}
		}
		l.views, l.start = append(l.views, p), append(l.start, p.w.Clone())
	}
	squares := float64(width) * length * length
	l.target = float32(targetRMS / c.RMS)
	l.decoderGain = l.target * float32(float64(min(width, inputs))/squares/c.Gain) // undoes the start
	l.lambda = c.Lambda / (views * targetRMS * math.Sqrt(float64(inputs)))
	l.anchor = 2 * anchor / (views * squares)
	if !t.separate() {
		l.tie = 4 * c.Tie / (views * squares)
	}
}

// orthogonal returns a random matrix with orthogonal rows, or columns if those
// are fewer, whose rows have the given root mean square length.
func orthogonal(rows, cols int, length float64, random *rand.Rand) blas.Matrix {
	m := gaussian(min(rows, cols), max(rows, cols), 1, random)
	for i := range m.Rows {
		for j := range i {
			kernels.Axpy(m.Row(i), -float32(kernels.Dot(m.Row(i), m.Row(j))), m.Row(j))
		}
		kernels.Normalize(m.Row(i), 1)
	}
	scale(m.Data, float32(length*math.Sqrt(float64(rows)/float64(m.Rows))))
	if rows > cols {
		return m.Transpose()
	}
	return m
}
