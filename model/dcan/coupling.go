package dcan

import (
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/margin"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// coupling is the term that joins the views: a function of h for all their rows.
type coupling interface {
	// prepare sees all rows, before any call of gradient. The terms that the two
	// return add up to the whole. Both take padded matrices.
	prepare(h blas.Matrix) terms
	// gradient writes the gradient in the rows from first on.
	gradient(w *worker, dh blas.Matrix, first int) terms
	// scratch returns how many values gradient needs in worker.perLink.
	scratch() int
}

// neighbourMargin is the paper's G1 - G2:
//
//	G1 = 1/(2 N1) sum over the N1 pairs (i, j) of one class of |h_i - h_j|^2    Eq. 8
//	   = 1/N1 sum_i size(class of i) |h_i - mean(class of i)|^2
//	G2 = 1/(2 N2) sum over the N2 pairs (i, neighbour j of i) of q              Eq. 9
//
// where q is |h_i - h_j|^2, or with a cap, cap (1 - exp(-|h_i - h_j|^2 / cap)).
type neighbourMargin struct {
	label   []int32
	members [][]int32 // of each class
	pulls   []float32 // 2 size / N1 for each class
	graph   *graph
	cap     float64

	h, means blas.Matrix
	adder    rowAdder
	g1       []float64 // for each task of average
	average  func(task int)
}

func newNeighbourMargin(width int, label []int, neighbours [][]int32, limit float64) *neighbourMargin {
	classes, n1 := slices.Max(label)+1, 0
	m := &neighbourMargin{
		members: make([][]int32, classes), graph: newGraph(neighbours), cap: limit,
		means: blas.New(classes, stride(width)), adder: newRowAdder(width),
		g1: make([]float64, min(classes, ceilDiv(len(label), 2*blockRows))),
	}
	for i, class := range label {
		n1 += 2 * len(m.members[class])
		m.label, m.members[class] = append(m.label, int32(class)), append(m.members[class], int32(i))
	}
	for _, members := range m.members {
		m.pulls = append(m.pulls, float32(2*float64(len(members))/float64(n1)))
	}
	m.average = m.averageClasses
	return m
}

func (m *neighbourMargin) scratch() int { return m.graph.degree }

func (m *neighbourMargin) prepare(h blas.Matrix) terms {
	m.h = withPadding(h)
	pool.Run(len(m.g1), m.average)
	return terms{g1: sum(m.g1)}
}

// averageClasses computes some classes' means, and their share of G1.
func (m *neighbourMargin) averageClasses(task int) {
	defer kernels.FlushDenormals().Restore()
	var g1 float64
	var distances [blockRows]float32
	for class := len(m.members) * task / len(m.g1); class < len(m.members)*(task+1)/len(m.g1); class++ {
		mean, members := m.means.Row(class), m.members[class]
		clear(mean)
		for rows := range slices.Chunk(members, blockRows) {
			m.adder.addRows(mean, m.h, rows)
		}
		kernels.Scale(mean, 1/float32(len(members)), mean)
		for rows := range slices.Chunk(members, blockRows) {
			kernels.PairDistances(distances[:len(rows)], mean, m.h.Data, m.h.Stride, rows)
			g1 += float64(m.pulls[class]) / 2 * kernels.Sum(distances[:len(rows)])
		}
	}
	m.g1[task] = g1
}

func (m *neighbourMargin) gradient(w *worker, dh blas.Matrix, first int) terms {
	dh = withPadding(dh)
	clear(dh.Data)
	g2 := m.separation(w, dh, first)
	for r := range dh.Rows {
		class := m.label[first+r:][:1]
		kernels.AddPairGradients(dh.Row(r), m.h.Row(first+r), m.means.Data, m.means.Stride, class, m.pulls[class[0]:][:1])
	}
	return terms{g2: g2}
}

// separation returns the rows' share of G2, and adds the gradient of -G2 to dh, which is zero.
func (m *neighbourMargin) separation(w *worker, dh blas.Matrix, first int) (g2 float64) {
	for r := range dh.Rows {
		h := m.h.Row(first + r)
		others, weights := m.graph.links(first + r)
		if m.cap > 0 {
			q := w.perLink[:len(others)]
			kernels.PairDistances(q, h, m.h.Data, m.h.Stride, others)
			for j, weight := range weights {
				fall := math.Expm1(-float64(q[j]) / m.cap)
				g2 += float64(weight) * m.cap * fall / 4 // a link is seen from both its ends
				q[j] = weight * float32(1+fall)
			}
			weights = q
		}
		kernels.AddPairGradients(dh.Row(r), h, m.h.Data, m.h.Stride, others, weights)
	}
	if m.cap > 0 {
		return g2
	}
	// Without a cap G2 is a quadratic form, and so half of h times its gradient.
	return -kernels.Dot(dh.Data, m.h.RowRange(first, first+dh.Rows).Data) / 2
}

// cosineMargin stands in for G1 - G2 in the default recipe.
type cosineMargin struct {
	margin *margin.Margin
	dh     blas.Matrix
}

func (m cosineMargin) scratch() int { return 0 }

func (m cosineMargin) prepare(h blas.Matrix) terms { return terms{g1: m.margin.Evaluate(m.dh, h)} }

func (m cosineMargin) gradient(_ *worker, dh blas.Matrix, first int) terms {
	dh.Copy(m.dh.RowRange(first, first+dh.Rows))
	return terms{}
}
