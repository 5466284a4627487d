package sme

import (
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// batch is the rows that an objective is evaluated on, cut up for the threads.
// The cuts depend on the shapes alone, so the thread count changes no bit.
// Rows are numbered through the views in order.
type batch struct {
	rows   int
	blocks []block
	shards []shard
	// scratch has room for a block, for each worker.
	scratch [][]float32
}

// block is some rows of one view, few enough to stay in cache through all layers.
type block struct {
	model.Samples
	start, path   int
	x, transposed blas.Left
	store         []float32
}

// shard is a run of blocks on one path, which add their gradients in one buffer.
type shard struct{ path, from, to int }

const (
	maxBlockRows = 8 * kernels.TileHeight
	// enoughTasks keeps a large server busy. More would only cost time, since
	// each shard's gradient has to be written and read once more.
	enoughTasks = 64
)

// load cuts the views into blocks and shards, reusing the batch's memory.
func (b *batch) load(views []model.Samples, l *layout, waveGroups int, precision blas.Precision) {
	b.rows, b.blocks, b.shards = 0, b.blocks[:0], b.shards[:0]
	total := model.Rows(views)
	shards := min(ints.CeilDiv(enoughTasks, waveGroups), max(1, gradientBudget/4/(waveGroups*l.shardSize())))
	shardRows := max(ints.CeilDiv(total, shards), min(80*waveGroups, 300))
	height := min(maxBlockRows, shardRows)
	var filled int
	for v, view := range views {
		n := view.X.Rows
		pieces := ints.CeilDiv(n, shardRows) * ints.CeilDiv(min(n, shardRows), height)
		for piece := range pieces {
			from, to := n*piece/pieces, n*(piece+1)/pieces
			if len(b.shards) == 0 || b.shards[len(b.shards)-1].path != l.path(v) || filled+(to-from)/2 > shardRows {
				b.shards, filled = append(b.shards, shard{path: l.path(v), from: len(b.blocks)}), 0
			}
			next := b.grow()
			next.X, next.Label = view.X.RowRange(from, to), view.Label[from:to]
			next.start, next.path = b.rows, l.path(v)
			b.rows, filled, b.shards[len(b.shards)-1].to = b.rows+to-from, filled+to-from, len(b.blocks)
		}
	}
	if b.scratch == nil {
		b.scratch = make([][]float32, pool.Threads())
	}
	pool.RunWorkers(len(b.scratch), len(b.blocks), func(worker, i int) {
		b.blocks[i].prepare(precision, &b.scratch[worker])
	})
}

// prepare makes the block's operands. The transpose is a real copy, since the
// tiles run faster along rows.
func (b *block) prepare(precision blas.Precision, scratch *[]float32) {
	if !precision.Quantizes() { // the operand will refer to the copy
		scratch = &b.store
	}
	*scratch = slices.Grow((*scratch)[:0], b.X.Rows*b.X.Cols)
	transposed := blas.Wrap(b.X.Cols, b.X.Rows, *scratch)
	transposed.CopyTransposed(b.X)
	b.x.Set(b.X, precision)
	b.transposed.Set(transposed, precision)
}

// grow adds a block, with the memory of an earlier one if there was one.
func (b *batch) grow() *block {
	if len(b.blocks) == cap(b.blocks) {
		b.blocks = append(b.blocks, block{})
	} else {
		b.blocks = b.blocks[:len(b.blocks)+1]
	}
	return &b.blocks[len(b.blocks)-1]
}
