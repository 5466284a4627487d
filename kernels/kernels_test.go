package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	k "github.com/crossview-ml/crossview/kernels"
)

// A call runs one kernel on five vectors of one length. It leaves its results in
// them, or returns one.
type call func(v [5][]float32) float64

func absolute(x []float32) []float32 {
	for i, v := range x {
		x[i] = max(v, -v)
	}
	return x
}

func inPlace(run func(v [5][]float32)) call {
	return func(v [5][]float32) float64 { run(v); return 0 }
}

var calls = map[string]call{
	"Exp":             inPlace(func(v [5][]float32) { k.Exp(v[0], v[1]) }),
	"Root":            inPlace(func(v [5][]float32) { k.Root(v[0], v[1]) }),
	"SigmoidBackward": inPlace(func(v [5][]float32) { k.SigmoidBackward(v[0], v[1], v[2]) }),
	"TanhBackward":    inPlace(func(v [5][]float32) { k.TanhBackward(v[0], v[1], v[2]) }),
	"Add":             inPlace(func(v [5][]float32) { k.Add(v[0], v[1], v[2]) }),
	"Sub":             inPlace(func(v [5][]float32) { k.Sub(v[0], v[1], v[2]) }),
	"Mul":             inPlace(func(v [5][]float32) { k.Mul(v[0], v[1], v[2]) }),
	"Scale":           inPlace(func(v [5][]float32) { k.Scale(v[0], 0.3, v[1]) }),
	"Axpy":            inPlace(func(v [5][]float32) { k.Axpy(v[0], 0.3, v[1]) }),
	"PseudoGradient":  inPlace(func(v [5][]float32) { k.PseudoGradient(v[0], v[1], v[2], absolute(v[3])) }),
	"Constrain":       inPlace(func(v [5][]float32) { k.ConstrainDirection(v[0], v[1], v[2], absolute(v[3])) }),
	"OrthantStep":     inPlace(func(v [5][]float32) { k.OrthantStep(v[0], v[1], v[2], absolute(v[3]), 0.75) }),
	"AdamStep": inPlace(func(v [5][]float32) {
		k.AdamStep(v[0], v[1], v[2], absolute(v[3]), absolute(v[4]), 0.05, 0.1, 0.01, 0.1)
	}),
	"Sum":             func(v [5][]float32) float64 { return k.Sum(v[0]) },
	"Dot":             func(v [5][]float32) float64 { return k.Dot(v[0], v[1]) },
	"SquaredDistance": func(v [5][]float32) float64 { return k.SquaredDistance(v[0], v[1]) },
	"L1Norm":          func(v [5][]float32) float64 { return k.L1Norm(v[0], absolute(v[1])) },
	"Normalize":       func(v [5][]float32) float64 { return k.Normalize(v[0], 2) },
}

func TestKernelsMatchTheGoLoopsAtEveryLength(t *testing.T) {
	const longest = 300
	simdtest.EachTier(t, func(t *testing.T) {
		tier, rng := k.Active(), rand.New(rand.NewPCG(1, 2))
		source := make([]float32, 8*longest)
		for i := range source {
			if rng.IntN(5) > 0 { // zeros matter to OWL-QN
				source[i] = 6*rng.Float32() - 3
			}
		}
		// Against the end, the lengths also give every misalignment.
		for _, atEnd := range []bool{false, true} {
			var buffers [5][]float32
			for i := range buffers {
				buffers[i] = simdtest.Guarded[float32](t, 3*longest, atEnd)
			}
			run := func(on k.Tier, kernel call, n int) (values []float32, result float64) {
				var v [5][]float32
				for i, buffer := range buffers {
					clear(buffer)
					if v[i] = buffer[:n]; atEnd {
						v[i] = buffer[len(buffer)-n:]
					}
					copy(v[i], source[i*longest:])
				}
				k.Force(on)
				result = kernel(v)
				// Whole buffers, so that a write past a slice shows.
				for _, buffer := range buffers {
					if atEnd {
						values = append(values, buffer[len(buffer)-n-16:]...)
					} else {
						values = append(values, buffer[:n+16]...)
					}
				}
				return values, result
			}
			for name, kernel := range calls {
				for n := range longest + 1 {
					want, wantResult := run(k.Off, kernel, n)
					got, gotResult := run(tier, kernel, n)
					if !(math.Abs(gotResult-wantResult) <= 2e-6*float64(n)*10) {
						t.Fatalf("%s, length %d: returned %g, want %g", name, n, gotResult, wantResult)
					}
					for i := range want {
						if gap := got[i] - want[i]; gap != 0 && !(max(gap, -gap) <= 2e-6*max(1, want[i], -want[i])) {
							t.Fatalf("%s, length %d: value %d is %g, want %g", name, n, i, got[i], want[i])
						}
					}
				}
			}
		}
	})
}

func TestFirstGapAboveFindsEveryPlace(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		for n := range 50 {
			x, y := simdtest.Guarded[float32](t, n, true), slices.Repeat([]float32{3}, n)
			for i := range x {
				x[i] = []float32{2, float32(math.NaN()), -5}[i%3] // on the bar, and below it
			}
			for want := n; want >= 0; want-- {
				if want < n {
					x[want] = 2.5
				}
				if got := k.FirstGapAbove(x, y, -1); got != want {
					t.Fatalf("length %d: got %d, want %d", n, got, want)
				}
			}
			if got := k.FirstGapAbove(x, y, 1); got != n {
				t.Fatalf("length %d: got %d with none above", n, got)
			}
		}
	})
}

func TestLongSumsAreCarriedInFloat64(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		x := slices.Repeat([]float32{0.1}, 1<<20)
		want := float64(len(x)) * float64(x[0])
		if sum, dot := k.Sum(x), k.Dot(x, x); math.Abs(sum/want-1) > 1e-6 || math.Abs(dot/want*10-1) > 1e-6 {
			t.Errorf("sum %g and dot %g, want %g and a tenth of it", sum, dot, want)
		}
	})
}

func TestNormalizeOverTheWholeRange(t *testing.T) {
	for _, size := range []float32{1e-30, 1, 1e30} {
		x := []float32{3 * size, -4 * size}
		if k.Normalize(x, 1); math.Abs(float64(x[0])-0.6)+math.Abs(float64(x[1])+0.8) > 1e-6 {
			t.Errorf("at size %g: %v", size, x)
		}
	}
	zeros := []float32{0, 0}
	if norm := k.Normalize(zeros, 1); norm != 0 || zeros[0] != 0 {
		t.Errorf("zeros became %v", zeros)
	}
}

func TestMistakesPanicBeforeTouchingMemory(t *testing.T) {
	x := make([]float32, 4)
	row := k.Repeat(x, 1)
	linkTo := func(other int32) k.Links {
		links, _ := k.NewLinks(1, func(add func(int32, int32, bool)) { add(0, other, true) })
		return links
	}
	for name, mistake := range map[string]func(){
		"length":        func() { k.Add(x, x, x[:3]) },
		"row":           func() { k.DotRows(x[:2], k.Block{Rows: 2, Cols: 4, Stride: 4, Data: x}, k.Repeat(x, 2)) },
		"link":          func() { k.PairDistances(x[:1], row, row, linkTo(1)) },
		"negative link": func() { k.PairDistances(x[:1], row, row, linkTo(-1)) },
		"range":         func() { linkTo(0).Range(0, 2) },
		"panel":         func() { k.Pack(k.Panels{Data: x}, row) },
		"tile":          func() { (&k.Tile{Rows: 1, Cols: 1, Depth: 1, A: x, B: x, C: x}).Multiply() },
		"tier":          func() { k.Force(k.AVX512 + 1) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("a bad %s did not panic", name)
				}
			}()
			mistake()
		}()
	}
}

func TestTheEnvironmentChoosesATier(t *testing.T) {
	best := slices.Max(k.Available())
	for _, want := range k.Available() {
		if got, err := k.Choose(want.String()); got != want || err != nil {
			t.Errorf("%v gives %v, %v", want, got, err)
		}
	}
	if got, err := k.Choose("sse9"); got != best || err == nil {
		t.Errorf("an unknown name gives %v, %v", got, err)
	}
}

func TestFlushDenormals(t *testing.T) {
	if len(k.Available()) == 1 {
		t.Skip("no assembly in this build")
	}
	x, flushed, kept := []float32{1e-30}, []float32{1}, []float32{1}
	mode := k.FlushDenormals()
	k.Scale(flushed, 1e-10, x)
	mode.Restore()
	if k.Scale(kept, 1e-10, x); flushed[0] != 0 || kept[0] == 0 {
		t.Errorf("flushed %g, kept %g", flushed[0], kept[0])
	}
}
