// Package blas holds crossview's matrix type, products and eigensolvers.
//
// Built with -tags openblas and cgo, it calls OpenBLAS and LAPACKE through
// gonum's netlib; otherwise it uses the assembly tiles and gonum. In either
// build a result depends on the shapes alone, never on the thread count.
// A shape mismatch is a programmer's mistake, and panics.
package blas

import (
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/kernels"
)

// Matrix is a row-major float32 matrix, or a window on one.
// Element (i, j) is Data[i*Stride+j]. Copies of a Matrix share their elements.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	return Wrap(rows, cols, memory.Make[float32](rows*cols))
}

// Identity returns the n x n identity matrix.
func Identity(n int) Matrix {
	identity := New(n, n)
	for i := range n {
		identity.Row(i)[i] = 1
	}
	return identity
}

// Wrap returns the first rows*cols values of data as a matrix, without copying.
func Wrap(rows, cols int, data []float32) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Row returns row i, without copying.
func (m Matrix) Row(i int) []float32 {
	start := i * m.Stride
	return m.Data[start : start+m.Cols : start+m.Cols]
}

// Block returns m as the kernels take it.
func (m Matrix) Block() kernels.Block { return kernels.Block(m) }

// RowRange returns the window on rows start to end-1.
func (m Matrix) RowRange(start, end int) Matrix { return m.window(start, end, 0, m.Cols) }

// ColRange returns the window on columns start to end-1.
func (m Matrix) ColRange(start, end int) Matrix { return m.window(0, m.Rows, start, end) }

func (m Matrix) window(top, bottom, left, right int) Matrix {
	if top < 0 || top > bottom || bottom > m.Rows || left < 0 || left > right || right > m.Cols {
		panic("blas: window out of range")
	}
	if top == bottom || left == right {
		return Matrix{Rows: bottom - top, Cols: right - left}
	}
	data := m.Data[top*m.Stride+left : (bottom-1)*m.Stride+right]
	return Matrix{Rows: bottom - top, Cols: right - left, Stride: m.Stride, Data: data}
}

// Copy overwrites m with src, which has the same shape.
func (m Matrix) Copy(src Matrix) {
	if m.Rows != src.Rows || m.Cols != src.Cols {
		panic(badShape)
	}
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a copy of m whose rows lie next to each other.
func (m Matrix) Clone() Matrix {
	clone := New(m.Rows, m.Cols)
	clone.Copy(m)
	return clone
}

// Gather returns a copy of the given rows, in the given order.
func (m Matrix) Gather(rows []int) Matrix {
	picked := New(len(rows), m.Cols)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row))
	}
	return picked
}

// Transpose returns a transposed copy of m.
func (m Matrix) Transpose() Matrix {
	t := New(m.Cols, m.Rows)
	t.CopyTransposed(m)
	return t
}

// CopyTransposed overwrites m with the transpose of src.
func (m Matrix) CopyTransposed(src Matrix) {
	if m.Rows != src.Cols || m.Cols != src.Rows {
		panic(badShape)
	}
	// Four source rows at a time make each visit to a line of m count.
	i := 0
	for ; i+4 <= src.Rows; i += 4 {
		a, b, c, d := src.Row(i), src.Row(i+1), src.Row(i+2), src.Row(i+3)
		for j := range a {
			out := (*[4]float32)(m.Data[j*m.Stride+i:])
			out[0], out[1], out[2], out[3] = a[j], b[j], c[j], d[j]
		}
	}
	for ; i < src.Rows; i++ {
		for j, v := range src.Row(i) {
			m.Data[j*m.Stride+i] = v
		}
	}
}

// Stack returns a copy of the parts, one below the other. They have one width.
func Stack(parts ...Matrix) Matrix {
	rows := 0
	for _, part := range parts {
		rows += part.Rows
	}
	stacked, next := New(rows, parts[0].Cols), 0
	for _, part := range parts {
		stacked.RowRange(next, next+part.Rows).Copy(part)
		next += part.Rows
	}
	return stacked
}

const badShape = "blas: shapes do not match"
