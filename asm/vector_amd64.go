//go:build !purego

package asm

// AddAVX2 implements kernels.Add.
//
//go:noescape
func AddAVX2(dst, x, y []float32)

// AddAVX512 implements kernels.Add.
//
//go:noescape
func AddAVX512(dst, x, y []float32)

// SubAVX2 implements kernels.Sub.
//
//go:noescape
func SubAVX2(dst, x, y []float32)

// SubAVX512 implements kernels.Sub.
//
//go:noescape
func SubAVX512(dst, x, y []float32)

// MulAVX2 implements kernels.Mul.
//
//go:noescape
func MulAVX2(dst, x, y []float32)

// MulAVX512 implements kernels.Mul.
//
//go:noescape
func MulAVX512(dst, x, y []float32)

// ScaleAVX2 implements kernels.Scale.
//
//go:noescape
func ScaleAVX2(dst []float32, alpha float32, x []float32)

// ScaleAVX512 implements kernels.Scale.
//
//go:noescape
func ScaleAVX512(dst []float32, alpha float32, x []float32)

// AxpyAVX2 implements kernels.Axpy.
//
//go:noescape
func AxpyAVX2(dst []float32, alpha float32, x []float32)

// AxpyAVX512 implements kernels.Axpy.
//
//go:noescape
func AxpyAVX512(dst []float32, alpha float32, x []float32)

// SumAVX2 implements kernels.Sum.
//
//go:noescape
func SumAVX2(x []float32) float32

// SumAVX512 implements kernels.Sum.
//
//go:noescape
func SumAVX512(x []float32) float32

// DotAVX2 implements kernels.Dot.
//
//go:noescape
func DotAVX2(x, y []float32) float32

// DotAVX512 implements kernels.Dot.
//
//go:noescape
func DotAVX512(x, y []float32) float32

// SquaredDistanceAVX2 implements kernels.SquaredDistance.
//
//go:noescape
func SquaredDistanceAVX2(x, y []float32) float32

// SquaredDistanceAVX512 implements kernels.SquaredDistance.
//
//go:noescape
func SquaredDistanceAVX512(x, y []float32) float32

// FirstGapAboveAVX2 implements kernels.FirstGapAbove, but may return more than len(x).
//
//go:noescape
func FirstGapAboveAVX2(x, y []float32, bar float32) int

// FirstGapAboveAVX512 implements kernels.FirstGapAbove, but may return more than len(x).
//
//go:noescape
func FirstGapAboveAVX512(x, y []float32, bar float32) int
