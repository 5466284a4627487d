//go:build !purego

package kernels

import "github.com/crossview-ml/crossview/asm"

func rowDistances(dst, x, y []float32, width int) {
	switch active {
	case AVX512:
		asm.RowDistancesAVX512(dst, x, y, width)
	case AVX2:
		asm.RowDistancesAVX2(dst, x, y, width)
	default:
		rowDistancesGo(dst, x, y, width)
	}
}

func tanhResidualBackward(dst, h, target, weight []float32, width int) {
	switch active {
	case AVX512:
		asm.TanhResidualBackwardAVX512(dst, h, target, weight, width)
	case AVX2:
		asm.TanhResidualBackwardAVX2(dst, h, target, weight, width)
	default:
		tanhResidualBackwardGo(dst, h, target, weight, width)
	}
}
