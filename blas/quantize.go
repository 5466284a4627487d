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
// integers, and writes the step's inverse to factors. At a length of 32,000
// steps, every element fits an int16 and, by Cauchy-Schwarz, every dot product an
// int32. The floor covers squares that underflowed.
func toScales(squares, factors []float32) {
	for i, sum := range squares {
		squares[i] = float32(math.Sqrt(float64(sum+1e-32))) * (1.0 / 32000)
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

func (q *quantizer) quantizeRows(words, m Matrix, scales []float32) {
	// Separate loops let the rows' square roots and divisions overlap.
	scales, factors := scales[:m.Rows], q.factors[:m.Rows]
	for i := range scales {
		row := m.Row(i)
		kernels.DotRows(scales[i:i+1], row, 0, row)
	}
	toScales(scales, factors)
	whole := m.Cols / 2
	for i, factor := range factors {
		row, out := m.Row(i), words.Row(i)
		if kernels.Quantize(out[:whole], row[:whole], row[len(out):], factor); whole < len(out) {
			kernels.Quantize(out[whole:], row[whole:len(out)], q.zeros[:1], factor)
		}
	}
}

func (q *quantizer) measureColumns(m Matrix) {
	scales := q.resetScales(m.Cols)
	for i := range m.Rows {
		kernels.AddSquares(scales, m.Row(i))
	}
	toScales(scales, q.factors)
}

// quantizeColumns writes word k of each column of m, after measureColumns.
func (q *quantizer) quantizeColumns(words []float32, m Matrix, k int) {
	high := q.zeros[:m.Cols]
	if partner := k + pairs(m.Rows); partner < m.Rows {
		high = m.Row(partner)
	}
	kernels.QuantizeEach(words, m.Row(k), high, q.factors[:m.Cols])
}
