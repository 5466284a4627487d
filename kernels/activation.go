package kernels

import "math"

// Sigmoid sets dst[i] = 1 / (1 + exp(-(z[i] + bias[i]))). bias may be nil.
// A result that is a normal float32 is within 4 ulp; a smaller one may be 0.
func Sigmoid(dst, z, bias []float32) { sigmoid(dst, z, checkBias(dst, z, bias)) }

func sigmoidGo(dst, z, bias []float32) {
	for i := range dst {
		dst[i] = float32(1 / (1 + math.Exp(-biased(z, bias, i))))
	}
}

// Tanh sets dst[i] = tanh(z[i] + bias[i]), within 4 ulp. bias may be nil.
func Tanh(dst, z, bias []float32) { tanh(dst, z, checkBias(dst, z, bias)) }

func tanhGo(dst, z, bias []float32) {
	for i := range dst {
		dst[i] = float32(math.Tanh(biased(z, bias, i)))
	}
}

func checkBias(dst, z, bias []float32) []float32 {
	sameLength(len(dst), len(z))
	if len(bias) == 0 {
		return nil
	}
	sameLength(len(dst), len(bias))
	return bias
}

func biased(z, bias []float32, i int) float64 {
	if bias == nil {
		return float64(z[i])
	}
	return float64(z[i] + bias[i])
}

// Exp sets dst[i] = exp(x[i]), within 4 ulp from -87 to 88.
// Beyond those the result may be 0 or +Inf.
func Exp(dst, x []float32) {
	sameLength(len(dst), len(x))
	exp(dst, x)
}

func expGo(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(math.Exp(float64(v)))
	}
}

// SigmoidBackward sets dst[i] = grad[i] * a[i] * (1 - a[i]), the gradient
// before a sigmoid whose output was a.
func SigmoidBackward(dst, grad, a []float32) {
	sameLengths(dst, grad, a)
	sigmoidBackward(dst, grad, a)
}

func sigmoidBackwardGo(dst, grad, a []float32) {
	for i, v := range a {
		dst[i] = grad[i] * v * (1 - v)
	}
}

// TanhBackward sets dst[i] = grad[i] * (1 - h[i]*h[i]), the gradient before a
// tanh whose output was h.
func TanhBackward(dst, grad, h []float32) {
	sameLengths(dst, grad, h)
	tanhBackward(dst, grad, h)
}

func tanhBackwardGo(dst, grad, h []float32) {
	for i, v := range h {
		dst[i] = grad[i] * (1 - v) * (1 + v)
	}
}
