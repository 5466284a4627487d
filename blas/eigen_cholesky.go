package blas

import (
	"math"

	"github.com/crossview-ml/crossview/kernels"
)

// InverseCholesky replaces the symmetric matrix a by the inverse of its Cholesky
// factor: the lower triangular t for which t a t' = I. If a is not positive
// definite to float32 precision, it returns false and leaves a spoiled.
//
// With t in hand every solve is a product, which is parallel in both builds.
func InverseCholesky(a Matrix) bool {
	if a.Rows != a.Cols {
		panic(badShape)
	}
	if a.Rows <= choleskyLeaf {
		return invertLeaf(a)
	}
	n, half := a.Rows, (a.Rows/2+15)&^15
	upper, lower := a.RowRange(0, half), a.RowRange(half, n)
	a11, a12 := upper.ColRange(0, half), upper.ColRange(half, n)
	a21, a22 := lower.ColRange(0, half), lower.ColRange(half, n)
	if !InverseCholesky(a11) {
		return false
	}
	factor, taken := New(n-half, half), New(n-half, n-half)
	MulT(factor, a21, a11)
	GramT(taken, factor)
	for i := range a22.Rows {
		kernels.Sub(a22.Row(i), a22.Row(i), taken.Row(i))
	}
	if !InverseCholesky(a22) {
		return false
	}
	// t21 = -t22 l21 t11
	Mul(a21, factor, a11)
	Mul(factor, a22, a21)
	for i := range a21.Rows {
		kernels.Scale(a21.Row(i), -1, factor.Row(i))
	}
	for i := range a12.Rows {
		clear(a12.Row(i))
	}
	return true
}

const choleskyLeaf = 32

func invertLeaf(a Matrix) bool {
	var l, t [choleskyLeaf][choleskyLeaf]float64
	for i := range a.Rows {
		row := a.Row(i)
		for j := range i + 1 {
			sum := float64(row[j])
			for k := range j {
				sum -= l[i][k] * l[j][k]
			}
			switch {
			case j < i:
				l[i][j] = sum / l[j][j]
			case sum > 0:
				l[i][i] = math.Sqrt(sum)
			default:
				return false
			}
		}
		t[i][i] = 1
		for j := range row {
			for k := j; k < i; k++ {
				t[i][j] -= l[i][k] * t[k][j]
			}
			t[i][j] /= l[i][i]
			row[j] = float32(t[i][j])
		}
	}
	return true
}
