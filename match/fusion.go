package match

import (
	"context"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
)

// fusion is a logistic regression on the cosines of an embedding's parts.
type fusion struct {
	mean, weights []float32
	bias          float32
}

// partCosines writes the cosine of each of len(dst) equal parts of a and b.
func partCosines(dst, a, b []float32) {
	width := len(a) / len(dst)
	for i := range dst {
		x, y := a[i*width:][:width], b[i*width:][:width]
		dst[i] = 0
		if lengths := math.Sqrt(kernels.Dot(x, x) * kernels.Dot(y, y)); lengths > 0 {
			dst[i] = float32(kernels.Dot(x, y) / lengths)
		}
	}
}

// score returns the log odds that a and b show one person.
func (f *fusion) score(a, b []float32) float32 {
	cosines := make([]float32, len(f.weights))
	partCosines(cosines, a, b)
	kernels.Sub(cosines, cosines, f.mean)
	return float32(kernels.Dot(cosines, f.weights)) + f.bias
}

// fitFusion takes a row of cosines for each pair, and standardises them in place.
// The weights have a standard normal prior, which keeps them finite when the
// pairs can be separated.
func fitFusion(ctx context.Context, cosines blas.Matrix, same []bool) (*fusion, error) {
	parts, n := cosines.Cols, float64(cosines.Rows)
	mean := make([]float32, parts)
	for i := range cosines.Rows {
		kernels.Axpy(mean, float32(1/n), cosines.Row(i))
	}
	for i := range cosines.Rows {
		kernels.Sub(cosines.Row(i), cosines.Row(i), mean)
	}
	const leastVariance = 1e-12
	scale := float32(1 / math.Sqrt(kernels.Dot(cosines.Data, cosines.Data)/n/float64(parts)+leastVariance))
	kernels.Scale(cosines.Data, scale, cosines.Data)

	loss := func(grad, x []float32) float64 {
		weights := x[:parts]
		copy(grad, weights)
		grad[parts] = 0
		total := kernels.Dot(weights, weights) / 2
		for i, genuine := range same {
			sign := 1.0
			if genuine {
				sign = -1
			}
			wrong := sign * (kernels.Dot(weights, cosines.Row(i)) + float64(x[parts]))
			total += max(wrong, 0) + math.Log1p(math.Exp(-math.Abs(wrong)))
			slope := float32(sign / (1 + math.Exp(-wrong)))
			kernels.Axpy(grad[:parts], slope, cosines.Row(i))
			grad[parts] += slope
		}
		return total
	}
	x := make([]float32, parts+1)
	if _, err := lbfgs.Minimize(ctx, x, loss, lbfgs.Options{MaxIterations: 100, Tolerance: 1e-7}); err != nil {
		return nil, err
	}
	kernels.Scale(x[:parts], scale, x[:parts])
	return &fusion{mean: mean, weights: x[:parts], bias: x[parts]}, nil
}
