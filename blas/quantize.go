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

// scaleOf returns the step between the integers of a vector with the given sum
// of squares. At a length of 32,000 steps, every element fits an int16 and, by
// Cauchy-Schwarz, every dot product an int32. The floor covers squares that
// underflowed.
func scaleOf(squares float64) float32 { return float32(math.Sqrt(squares+1e-32) / 32000) }

func (q *quantizer) resetScales(n int) []float32 {
	size := n + max(kernels.TileHeight, kernels.PanelWidth())
	if len(q.scales) < size {
		q.scales, q.factors, q.zeros = make([]float32, size), make([]float32, size), make([]float32, size)
	}
	clear(q.scales)
	return q.scales[:n]
}

func (q *quantizer) quantizeRows(words, m Matrix, scales []float32) {
	whole := m.Cols / 2
	for i := range m.Rows {
		row, out := m.Row(i), words.Row(i)
		scales[i] = scaleOf(kernels.Dot(row, row))
		kernels.Quantize(out[:whole], row[:whole], row[len(out):], 1/scales[i])
		kernels.Quantize(out[whole:], row[whole:len(out)], q.zeros[:len(out)-whole], 1/scales[i])
	}
}

func (q *quantizer) measureColumns(m Matrix) {
	scales := q.resetScales(m.Cols)
	for i := range m.Rows {
		kernels.AddSquares(scales, m.Row(i))
	}
	for j, squares := range scales {
		scales[j] = scaleOf(float64(squares))
		q.factors[j] = 1 / scales[j]
	}
}

// quantizeColumns writes word k of each column of m, after measureColumns.
func (q *quantizer) quantizeColumns(words []float32, m Matrix, k int) {
	high := q.zeros[:m.Cols]
	if partner := k + pairs(m.Rows); partner < m.Rows {
		high = m.Row(partner)
	}
	kernels.QuantizeEach(words, m.Row(k), high, q.factors[:m.Cols])
}
