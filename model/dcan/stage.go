package dcan

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

const (
	// blockRows is the most rows that pass through a layer together, in cache.
	blockRows = 120
	// A shard is the blocks that share a gradient, and so a task. There are about
	// maxShards at most, and fewer if their gradients would hold more than shardValues.
	maxShards   = 256
	shardValues = 32 << 20
	// sumValues is the part of a gradient that one task adds up over the shards.
	sumValues = 4096
)

// stage is the objective of one L-BFGS run: a layer with its decoder, or a chain
// of encoders. Its parameters lie in one vector, by view and then by layer.
//
// The work is cut by the problem's shape alone, and summed in a fixed order, so
// an evaluation gives the same bits on any number of threads.
type stage struct {
	layers   []*layer
	decodes  bool
	coupling coupling

	viewRows []int
	// offsets[v][depth] is where a set of weights starts; offsets[v][len(layers)]
	// is where the view's end.
	offsets [][]int
	blocks  []block
	shards  []shard
	sums    []span
	// codes holds h in each layer, for the rows of all views in turn.
	codes []blas.Matrix

	// The rest is the state of an evaluation.
	x, grad, meanWeights []float32
	packed               [][]packed // by view and layer
	terms                terms
	workers              []worker
	pass                 func(s *stage, w *worker, task int)
	runTask              func(worker, task int)
}

// block is a run of rows in one view, with their corrupted form ready for products.
type block struct {
	view, first, rows int
	target            blas.Matrix
	left              blas.Left
	right             blas.Right
}

func (b *block) of(codes blas.Matrix) blas.Matrix {
	return padded(b.rows, codes.Cols, codes.Data[b.first*codes.Stride:])
}

type shard struct {
	blocks []block
	flat   []float32
	grad   []gradient // in flat, by layer
	terms  terms
}

// gradient is a sum in the making. Its matrix is overwritten by the first product
// instead of being cleared, which saves two passes over it.
type gradient struct {
	weights
	started bool
}

func (g *gradient) reset() {
	clear(g.b)
	clear(g.c)
	g.started = false
}

func (g *gradient) addProduct(l *blas.Left, r *blas.Right) {
	if g.started {
		blas.AddProduct(g.w, l, r)
	} else {
		blas.Product(g.w, l, r)
	}
	g.started = true
}

// span is a part of one view's parameters, and the shards that have a gradient for it.
type span struct {
	view, start, end int
	shards           []shard
}

// packed is a set of weights ready for products.
type packed struct {
	weights
	plain, transposed blas.Right
}

// newStage takes each view's corrupted input, and the rows that the decoder aims
// at, which lie end to end. With no targets, there is no decoder.
func newStage(layers []*layer, corrupted, targets []blas.Matrix, c coupling, precision blas.Precision) *stage {
	s := &stage{layers: layers, decodes: targets != nil, coupling: c}
	rows, size, widest, largest := 0, 0, 0, 0
	for v, x := range corrupted {
		offsets := []int{size}
		for _, l := range layers {
			w := l.views[v].w
			size, widest, largest = size+l.views[v].size(), max(widest, w.Rows, w.Cols), max(largest, len(w.Data))
			offsets = append(offsets, size)
		}
		s.offsets, s.packed = append(s.offsets, offsets), append(s.packed, make([]packed, len(layers)))
		s.viewRows, rows = append(s.viewRows, x.Rows), rows+x.Rows
	}
	for _, l := range layers {
		s.codes = append(s.codes, padded(rows, l.width(), make([]float32, rows*stride(l.width()))))
	}
	s.meanWeights = make([]float32, largest)
	s.cutBlocks(corrupted, targets, precision)
	s.cutShards(max(1, min(maxShards, shardValues*len(corrupted)/size)))

	links := 0
	for i := range s.blocks {
		links = max(links, c.scratch(s.blocks[i].first, s.blocks[i].rows))
	}
	for range min(pool.Threads(), len(s.blocks)) {
		s.workers = append(s.workers, newWorker(widest, links, precision))
	}
	s.runTask = func(worker, task int) {
		defer kernels.FlushDenormals().Restore()
		s.pass(s, &s.workers[worker], task)
	}
	return s
}

func (s *stage) cutBlocks(corrupted, targets []blas.Matrix, precision blas.Precision) {
	var starts []int
	first := 0
	for v, rows := range s.viewRows {
		// Equal blocks of whole tiles leave no thread waiting for a long one.
		const tile = 6
		size := ints.CeilDiv(ints.CeilDiv(rows, ints.CeilDiv(rows, blockRows)), tile) * tile
		for start := 0; start < rows; start += size {
			s.blocks = append(s.blocks, block{view: v, first: first + start, rows: min(size, rows-start)})
			starts = append(starts, start)
		}
		first += rows
	}
	pool.Run(len(s.blocks), func(i int) {
		b, start := &s.blocks[i], starts[i]
		x := corrupted[b.view].RowRange(start, start+b.rows)
		b.left.Set(x, precision)
		b.right.Set(x, precision)
		if s.decodes {
			b.target = targets[b.view].RowRange(start, start+b.rows)
		}
	})
}

func (s *stage) cutShards(limit int) {
	length, rest := ints.CeilDiv(len(s.blocks), limit), s.blocks
	for v, offsets := range s.offsets {
		first, size := len(s.shards), offsets[len(s.layers)]-offsets[0]
		for len(rest) > 0 && rest[0].view == v {
			n := min(length, len(rest))
			for rest[n-1].view != v {
				n--
			}
			next := shard{blocks: rest[:n], flat: make([]float32, size)}
			for depth, l := range s.layers {
				next.grad = append(next.grad, gradient{weights: l.views[v].in(next.flat[offsets[depth]-offsets[0]:])})
			}
			s.shards, rest = append(s.shards, next), rest[n:]
		}
		for start := 0; start < size; start += sumValues {
			s.sums = append(s.sums, span{v, start, min(size, start+sumValues), s.shards[first:]})
		}
	}
}

// weights returns a part of a vector of parameters, or of their gradient.
func (s *stage) weights(flat []float32, view, depth int) weights {
	return s.layers[depth].views[view].in(flat[s.offsets[view][depth]:])
}

// parameters returns a copy of the layers' weights as one vector.
func (s *stage) parameters() []float32 {
	x := make([]float32, s.offsets[len(s.offsets)-1][len(s.layers)])
	for depth, l := range s.layers {
		for v, p := range l.views {
			s.weights(x, v, depth).set(p)
		}
	}
	return x
}

// store is the reverse of parameters.
func (s *stage) store(x []float32) {
	for depth, l := range s.layers {
		for v, p := range l.views {
			p.set(s.weights(x, v, depth))
		}
	}
}

// evaluate is an lbfgs.Func. Once warm it allocates nothing.
func (s *stage) evaluate(grad, x []float32) float64 {
	s.x, s.grad = x, grad
	s.run(2*len(s.packed)*len(s.layers), (*stage).pack)
	s.run(len(s.blocks), func(s *stage, w *worker, task int) { s.encode(w, &s.blocks[task]) })
	s.terms = s.coupling.prepare(s.codes[len(s.layers)-1])
	s.run(len(s.shards), (*stage).runShard)
	s.run(len(s.sums), (*stage).sumShards)
	for i := range s.shards {
		s.terms.add(s.shards[i].terms)
	}
	for depth := range s.layers {
		s.terms.penalty += s.penalize(grad, x, depth)
	}
	return s.terms.total()
}

func (s *stage) run(tasks int, pass func(*stage, *worker, int)) {
	s.pass = pass
	pool.RunShares(len(s.workers), tasks, s.runTask)
}

func (s *stage) pack(w *worker, task int) {
	view, depth := task/2/len(s.layers), task/2%len(s.layers)
	p, current := &s.packed[view][depth], s.weights(s.x, view, depth)
	if task%2 == 0 {
		p.weights = current
		p.transposed.SetTransposed(current.w, w.precision)
	} else if s.decodes || depth > 0 {
		p.plain.Set(current.w, w.precision)
	}
}

func (s *stage) runShard(w *worker, task int) {
	shard := &s.shards[task]
	for depth := range shard.grad {
		shard.grad[depth].reset()
	}
	var t terms
	for i := range shard.blocks {
		t.add(s.backward(w, &shard.blocks[i], shard.grad))
	}
	shard.terms = t
}

func (s *stage) sumShards(_ *worker, task int) {
	span := &s.sums[task]
	grad := s.grad[s.offsets[span.view][0]:][span.start:span.end]
	clear(grad)
	for i := range span.shards {
		kernels.Add(grad, grad, span.shards[i].flat[span.start:span.end])
	}
}
