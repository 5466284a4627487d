//go:build !purego

package asm

// RowDistancesAVX2 implements kernels.RowDistances.
//
//go:noescape
func RowDistancesAVX2(dst, x, y []float32, width int)

// RowDistancesAVX512 implements kernels.RowDistances.
//
//go:noescape
func RowDistancesAVX512(dst, x, y []float32, width int)

// TanhResidualBackwardAVX2 implements kernels.TanhResidualBackward.
//
//go:noescape
func TanhResidualBackwardAVX2(dst, h, target, weight []float32, width int)

// TanhResidualBackwardAVX512 implements kernels.TanhResidualBackward.
//
//go:noescape
func TanhResidualBackwardAVX512(dst, h, target, weight []float32, width int)
