package linear

import (
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// lanczos returns the k leading eigenpairs, above rounding, of an n x n scatter
// matrix, for n well above k. Multiply sets dst, which is zero, to vectors times
// that matrix.
//
// It is the block Lanczos method with full orthogonalisation. Unlike subspace
// iteration it keeps every block, and so needs few products on a flat spectrum too.
func lanczos(n, k int, multiply func(dst, vectors blas.Matrix) error) ([]float64, blas.Matrix, error) {
	const firstCheck, checkEvery, mostBlocks = 12, 4, 40
	size := max((k+3)/4, 16)
	limit := min(mostBlocks, n/size)
	random := rand.New(rand.NewPCG(1, 2))

	// The basis is orthonormal, and reduced is the matrix as it looks from there.
	basis, reduced := blas.New(0, n), blas.New(limit*size, limit*size)
	block := blas.New(size, n)
	for blocks := 1; ; blocks++ {
		orthonormalize(block, basis, random)
		basis = blas.Wrap(basis.Rows+size, n, append(basis.Data, block.Data...))
		start, end := basis.Rows-size, basis.Rows
		clear(block.Data)
		if err := multiply(block, basis.RowRange(start, end)); err != nil {
			return nil, blas.Matrix{}, err
		}
		coordinates := removeSpan(block, basis)
		reduced.RowRange(start, end).ColRange(0, end).Copy(coordinates)
		reduced.RowRange(0, end).ColRange(start, end).CopyTransposed(coordinates)
		if blocks < limit && (blocks < firstCheck || blocks%checkEvery != 0) {
			continue
		}
		values, mixtures, err := blas.Eigen(reduced.RowRange(0, end).ColRange(0, end), k)
		if err != nil {
			return nil, blas.Matrix{}, err
		}
		// Only the last block's product reaches outside the basis.
		if blocks == limit || converged(values, mul(mixtures.ColRange(start, end), block)) {
			values = aboveNoise(values)
			return values, mul(mixtures.RowRange(0, len(values)), basis), nil
		}
	}
}

// converged reports whether the residuals are about 1% of their eigenvalues.
// The eigenvalues' own errors go with the square of that.
func converged(values []float64, residuals blas.Matrix) bool {
	var sum float64
	for i, value := range values {
		size := max(value, 100*blas.Noise*values[0])
		sum += kernels.Dot(residuals.Row(i), residuals.Row(i)) / (size * size)
	}
	return sum <= 1e-4*float64(len(values))
}

// aboveNoise returns those of the descending eigenvalues that are not rounding.
func aboveNoise(values []float64) []float64 {
	for i, value := range values {
		if value <= max(blas.Noise*values[0], 0) {
			return values[:i]
		}
	}
	return values
}

// removeSpan takes from the block's rows their part along the orthonormal basis,
// and returns the coordinates of that part.
func removeSpan(block, basis blas.Matrix) blas.Matrix {
	coordinates := mulT(block, basis)
	addScaled(block, -1, mul(coordinates, basis))
	return coordinates
}

// orthonormalize makes the block's rows orthonormal, and orthogonal to the
// basis. A row that adds nothing new is replaced by a random one.
func orthonormalize(block, basis blas.Matrix, random *rand.Rand) {
	normalizeRows(block)
	along := make([]float32, block.Rows)
	// A pass that takes little from any row leaves little rounding.
	for settled := false; !settled; {
		settled = true
		if basis.Rows > 0 {
			removeSpan(block, basis)
		}
		for i := range block.Rows {
			row := block.Row(i)
			kernels.DotRows(along[:i], block.RowRange(0, i).Block(), kernels.Repeat(row, i))
			for j, amount := range along[:i] {
				kernels.Axpy(row, -amount, block.Row(j))
			}
			kept := kernels.Normalize(row, 1)
			settled = settled && kept > 0.25
			if kept < 1e-5 {
				for j := range row {
					row[j] = random.Float32() - 0.5
				}
				kernels.Normalize(row, 1)
			}
		}
	}
}
