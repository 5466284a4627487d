package kernels

import "math"

// floatRun is the most terms that are summed in float32. The runs' sums are
// added in float64, so the error of a long sum does not grow with its length.
const floatRun = 2048

func carry(x, y []float32, run func(x, y []float32) float32) float64 {
	sameLength(len(x), len(y))
	var total float64
	for len(x) > floatRun {
		total += float64(run(x[:floatRun], y[:floatRun]))
		x, y = x[floatRun:], y[floatRun:]
	}
	return total + float64(run(x, y))
}

// Sum returns the sum of x[i].
func Sum(x []float32) float64 {
	var total float64
	for start := 0; start < len(x); start += floatRun {
		total += float64(sum(x[start:min(len(x), start+floatRun)]))
	}
	return total
}

func sumGo(x []float32) float32 {
	var total float64
	for _, v := range x {
		total += float64(v)
	}
	return float32(total)
}

// Dot returns the sum of x[i] * y[i].
func Dot(x, y []float32) float64 { return carry(x, y, dot) }

func dotGo(x, y []float32) float32 {
	var total float64
	for i, v := range x {
		total += float64(v) * float64(y[i])
	}
	return float32(total)
}

// SquaredDistance returns the sum of (x[i] - y[i])^2.
func SquaredDistance(x, y []float32) float64 { return carry(x, y, squaredDistance) }

func squaredDistanceGo(x, y []float32) float32 {
	var total float64
	for i, v := range x {
		gap := float64(v - y[i])
		total += gap * gap
	}
	return float32(total)
}

// Normalize scales x to the given Euclidean length and returns the length that
// it had. Zeros stay zeros.
func Normalize(x []float32, length float32) float64 {
	squares := Dot(x, x)
	if squares > 1e-24 && squares < 1e36 {
		norm := math.Sqrt(squares)
		scale(x, float32(float64(length)/norm), x)
		return norm
	}
	// The squares may have left float32's range.
	squares = 0
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	norm := math.Sqrt(squares)
	if norm != 0 {
		for i, v := range x {
			x[i] = float32(float64(v) * float64(length) / norm)
		}
	}
	return norm
}
