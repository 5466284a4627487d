package blas

import (
	"unsafe"

	"github.com/crossview-ml/crossview/internal/ints"
)

// lineWords is the number of float32 values in a cache line.
const lineWords = 16

// Scratch is memory for one matrix at a time. Its zero value is ready for use,
// and it grows to the largest size asked of it.
type Scratch struct{ store []float32 }

// Matrix returns a matrix that holds whatever the memory did. Its rows lie an odd
// number of cache lines apart, which spreads a column over all of the cache's sets.
func (s *Scratch) Matrix(rows, cols int) Matrix {
	return s.strided(rows, cols, ints.CeilDiv(cols, lineWords)*lineWords|lineWords)
}

// dense is Matrix with no gap between the rows.
func (s *Scratch) dense(rows, cols int) Matrix { return s.strided(rows, cols, cols) }

// strided returns a matrix that starts on a cache line.
func (s *Scratch) strided(rows, cols, stride int) Matrix {
	size := rows * stride
	if len(s.store) < size+lineWords {
		s.store = make([]float32, size+lineWords)
	}
	skip := int(-uintptr(unsafe.Pointer(&s.store[0])) / 4 % lineWords)
	return Matrix{Rows: rows, Cols: cols, Stride: stride, Data: s.store[skip : skip+size]}
}
