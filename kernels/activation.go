package kernels

import "math"

// Sigmoid sets dst[i] = 1 / (1 + exp(-(z[i] + bias[i]))) in each row. bias may be nil.
// A result that is a normal float32 is within 4 ulp; a smaller one may be 0.
func Sigmoid(dst, z Block, bias []float32) {
	if checkBiased(dst, z, bias) {
		sigmoid(dst, z, bias)
	}
}

func sigmoidGo(dst, z Block, bias []float32) {
	activate(dst, z, bias, func(v float64) float64 { return 1 / (1 + math.Exp(-v)) })
}

// Tanh sets dst[i] = tanh(z[i] + bias[i]) in each row, within 4 ulp. bias may be nil.
func Tanh(dst, z Block, bias []float32) {
	if checkBiased(dst, z, bias) {
		tanh(dst, z, bias)
	}
}

func tanhGo(dst, z Block, bias []float32) { activate(dst, z, bias, math.Tanh) }

func checkBiased(dst, z Block, bias []float32) (anyRows bool) {
	if bias != nil {
		sameLength(dst.Cols, len(bias))
	}
	return sameShape(dst, z)
}

func activate(dst, z Block, bias []float32, activation func(float64) float64) {
	for j := range dst.Rows {
		out := dst.row(j)
		for i, v := range z.row(j) {
			if bias != nil {
				v += bias[i]
			}
			out[i] = float32(activation(float64(v)))
		}
	}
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

// Root sets dst[i] to the square root of |x[i]|, with the sign of x[i].
func Root(dst, x []float32) {
	sameLength(len(dst), len(x))
	root(dst, x)
}

func rootGo(dst, x []float32) {
	for i, v := range x {
		dst[i] = float32(math.Copysign(math.Sqrt(math.Abs(float64(v))), float64(v)))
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

// TanhResidualBackward sets dst[i] = weight[j] * (h[i] - target[i]) * (1 - h[i]*h[i])
// in each row j: the gradient of half the weighted squared errors, before a tanh
// whose output was h.
func TanhResidualBackward(dst, h, target Block, weight []float32) {
	sameLength(dst.Rows, len(weight))
	if sameShape(dst, h, target) {
		tanhResidualBackward(dst, h, target, weight)
	}
}

func tanhResidualBackwardGo(dst, h, target Block, weight []float32) {
	for j, w := range weight {
		out, aim := dst.row(j), target.row(j)
		for i, v := range h.row(j) {
			out[i] = w * (v - aim[i]) * (1 - v) * (1 + v)
		}
	}
}
