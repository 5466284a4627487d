package linear

import (
	"context"
	"errors"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// blockLength returns how many rows of the given width to copy at a time: enough
// for a product to run at full speed, and about 32 MB at most.
func blockLength(rows, width int) int {
	return max(min(rows, 8192, max((8<<20)/width, 512)), 1)
}

// eachBlock calls fill and then use on successive blocks of a matrix that is
// never held whole. Fill writes the block that starts at the given row.
func eachBlock(ctx context.Context, rows, width int, fill, use func(block blas.Matrix, start int)) error {
	buffer := blas.New(blockLength(rows, width), width)
	for start := 0; start < rows && ctx.Err() == nil; start += buffer.Rows {
		block := buffer.RowRange(0, min(buffer.Rows, rows-start))
		fill(block, start)
		use(block, start)
	}
	return ctx.Err()
}

// blockGram returns x' x for the matrix x that fill gives in blocks.
func blockGram(ctx context.Context, rows, width int, fill func(block blas.Matrix, start int)) (blas.Matrix, error) {
	sum, part := blas.New(width, width), blas.New(width, width)
	return sum, eachBlock(ctx, rows, width, fill, func(block blas.Matrix, _ int) {
		blas.Gram(part, block)
		addScaled(sum, 1, part)
	})
}

// addScaled adds alpha m to dst.
func addScaled(dst blas.Matrix, alpha float64, m blas.Matrix) {
	for i := range dst.Rows {
		kernels.Axpy(dst.Row(i), float32(alpha), m.Row(i))
	}
}

// scaledRows returns the first rows of m, each multiplied by its factor.
func scaledRows(m blas.Matrix, factors []float64) blas.Matrix {
	out := blas.New(len(factors), m.Cols)
	for i, factor := range factors {
		kernels.Scale(out.Row(i), float32(factor), m.Row(i))
	}
	return out
}

func mul(a, b blas.Matrix) blas.Matrix {
	dst := blas.New(a.Rows, b.Cols)
	blas.Mul(dst, a, b)
	return dst
}

func mulT(a, b blas.Matrix) blas.Matrix {
	dst := blas.New(a.Rows, b.Rows)
	blas.MulT(dst, a, b)
	return dst
}

func gram(a blas.Matrix) blas.Matrix {
	dst := blas.New(a.Cols, a.Cols)
	blas.Gram(dst, a)
	return dst
}

func meanEigenvalue(a blas.Matrix) float64 {
	var trace float64
	for i := range a.Rows {
		trace += float64(a.Row(i)[i])
	}
	return trace / float64(a.Rows)
}

// whitener returns a t for which t (scatter + ridge I) t' = I. Here the ridge is
// absolute. Where the sum is singular in float32, it raises the diagonal by as
// little as will do.
func whitener(scatter blas.Matrix, ridge float64) (blas.Matrix, error) {
	mean := meanEigenvalue(scatter)
	t := blas.New(scatter.Rows, scatter.Cols)
	for floor := blas.Noise; floor < 1 && !math.IsInf(mean, 0); floor *= 8 {
		t.Copy(scatter)
		for i := range t.Rows {
			entry := float64(t.Row(i)[i])
			t.Row(i)[i] = float32(entry + max(ridge, floor*(entry+floor*floor*mean)))
		}
		if blas.InverseCholesky(t) {
			return t, nil
		}
	}
	return blas.Matrix{}, errors.New("the rows do not vary, or hold values that are too large or not numbers")
}
