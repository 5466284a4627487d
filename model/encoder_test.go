package model_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func onePath(width int, trunk ...model.Step) *model.Network {
	return &model.Network{Paths: []model.Path{{Width: width, Trunk: trunk}}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(t testing.TB, n *model.Network, x blas.Matrix, view int) blas.Matrix {
	t.Helper()
	dst := blas.New(x.Rows, n.Width())
	if err := must(model.NewEncoder(n)).Encode(dst, x, view); err != nil {
		t.Fatal(err)
	}
	return dst
}

func TestRandomNetworksMatchThePlainReading(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		for seed := range 60 {
			r := seeded(seed)
			paths, width, mean := 1+seed%3, 1+r.IntN(90), float64(seed%2*10000)
			n := modeltest.Network(r, paths, width, mean)
			x := modeltest.Gaussian(r, []int{0, 1, 3, 4, 9, 65, 130}[seed%7], width+2, mean, 1).ColRange(1, width+1)
			view := r.IntN(paths+1) - 1
			modeltest.CheckRows(t, encode(t, n, x, view), func(i int) []float64 { return modeltest.Embed(n, x.Row(i), view) })

			e, views, mixed := must(model.NewEncoder(n)), make([]int, x.Rows), blas.New(x.Rows, n.Width())
			for i := range views {
				views[i] = r.IntN(paths+1) - 1
			}
			if err := e.EncodeMixed(mixed, x, views); err != nil {
				t.Fatal(err)
			}
			modeltest.CheckRows(t, mixed, func(i int) []float64 { return modeltest.Embed(n, x.Row(i), views[i]) })

			whole := slices.Concat(n.Paths[0].Trunk, n.Decoder)
			for _, got := range []blas.Matrix{must(e.Decode(x, 0)), whole.Apply(x)} {
				modeltest.CheckRows(t, got, func(i int) []float64 { return modeltest.Apply(whole, x.Row(i)) })
			}
		}
	})
}

func TestARowIsTheSameAloneAndInABatch(t *testing.T) {
	r := seeded(1)
	n, x := onePath(400, modeltest.Dense(r, 400, 500, model.Sigmoid)), modeltest.Gaussian(r, 70, 400, 0, 1)
	e, alone := must(model.NewEncoder(n)), blas.New(1, 500)
	modeltest.CheckRows(t, encode(t, n, x, 0), func(i int) []float64 {
		if err := e.Encode(alone, x.RowRange(i, i+1), 0); err != nil {
			t.Fatal(err)
		}
		return modeltest.Apply(nil, alone.Data)
	})
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer blas.SetThreads(0)
	r := seeded(2)
	n, x := modeltest.Network(r, 3, 50, 0), modeltest.Gaussian(r, 700, 50, 0, 1)
	want := encode(t, n, x, model.UnknownView)
	blas.SetThreads(1)
	if !slices.Equal(encode(t, n, x, model.UnknownView).Data, want.Data) {
		t.Error("the embeddings differ")
	}
}

func TestALargeShiftBetweenLinearStepsStillCancels(t *testing.T) {
	r := seeded(3)
	second := modeltest.Dense(r, 2, 2, model.Linear)
	second.Shift = []float32{1e4, 1e4}
	n := onePath(2, model.Step{Weights: blas.Wrap(2, 2, []float32{0, 1, 1, 0})}, second)
	x := modeltest.Gaussian(r, 9, 2, 1e4, 1)
	modeltest.CheckRows(t, encode(t, n, x, 0), func(i int) []float64 { return modeltest.Embed(n, x.Row(i), 0) })
}

func TestWarmCallsAllocateNothing(t *testing.T) {
	r := seeded(4)
	n := modeltest.Network(r, 3, 600, 0)
	e := must(model.NewEncoder(n))
	for _, rows := range []int{1, 64} {
		x, dst := modeltest.Gaussian(r, rows, 600, 0, 1), blas.New(rows, n.Width())
		for _, view := range []int{1, model.UnknownView} {
			var err error
			count := testing.AllocsPerRun(20, func() { err = e.Encode(dst, x, view) })
			// Without assembly, products are gonum's, which allocates.
			if err != nil || count > 0 && (rows == 1 || kernels.Active() != kernels.Off) {
				t.Errorf("%d rows of view %d: %v allocations, error %v", rows, view, count, err)
			}
		}
	}
}

func TestAThousandGoroutinesShareOneEncoder(t *testing.T) {
	const goroutines, rows, width = 1000, 8, 1000
	r := seeded(5)
	n, x := modeltest.Network(r, 2, width, 0), modeltest.Gaussian(r, rows, width, 0, 1)
	e, want := must(model.NewEncoder(n)), encode(t, n, x, 1)
	got := blas.New(goroutines*rows, n.Width())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var group sync.WaitGroup
	for g := range goroutines {
		group.Go(func() {
			dst := got.RowRange(g*rows, (g+1)*rows)
			if err := e.Encode(dst, x, 1); err != nil || !slices.Equal(dst.Data, want.Data) {
				t.Errorf("goroutine %d got another result; error %v", g, err)
			}
		})
	}
	group.Wait()
	runtime.ReadMemStats(&after)
	// Scratch for every caller would be a copy of half of x each.
	if used := after.TotalAlloc - before.TotalAlloc; used > goroutines*rows*width+uint64(runtime.GOMAXPROCS(0))<<17 {
		t.Errorf("the calls allocated %d bytes", used)
	}
}

func TestARowWithoutAnEmbeddingIsNamed(t *testing.T) {
	r := seeded(6)
	step := modeltest.Dense(r, 4, 4, model.Sigmoid)
	step.Weights = blas.Wrap(4, 4, slices.Repeat([]float32{2, -2, 1, 1}, 4))
	step.Scale = []float32{2, 2, 2, 2}
	n := onePath(4, step)
	n.Paths, n.ViewClassifier = append(n.Paths, n.Paths[0]), model.Stack{modeltest.Dense(r, 4, 2, model.Linear)}
	e := must(model.NewEncoder(n))
	for _, bad := range [][]float32{{float32(math.NaN())}, {float32(math.Inf(-1))}, {3e38, 3e38}} {
		for _, view := range []int{0, model.UnknownView} {
			x, dst := modeltest.Gaussian(r, 5000, 4, 0, 1), blas.New(5000, 4)
			copy(x.Row(4500), bad)
			copy(x.Row(4900), bad)
			var rowError *model.RowError
			if err := e.Encode(dst, x, view); !errors.As(err, &rowError) || !strings.Contains(err.Error(), "row 4501 ") {
				t.Errorf("got %v for %g", err, bad)
			}
			modeltest.CheckRows(t, dst.RowRange(4901, 5000), func(i int) []float64 { return modeltest.Embed(n, x.Row(4901+i), 0) })
		}
	}
}

func TestHugeTinyAndZeroRowsKeepTheirDirection(t *testing.T) {
	x, n := blas.Wrap(3, 2, []float32{3e38, 3e38, 3e-30, 4e-30, 0, 0}), onePath(2)
	modeltest.CheckRows(t, encode(t, n, x, 0), func(i int) []float64 { return modeltest.Embed(n, x.Row(i), 0) })
}

func TestErrorsSayWhatTheModelExpects(t *testing.T) {
	e := must(model.NewEncoder(&model.Network{Paths: []model.Path{{Width: 3}, {Width: 3}}}))
	dst, x := blas.New(1, 3), blas.New(1, 3)
	_, noDecoder := e.Decode(x, 0)
	for want, err := range map[string]error{
		"expects 3":  e.Encode(dst, blas.New(1, 4), 0),
		"0 to 1":     e.EncodeMixed(dst, x, []int{2}),
		"row's view": e.Encode(dst, x, model.UnknownView),
		"no decoder": noDecoder,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleEncoder() {
	network := &model.Network{Paths: []model.Path{{
		Width: 3,
		Trunk: model.Stack{{
			Shift:   []float32{100, 100, 100},
			Weights: blas.Wrap(2, 3, []float32{1, 0, 0, 0, 1, 1}),
		}},
	}}}
	encoder, err := model.NewEncoder(network)
	if err != nil {
		panic(err)
	}
	embedding := blas.New(1, network.Width())
	err = encoder.Encode(embedding, blas.Wrap(1, 3, []float32{103, 101, 103}), 0)
	fmt.Printf("%.2f %v\n", embedding.Row(0), err)
	// Output: [0.60 0.80] <nil>
}

// BenchmarkEncode times the papers' encoder: 400 inputs to 2,000 sigmoids.
func BenchmarkEncode(b *testing.B) {
	const in, out = 400, 2000
	r := seeded(1)
	e := must(model.NewEncoder(onePath(in, modeltest.Dense(r, in, out, model.Sigmoid))))
	for _, rows := range []int{1, 4, 16, 64, 4096} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			x, dst := modeltest.Gaussian(r, rows, in, 0, 1), blas.New(rows, out)
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				if err := e.Encode(dst, x, 0); err != nil {
					b.Fatal(err)
				}
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(2*in*out*float64(rows*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			b.ReportMetric(times[len(times)/2].Seconds()*1e6, "p50-µs")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1e6, "p99-µs")
		})
	}
}
