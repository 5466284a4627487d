package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	k "github.com/crossview-ml/crossview/kernels"
)

func TestResidualKernels(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for width := range 100 {
			for _, atEnd := range []bool{false, true} {
				draw := func(n int) []float32 {
					x := simdtest.Guarded[float32](t, n, atEnd)
					for i := range x {
						x[i] = 2*random.Float32() - 1
					}
					return x
				}
				rows := (width + 1) % 5
				h, target, weight, grad, distances := draw(rows*width), draw(rows*width), draw(rows), draw(rows*width), draw(rows)
				k.RowDistances(distances, h, target, width)
				k.TanhResidualBackward(grad, h, target, weight, width)
				for j := range rows {
					var squares float64
					for i := j * width; i < (j+1)*width; i++ {
						gap := float64(h[i] - target[i])
						squares += gap * gap
						if want := float64(weight[j]) * gap * float64(1-h[i]*h[i]); !(math.Abs(float64(grad[i])-want) < 1e-6) {
							t.Fatalf("width %d: gradient %d is %v, want %v", width, i, grad[i], want)
						}
					}
					if !(math.Abs(float64(distances[j])-squares) <= 1e-6*squares) {
						t.Fatalf("width %d: distance %d is %v, want %v", width, j, distances[j], squares)
					}
				}
			}
		}
	})
}
