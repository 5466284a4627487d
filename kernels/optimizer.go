package kernels

import "math"

// In this file, l1[i] >= 0 is the weight of |x[i]| in the loss.

// L1Norm returns the sum of l1[i] * |x[i]|.
func L1Norm(x, l1 []float32) float64 { return carry(x, l1, l1Norm) }

func l1NormGo(x, l1 []float32) float32 {
	var total float64
	for i, v := range x {
		total += float64(l1[i]) * math.Abs(float64(v))
	}
	return float32(total)
}

// PseudoGradient sets dst to the shortest subgradient at x of the L1 term plus
// a smooth loss whose gradient is grad.
func PseudoGradient(dst, x, grad, l1 []float32) {
	sameLengths(dst, x, grad)
	sameLength(len(dst), len(l1))
	pseudoGradient(dst, x, grad, l1)
}

func pseudoGradientGo(dst, x, grad, l1 []float32) {
	for i, v := range x {
		switch {
		case v > 0:
			dst[i] = grad[i] + l1[i]
		case v < 0:
			dst[i] = grad[i] - l1[i]
		default:
			dst[i] = shrink(grad[i], l1[i])
		}
	}
}

// shrink moves v towards zero by limit, and stops there.
func shrink(v, limit float32) float32 { return v - max(-limit, min(v, limit)) }

// ConstrainDirection zeroes the search direction dst wherever it would move a
// penalised weight off zero without going down the pseudo-gradient.
func ConstrainDirection(dst, x, pseudo, l1 []float32) {
	sameLengths(dst, x, pseudo)
	sameLength(len(dst), len(l1))
	constrainDirection(dst, x, pseudo, l1)
}

func constrainDirectionGo(dst, x, pseudo, l1 []float32) {
	for i, v := range x {
		if v == 0 && l1[i] != 0 && dst[i]*pseudo[i] >= 0 {
			dst[i] = 0
		}
	}
}

// OrthantStep sets dst = x + step*direction, except that a penalised weight
// stops at zero instead of crossing it.
func OrthantStep(dst, x, direction, l1 []float32, step float32) {
	sameLengths(dst, x, direction)
	sameLength(len(dst), len(l1))
	orthantStep(dst, x, direction, l1, step)
}

func orthantStepGo(dst, x, direction, l1 []float32, step float32) {
	for i, v := range x {
		dst[i] = v + step*direction[i]
		if l1[i] != 0 && dst[i]*v < 0 {
			dst[i] = 0
		}
	}
}

// AdamStep moves the running means of grad and of its square by the given
// rates, takes Adam's step on the weights dst, and shrinks them for the L1 term.
func AdamStep(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32) {
	sameLengths(dst, grad, l1)
	sameLengths(dst, mean, square)
	adamStep(dst, grad, mean, square, l1, step, meanRate, squareRate, epsilon)
}

func adamStepGo(dst, grad, mean, square, l1 []float32, step, meanRate, squareRate, epsilon float32) {
	for i, g := range grad {
		mean[i] += meanRate * (g - mean[i])
		square[i] += squareRate * (g*g - square[i])
		rate := step / (float32(math.Sqrt(float64(square[i]))) + epsilon)
		dst[i] = shrink(dst[i]-rate*mean[i], rate*l1[i])
	}
}
