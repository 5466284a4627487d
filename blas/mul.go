package blas

import (
	"sync"

	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// SetThreads limits all of crossview's parallel work to n threads.
// With 0, the default, the number follows GOMAXPROCS.
func SetThreads(n int) { pool.SetThreads(n) }

// Threads returns the number of threads that parallel work may use.
func Threads() int { return pool.Threads() }

// Mul sets dst = a b, in parallel. dst must not overlap a or b.
func Mul(dst, a, b Matrix) { multiply(dst, operand{a, false}, operand{b, false}, false) }

// MulT is Mul for dst = a b'.
func MulT(dst, a, b Matrix) { multiply(dst, operand{a, false}, operand{b, true}, false) }

// Gram sets dst = a' a, at about half the cost of a general product.
func Gram(dst, a Matrix) { multiply(dst, operand{a, true}, operand{a, false}, true) }

// GramT sets dst = a a', at about half the cost of MulT.
func GramT(dst, a Matrix) { multiply(dst, operand{a, false}, operand{a, true}, true) }

// multiply cuts dst into blocks and, when those are few, the depth into slices.
func multiply(dst Matrix, a, b operand, symmetric bool) {
	rows, depth := a.shape()
	if inner, cols := b.shape(); rows != dst.Rows || inner != depth || cols != dst.Cols {
		panic(badShape)
	}
	const enoughTasks, leastDepth = 32, 2048
	height, width := evenPiece(rows, 480, 16), evenPiece(dst.Cols, 480, 16)
	if symmetric && rows < 2000 { // smaller blocks repeat less across the diagonal
		height = evenPiece(rows, 240, 16)
		width = height
	}
	down, across := ints.CeilDiv(rows, height), ints.CeilDiv(dst.Cols, width)
	sums := make([]Matrix, max(1, min(enoughTasks/max(1, down*across), depth/leastDepth)))
	sums[0] = dst
	for s := 1; s < len(sums); s++ {
		sums[s] = New(rows, dst.Cols)
	}
	pool.Run(len(sums)*down*across, func(task int) {
		s, top, left := task/(down*across), task/across%down*height, task%across*width
		if symmetric && left > top {
			return
		}
		bottom, right := min(rows, top+height), min(dst.Cols, left+width)
		from, to := depth*s/len(sums), depth*(s+1)/len(sums)
		blockProduct(sums[s].window(top, bottom, left, right), a.part(top, bottom, from, to), b.part(from, to, left, right))
	})
	for _, sum := range sums[1:] {
		for i := range rows {
			kernels.Add(dst.Row(i), dst.Row(i), sum.Row(i))
		}
	}
	if symmetric {
		mirror(dst)
	}
}

// mirror copies the lower triangle onto the upper one.
func mirror(m Matrix) {
	pool.Ranges(m.Rows, 64, func(top, bottom int) {
		m.window(top, bottom, bottom, m.Cols).CopyTransposed(m.window(bottom, m.Rows, top, bottom))
		for i := top; i < bottom; i++ {
			for j := i + 1; j < bottom; j++ {
				m.Data[i*m.Stride+j] = m.Data[j*m.Stride+i]
			}
		}
	})
}

type packer struct {
	left  Left
	right Right
	store Scratch
}

var packers = sync.Pool{New: func() any { return new(packer) }}

func blockProduct(dst Matrix, a, b operand) {
	rows, depth := a.shape()
	if hasOpenBLAS || kernels.Active() == kernels.Off || depth == 0 {
		backendProduct(dst, a, b, false)
		return
	}
	p, _ := packers.Get().(*packer)
	defer packers.Put(p)
	run := evenPiece(depth, 256, 1)
	for k := 0; k < depth; k += run {
		left, right := a.part(0, rows, k, min(depth, k+run)), b.part(k, min(depth, k+run), 0, dst.Cols)
		// A compact copy keeps wide matrices' rows from sharing a cache set.
		block := p.store.Matrix(left.Rows, left.Cols)
		block.Copy(left.Matrix)
		if left.transposed {
			p.left.SetTransposed(block, Float32)
		} else {
			p.left.Set(block, Float32)
		}
		if right.transposed {
			p.right.SetTransposed(right.Matrix, Float32)
		} else {
			p.right.Set(right.Matrix, Float32)
		}
		product(dst, &p.left, &p.right, k > 0)
	}
}
