//go:build !openblas || !cgo

package blas

import (
	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

const hasOpenBLAS = false

// Backend names the library behind the general products and the eigensolvers.
func Backend() string { return "gonum (built without OpenBLAS)" }

func sgemm(transA, transB gonumblas.Transpose, depth int, a, b Matrix, beta float32, c Matrix) {
	gonum.Implementation{}.Sgemm(transA, transB, c.Rows, c.Cols, depth,
		1, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
}
