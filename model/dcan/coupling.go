package dcan

import (
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/classmean"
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
	// scratch returns how many values gradient needs in worker.perLink for some rows.
	scratch(first, rows int) int
}

// neighbourMargin is the paper's G1 - G2:
//
//	G1 = 1/(2 N1) sum over the N1 pairs (i, j) of one class of |h_i - h_j|^2    Eq. 8
//	   = 1/N1 sum_i size(class of i) |h_i - mean(class of i)|^2
//	G2 = 1/(2 N2) sum over the N2 pairs (i, neighbour j of i) of q              Eq. 9
//
// where q is |h_i - h_j|^2, or with a cap, cap (1 - exp(-|h_i - h_j|^2 / cap)).
type neighbourMargin struct {
	classes *classmean.Classes
	// toMean links each row to its class, with the weight 2 size / N1.
	// pullsByClass has the same weights in order of class.
	toMean              kernels.Links
	pulls, pullsByClass []float32
	neighbours          kernels.Links
	pushes              []float32
	cap                 float64

	h, means blas.Matrix
	spread   []float32
	g1       []float64 // for each task of average
	average  func(task int)
}

func newNeighbourMargin(width int, label []int, neighbours [][]int32, limit float64) *neighbourMargin {
	classes, n1 := classmean.New(slices.Max(label)+1, label), 0
	m := &neighbourMargin{
		classes: classes, cap: limit, means: blas.New(len(classes.Sizes), stride(width)),
		spread: make([]float32, len(label)), g1: make([]float64, classes.Tasks()),
	}
	for _, size := range classes.Sizes {
		n1 += size * (size - 1)
	}
	pull := func(size int) float32 { return float32(2 * float64(size) / float64(n1)) }
	for _, size := range classes.Sizes {
		m.pullsByClass = append(m.pullsByClass, slices.Repeat([]float32{pull(size)}, size)...)
	}
	m.toMean, m.pulls = kernels.NewLinks(len(label), func(add func(row, class int32, weight float32)) {
		for row, class := range label {
			add(int32(row), int32(class), pull(classes.Sizes[class]))
		}
	})
	m.neighbours, m.pushes = linkNeighbours(neighbours)
	m.average = m.averageClasses
	return m
}

func (m *neighbourMargin) scratch(first, rows int) int {
	return m.neighbours.Range(first, first+rows).Len()
}

func (m *neighbourMargin) prepare(h blas.Matrix) terms {
	m.h = withPadding(h)
	pool.Run(len(m.g1), m.average)
	return terms{g1: sum(m.g1)}
}

// averageClasses computes some classes' means, and their share of G1.
func (m *neighbourMargin) averageClasses(task int) {
	defer kernels.FlushDenormals().Restore()
	first, end := m.classes.Average(task, m.means, m.h, m.spread)
	m.g1[task] = kernels.Dot(m.pullsByClass[first:end], m.spread[first:end]) / 2
}

func (m *neighbourMargin) gradient(w *worker, dh blas.Matrix, first int) terms {
	dh, end := withPadding(dh), first+dh.Rows
	h := m.h.RowRange(first, end)
	g2 := m.separation(w, dh, h, m.neighbours.Range(first, end))
	kernels.AddPairGradients(dh.Block(), h.Block(), m.means.Block(), m.toMean.Range(first, end), m.pulls[first:end])
	return terms{g2: g2}
}

// separation returns some rows' share of G2, and writes the gradient of -G2 to dh.
func (m *neighbourMargin) separation(w *worker, dh, h blas.Matrix, links kernels.Links) (g2 float64) {
	first, end := links.Span()
	if m.cap == 0 {
		kernels.PairGradients(dh.Block(), h.Block(), m.h.Block(), links, m.pushes[first:end])
		// G2 is then a quadratic form, and so half of h times its gradient.
		return -kernels.Dot(dh.Data, h.Data) / 2
	}
	q := w.perLink[:end-first]
	kernels.PairDistances(q, h.Block(), m.h.Block(), links)
	for k, weight := range m.pushes[first:end] {
		fall := math.Expm1(-float64(q[k]) / m.cap)
		g2 += float64(weight) * m.cap * fall / 4 // a link is seen from both its ends
		q[k] = weight * float32(1+fall)
	}
	kernels.PairGradients(dh.Block(), h.Block(), m.h.Block(), links, q)
	return g2
}

// cosineMargin stands in for G1 - G2 in the default recipe.
type cosineMargin struct {
	margin *margin.Margin
	dh     blas.Matrix
}

func (m cosineMargin) scratch(_, _ int) int { return 0 }

func (m cosineMargin) prepare(h blas.Matrix) terms { return terms{g1: m.margin.Evaluate(m.dh, h)} }

func (m cosineMargin) gradient(_ *worker, dh blas.Matrix, first int) terms {
	dh.Copy(m.dh.RowRange(first, first+dh.Rows))
	return terms{}
}
