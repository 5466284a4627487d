package blas

import (
	"errors"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/kernels"
)

// Noise is the share of the largest eigenvalue below which an eigenvalue of a
// float32 scatter matrix cannot be told from rounding.
const Noise = 4e-6

var (
	errNotFinite     = errors.New("the values are too large for float32, or are not numbers")
	errNoConvergence = errors.New("the eigensolver did not converge")
)

// Eigen returns the k largest eigenvalues of the symmetric matrix a, or all of
// them if it has fewer, in descending order. The rows of vectors are their unit
// eigenvectors, each with its largest entry positive. It leaves a unchanged.
func Eigen(a Matrix, k int) (values []float64, vectors Matrix, err error) {
	return eigen(a, k, solveEigen)
}

// PrincipalAxes is Eigen for a scatter or Gram matrix. It leaves out the
// eigenvalues that are only rounding, so it returns at most a's numerical rank.
func PrincipalAxes(a Matrix, k int) (values []float64, vectors Matrix, err error) {
	solve, graded := solveEigen, isGraded(a)
	if graded {
		solve = solveEigenPrecisely
	}
	all, vectors, err := eigen(a, k, solve)
	for i, value := range all {
		scale := all[0]
		if graded {
			// An entry's rounding is in proportion to its own row and column,
			// and float64 adds next to nothing to that.
			scale *= 1e-8
			for j, v := range vectors.Row(i) {
				scale += 4 * float64(v) * float64(v) * float64(a.Row(j)[j])
			}
		}
		if value > Noise*scale && value > 0 {
			copy(vectors.Row(len(values)), vectors.Row(i))
			values = append(values, value)
		}
	}
	return values, vectors.RowRange(0, len(values)), err
}

// isGraded reports whether a has rows on such different scales, as a table's
// columns may be, that float32 would lose the small ones, and is small enough
// to be solved in float64.
func isGraded(a Matrix) bool {
	const largest, spread = 1024, 1e4
	var diagonal []float32
	for i := range a.Rows {
		if v := a.Row(i)[i]; v > 0 {
			diagonal = append(diagonal, v)
		}
	}
	slices.Sort(diagonal)
	return len(diagonal) > 0 && a.Rows <= largest && diagonal[len(diagonal)-1] > spread*diagonal[len(diagonal)/8]
}

// An eigenSolver returns the k largest eigenpairs of a, whose entries are at
// most 1 in size, in descending order. It may overwrite a.
type eigenSolver func(a Matrix, k int) (values []float64, vectors Matrix, ok bool)

func eigen(a Matrix, k int, solve eigenSolver) ([]float64, Matrix, error) {
	if a.Rows != a.Cols {
		panic(badShape)
	}
	if k = min(k, a.Rows); k == 0 {
		return nil, New(0, a.Cols), nil
	}
	a = a.Clone()
	largest := math.Abs(float64(dominant(a.Data)))
	if sum := kernels.Sum(a.Data); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, Matrix{}, errNotFinite
	}
	_, exponent := math.Frexp(max(largest, 1e-36))
	kernels.Scale(a.Data, float32(math.Ldexp(1, -exponent)), a.Data)
	values, vectors, ok := solve(a, k)
	if !ok {
		return nil, Matrix{}, errNoConvergence
	}
	for i := range values {
		values[i] = math.Ldexp(values[i], exponent)
		if row := vectors.Row(i); dominant(row) < 0 {
			kernels.Scale(row, -1, row)
		}
	}
	return values, vectors, nil
}

// dominant returns the first of the values that is largest in size.
func dominant(values []float32) float32 {
	var best, size float32
	for _, v := range values {
		if v > size || -v > size {
			best, size = v, max(v, -v)
		}
	}
	return best
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// fromLAPACK turns ascending eigenvalues, with their vectors as the columns of
// a row-major matrix, into the k largest in an eigenSolver's form.
func fromLAPACK[T float32 | float64](ascending, columns []T, k int) ([]float64, Matrix) {
	count := len(ascending)
	values, vectors := make([]float64, k), New(k, len(columns)/count)
	for i := range k {
		values[i] = float64(ascending[count-1-i])
		for j := range vectors.Cols {
			vectors.Row(i)[j] = float32(columns[j*count+count-1-i])
		}
	}
	return values, vectors
}
