//go:build !purego

package asm

// SigmoidAVX2 implements kernels.Sigmoid.
//
//go:noescape
func SigmoidAVX2(b *Block)

// SigmoidAVX512 implements kernels.Sigmoid.
//
//go:noescape
func SigmoidAVX512(b *Block)

// TanhAVX2 implements kernels.Tanh.
//
//go:noescape
func TanhAVX2(b *Block)

// TanhAVX512 implements kernels.Tanh.
//
//go:noescape
func TanhAVX512(b *Block)

// ExpAVX2 implements kernels.Exp.
//
//go:noescape
func ExpAVX2(dst, x []float32)

// ExpAVX512 implements kernels.Exp.
//
//go:noescape
func ExpAVX512(dst, x []float32)

// RootAVX2 implements kernels.Root.
//
//go:noescape
func RootAVX2(dst, x []float32)

// RootAVX512 implements kernels.Root.
//
//go:noescape
func RootAVX512(dst, x []float32)

// SigmoidBackwardAVX2 implements kernels.SigmoidBackward.
//
//go:noescape
func SigmoidBackwardAVX2(dst, grad, a []float32)

// SigmoidBackwardAVX512 implements kernels.SigmoidBackward.
//
//go:noescape
func SigmoidBackwardAVX512(dst, grad, a []float32)

// TanhBackwardAVX2 implements kernels.TanhBackward.
//
//go:noescape
func TanhBackwardAVX2(dst, grad, h []float32)

// TanhBackwardAVX512 implements kernels.TanhBackward.
//
//go:noescape
func TanhBackwardAVX512(dst, grad, h []float32)
