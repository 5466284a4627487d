//go:build !purego

package kernels

import (
	"unsafe"

	"github.com/crossview-ml/crossview/asm"
	"github.com/crossview-ml/crossview/internal/ints"
)

// This file is dispatch_amd64.go for the kernels that take blocks.

// operands takes the shape from x.
func operands(dst, x, y Block, z []float32) asm.Block {
	return asm.Block{
		Dst: unsafe.SliceData(dst.Data), X: unsafe.SliceData(x.Data), Y: unsafe.SliceData(y.Data), Z: unsafe.SliceData(z),
		DstBytes: 4 * dst.Stride, XBytes: 4 * x.Stride, YBytes: 4 * y.Stride, Rows: x.Rows, Cols: x.Cols,
	}
}

func (p Panels) with(x, y Block, z []float32) asm.Block {
	b := operands(Block{Stride: p.RowStride, Data: p.Data}, x, y, z)
	b.PanelBytes = 4 * p.PanelStride
	return b
}

func (l Links) with(b asm.Block) asm.Pairs {
	const _ = uint(linkPadding - asm.LookAhead)
	return asm.Pairs{Block: b, Starts: &l.starts[0], Others: &l.others[0]}
}

func lanes() int {
	if active == AVX512 {
		return 16
	}
	return 8
}

// stripWidth cuts columns into nearly equal strips of at most the given number of vectors.
func stripWidth(cols, most int) int {
	vectors := ints.CeilDiv(cols, lanes())
	strips := max(1, ints.CeilDiv(vectors, most))
	return ints.CeilDiv(vectors, strips) * lanes()
}

// columns returns up to width columns from left on.
func (b Block) columns(left, width int) Block {
	b.Cols, b.Data = min(width, b.Cols-left), b.Data[left:]
	return b
}

func sigmoid(dst, z Block, bias []float32) {
	switch args := operands(dst, z, Block{Data: bias}, nil); active {
	case AVX512:
		asm.SigmoidAVX512(&args)
	case AVX2:
		asm.SigmoidAVX2(&args)
	default:
		sigmoidGo(dst, z, bias)
	}
}

func tanh(dst, z Block, bias []float32) {
	switch args := operands(dst, z, Block{Data: bias}, nil); active {
	case AVX512:
		asm.TanhAVX512(&args)
	case AVX2:
		asm.TanhAVX2(&args)
	default:
		tanhGo(dst, z, bias)
	}
}

func tanhResidualBackward(dst, h, target Block, weight []float32) {
	switch args := operands(dst, h, target, weight); active {
	case AVX512:
		asm.TanhResidualBackwardAVX512(&args)
	case AVX2:
		asm.TanhResidualBackwardAVX2(&args)
	default:
		tanhResidualBackwardGo(dst, h, target, weight)
	}
}

func dotRows(dst []float32, x, y Block) {
	switch args := operands(Block{Stride: 1, Data: dst}, x, y, nil); active {
	case AVX512:
		asm.DotRowsAVX512(&args)
	case AVX2:
		asm.DotRowsAVX2(&args)
	default:
		dotRowsGo(dst, x, y)
	}
}

func rowDistances(dst []float32, x, y Block) {
	switch args := operands(Block{Stride: 1, Data: dst}, x, y, nil); active {
	case AVX512:
		asm.RowDistancesAVX512(&args)
	case AVX2:
		asm.RowDistancesAVX2(&args)
	default:
		rowDistancesGo(dst, x, y)
	}
}

func addRows(dst []float32, x Block) {
	if active == Off {
		addRowsGo(dst, x)
		return
	}
	for left, width := 0, stripWidth(x.Cols, asm.StripVectors); left < x.Cols; left += width {
		args := operands(Block{Data: dst[left:]}, x.columns(left, width), Block{}, nil)
		if active == AVX512 {
			asm.AddRowsAVX512(&args)
		} else {
			asm.AddRowsAVX2(&args)
		}
	}
}

func addSquares(dst []float32, x Block) {
	if active == Off {
		addSquaresGo(dst, x)
		return
	}
	for left, width := 0, stripWidth(x.Cols, asm.StripVectors); left < x.Cols; left += width {
		args := operands(Block{Data: dst[left:]}, x.columns(left, width), Block{}, nil)
		if active == AVX512 {
			asm.AddSquaresAVX512(&args)
		} else {
			asm.AddSquaresAVX2(&args)
		}
	}
}

func pairDistances(dst []float32, x, y Block, links Links) {
	switch args := links.with(operands(Block{Data: dst}, x, y, nil)); active {
	case AVX512:
		asm.PairDistancesAVX512(&args)
	case AVX2:
		asm.PairDistancesAVX2(&args)
	default:
		pairDistancesGo(dst, x, y, links)
	}
}

func addPairGradients(dst, x, y Block, links Links, weight []float32) {
	if active == Off {
		addPairGradientsGo(dst, x, y, links, weight)
		return
	}
	for left, width := 0, stripWidth(x.Cols, asm.StripVectors/2); left < x.Cols; left += width {
		args := links.with(operands(dst.columns(left, width), x.columns(left, width), y.columns(left, width), weight))
		if active == AVX512 {
			asm.AddPairGradientsAVX512(&args)
		} else {
			asm.AddPairGradientsAVX2(&args)
		}
	}
}

func pairGradients(dst, x, y Block, links Links, weight []float32) {
	if active == Off {
		pairGradientsGo(dst, x, y, links, weight)
		return
	}
	for left, width := 0, stripWidth(x.Cols, asm.StripVectors); left < x.Cols; left += width {
		args := links.with(operands(dst.columns(left, width), x.columns(left, width), y.columns(left, width), weight))
		if active == AVX512 {
			asm.PairGradientsAVX512(&args)
		} else {
			asm.PairGradientsAVX2(&args)
		}
	}
}

func pack(dst Panels, x Block) {
	switch args := dst.with(x, Block{}, nil); active {
	case AVX512:
		asm.PackAVX512(&args)
	case AVX2:
		asm.PackAVX2(&args)
	default:
		packGo(dst, x)
	}
}

func packQuantized(dst Panels, low, high Block, factor []float32) {
	switch args := dst.with(low, high, factor); active {
	case AVX512:
		asm.PackQuantizedAVX512(&args)
	case AVX2:
		asm.PackQuantizedAVX2(&args)
	default:
		packQuantizedGo(dst, low, high, factor)
	}
}

func quantize(dst, low, high Block, factor []float32) {
	switch args := operands(dst, low, high, factor); active {
	case AVX512:
		asm.QuantizeAVX512(&args)
	case AVX2:
		asm.QuantizeAVX2(&args)
	default:
		quantizeGo(dst, low, high, factor)
	}
}
