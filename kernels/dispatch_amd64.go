//go:build !purego

package kernels

import "github.com/crossview-ml/crossview/asm"

// Each function here picks the active tier's form of a kernel whose arguments
// have been checked.

func exp(dst, x []float32) {
	switch active {
	case AVX512:
		asm.ExpAVX512(dst, x)
	case AVX2:
		asm.ExpAVX2(dst, x)
	default:
		expGo(dst, x)
	}
}

func root(dst, x []float32) {
	switch active {
	case AVX512:
		asm.RootAVX512(dst, x)
	case AVX2:
		asm.RootAVX2(dst, x)
	default:
		rootGo(dst, x)
	}
}

func sigmoidBackward(dst, grad, a []float32) {
	switch active {
	case AVX512:
		asm.SigmoidBackwardAVX512(dst, grad, a)
	case AVX2:
		asm.SigmoidBackwardAVX2(dst, grad, a)
	default:
		sigmoidBackwardGo(dst, grad, a)
	}
}

func tanhBackward(dst, grad, h []float32) {
	switch active {
	case AVX512:
		asm.TanhBackwardAVX512(dst, grad, h)
	case AVX2:
		asm.TanhBackwardAVX2(dst, grad, h)
	default:
		tanhBackwardGo(dst, grad, h)
	}
}

func add(dst, x, y []float32) {
	switch active {
	case AVX512:
		asm.AddAVX512(dst, x, y)
	case AVX2:
		asm.AddAVX2(dst, x, y)
	default:
		addGo(dst, x, y)
	}
}

func sub(dst, x, y []float32) {
	switch active {
	case AVX512:
		asm.SubAVX512(dst, x, y)
	case AVX2:
		asm.SubAVX2(dst, x, y)
	default:
		subGo(dst, x, y)
	}
}

func mul(dst, x, y []float32) {
	switch active {
	case AVX512:
		asm.MulAVX512(dst, x, y)
	case AVX2:
		asm.MulAVX2(dst, x, y)
	default:
		mulGo(dst, x, y)
	}
}

func scale(dst []float32, alpha float32, x []float32) {
	switch active {
	case AVX512:
		asm.ScaleAVX512(dst, alpha, x)
	case AVX2:
		asm.ScaleAVX2(dst, alpha, x)
	default:
		scaleGo(dst, alpha, x)
	}
}

func axpy(dst []float32, alpha float32, x []float32) {
	switch active {
	case AVX512:
		asm.AxpyAVX512(dst, alpha, x)
	case AVX2:
		asm.AxpyAVX2(dst, alpha, x)
	default:
		axpyGo(dst, alpha, x)
	}
}

func sum(x []float32) float32 {
	switch active {
	case AVX512:
		return asm.SumAVX512(x)
	case AVX2:
		return asm.SumAVX2(x)
	default:
		return sumGo(x)
	}
}

func dot(x, y []float32) float32 {
	switch active {
	case AVX512:
		return asm.DotAVX512(x, y)
	case AVX2:
		return asm.DotAVX2(x, y)
	default:
		return dotGo(x, y)
	}
}

func squaredDistance(x, y []float32) float32 {
	switch active {
	case AVX512:
		return asm.SquaredDistanceAVX512(x, y)
	case AVX2:
		return asm.SquaredDistanceAVX2(x, y)
	default:
		return squaredDistanceGo(x, y)
	}
}

func l1Norm(x, l1 []float32) float32 {
	switch active {
	case AVX512:
		return asm.L1NormAVX512(x, l1)
	case AVX2:
		return asm.L1NormAVX2(x, l1)
	default:
		return l1NormGo(x, l1)
	}
}

func pseudoGradient(dst, x, grad, l1 []float32) {
	switch active {
	case AVX512:
		asm.PseudoGradientAVX512(dst, x, grad, l1)
	case AVX2:
		asm.PseudoGradientAVX2(dst, x, grad, l1)
	default:
		pseudoGradientGo(dst, x, grad, l1)
	}
}

func constrainDirection(dst, x, pseudo, l1 []float32) {
	switch active {
	case AVX512:
		asm.ConstrainDirectionAVX512(dst, x, pseudo, l1)
	case AVX2:
		asm.ConstrainDirectionAVX2(dst, x, pseudo, l1)
	default:
		constrainDirectionGo(dst, x, pseudo, l1)
	}
}

func orthantStep(dst, x, direction, l1 []float32, step float32) {
	switch active {
	case AVX512:
		asm.OrthantStepAVX512(dst, x, direction, l1, step)
	case AVX2:
		asm.OrthantStepAVX2(dst, x, direction, l1, step)
	default:
		orthantStepGo(dst, x, direction, l1, step)
	}
}

func adamStep(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32) {
	switch active {
	case AVX512:
		asm.AdamStepAVX512(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
	case AVX2:
		asm.AdamStepAVX2(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
	default:
		adamStepGo(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
	}
}

func firstGapAbove(x, y []float32, bar float32) int {
	switch active {
	case AVX512:
		return asm.FirstGapAboveAVX512(x, y, bar)
	case AVX2:
		return asm.FirstGapAboveAVX2(x, y, bar)
	default:
		return firstGapAboveGo(x, y, bar)
	}
}
