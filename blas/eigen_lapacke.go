//go:build openblas && cgo

package blas

import "gonum.org/v1/netlib/lapack/lapacke"

func solveEigen(a Matrix, k int) ([]float64, Matrix, bool) {
	calls <- struct{}{}
	defer func() { <-calls }()
	n := a.Rows
	w := make([]float32, n)
	// Divide and conquer finds all vectors sooner than bisection finds many.
	if 4*k > n {
		work, iwork := make([]float32, divideWork(n)), make([]int32, 3+5*n)
		ok := lapacke.Ssyevd('V', 'L', n, a.Data, n, w, work, len(work), iwork, len(iwork))
		values, vectors := fromLAPACK(w, a.Data, k)
		return values, vectors, ok
	}
	z, found, support := make([]float32, n*k), make([]int32, 1), make([]int32, 2*n)
	work, iwork := make([]float32, blockWork*n), make([]int32, 10*n)
	ok := lapacke.Ssyevr('V', 'I', 'L', n, a.Data, n, 0, 0, n-k+1, n, 0, found, w, z, k, support,
		work, len(work), iwork, len(iwork))
	values, vectors := fromLAPACK(w[:k], z, k)
	return values, vectors, ok && int(found[0]) == k
}

func solveEigenPrecisely(a Matrix, k int) ([]float64, Matrix, bool) {
	calls <- struct{}{}
	defer func() { <-calls }()
	n := a.Rows
	z, w := widen(a.Data), make([]float64, n)
	work, iwork := make([]float64, divideWork(n)), make([]int32, 3+5*n)
	ok := lapacke.Dsyevd('V', 'L', n, z, n, w, work, len(work), iwork, len(iwork))
	values, vectors := fromLAPACK(w, z, k)
	return values, vectors, ok
}

// blockWork is the workspace, for each row, with which LAPACK works in blocks.
const blockWork = 128

func divideWork(n int) int { return 1 + blockWork*n + 2*n*n }
