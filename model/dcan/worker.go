package dcan

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
)

// stride returns a width rounded up to whole cache lines.
func stride(cols int) int { return ints.CeilDiv(cols, 16) * 16 }

// padded returns a matrix whose rows fill whole cache lines, which makes reading
// them in random order much faster. Its Data includes the last row's padding.
func padded(rows, cols int, data []float32) blas.Matrix {
	return blas.Matrix{Rows: rows, Cols: cols, Stride: stride(cols), Data: data[:rows*stride(cols)]}
}

// withPadding returns a padded matrix with its padding as further columns.
func withPadding(m blas.Matrix) blas.Matrix { return blas.Wrap(m.Rows, m.Stride, m.Data) }

// worker is the scratch space of one thread.
type worker struct {
	precision blas.Precision
	// delta and wide each hold a block, perRow a value for each of its rows, and
	// perLink one for each of its links.
	delta                 [2][]float32
	wide, perRow, perLink []float32
	left                  blas.Left
	right                 blas.Right
}

func newWorker(widest, links int, precision blas.Precision) worker {
	block := func() []float32 { return make([]float32, blockRows*stride(widest)) }
	return worker{
		precision: precision, delta: [2][]float32{block(), block()}, wide: block(),
		perRow: make([]float32, blockRows), perLink: make([]float32, links),
	}
}

func (w *worker) asLeft(m blas.Matrix) *blas.Left {
	w.left.Set(m, w.precision)
	return &w.left
}

func (w *worker) asTransposed(m blas.Matrix) *blas.Left {
	w.left.SetTransposed(m, w.precision)
	return &w.left
}

func (w *worker) asRight(m blas.Matrix) *blas.Right {
	w.right.Set(m, w.precision)
	return &w.right
}
