package dcan

import (
	"context"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// panelRows is the most rows on each side of one product in the neighbour search.
const panelRows = 240

// nearest returns each row's k nearest rows of other classes, nearest first, or
// all of them if there are fewer. The views lie in one space, near its origin,
// and their rows are numbered in turn.
//
// The search is exact. It takes N^2 D operations, and memory for one copy of the rows.
func nearest(ctx context.Context, views []blas.Matrix, label []int, k int) ([][]int32, error) {
	s := newSearch(views, label, min(k, len(label)-1))
	buffers := make([]blas.Scratch, pool.Threads())
	// Panels meet as in a tournament. Each is in one pair a round, so a task can
	// update the lists on both sides, and in the same order on any number of threads.
	for round := 0; round < len(s.panels) && ctx.Err() == nil; round++ {
		pool.RunWorkers(len(buffers), len(s.panels), func(worker, a int) {
			if b := (round + len(s.panels) - a) % len(s.panels); a <= b {
				s.meet(&s.panels[a], &s.panels[b], &buffers[worker])
			}
		})
	}
	return s.found, context.Cause(ctx)
}

// search scores row y for row x as x.y - |y|^2/2, which is highest for the nearest.
type search struct {
	panels      []panel
	label       []int
	halfSquares []float32
	// found has each row's best rows so far, up to a capacity of k, and scores
	// has k places for each row. bars has the score that a newcomer must beat.
	found        [][]int32
	scores, bars []float32
}

// panel is a run of rows, and the number of its first.
type panel struct {
	first, end int
	left       blas.Left
	right      blas.Right
}

func newSearch(views []blas.Matrix, label []int, k int) *search {
	n := len(label)
	s := &search{
		label: label, halfSquares: make([]float32, n), found: make([][]int32, n),
		scores: make([]float32, n*k), bars: slices.Repeat([]float32{float32(math.Inf(-1))}, n),
	}
	var parts []blas.Matrix
	first := 0
	for _, x := range views {
		for start := 0; start < x.Rows; start += panelRows {
			part := x.RowRange(start, min(x.Rows, start+panelRows))
			parts, s.panels = append(parts, part), append(s.panels, panel{first: first, end: first + part.Rows})
			first += part.Rows
		}
	}
	store := make([]int32, n*k)
	pool.Run(len(parts), func(task int) {
		p, x := &s.panels[task], parts[task]
		p.left.Set(x, blas.Float32)
		p.right.SetTransposed(x, blas.Float32)
		for i := p.first; i < p.end; i++ {
			row := x.Row(i - p.first)
			s.halfSquares[i], s.found[i] = float32(kernels.Dot(row, row)/2), store[i*k:][:0:k]
		}
	})
	return s
}

// meet offers the rows of each panel to those of the other.
func (s *search) meet(a, b *panel, buffer *blas.Scratch) {
	defer kernels.FlushDenormals().Restore()
	products := buffer.Matrix(a.end-a.first, b.end-b.first)
	blas.Product(products, &a.left, &b.right)
	halfSquares, bars := s.halfSquares[b.first:b.end], s.bars[b.first:b.end]
	for i := a.first; i < a.end; i++ {
		dots := products.Row(i - a.first)
		for j := nextAbove(dots, halfSquares, 0, s.bars[i]); j < len(dots); j = nextAbove(dots, halfSquares, j+1, s.bars[i]) {
			s.offer(i, b.first+j, dots[j]-halfSquares[j])
		}
		if a == b {
			continue
		}
		for j := nextAbove(dots, bars, 0, s.halfSquares[i]); j < len(dots); j = nextAbove(dots, bars, j+1, s.halfSquares[i]) {
			s.offer(b.first+j, i, dots[j]-s.halfSquares[i])
		}
	}
}

// offer enters a row in the list of another, unless they are of one class.
func (s *search) offer(to, row int, score float32) {
	if s.label[to] == s.label[row] {
		return
	}
	k := cap(s.found[to])
	at := min(len(s.found[to]), k-1)
	list, scores := s.found[to][:at+1], s.scores[to*k:][:k]
	for ; at > 0 && scores[at-1] < score; at-- {
		list[at], scores[at] = list[at-1], scores[at-1]
	}
	list[at], scores[at], s.found[to] = int32(row), score, list
	if len(list) == k {
		s.bars[to] = scores[k-1]
	}
}

func nextAbove(x, y []float32, from int, bar float32) int {
	return from + kernels.FirstGapAbove(x[from:], y[from:], bar)
}

// linkNeighbours lists each pair of neighbours at both its ends, so that a row's
// gradient can be gathered without writing to any other row. A link's weight is
// -1/N2, or twice that where each row is the other's neighbour.
func linkNeighbours(neighbours [][]int32) (kernels.Links, []float32) {
	var mutual []bool
	for i, near := range neighbours {
		for _, j := range near {
			mutual = append(mutual, slices.Contains(neighbours[j], int32(i)))
		}
	}
	weight := float32(-1 / float64(len(mutual)))
	return kernels.NewLinks(len(neighbours), func(add func(row, other int32, weight float32)) {
		rest := mutual
		for i, near := range neighbours {
			for k, j := range near {
				if rest[k] {
					add(int32(i), j, 2*weight)
				} else {
					add(int32(i), j, weight)
					add(j, int32(i), weight)
				}
			}
			rest = rest[len(near):]
		}
	})
}
