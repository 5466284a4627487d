package lbfgs

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/optimize"

	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/internal/simdtest"
)

type problem func(grad, x []float64) float64

func rosenbrock(grad, x []float64) (loss float64) {
	clear(grad)
	for i := range len(x) - 1 {
		a, b := 1-x[i], x[i+1]-x[i]*x[i]
		loss += a*a + 100*b*b
		grad[i] += -2*a - 400*x[i]*b
		grad[i+1] += 200 * b
	}
	return loss
}

// illConditioned has curvatures from 1 to 10,000.
func illConditioned(grad, x []float64) (loss float64) {
	for i, v := range x {
		grad[i] = math.Pow(1e4, float64(i)/float64(len(x)-1)) * v
		loss += grad[i] * v / 2
	}
	return loss
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

func (p problem) float32() Func {
	return func(grad, x []float32) float64 {
		wide := make([]float64, len(x))
		loss := p(wide, widen(x))
		for i, v := range wide {
			grad[i] = float32(v)
		}
		return loss
	}
}

func TestNeedsFewMoreEvaluationsThanGonum(t *testing.T) {
	const goal = 1e-8
	for _, c := range []struct {
		name    string
		problem problem
		start   []float32
	}{
		{"Rosenbrock 2", rosenbrock, []float32{-1.2, 1}},
		{"Rosenbrock 50", rosenbrock, slices.Repeat([]float32{-1.2, 1}, 25)},
		{"quadratic", illConditioned, slices.Repeat([]float32{1}, 100)},
	} {
		var count int
		var reached bool
		counted := problem(func(grad, x []float64) float64 {
			loss := c.problem(grad, x)
			if !reached {
				count, reached = count+1, loss <= goal
			}
			return loss
		})
		scratch := make([]float64, len(c.start))
		_, _ = optimize.Minimize(optimize.Problem{ // it may end with an error once past the goal
			Func: func(x []float64) float64 { return counted(scratch, x) },
			Grad: func(grad, x []float64) { c.problem(grad, x) },
		}, widen(c.start), nil, &optimize.LBFGS{Store: 10, Linesearcher: &optimize.MoreThuente{}})
		if !reached {
			t.Fatalf("%s: gonum did not reach the goal", c.name)
		}
		theirs := count
		simdtest.EachTier(t, func(t *testing.T) {
			count, reached = 0, false
			if _, err := Minimize(t.Context(), slices.Clone(c.start), counted.float32(), Options{MaxIterations: 2 * theirs}); err != nil {
				t.Fatal(err)
			}
			t.Logf("%s: %d evaluations, gonum %d", c.name, count, theirs)
			if !reached || float64(count) > 1.2*float64(theirs) {
				t.Errorf("%s: reached %v after %d evaluations; gonum took %d", c.name, reached, count, theirs)
			}
		})
	}
}

// The problem is built from its answer: the smooth gradient there is -sign(x)
// on the support and inside (-1, 1) off it. The first coordinate is free.
func TestLassoFindsExactZeros(t *testing.T) {
	const n = 60
	rng := rand.New(rand.NewPCG(1, 1))
	answer, slope, l1 := make([]float64, n), make([]float64, n), slices.Repeat([]float32{1}, n)
	for i := range answer {
		if slope[i] = 1.8*rng.Float64() - 0.9; i%3 == 0 {
			answer[i] = math.Copysign(0.5+rng.Float64(), slope[i])
			slope[i] = -math.Copysign(1, answer[i])
		}
	}
	l1[0], slope[0] = 0, 0
	lasso := problem(func(grad, x []float64) (loss float64) {
		for i := range x {
			var curved float64
			for j := range x {
				curved += math.Pow(0.8, math.Abs(float64(i-j))) * (x[j] - answer[j])
			}
			grad[i] = slope[i] + curved
			loss += (x[i] - answer[i]) * (slope[i] + curved/2)
		}
		return loss
	})
	simdtest.EachTier(t, func(t *testing.T) {
		x := slices.Repeat([]float32{-1, 1}, n/2)
		if _, err := Minimize(t.Context(), x, lasso.float32(), Options{L1: l1}); err != nil {
			t.Fatal(err)
		}
		for i, v := range x {
			if (v == 0) != (answer[i] == 0) || math.Abs(float64(v)-answer[i]) > 1e-3 {
				t.Errorf("x[%d] = %g, want %g", i, v, answer[i])
			}
		}
	})
}

func TestStopReasons(t *testing.T) {
	offset := problem(func(grad, x []float64) float64 { return float64(float32(1 + rosenbrock(grad, x))) })
	finiteOnlyAtStart := problem(func(grad, x []float64) float64 {
		if grad[0], grad[1] = 1, 1; x[1] != 0 {
			return math.Inf(-1)
		}
		return 1
	})
	for _, c := range []struct {
		want    Stop
		problem problem
		options Options
		err     error
	}{
		{IterationLimit, offset, Options{MaxIterations: 3}, nil},
		{Converged, offset, Options{Tolerance: 1e-2}, nil},
		{Converged, func(grad, _ []float64) float64 { clear(grad); return 1 }, Options{}, nil},
		{PrecisionLimit, offset, Options{Tolerance: 1e-15}, nil},
		{NotFinite, func(grad, _ []float64) float64 { grad[0] = math.NaN(); return 1 }, Options{}, ErrNotFinite},
		{NotFinite, finiteOnlyAtStart, Options{Tolerance: 1}, ErrNotFinite},
	} {
		x := []float32{-1.2, 0}
		status, err := Minimize(t.Context(), x, c.problem.float32(), c.options)
		if status.Stop != c.want || !errors.Is(err, c.err) {
			t.Errorf("got %+v, %v; want %q", status, err, c.want)
		}
		if loss := c.problem(make([]float64, 2), widen(x)); loss != status.Loss {
			t.Errorf("%s: x has loss %g, but the status says %g", c.want, loss, status.Loss)
		}
	}
}

func TestBacksOffFromNaN(t *testing.T) {
	var outside int
	barrier := problem(func(grad, x []float64) float64 {
		if grad[0] = 100 - 1/x[0]; x[0] < 0 {
			outside++
		}
		return 100*x[0] - math.Log(x[0])
	})
	x := []float32{0.5}
	_, err := Minimize(t.Context(), x, barrier.float32(), Options{})
	if err != nil || outside == 0 || math.Abs(float64(x[0])-0.01) > 1e-5 {
		t.Errorf("x = %g after %d steps outside, %v", x[0], outside, err)
	}
}

func TestCancelingKeepsTheLastPoint(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x, seen := []float32{-1.2, 1}, []float32(nil)
	status, err := Minimize(ctx, x, problem(rosenbrock).float32(), Options{Progress: func(s Status) {
		if seen = slices.Clone(x); s.Iterations == 4 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || status.Stop != Canceled || status.Iterations != 4 || !slices.Equal(x, seen) {
		t.Errorf("got %+v, %v at %v, last seen at %v", status, err, x, seen)
	}
}

func longRun(t *testing.T, iterations int) []float32 {
	t.Helper()
	x := slices.Repeat([]float32{1}, 5*chunkSize+7)
	bowl := func(grad, x []float32) (loss float64) {
		for i, v := range x {
			grad[i] = float32(1+i%997) * (v - 0.5)
			loss += float64(grad[i]*(v-0.5)) / 2
		}
		return loss
	}
	status, err := Minimize(t.Context(), x, bowl, Options{MaxIterations: iterations, L1: slices.Clone(x)})
	if err != nil || status.Iterations != iterations {
		t.Fatalf("got %+v, %v", status, err)
	}
	return x
}

func TestIterationsDoNotAllocate(t *testing.T) {
	few := testing.AllocsPerRun(3, func() { longRun(t, 2) })
	if many := testing.AllocsPerRun(3, func() { longRun(t, 30) }); many > few+1 {
		t.Errorf("%g allocations in 2 iterations, %g in 30", few, many)
	}
}

func TestThreadCountDoesNotChangeTheResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer pool.SetThreads(0)
	four := longRun(t, 20)
	if pool.SetThreads(1); !slices.Equal(longRun(t, 20), four) {
		t.Error("one thread and four differ")
	}
}
