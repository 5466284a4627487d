package dcan

import (
	"context"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// nearest returns each row's k nearest rows of other classes, nearest first, or
// all of them if there are fewer. The views lie in one space, near its origin,
// and their rows are numbered in turn.
//
// The search is exact. It takes 2 N^2 D operations, and memory for one copy of the rows.
func nearest(ctx context.Context, views []blas.Matrix, label []int, k int) ([][]int32, error) {
	const queryRows, panelRows = 2 * blockRows, 240
	panels := cutRows(views, panelRows)
	packed, halfSquares := make([]blas.Right, len(panels)), make([]float32, len(label))
	pool.Run(len(panels), func(p int) {
		x := panels[p].x
		packed[p].SetTransposed(x, blas.Float32)
		for i := range x.Rows {
			halfSquares[panels[p].first+i] = float32(kernels.Dot(x.Row(i), x.Row(i)) / 2)
		}
	})

	k = min(k, len(label)-1)
	found, store := make([][]int32, len(label)), make([]int32, len(label)*k)
	queries := cutRows(views, min(queryRows, max(30, len(label)/maxShards)))
	buffers := make([][]float32, pool.Threads())
	pool.RunWorkers(len(buffers), len(queries), func(worker, task int) {
		defer kernels.FlushDenormals().Restore()
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, queryRows*(panelRows+k))
		}
		query := queries[task]
		lists := make([]shortlist, query.x.Rows)
		for r := range lists {
			lists[r] = shortlist{rows: store[(query.first+r)*k:][:0:k], scores: buffers[worker][queryRows*panelRows+r*k:][:0:k]}
		}
		var left blas.Left
		left.Set(query.x, blas.Float32)
		for p := 0; p < len(panels) && ctx.Err() == nil; p++ {
			first, count := panels[p].first, panels[p].x.Rows
			products := blas.Wrap(query.x.Rows, count, buffers[worker])
			blas.Product(products, &left, &packed[p])
			for r := range lists {
				// The nearest y to x has the highest x.y - |y|^2/2.
				scores := products.Row(r)
				kernels.Sub(scores, scores, halfSquares[first:first+count])
				lists[r].offer(scores, first, label, label[query.first+r])
			}
		}
		for r, list := range lists {
			found[query.first+r] = list.rows
		}
	})
	return found, context.Cause(ctx)
}

// piece is a run of rows, and the number of its first.
type piece struct {
	x     blas.Matrix
	first int
}

func cutRows(views []blas.Matrix, size int) (pieces []piece) {
	first := 0
	for _, x := range views {
		for start := 0; start < x.Rows; start += size {
			pieces = append(pieces, piece{x.RowRange(start, min(x.Rows, start+size)), first + start})
		}
		first += x.Rows
	}
	return pieces
}

// shortlist holds the best rows so far, best first, up to its capacity.
type shortlist struct {
	rows   []int32
	scores []float32
}

// bar returns the score that a row must beat.
func (s *shortlist) bar() float32 {
	if len(s.rows) < cap(s.rows) {
		return float32(math.Inf(-1))
	}
	return s.scores[len(s.scores)-1]
}

// offer considers the rows from first on, except those of one class.
func (s *shortlist) offer(scores []float32, first int, label []int, except int) {
	for j := nextAbove(scores, 0, s.bar()); j < len(scores); j = nextAbove(scores, j+1, s.bar()) {
		if label[first+j] == except {
			continue
		}
		at := min(len(s.rows), cap(s.rows)-1)
		s.rows, s.scores = s.rows[:at+1], s.scores[:at+1]
		for ; at > 0 && s.scores[at-1] < scores[j]; at-- {
			s.rows[at], s.scores[at] = s.rows[at-1], s.scores[at-1]
		}
		s.rows[at], s.scores[at] = int32(first+j), scores[j]
	}
}

func nextAbove(scores []float32, j int, bar float32) int {
	for ; j+4 <= len(scores); j += 4 {
		if s := (*[4]float32)(scores[j:]); s[0] > bar || s[1] > bar || s[2] > bar || s[3] > bar {
			break
		}
	}
	for j < len(scores) && !(scores[j] > bar) {
		j++
	}
	return j
}

// graph lists each pair of neighbours at both its ends, so that a row's gradient
// can be gathered without writing to any other row.
type graph struct {
	starts []int
	others []int32
	// weights are -1/N2, or twice that where each row is the other's neighbour.
	weights []float32
	// degree is the most links of any row.
	degree int
}

func newGraph(neighbours [][]int32) *graph {
	g := &graph{starts: make([]int, len(neighbours)+1)}
	mutual := func(i int, j int32) bool { return slices.Contains(neighbours[j], int32(i)) }
	pairs := 0
	for i, near := range neighbours {
		pairs += len(near)
		g.starts[i+1] += len(near)
		for _, j := range near {
			if !mutual(i, j) {
				g.starts[j+1]++
			}
		}
	}
	for i := range neighbours {
		g.degree = max(g.degree, g.starts[i+1])
		g.starts[i+1] += g.starts[i]
	}
	next, links := slices.Clone(g.starts), g.starts[len(neighbours)]
	g.others, g.weights = make([]int32, links), make([]float32, links)
	link := func(from, to int, count float64) {
		g.others[next[from]], g.weights[next[from]] = int32(to), float32(-count/float64(pairs))
		next[from]++
	}
	for i, near := range neighbours {
		for _, j := range near {
			if mutual(i, j) {
				link(i, int(j), 2)
			} else {
				link(i, int(j), 1)
				link(int(j), i, 1)
			}
		}
	}
	return g
}

func (g *graph) links(row int) (others []int32, weights []float32) {
	start, end := g.starts[row], g.starts[row+1]
	return g.others[start:end], g.weights[start:end]
}
