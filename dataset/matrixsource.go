package dataset

import (
	"io"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/npy"
	"github.com/crossview-ml/crossview/internal/table"
)

// matrixSource presents a .npy file as a table with one column of lists.
type matrixSource struct {
	file  *npy.File
	done  int              // rows of the shard
	spare <-chan []float32 // the memory of earlier batches
}

func (m *matrixSource) Columns() []table.Column {
	return []table.Column{{Kind: table.List, Width: m.file.Shape[1]}}
}

func (m *matrixSource) Next(plan *table.Plan) (*table.Batch, error) {
	total, start := m.file.Shape[0], plan.Shard+m.done*plan.Shards
	if start >= total {
		return nil, io.EOF
	}
	indices := lists.Every(plan.Shards, start, min(total, start+plan.BatchRows()*plan.Shards))
	b := &table.Batch{Rows: make([]table.Row, len(indices)), X: m.newMatrix(len(indices)), Seen: total, Finite: true}
	// Checking each piece as it arrives is cheaper than a pass over the batch,
	// unless every piece would need a buffer for conversion or a read for each column.
	const pieceValues = 32 << 10
	pieceRows := max(1, pieceValues/b.X.Cols)
	if m.file.Order != nil || m.file.Type != float32Type {
		pieceRows = len(indices)
	}
	for first := 0; first < len(indices); first += pieceRows {
		piece := b.X.RowRange(first, min(first+pieceRows, len(indices)))
		if _, err := m.file.Rows(indices[first], plan.Shards, piece.Rows).FloatsIn(piece.Data); err != nil {
			return nil, err
		}
		if bad, _ := findNonFinite(piece.Data); bad >= 0 {
			b.Finite = false
		}
	}
	for i, index := range indices {
		b.Rows[i].Index = index
	}
	m.done += len(indices)
	return b, nil
}

func (m *matrixSource) newMatrix(rows int) blas.Matrix {
	cols := m.file.Shape[1]
	select {
	case spare := <-m.spare:
		if cap(spare) >= rows*cols {
			return blas.Wrap(rows, cols, spare)
		}
	default:
	}
	return blas.New(rows, cols)
}
