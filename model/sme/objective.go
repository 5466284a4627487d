package sme

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/kernels"
)

// terms are the smooth parts of the loss. The optimiser adds the L1 term.
type terms struct {
	reconstruction float64 // Eq. 3 and 5
	l2             float64
	within         float64 // Eq. 8
	between        float64 // Eq. 9
	consistency    float64 // Eq. 10
}

// evaluate returns the smooth part of Eq. 11 at x, and writes its gradient.
//
// The Fisher and consistency terms tie a row's gradient to other rows' hidden
// values, so those are computed first and kept. If they do not all fit, the
// groups go in waves, and every wave but the last is computed twice: a pair's
// weight needs its distance in every encoder.
func (o *objective) evaluate(grad, x []float32) float64 {
	o.x, o.grad, o.terms = x, grad, terms{}
	o.run((*objective).pack, len(o.groups)*len(o.widths))

	last := (len(o.groups) - 1) / o.waveGroups
	if o.pairCount > 0 {
		for wave := range last + 1 {
			o.survey(wave, wave == last && o.classes != nil, true)
		}
		o.consistency = o.run((*objective).weighPairs, ints.CeilDiv(o.pairCount, pairsPerTask))
	}
	for wave := last; wave >= 0; wave-- {
		o.enter(wave)
		if o.coupled() && (wave != last || o.pairCount == 0) {
			o.survey(wave, o.classes != nil, false)
		}
		if o.classes != nil {
			o.between += o.run((*objective).placeAnchors, o.waveSize*o.anchorTasks())
		}
		o.reconstruction += o.run((*objective).backward, o.waveSize*len(o.shards))
		o.l2 += o.run((*objective).collect, o.waveSize*o.collectTasks())
	}
	return o.reconstruction + o.l2 + o.Omega1*(o.within-o.between) + o.Omega2*o.consistency
}

// encode computes a block's a = sigmoid(W1 x + b1) (Eq. 1).
func (o *objective) encode(a blas.Matrix, g int, b *block) {
	first := &o.packed[g].first[b.path]
	blas.Product(a, &b.x, &first.weights)
	kernels.Sigmoid(a.Block(), a.Block(), first.bias)
}

// backward writes one shard's gradient for one group, times the number of rows,
// and returns its share of the reconstruction term.
func (o *objective) backward(w *workspace, task int) float64 {
	slot, s := task/len(o.shards), o.shards[task%len(o.shards)]
	g := o.waveStart + slot
	firstGrad, secondGrad := o.shardGradient(slot, task%len(o.shards))
	weightGrad, biasGrad := o.groups[g].first[s.path].split(firstGrad)
	clear(biasGrad)
	clear(secondGrad)
	var squares float64
	for i := s.from; i < s.to; i++ {
		b := &o.blocks[i]
		var a blas.Matrix
		if o.coupled() {
			a = o.hidden(slot).RowRange(b.start, b.start+b.X.Rows)
		} else {
			a = blas.Wrap(b.X.Rows, weightGrad.Cols, w.hidden)
			o.encode(a, g, b)
		}
		delta := blas.Wrap(a.Rows, a.Cols, w.delta)
		squares += o.decode(delta, secondGrad, w, g, a, b.Label)
		if o.coupled() {
			o.addPulls(delta, w, slot, b.start)
		}
		kernels.SigmoidBackward(delta.Data, delta.Data, a.Data)
		kernels.AddRows(biasGrad, delta.Block())
		w.right.Set(delta, o.precision)
		if i == s.from {
			blas.Product(weightGrad, &b.transposed, &w.right)
		} else {
			blas.AddProduct(weightGrad, &b.transposed, &w.right)
		}
	}
	return squares / float64(2*o.rows)
}

// decode returns the sum of |t - r|^2 over a block, for t = sigmoid(W2 a + b2)
// (Eq. 2) and r the class's target. Of half that sum, it writes the gradient in
// a to delta, and adds the gradient in the second layer to secondGrad (Eq. 14).
func (o *objective) decode(delta blas.Matrix, secondGrad []float32, w *workspace, g int, a blas.Matrix, label []int) float64 {
	group, packed := &o.groups[g], &o.packed[g]
	_, bias := group.second.in(o.x)
	weightGrad, biasGrad := group.second.split(secondGrad)
	t, miss := blas.Wrap(a.Rows, len(bias), w.output), blas.Wrap(a.Rows, len(bias), w.miss)
	for e := range packed.forward {
		w.left.Set(a.ColRange(e*o.Hidden, (e+1)*o.Hidden), blas.Float32)
		blas.Product(t.ColRange(e*o.Outputs, (e+1)*o.Outputs), &w.left, &packed.forward[e])
	}
	targets := o.targets.ColRange(group.from*o.Outputs, group.to*o.Outputs)
	kernels.Sigmoid(t.Block(), t.Block(), bias)
	for i, class := range label {
		kernels.Sub(miss.Row(i), t.Row(i), targets.Row(class))
	}
	squares := kernels.Dot(miss.Data, miss.Data)
	kernels.SigmoidBackward(miss.Data, miss.Data, t.Data)
	kernels.AddRows(biasGrad, miss.Block())
	for e := range packed.backward {
		from, to, own := e*o.Hidden, (e+1)*o.Hidden, miss.ColRange(e*o.Outputs, (e+1)*o.Outputs)
		w.left.SetTransposed(a.ColRange(from, to), blas.Float32)
		w.right.Set(own, blas.Float32)
		blas.AddProduct(weightGrad.RowRange(from, to), &w.left, &w.right)
		w.left.Set(own, blas.Float32)
		blas.Product(delta.ColRange(from, to), &w.left, &packed.backward[e])
	}
	return squares
}

// collect finishes a range of one layer's gradient: the shards' sum, in order,
// and the decay. It returns that range's share of the l2 term.
func (o *objective) collect(_ *workspace, task int) float64 {
	slot, piece := task/o.collectTasks(), task%o.collectTasks()
	group, pieces := &o.groups[o.waveStart+slot], o.layerPieces()
	index, l := piece/pieces, group.second
	if index < len(group.first) {
		l = group.first[index]
	}
	from, to := l.size()*(piece%pieces)/pieces, l.size()*(piece%pieces+1)/pieces
	grad := l.of(o.grad)[from:to]
	clear(grad)
	for i, s := range o.shards {
		first, second := o.shardGradient(slot, i)
		switch {
		case index == len(group.first):
			kernels.Axpy(grad, 1/float32(o.rows), second[from:to])
		case index == s.path || index == len(o.widths): // its own layer, or the shared one
			kernels.Axpy(grad, 1/float32(o.rows), first[from:to])
		}
	}
	if l.decay == 0 {
		return 0
	}
	weights := l.of(o.x)[from:max(from, min(to, l.rows*l.cols))]
	kernels.Axpy(grad[:len(weights)], float32(l.decay), weights)
	return l.decay / 2 * kernels.Dot(weights, weights)
}
