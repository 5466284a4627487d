package dcan

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// tensor reads a vector or a matrix.
type tensor struct{ blas.Matrix }

func (t *tensor) UnmarshalJSON(text []byte) error {
	rows := make([][]float32, 1)
	if json.Unmarshal(text, &rows[0]) != nil {
		if err := json.Unmarshal(text, &rows); err != nil {
			return err
		}
	}
	t.Matrix = blas.Wrap(len(rows), len(rows[0]), slices.Concat(rows...))
	return nil
}

type golden struct {
	X, Corrupted     []tensor
	Label            [][]int
	Neighbours       [][]int32
	Hyper            struct{ Lambda, Gamma, Gain, Cap float64 }
	Params, Gradient map[string]tensor
	Terms            map[string]float64
}

func (g *golden) stage() *stage {
	gain := float32(g.Hyper.Gain)
	l := &layer{gain: gain, decoderGain: gain, target: 1, lambda: g.Hyper.Lambda, gamma: g.Hyper.Gamma}
	var clean, corrupted []blas.Matrix
	for v := range g.X {
		part := func(name string) tensor { return g.Params[fmt.Sprint(name, v)] }
		l.views = append(l.views, weights{part("w").Matrix, part("b").Data, part("c").Data})
		clean, corrupted = append(clean, g.X[v].Matrix), append(corrupted, g.Corrupted[v].Matrix)
	}
	coupling := newNeighbourMargin(l.width(), slices.Concat(g.Label...), g.Neighbours, g.Hyper.Cap)
	return newStage([]*layer{l}, corrupted, clean, coupling, blas.Float32)
}

func TestGolden(t *testing.T) {
	for _, name := range []string{"dcan", "dcan-three-views-capped"} {
		text, err := os.ReadFile("../../testdata/reference/golden/" + name + ".json")
		var g golden
		if err != nil || json.Unmarshal(text, &g) != nil {
			t.Fatal("cannot read", name, err)
		}
		t.Run(name, func(t *testing.T) {
			simdtest.EachTier(t, func(t *testing.T) {
				s := g.stage()
				x := s.parameters()
				grad := make([]float32, len(x))
				total := s.evaluate(grad, x)
				for term, got := range map[string]float64{
					"total": total, "g1": s.terms.g1, "g2": s.terms.g2,
					"reconstruction": s.terms.reconstruction / g.Hyper.Lambda, "decay": s.terms.penalty / g.Hyper.Gamma,
				} {
					if want := g.Terms[term]; !(math.Abs(got-want) <= 1e-4*math.Abs(want)) {
						t.Errorf("%s is %v, want %v", term, got, want)
					}
				}
				for v := range g.X {
					p := s.weights(grad, v, 0)
					for part, got := range map[string][]float32{"w": p.w.Data, "b": p.b, "c": p.c} {
						if gap := relativeGap(got, g.Gradient[fmt.Sprint(part, v)].Data); !(gap <= 1e-4) {
							t.Errorf("the gradient of %s%d is off by %v", part, v, gap)
						}
					}
				}
			})
		})
	}
}

// relativeGap returns the largest error as a share of the largest wanted value.
func relativeGap(got, want []float32) float64 {
	var gap, largest float64
	for i, v := range want {
		gap, largest = max(gap, math.Abs(float64(got[i]-v))), max(largest, math.Abs(float64(v)))
	}
	return gap / largest
}

// synthetic returns views of classes that each view sees through its own linear
// map; views of one width have similar maps. View v has rows[v] rows.
func synthetic(classes int, rows, widths []int) []model.Samples {
	const factors = 8
	random := rand.New(rand.NewPCG(1, 0))
	centres, views := gaussian(classes, factors, 1, random), make([]model.Samples, len(rows))
	for v := range views {
		mixing := gaussian(factors, widths[v], 1, rand.New(rand.NewPCG(0, uint64(widths[v]))))
		kernels.Add(mixing.Data, mixing.Data, gaussian(factors, widths[v], 0.7, rand.New(rand.NewPCG(1, uint64(v)))).Data)
		for i := range rows[v] {
			views[v].Label = append(views[v].Label, i%classes)
		}
		views[v].X = blas.New(rows[v], widths[v])
		blas.Mul(views[v].X, centres.Gather(views[v].Label), mixing)
		kernels.Add(views[v].X.Data, views[v].X.Data, gaussian(rows[v], widths[v], 1, random).Data)
	}
	return views
}

// stages returns the objectives of every stage of a run that takes no steps.
func stages(t testing.TB, views []model.Samples, c Config) []*stage {
	t.Helper()
	tr := &trainer{views: views, config: c}
	var all []*stage
	for range c.Layers {
		s, err := tr.addLayer(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	s, err := tr.join(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return append(all, s)
}

// variants returns small configurations that use every term between them.
func variants() map[string]Config {
	paper, capped, shared, separate := Paper(), Paper(), Default(false), Default(true)
	paper.Layers = []int{9, 7}
	capped.Layers, capped.Cap, capped.Gain, capped.Corruption, capped.Separate = []int{20, 5, 6}, 0.3, 1.5, Masking, true
	shared.Layers, shared.Gamma = []int{0, 15, 6}, 0.01
	separate.Layers, separate.Gain = []int{21, 0}, 0.8
	return map[string]Config{"paper": paper, "capped": capped, "shared": shared, "separate": separate}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	views := synthetic(7, []int{130, 20, 5}, []int{11, 11, 11})
	random := rand.New(rand.NewPCG(2, 0))
	for name, c := range variants() {
		for n, s := range stages(t, views, c) {
			x := s.parameters()
			kernels.Add(x, x, gaussian(1, len(x), 0.03, random).Data)
			grad, unused := make([]float32, len(x)), make([]float32, len(x))
			s.evaluate(grad, x)
			// One direction within each set of weights, so that a small one cannot hide.
			for v := range views {
				for depth := range s.layers {
					for part := range 3 {
						direction := make([]float32, len(x))
						d, g := s.weights(direction, v, depth), s.weights(grad, v, depth)
						values := [][]float32{d.w.Data, d.b, d.c}[part]
						copy(values, gaussian(1, len(values), 1, random).Data)
						kernels.Normalize(values, 2e-3)
						at := func(sign float32) float64 {
							y := slices.Clone(x)
							kernels.Axpy(y, sign, direction)
							return s.evaluate(unused, y)
						}
						gradient := [][]float32{g.w.Data, g.b, g.c}[part]
						got, want := kernels.Dot(grad, direction), (at(1)-at(-1))/2
						if !(math.Abs(got-want) < 1e-7+1e-5*math.Sqrt(kernels.Dot(gradient, gradient))) {
							t.Errorf("%s, stage %d, view %d, layer %d, part %d: slope %v, want %v", name, n, v, depth, part, got, want)
						}
					}
				}
			}
		}
	}
}

func TestEvaluationAllocatesNothingAndIgnoresThreads(t *testing.T) {
	defer blas.SetThreads(0)
	views := synthetic(30, []int{250, 130}, []int{70, 70})
	configs := variants()
	configs["int16"] = Paper()
	for name, c := range configs {
		for n, s := range stages(t, views, c) {
			x := s.parameters()
			one, many := make([]float32, len(x)), make([]float32, len(x))
			blas.SetThreads(0)
			loss := s.evaluate(many, x)
			blas.SetThreads(1)
			if s.evaluate(one, x) != loss || !slices.Equal(one, many) {
				t.Errorf("%s, stage %d: the result depends on the threads", name, n)
			}
			if kernels.Active() != kernels.Off && testing.AllocsPerRun(2, func() { s.evaluate(one, x) }) > 0 {
				t.Errorf("%s, stage %d allocates", name, n)
			}
			blas.SetThreads(0)
		}
	}
}

// Only very large problems put several blocks in a shard by themselves.
func TestLongShardsGiveTheSameGradient(t *testing.T) {
	for _, s := range stages(t, synthetic(30, []int{400, 130}, []int{11, 11}), variants()["separate"]) {
		x := s.parameters()
		got, want := make([]float32, len(x)), make([]float32, len(x))
		loss := s.evaluate(want, x)
		s.shards, s.sums = nil, nil
		s.cutShards(2)
		if other := s.evaluate(got, x); len(s.shards) != 3 || math.Abs(other-loss) > 1e-9 || !(relativeGap(got, want) < 1e-5) {
			t.Errorf("%d shards: loss %v, want %v; the gradient is off by %v", len(s.shards), other, loss, relativeGap(got, want))
		}
	}
}

func TestInt16IsCloseToFloat32(t *testing.T) {
	views := synthetic(30, []int{130, 90}, []int{70, 70})
	simdtest.EachTier(t, func(t *testing.T) {
		for _, c := range []Config{Paper(), Default(false)} {
			c.Layers = []int{66}
			evaluate := func(exact bool) (float64, []float32) {
				c.Float32 = exact
				s := stages(t, views, c)[0]
				x := s.parameters()
				grad := make([]float32, len(x))
				return s.evaluate(grad, x), grad
			}
			want, wantGrad := evaluate(true)
			got, grad := evaluate(false)
			if gap := relativeGap(grad, wantGrad); !(math.Abs(got-want) < 1e-4*math.Abs(want) && gap < 2e-3) {
				t.Errorf("%s: loss %v, want %v; the gradient is off by %v", c.Margin, got, want, gap)
			}
		}
	})
}

func TestZeroWeightsAndEqualRowsStayFinite(t *testing.T) {
	views := synthetic(4, []int{12, 12}, []int{11, 11})
	copy(views[0].X.Row(1), views[0].X.Row(0))
	simdtest.EachTier(t, func(t *testing.T) {
		for name, c := range variants() {
			c.Noise = 0
			for _, s := range stages(t, views, c) {
				x := s.parameters()
				grad := make([]float32, len(x))
				for range 2 {
					if sum := s.evaluate(grad, x) + kernels.Sum(grad); math.IsNaN(sum) || math.IsInf(sum, 0) {
						t.Errorf("%s: the loss or gradient is not finite", name)
					}
					clear(x)
				}
			}
		}
	})
}
