package kernels_test

import (
	"flag"
	"math"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	k "github.com/crossview-ml/crossview/kernels"
)

var ulpStride = flag.Int("ulp-stride", 4099, "test the activations at every n-th float32; 1 tests them all")

var activations = []struct {
	name   string
	kernel func(dst, x []float32)
	exact  func(x float64) float64
}{
	{"sigmoid", func(dst, x []float32) { k.Sigmoid(k.Repeat(dst, 1), k.Repeat(x, 1), nil) }, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
	{"tanh", func(dst, x []float32) { k.Tanh(k.Repeat(dst, 1), k.Repeat(x, 1), nil) }, math.Tanh},
	{"exp", k.Exp, math.Exp},
}

func TestActivationsAreWithinFourULP(t *testing.T) {
	const smallestNormal = 0x1p-126
	simdtest.EachTier(t, func(t *testing.T) {
		x, got := make([]float32, 4096), make([]float32, 4096)
		for _, a := range activations {
			var worst float64
			for bits := 0; bits < 1<<32; {
				for i := range x {
					x[i] = math.Float32frombits(uint32(bits))
					bits += *ulpStride
				}
				a.kernel(got, x)
				for i, v := range x {
					want := a.exact(float64(v))
					if !(math.Abs(want) >= smallestNormal) || a.name == "exp" && v > 88 {
						continue
					}
					ulp := math.Float64frombits(math.Float64bits(want)&(0x7ff<<52)) * 0x1p-23
					if worst = max(worst, math.Abs(float64(got[i])-want)/ulp); !(worst <= 4) {
						t.Fatalf("%s(%g) = %g, want %g", a.name, v, got[i], want)
					}
				}
			}
			t.Logf("%s: at most %.2f ulp", a.name, worst)
		}
	})
}

func TestActivationLimitsAndNaN(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		for _, a := range activations {
			for _, x := range []float64{math.Inf(-1), -math.MaxFloat32, -200, 0, 200, math.MaxFloat32, math.Inf(1), math.NaN()} {
				got, want := []float32{float32(x)}, float32(a.exact(x))
				if a.kernel(got, got); got[0] != want && !(math.IsNaN(x) && math.IsNaN(float64(got[0]))) {
					t.Errorf("%s(%g) = %g, want %g", a.name, x, got[0], want)
				}
			}
		}
	})
}

func BenchmarkActivation(b *testing.B) {
	x, dst := make([]float32, 2000), make([]float32, 2000)
	for i := range x {
		x[i] = float32(4 * math.Sin(float64(i)))
	}
	defer k.Force(k.Active())
	for _, a := range activations {
		for _, tier := range k.Available() {
			k.Force(tier)
			b.Run(a.name+"/"+tier.String(), func(b *testing.B) {
				for b.Loop() {
					a.kernel(dst, x)
				}
				b.ReportMetric(float64(len(x)*b.N)/b.Elapsed().Seconds(), "elements/s")
			})
		}
	}
}
