package sme

import (
	"encoding/json"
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

// tensors are indexed by encoder, then by view for the first layer, then by output.
type tensors struct {
	W1 [][][][]float32
	B1 [][][]float32
	W2 [][][]float32
	B2 [][]float32
}

type golden struct {
	X                [][]float32
	Label, View      []int
	Targets          [][][]float32
	Pairs            [][2]int32
	Hyper            Config
	Params, Gradient tensors
	Terms            map[string]float64
}

// each visits every value of the tensors beside its place in the flat vector.
func (t tensors) each(l *layout, x []float32, visit func(name string, value float32, place *float32)) {
	for _, g := range l.groups {
		for e := range g.to - g.from {
			m := g.from + e
			w2, b2 := g.second.in(x)
			for h := range l.Hidden {
				for v, first := range g.first {
					w1, b1 := first.in(x)
					visit("b1", t.B1[m][v][h], &b1[e*l.Hidden+h])
					for d, value := range t.W1[m][v][h] {
						visit("w1", value, &w1.Row(d)[e*l.Hidden+h])
					}
				}
				for out := range l.Outputs {
					visit("w2", t.W2[m][out][h], &w2.Row(e*l.Hidden + h)[out])
				}
			}
			for out, value := range t.B2[m] {
				visit("b2", value, &b2[e*l.Outputs+out])
			}
		}
	}
}

// readGolden returns the case with its rows sorted into views.
func readGolden(t *testing.T, name string) (c golden, views []model.Samples, targets blas.Matrix) {
	t.Helper()
	text, err := os.ReadFile("../../testdata/reference/golden/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &c); err != nil {
		t.Fatal(err)
	}
	c.Hyper.Encoders, c.Hyper.Hidden, c.Hyper.Outputs = len(c.Params.W1), len(c.Params.B1[0][0]), len(c.Params.B2[0])
	c.Hyper.FirstLayer = Shared
	if len(c.Params.W1[0]) > 1 {
		c.Hyper.FirstLayer = PerView
	}
	moved := make([]int32, len(c.X))
	for v := range c.Params.W1[0] {
		var values []float32
		var labels []int
		for i, row := range c.X {
			if c.View[i] == v {
				moved[i] = int32(model.Rows(views) + len(labels))
				values, labels = append(values, row...), append(labels, c.Label[i])
			}
		}
		views = append(views, model.Samples{X: blas.Wrap(len(labels), len(c.X[0]), values), Label: labels})
	}
	for p, pair := range c.Pairs {
		c.Pairs[p] = [2]int32{moved[pair[0]], moved[pair[1]]}
	}
	targets = blas.New(len(c.Targets[0]), c.Hyper.Encoders*c.Hyper.Outputs)
	for m, rows := range c.Targets {
		for class, row := range rows {
			copy(targets.Row(class)[m*len(row):], row)
		}
	}
	return c, views, targets
}

func TestGoldenTermsAndGradients(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		for _, name := range []string{"sme", "rf-sme", "crf-sme-sampled", "crf-sme-all-pairs", "crf-sme-per-view"} {
			c, views, targets := readGolden(t, name)
			if name == "crf-sme-all-pairs" {
				c.Hyper.AllPairs = true
				c.Pairs = choosePairs(len(c.X), c.Hyper)
			}
			// The small budgets force waves of two encoders, and of one.
			for _, budget := range []int{hiddenBudget, 3000, 1} {
				l, waveGroups := arrange(views, c.Hyper, budget)
				for _, coupled := range []bool{true, c.Hyper.Omega1 != 0} {
					o := newObjective(l, targets, waveGroups)
					if o.use(views, choosePrecision(views, c.Hyper)); coupled {
						o.couple(true, c.Pairs)
					}
					checkGolden(t, name, c, o)
				}
			}
		}
	})
}

func checkGolden(t *testing.T, name string, c golden, o *objective) {
	t.Helper()
	x, grad, l1 := make([]float32, o.size), make([]float32, o.size), o.l1Weights()
	c.Params.each(o.layout, x, func(_ string, value float32, place *float32) { *place = value })
	smooth, penalty := o.evaluate(grad, x), kernels.L1Norm(x, l1)
	got := map[string]float64{"total": smooth + penalty, "l1": penalty, "l2": o.l2, "reconstruction": o.reconstruction}
	if o.coupled() {
		got["within"], got["between"], got["consistency"] = o.within, o.between, o.consistency
	}
	for term, value := range got {
		if want := c.Terms[term]; !(math.Abs(value-want) <= 1e-5*want) {
			t.Errorf("%s: %s is %g, want %g", name, term, value, want)
		}
	}
	for i, v := range x {
		if v != 0 {
			grad[i] += l1[i] * v / max(v, -v)
		}
	}
	largest, worst := map[string]float32{}, map[string]float32{}
	c.Gradient.each(o.layout, grad, func(tensor string, want float32, got *float32) {
		largest[tensor], worst[tensor] = max(largest[tensor], want, -want), max(worst[tensor], *got-want, want-*got)
	})
	for tensor := range largest {
		if !(worst[tensor] <= 1e-4*largest[tensor]) {
			t.Errorf("%s: the gradient of %s is off by %g of %g", name, tensor, worst[tensor], largest[tensor])
		}
	}
}

// clusters returns views of noisy rows around one centre for each class. Each
// view rolls the centres' coordinates by its number.
func clusters(views, rows, width, classes int) []model.Samples {
	rng := rand.New(rand.NewPCG(7, 7))
	centres := make([]float32, classes*width)
	for i := range centres {
		centres[i] = float32(rng.NormFloat64())
	}
	all := make([]model.Samples, views)
	for v := range all {
		all[v] = model.Samples{X: blas.New(rows, width), Label: make([]int, rows)}
		for i := range rows {
			all[v].Label[i] = i % classes
			for j := range width {
				all[v].X.Row(i)[j] = 0.9*centres[i%classes*width+(j+v)%width] + 0.4*float32(rng.NormFloat64())
			}
		}
	}
	return all
}

func testObjective(views []model.Samples, config Config, precision blas.Precision) *objective {
	l, waveGroups := arrange(views, config, hiddenBudget)
	o := newObjective(l, randomFaces(model.Classes(views), config), waveGroups)
	o.use(views, precision)
	o.couple(config.Omega1 != 0, choosePairs(o.rows, config))
	return o
}

func smallConfig(first FirstLayer) Config {
	return Config{
		Encoders: 3, Hidden: 90, Outputs: 7, FirstLayer: first, Iterations: 15,
		Lambda1: 1e-4, Decay: 0.01, Tie: 0.05, Omega1: 0.1, Omega2: 0.1,
	}
}

// These rows span several blocks, shards and groups, which the golden ones do not.
func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, first := range []FirstLayer{Shared, PerView, Residual} {
		o := testObjective(clusters(2, 530, 9, 11), smallConfig(first), blas.Float32)
		rng, x, grad := rand.New(rand.NewPCG(1, 1)), o.start(), make([]float32, o.size)
		for i := range x {
			x[i] += 0.2 * float32(rng.NormFloat64())
		}
		o.evaluate(grad, x)
		for _, g := range o.groups {
			for _, l := range append([]layer{g.second}, g.first...) {
				direction := make([]float32, o.size)
				copy(l.of(direction), l.of(grad))
				for i := range l.size() {
					l.of(direction)[i] *= 2 * rng.Float32()
				}
				kernels.Normalize(direction, 0.02)
				at := func(step float32) float64 {
					moved := slices.Clone(x)
					kernels.Axpy(moved, step, direction)
					return o.evaluate(make([]float32, o.size), moved)
				}
				if want, got := (at(1)-at(-1))/2, kernels.Dot(grad, direction); math.Abs(got/want-1) > 2e-3 {
					t.Errorf("%s, layer at %d: slope %g, but the loss changes by %g", first, l.start, got, want)
				}
			}
		}
	}
}

func TestInt16StaysCloseToFloat32(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		views, config := clusters(2, 150, 65, 11), smallConfig(Residual)
		exact, rounded := testObjective(views, config, blas.Float32), testObjective(views, config, blas.Int16)
		x, want, got := exact.start(), make([]float32, exact.size), make([]float32, exact.size)
		lossRatio := rounded.evaluate(got, x) / exact.evaluate(want, x)
		if gap := math.Sqrt(kernels.SquaredDistance(got, want) / kernels.Dot(want, want)); math.Abs(lossRatio-1) > 1e-5 || !(gap < 3e-4) {
			t.Errorf("the losses' ratio is %g, and the gradients differ by %g", lossRatio, gap)
		}
	})
}

func TestIdenticalRowsAndZeroWeightsStayFinite(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		views := clusters(1, 2, 5, 2)
		copy(views[0].X.Row(1), views[0].X.Row(0))
		for _, precision := range []blas.Precision{blas.Float32, blas.Int16} {
			o := testObjective(views, smallConfig(Shared), precision)
			for _, x := range [][]float32{o.start(), make([]float32, o.size)} {
				grad := make([]float32, o.size)
				if loss := o.evaluate(grad, x); !(loss+kernels.Dot(grad, grad) < math.Inf(1)) {
					t.Errorf("loss %g, squared gradient %g", loss, kernels.Dot(grad, grad))
				}
			}
		}
	})
}

func TestEvaluationAllocatesNothing(t *testing.T) {
	if kernels.Active() == kernels.Off {
		t.Skip("gonum's product allocates")
	}
	for _, precision := range []blas.Precision{blas.Float32, blas.Int16} {
		o := testObjective(clusters(2, 300, 40, 9), smallConfig(Residual), precision)
		x, grad := o.start(), make([]float32, o.size)
		if count := testing.AllocsPerRun(3, func() { o.evaluate(grad, x) }); count != 0 {
			t.Errorf("%g allocations", count)
		}
	}
}

func TestOneEncoderDividesAmongManyCores(t *testing.T) {
	config := Paper()
	config.Encoders = 1
	if o := testObjective(clusters(1, 5400, 8, 300), config, blas.Float32); len(o.shards) < 64 {
		t.Errorf("%d shards", len(o.shards))
	}
}

func BenchmarkObjective(b *testing.B) {
	const rows, width = 5384, 400
	for _, c := range []struct {
		name      string
		first     FirstLayer
		views     int
		omega     float64
		precision blas.Precision
	}{
		{"crf-sme", Shared, 1, 1e-3, blas.Int16},
		{"crf-sme-float32", Shared, 1, 1e-3, blas.Float32},
		{"rf-sme", Shared, 1, 0, blas.Int16},
		{"model-2", PerView, 7, 1e-3, blas.Int16},
		{"model-2-residual", Residual, 7, 1e-3, blas.Int16},
	} {
		b.Run(c.name, func(b *testing.B) {
			config := Paper()
			config.FirstLayer, config.Omega1, config.Omega2 = c.first, c.omega, c.omega
			o := testObjective(clusters(c.views, rows/c.views, width, 377), config, c.precision)
			x, grad := o.start(), make([]float32, o.size)
			o.evaluate(grad, x)
			b.ReportAllocs()
			for b.Loop() {
				o.evaluate(grad, x)
			}
			flops := 2 * o.rows * config.Encoders * config.Hidden * (2*width + 3*config.Outputs)
			b.ReportMetric(float64(flops*b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
