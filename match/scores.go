package match

import (
	"context"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// operand is rows that are to be scored against others.
//
// Equal rows must tie exactly. The assembly tiles see to that, but a BLAS rounds a
// score by where it lies in the matrix. So without the tiles, the scores of each row
// that has a twin are taken again as dot products.
type operand struct {
	blas.Matrix
	hasTwin []bool // nil with the tiles
}

func newOperand(x blas.Matrix) operand {
	o := operand{Matrix: x}
	if kernels.Active() == kernels.Off {
		ids := ContentIDs(x)
		rowsOf, place := groups(ids)
		for _, id := range ids {
			o.hasTwin = append(o.hasTwin, len(rowsOf[place[id]]) > 1)
		}
	}
	return o
}

func (o operand) part(start, end int) operand {
	if o.Matrix = o.RowRange(start, end); o.hasTwin != nil {
		o.hasTwin = o.hasTwin[start:end]
	}
	return o
}

// packed is an operand that is laid out to be the gallery of many products.
type packed struct {
	operand
	right blas.Right
}

func (p *packed) set(o operand) {
	p.operand = o
	p.right.SetTransposed(o.Matrix, blas.Float32)
}

// scorer is one worker's memory for products.
type scorer struct{ probes, scores blas.Scratch }

// score returns the scores of each probe in a row. They last until the next call.
func (s *scorer) score(probes operand, gallery *packed) blas.Matrix {
	const fewScores = 256 // cost little as dot products, which do not depend on their place
	scores := s.scores.Matrix(probes.Rows, gallery.Rows)
	allByDot := probes.hasTwin != nil && scores.Rows*scores.Cols <= fewScores
	if !allByDot {
		near := s.probes.Matrix(probes.Rows, probes.Cols)
		near.Copy(probes.Matrix)
		var left blas.Left
		left.Set(near, blas.Float32)
		blas.Product(scores, &left, &gallery.right)
	}
	for i, hasTwin := range probes.hasTwin {
		if hasTwin || allByDot {
			kernels.DotRows(scores.Row(i), gallery.Block(), kernels.Repeat(probes.Row(i), gallery.Rows))
		}
	}
	for j, hasTwin := range gallery.hasTwin {
		for i := 0; hasTwin && i < probes.Rows; i++ {
			if !probes.hasTwin[i] {
				kernels.DotRows(scores.Row(i)[j:j+1], gallery.RowRange(j, j+1).Block(), kernels.Repeat(probes.Row(i), 1))
			}
		}
	}
	return scores
}

// scoreRows calls visit with each probe's scores against the whole gallery. Each
// scorer holds the scores of only a few probes, and visit may change them.
func scoreRows(ctx context.Context, scorers []scorer, probes operand, gallery *packed, visit func(worker, probe int, scores []float32)) error {
	const mostTiles, mostScores = 4, 1 << 20
	height := kernels.TileHeight * max(1, min(mostTiles, mostScores/kernels.TileHeight/gallery.Rows))
	pool.RunWorkers(len(scorers), ints.CeilDiv(probes.Rows, height), func(worker, task int) {
		if ctx.Err() != nil {
			return
		}
		start := task * height
		scores := scorers[worker].score(probes.part(start, min(probes.Rows, start+height)), gallery)
		for i := range scores.Rows {
			visit(worker, start+i, scores.Row(i))
		}
	})
	return ctx.Err()
}
