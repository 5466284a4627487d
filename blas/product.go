package blas

import (
	gonumblas "gonum.org/v1/gonum/blas"

	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/kernels"
)

// Product sets dst = l r on the calling goroutine. The operands have the same
// precision. It runs on the assembly tiles, and on the back end without them.
func Product(dst Matrix, l *Left, r *Right) { product(dst, l, r, false) }

// AddProduct is Product for dst += l r.
func AddProduct(dst Matrix, l *Left, r *Right) { product(dst, l, r, true) }

const (
	// maxDepth, in words, keeps a panel of the right operand near the core.
	maxDepth = 416
	// leftWords keeps the rows of the left operand that meet each panel in L2.
	leftWords = 64 << 10
)

func product(dst Matrix, l *Left, r *Right, add bool) {
	rows, depth := l.words.shape()
	if rows != dst.Rows || r.cols != dst.Cols || l.depth != r.depth || l.quantized != r.quantized {
		panic(badShape)
	}
	if kernels.Active() == kernels.Off || min(depth, dst.Cols) == 0 {
		backendProduct(dst, l.words, operand{Matrix: r.panels}, add)
		return
	}
	tile := kernels.Tile{ARow: l.words.Stride, AStep: 1, BPanel: r.panels.Stride, Cols: dst.Cols, CRow: dst.Stride}
	if l.words.transposed {
		tile.ARow, tile.AStep = tile.AStep, tile.ARow
	}
	width, run := kernels.PanelWidth(), evenPiece(depth, maxDepth, 1)
	height := evenPiece(rows, min(leftWords/run, kernels.MaxTileRows), kernels.TileHeight)
	for k := 0; k < depth; k += run {
		tile.Depth, tile.Add = min(run, depth-k), add || k > 0
		for i := 0; i < rows; i += height {
			tile.Rows, tile.A = min(height, rows-i), l.words.Data[i*tile.ARow+k*tile.AStep:]
			tile.B, tile.C = r.panels.Data[k*width:], dst.Data[i*dst.Stride:]
			if l.quantized {
				tile.RowScale, tile.ColScale = l.scales[i:], r.scales
			}
			tile.Multiply()
		}
	}
}

// evenPiece returns a multiple of unit that cuts n into nearly equal pieces of
// at most about limit.
func evenPiece(n, limit, unit int) int {
	pieces := max(1, ints.CeilDiv(n, limit))
	return max(1, ints.CeilDiv(ints.CeilDiv(n, pieces), unit)) * unit
}

func backendProduct(dst Matrix, a, b operand, add bool) {
	var beta float32
	if add {
		beta = 1
	}
	if _, depth := a.shape(); min(dst.Rows, dst.Cols, depth) > 0 {
		sgemm(a.flag(), b.flag(), depth, a.Matrix, b.Matrix, beta, dst)
	} else if !add {
		for i := range dst.Rows {
			clear(dst.Row(i))
		}
	}
}

func (o operand) flag() gonumblas.Transpose {
	if o.transposed {
		return gonumblas.Trans
	}
	return gonumblas.NoTrans
}
