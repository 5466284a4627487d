package kernels

func sameLengths(dst, x, y []float32) {
	sameLength(len(dst), len(x))
	sameLength(len(dst), len(y))
}

// Add sets dst[i] = x[i] + y[i].
func Add(dst, x, y []float32) {
	sameLengths(dst, x, y)
	add(dst, x, y)
}

func addGo(dst, x, y []float32) {
	for i, v := range x {
		dst[i] = v + y[i]
	}
}

// Sub sets dst[i] = x[i] - y[i].
func Sub(dst, x, y []float32) {
	sameLengths(dst, x, y)
	sub(dst, x, y)
}

func subGo(dst, x, y []float32) {
	for i, v := range x {
		dst[i] = v - y[i]
	}
}

// Mul sets dst[i] = x[i] * y[i].
func Mul(dst, x, y []float32) {
	sameLengths(dst, x, y)
	mul(dst, x, y)
}

func mulGo(dst, x, y []float32) {
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// Scale sets dst[i] = alpha * x[i].
func Scale(dst []float32, alpha float32, x []float32) {
	sameLength(len(dst), len(x))
	scale(dst, alpha, x)
}

func scaleGo(dst []float32, alpha float32, x []float32) {
	for i, v := range x {
		dst[i] = alpha * v
	}
}

// Axpy sets dst[i] += alpha * x[i].
func Axpy(dst []float32, alpha float32, x []float32) {
	sameLength(len(dst), len(x))
	axpy(dst, alpha, x)
}

func axpyGo(dst []float32, alpha float32, x []float32) {
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// FirstGapAbove returns the first i at which x[i] - y[i] > bar, or else len(x).
func FirstGapAbove(x, y []float32, bar float32) int {
	sameLength(len(x), len(y))
	return min(firstGapAbove(x, y, bar), len(x))
}

func firstGapAboveGo(x, y []float32, bar float32) int {
	for i, v := range x {
		if v-y[i] > bar {
			return i
		}
	}
	return len(x)
}
