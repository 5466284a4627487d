//go:build !purego

package asm

// L1NormAVX2 implements kernels.L1Norm.
//
//go:noescape
func L1NormAVX2(x, l1 []float32) float32

// L1NormAVX512 implements kernels.L1Norm.
//
//go:noescape
func L1NormAVX512(x, l1 []float32) float32

// PseudoGradientAVX2 implements kernels.PseudoGradient.
//
//go:noescape
func PseudoGradientAVX2(dst, x, grad, l1 []float32)

// PseudoGradientAVX512 implements kernels.PseudoGradient.
//
//go:noescape
func PseudoGradientAVX512(dst, x, grad, l1 []float32)

// ConstrainDirectionAVX2 implements kernels.ConstrainDirection.
//
//go:noescape
func ConstrainDirectionAVX2(dst, x, pseudo, l1 []float32)

// ConstrainDirectionAVX512 implements kernels.ConstrainDirection.
//
//go:noescape
func ConstrainDirectionAVX512(dst, x, pseudo, l1 []float32)

// OrthantStepAVX2 implements kernels.OrthantStep.
//
//go:noescape
func OrthantStepAVX2(dst, x, direction, l1 []float32, step float32)

// OrthantStepAVX512 implements kernels.OrthantStep.
//
//go:noescape
func OrthantStepAVX512(dst, x, direction, l1 []float32, step float32)

// AdamStepAVX2 implements kernels.AdamStep.
//
//go:noescape
func AdamStepAVX2(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32)

// AdamStepAVX512 implements kernels.AdamStep.
//
//go:noescape
func AdamStepAVX512(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32)
