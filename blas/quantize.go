package blas

import (
	"math"

	"github.com/crossview-ml/crossview/kernels"
)

// pairs returns the number of words that hold n int16 values. Word k holds
// value k and value k+pairs(n), or a zero where that is past the end.
func pairs(n int) int { return (n + 1) / 2 }

// quantizer rounds vectors to int16, and keeps the scales that undo that.
type quantizer struct {
	scales, factors, zeros []float32
}

// toScales replaces each vector's sum of squares with the step between its
// integers, and writes the step's inverse to factors. The floor covers squares
// that underflowed.
func toScales(squares, factors []float32) {
	share := 1 / kernels.Int16Length()
	for i, sum := range squares {
		squares[i] = float32(math.Sqrt(float64(sum+1e-32))) * share
		factors[i] = 1 / squares[i]
	}
}

func (q *quantizer) resetScales(n int) []float32 {
	size := n + max(kernels.TileHeight, kernels.PanelWidth())
	if len(q.scales) < size {
		q.scales, q.factors, q.zeros = make([]float32, size), make([]float32, size), make([]float32, size)
	}
	clear(q.scales)
	return q.scales[:n]
}

// quantizeRows writes the words of each row of m, and their scales.
func (q *quantizer) quantizeRows(words, m Matrix, scales []float32) {
	scales, factors := scales[:m.Rows], q.factors[:m.Rows]
	kernels.DotRows(scales, m.Block(), m.Block())
	toScales(scales, factors)
	whole, all := m.Cols/2, words.Cols
	kernels.Quantize(words.ColRange(0, whole).Block(), m.ColRange(0, whole).Block(), m.ColRange(all, m.Cols).Block(), factors)
	if whole < all {
		kernels.Quantize(words.ColRange(whole, all).Block(), m.ColRange(whole, all).Block(), kernels.Repeat(q.zeros[:1], m.Rows), factors)
	}
}

// quantizeColumns writes the words of each column of m, and sets their scales.
func (q *quantizer) quantizeColumns(words kernels.Panels, m Matrix) {
	scales := q.resetScales(m.Cols)
	factors := q.factors[:m.Cols]
	kernels.AddSquares(scales, m.Block())
	toScales(scales, factors)
	whole, all := m.Rows/2, pairs(m.Rows)
	kernels.PackQuantized(words, m.RowRange(0, whole).Block(), m.RowRange(all, m.Rows).Block(), factors)
	if whole < all && m.Cols > 0 {
		words.Data = words.Data[whole*words.RowStride:]
		kernels.PackQuantized(words, m.RowRange(whole, all).Block(), kernels.Repeat(q.zeros[:m.Cols], 1), factors)
	}
}
