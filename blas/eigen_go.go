//go:build !openblas || !cgo

package blas

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	gonumblas "gonum.org/v1/gonum/blas"

	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

var routines gonum.Implementation

func solveEigenPrecisely(a Matrix, k int) ([]float64, Matrix, bool) {
	n := a.Rows
	z, w, work := widen(a.Data), make([]float64, n), make([]float64, 66*n)
	ok := routines.Dsyev(lapack.EVCompute, gonumblas.Upper, n, z, n, w, work, len(work))
	values, vectors := fromLAPACK(w, z, k)
	return values, vectors, ok
}

// solveEigen leaves only the tridiagonal problem to gonum, whose full solver is
// scalar and cannot stop at k vectors. The cubic work runs on the kernels.
func solveEigen(a Matrix, k int) ([]float64, Matrix, bool) {
	t := tridiagonalize(a)
	values := slices.Clone(t.diagonal)
	if !routines.Dsterf(a.Rows, values, slices.Clone(t.beside)) {
		return nil, Matrix{}, false
	}
	norm := max(-values[0], values[a.Rows-1], 0.5)
	slices.Reverse(values)
	vectors := t.eigenvectors(values[:k], norm)

	// Undo the reflections, on few enough vectors at a time to stay in cache.
	pool.Ranges(k, 16, func(start, end int) {
		for j := a.Rows - 3; j >= 0; j-- {
			v := a.Row(j)[j+1:]
			for i := start; i < end; i++ {
				x := vectors.Row(i)[j+1:]
				kernels.Axpy(x, float32(-kernels.Dot(v, x)), v)
			}
		}
	})
	return values[:k], vectors, true
}

// tridiagonal is a symmetric matrix that is zero but on and beside its diagonal.
type tridiagonal struct{ diagonal, beside []float64 }

// tridiagonalize reduces a by Householder reflections I - v v', and leaves the
// j-th v to the right of the diagonal in row j.
func tridiagonalize(a Matrix) tridiagonal {
	n := a.Rows
	t := tridiagonal{make([]float64, n), make([]float64, n-1)}
	// A reflection changes a by -(v w' + w v'). That is put off until the next
	// one reads the rows, so that each step passes over the matrix once.
	v, w, next := make([]float32, n), make([]float32, n), make([]float32, n)
	update := func(i, from int) []float32 {
		row := a.Row(i)[from:]
		kernels.Axpy(row, -v[i], w[from:])
		kernels.Axpy(row, -w[i], v[from:])
		return row
	}
	for j := range n {
		row := update(j, j)
		t.diagonal[j] = float64(row[0])
		rest, from := row[1:], j+1
		if len(rest) < 2 {
			copy(t.beside[j:], widen(rest))
			continue
		}
		t.beside[j] = makeReflector(rest)
		pool.Ranges(len(rest), 1+(16<<10)/len(rest), func(start, end int) {
			for i := from + start; i < from+end; i++ {
				next[i] = float32(kernels.Dot(update(i, from), rest))
			}
		})
		copy(v[from:], rest)
		w, next = next, w
		kernels.Axpy(w[from:], float32(-kernels.Dot(w[from:], rest)/2), rest)
	}
	return t
}

// makeReflector replaces x by the v for which (I - v v') x is zero but for its
// first value, and returns that value.
func makeReflector(x []float32) float64 {
	norm := math.Copysign(math.Sqrt(kernels.Dot(x, x)), float64(x[0]))
	if math.Abs(norm) < 1e-12 {
		clear(x)
		return 0
	}
	first := float64(x[0]) + norm
	x[0] = float32(first)
	kernels.Scale(x, float32(1/math.Sqrt(norm*first)), x)
	return -norm
}

// eigenvectors finds the vectors of descending eigenvalues by inverse iteration.
// In float64 that makes them orthogonal to float32 precision, except within the
// tightest clusters, where it is done explicitly.
func (t tridiagonal) eigenvectors(values []float64, norm float64) Matrix {
	const offset, cluster, iterations = 1e-13, 1e-9, 3
	n := len(t.diagonal)
	vectors := New(len(values), n)
	starts := []int{0}
	for i := 1; i <= len(values); i++ {
		if i == len(values) || values[i-1]-values[i] > cluster*norm {
			starts = append(starts, i)
		}
	}
	pool.Run(len(starts)-1, func(task int) {
		random := rand.New(rand.NewPCG(1, uint64(task)))
		var found [][]float64
		for i := starts[task]; i < starts[task+1]; i++ {
			x := make([]float64, n)
			for j := range x {
				x[j] = random.Float64() - 0.5
			}
			for range iterations {
				t.solveShifted(x, values[i], offset*norm)
				for _, earlier := range found {
					floats.AddScaled(x, -floats.Dot(x, earlier), earlier)
				}
				floats.Scale(1/math.Sqrt(floats.Dot(x, x)), x)
			}
			found = append(found, x)
			for j, value := range x {
				// Dropping what cannot matter keeps denormals out of later products.
				if math.Abs(value) > 1e-15 {
					vectors.Row(i)[j] = float32(value)
				}
			}
		}
	})
	return vectors
}

// solveShifted replaces x by (t - shift)^-1 x, for a shift just above the eigenvalue.
func (t tridiagonal) solveShifted(x []float64, eigenvalue, offset float64) {
	for shift := eigenvalue + offset; ; shift += offset {
		diagonal, solution := slices.Clone(t.diagonal), slices.Clone(x)
		floats.AddConst(-shift, diagonal)
		if routines.Dgtsv(len(x), 1, slices.Clone(t.beside), diagonal, slices.Clone(t.beside), solution, 1) {
			copy(x, solution)
			return
		}
	}
}
