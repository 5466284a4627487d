package kernels

// In this file, row j of x is x[j*width:][:width].

// RowDistances sets dst[j] to the squared distance between row j of x and row j of y.
func RowDistances(dst, x, y []float32, width int) {
	sameLength(len(x), len(dst)*width)
	sameLength(len(x), len(y))
	if len(dst) > 0 {
		rowDistances(dst, x, y, width)
	}
}

func rowDistancesGo(dst, x, y []float32, width int) {
	for j := range dst {
		dst[j] = squaredDistanceGo(x[j*width:][:width], y[j*width:])
	}
}

// TanhResidualBackward sets dst[i] = weight[j] * (h[i] - target[i]) * (1 - h[i]*h[i])
// in each row j: the gradient of half the weighted squared errors, before a tanh
// whose output was h.
func TanhResidualBackward(dst, h, target, weight []float32, width int) {
	sameLength(len(dst), len(weight)*width)
	sameLengths(dst, h, target)
	if len(weight) > 0 {
		tanhResidualBackward(dst, h, target, weight, width)
	}
}

func tanhResidualBackwardGo(dst, h, target, weight []float32, width int) {
	for j, w := range weight {
		for i := j * width; i < (j+1)*width; i++ {
			dst[i] = w * (h[i] - target[i]) * (1 - h[i]) * (1 + h[i])
		}
	}
}
