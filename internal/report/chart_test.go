package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/plot/plotter"

	"github.com/crossview-ml/crossview/blas"
)

func TestThinKeepsEndsAndSpikes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	points := make(plotter.XYs, 50_000)
	for i := range points {
		points[i] = plotter.XY{X: float64(i / 3), Y: random.Float64()}
	}
	points[777].Y, points[31_000].Y = 9, -9
	kept := thin(points)
	if len(kept) > 4*(plotWidth+1) {
		t.Errorf("kept %d points", len(kept))
	}
	for _, i := range []int{0, 777, 31_000, len(points) - 1} {
		if !slices.Contains(kept, points[i]) {
			t.Errorf("point %d was dropped", i)
		}
	}
	steps := plotter.XYs{{X: 0, Y: 0}, {X: 0, Y: 1}, {X: 1, Y: 1}, {X: 1, Y: 2}}
	if got := thin(steps); !slices.Equal(got, steps) {
		t.Errorf("a step curve became %v", got)
	}
}

func TestLinearAxisCoversItsRangeWithDistinctLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	magnitude := func() float64 { return math.Pow10(random.IntN(25) - 12) }
	for range 2000 {
		low := random.NormFloat64() * magnitude()
		high := low + random.Float64()*magnitude()
		a := linearAxis("", low, high, 0)
		labels := map[string]bool{}
		for _, tick := range a.ticks {
			labels[tick.Label] = true
		}
		if a.low > low || a.high < high || len(labels) < 2 || len(labels) > 8 || len(labels) != len(a.ticks) {
			t.Fatalf("%g to %g gives %+v", low, high, a)
		}
	}
}

func TestPrincipalPlaneKeepsTheDistancesOfFlatData(t *testing.T) {
	x := blas.Wrap(3, 4, []float32{1, 5, 0, 1, 1, 5, 3, 1, 1, 9, 0, 1})
	points := principalPlane(x)
	for i, want := range []float64{3, 5, 4} {
		a, b := points[i], points[(i+1)%3]
		if got := math.Hypot(a.X-b.X, a.Y-b.Y); math.Abs(got-want) > 1e-4 {
			t.Errorf("side %d is %g long, want %g", i, got, want)
		}
	}
}
