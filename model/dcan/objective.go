package dcan

import (
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// The objective of a layer is the paper's Eq. 10. For view v, with x~ a corrupted x,
//
//	h  = tanh(gain (W_v x~ + b_v))                                    Eq. 6
//	x^ = tanh(decoderGain (W_v' h + c_v))                             Eq. 5
//
//	total = lambda sum_v mean_i |x^_i - target x_i|                   Eq. 3, 4
//	      + G1 - G2                                                   Eq. 8, 9
//	      + gamma/2  sum_v |W_v|^2
//	      + anchor/2 sum_v |W_v - start_v|^2 + tie/2 sum_v |W_v - mean W|^2
//
// In the paper the gains are equal, target is 1, and the last line is absent.
// The joint stage chains the layers' encoders, and has no decoder.
//
// This file holds the arithmetic of one block of rows, coupling.go that of
// G1 - G2, and stage.go the order in which blocks run.

// terms are the parts of the total, each with its weight.
type terms struct{ reconstruction, g1, g2, penalty float64 }

func (t terms) total() float64 { return t.reconstruction + t.g1 - t.g2 + t.penalty }

func (t *terms) add(u terms) {
	t.reconstruction += u.reconstruction
	t.g1 += u.g1
	t.g2 += u.g2
	t.penalty += u.penalty
}

// encode computes h for a block, in every layer.
func (s *stage) encode(w *worker, b *block) {
	input := &b.left
	for depth, l := range s.layers {
		if depth > 0 {
			input = w.asLeft(s.input(w, b, depth))
		}
		p, h := &s.packed[b.view][depth], b.of(s.codes[depth])
		blas.Product(h, input, &p.transposed)
		activate(h, p.b, l.gain)
	}
}

// input returns what a block feeds to a layer above the first.
func (s *stage) input(w *worker, b *block, depth int) blas.Matrix {
	below := b.of(s.codes[depth-1])
	x := blas.Wrap(below.Rows, below.Cols, w.wide)
	s.layers[depth].standardize(x, below, b.view)
	return x
}

// backward adds a block's gradient to that of its view, and returns its terms.
func (s *stage) backward(w *worker, b *block, grad []gradient) terms {
	top := len(s.layers) - 1
	dh := padded(b.rows, s.layers[top].width(), w.delta[top%2])
	t := s.coupling.gradient(w, dh, b.first)
	if s.decodes {
		t.reconstruction = s.reconstruct(w, b, dh, &grad[0])
	}
	for depth := top; ; depth-- {
		l, dz := s.layers[depth], dh
		kernels.TanhBackward(dz.Data, dh.Data, b.of(s.codes[depth]).Data)
		scale(dz.Data, l.gain)
		kernels.AddRows(grad[depth].b, dz.Block())
		if depth == 0 {
			grad[0].addProduct(w.asTransposed(dz), &b.right) // dW += dz' x~
			return t
		}
		grad[depth].addProduct(w.asTransposed(dz), w.asRight(s.input(w, b, depth)))
		dh = padded(b.rows, s.layers[depth-1].width(), w.delta[(depth-1)%2])
		blas.Product(dh, w.asLeft(dz), &s.packed[b.view][depth].plain)
		scale(dh.Data, l.scale[b.view])
	}
}

// reconstruct returns a block's share of the first term, and adds its gradient
// in h to dh, and that in the decoder's weights to grad.
func (s *stage) reconstruct(w *worker, b *block, dh blas.Matrix, grad *gradient) (loss float64) {
	l, p, h := s.layers[0], &s.packed[b.view][0], b.of(s.codes[0])
	weight := l.lambda / float64(s.viewRows[b.view])

	out := padded(b.rows, b.target.Cols, w.wide)
	blas.Product(out, w.asLeft(h), &p.plain)
	activate(out, p.c, l.decoderGain)

	dz, factors := out, w.perRow[:b.rows]
	kernels.RowDistances(factors, out.Block(), b.target.Block())
	for i, squares := range factors {
		// The gradient of a length is the unit vector, and 0 at 0.
		if length := math.Sqrt(float64(squares)); length != 0 {
			loss += weight * length
			factors[i] = l.decoderGain * float32(weight/length)
		}
	}
	kernels.TanhResidualBackward(dz.Block(), out.Block(), b.target.Block(), factors)
	kernels.AddRows(grad.c, dz.Block())
	blas.AddProduct(dh, w.asLeft(dz), &p.transposed)  // dh += dz W'
	grad.addProduct(w.asTransposed(h), w.asRight(dz)) // dW += h' dz
	return loss
}

// penalize returns the terms on a layer's weights, and adds their gradient to grad.
func (s *stage) penalize(grad, x []float32, depth int) (loss float64) {
	defer kernels.FlushDenormals().Restore()
	l := s.layers[depth]
	pull := func(weight float64, view int, towards []float32) {
		w, g := s.weights(x, view, depth).w.Data, s.weights(grad, view, depth).w.Data
		kernels.Axpy(g, float32(weight), w)
		if towards == nil {
			loss += weight / 2 * kernels.Dot(w, w)
			return
		}
		kernels.Axpy(g, float32(-weight), towards)
		loss += weight / 2 * kernels.SquaredDistance(w, towards)
	}
	for v := range l.views {
		if l.gamma > 0 {
			pull(l.gamma, v, nil)
		}
		if l.anchor > 0 {
			pull(l.anchor, v, l.start[v].Data)
		}
	}
	if l.tie > 0 {
		mean := s.meanWeights[:len(l.views[0].w.Data)]
		clear(mean)
		for v := range l.views {
			kernels.Axpy(mean, 1/float32(len(l.views)), s.weights(x, v, depth).w.Data)
		}
		for v := range l.views {
			pull(l.tie, v, mean)
		}
	}
	return loss
}

// activate sets each row z to tanh(gain (z + bias)).
func activate(z blas.Matrix, bias []float32, gain float32) {
	if gain == 1 {
		kernels.Tanh(z.Block(), z.Block(), bias)
		return
	}
	for i := range z.Rows {
		kernels.Add(z.Row(i), z.Row(i), bias)
	}
	kernels.Scale(z.Data, gain, z.Data)
	kernels.Tanh(z.Block(), z.Block(), nil)
}

func scale(x []float32, factor float32) {
	if factor != 1 {
		kernels.Scale(x, factor, x)
	}
}
