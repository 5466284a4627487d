package classmean

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/simdtest"
)

func TestMeansAndSpreadMatchFloat64(t *testing.T) {
	// One class is large enough for a float32 sum to drift, and one is empty.
	const rows, classes, width = 200_000, 40, 3
	rng, x, label := rand.New(rand.NewPCG(1, 2)), blas.New(rows, width), make([]int, rows)
	var want [classes][width]float64
	for i := range label {
		if label[i] = 7; i%100 == 0 {
			label[i] = rng.IntN(classes - 1)
		}
		for j := range width {
			x.Row(i)[j] = 0.9 + 0.01*rng.Float32()
			want[label[i]][j] += float64(x.Row(i)[j])
		}
	}
	c := New(classes, label)
	var wantSpread float64
	for i, class := range label {
		for j, v := range x.Row(i) {
			wantSpread += math.Pow(float64(v)-want[class][j]/float64(c.Sizes[class]), 2)
		}
	}
	simdtest.EachTier(t, func(t *testing.T) {
		means, squares := blas.New(classes, width), make([]float32, rows)
		var spread float64
		for task := range c.Tasks() {
			first, end := c.Average(task, means, x, squares)
			for _, square := range squares[first:end] {
				spread += float64(square)
			}
		}
		for class, sums := range want {
			for j, sum := range sums {
				if got, mean := means.Row(class)[j], sum/float64(max(1, c.Sizes[class])); !(math.Abs(float64(got)-mean) < 1e-6) {
					t.Fatalf("class %d has the mean %v, want %v", class, got, mean)
				}
			}
		}
		if !(math.Abs(spread/wantSpread-1) < 1e-5) {
			t.Errorf("the spread is %v, want %v", spread, wantSpread)
		}
	})
}
