package match

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

// scan is the definition of a search.
func scan(x blas.Matrix, group []int32, probe []float32, k int) []Hit {
	scores := make([]float32, x.Rows)
	kernels.DotRows(scores, x.Block(), kernels.Repeat(probe, x.Rows))
	var hits []Hit
	taken := map[int32]bool{}
	for len(hits) < k {
		best := -1
		for row, score := range scores {
			if !math.IsNaN(float64(score)) && (best < 0 || score > scores[best]) && (group == nil || !taken[group[row]]) {
				best = row
			}
		}
		if best < 0 {
			break
		}
		hits, scores[best] = append(hits, Hit{best, scores[best]}), float32(math.NaN())
		if group != nil {
			taken[group[best]] = true
		}
	}
	return hits
}

// checkSearch searches first without codes, then with them.
func checkSearch(t *testing.T, x blas.Matrix, group []int32, probes blas.Matrix, k int) {
	t.Helper()
	index := NewIndex(x)
	if group != nil {
		index = NewGroupedIndex(x, group)
	}
	plain := must(index.Search(t.Context(), probes.RowRange(0, 1), k))
	if index.codes.Load() != nil {
		t.Error("one probe paid for coding the rows")
	}
	index.Prepare()
	for p, got := range must(index.Search(t.Context(), probes, k)) {
		if want := scan(x, group, probes.Row(p), k); !slices.Equal(got, want) || p == 0 && !slices.Equal(plain[0], want) {
			t.Fatalf("%d x %d, probe %d: got %v, want %v", x.Rows, x.Cols, p, got, want)
		}
	}
}

// distortions turn random unit rows into kinds that strain the error bound.
var distortions = map[string]func(x blas.Matrix, i int){
	"random":          func(blas.Matrix, int) {},
	"duplicates":      func(x blas.Matrix, i int) { copy(x.Row(i), x.Row(i%7)) },
	"near-duplicates": func(x blas.Matrix, i int) { pullTo(x, i, i%7, 1e-6) },
	"clusters":        func(x blas.Matrix, i int) { pullTo(x, i, i%7, 0.02) },
	"crowded":         func(x blas.Matrix, i int) { pullTo(x, i, 0, 1e-3) },
	"identical":       func(x blas.Matrix, i int) { copy(x.Row(i), x.Row(0)) },
	"one-hot":         func(x blas.Matrix, i int) { clear(x.Row(i)); x.Row(i)[i%x.Cols] = 1 },
	"zeros":           func(x blas.Matrix, i int) { clear(x.Row(i)) },
	"tiny":            func(x blas.Matrix, i int) { kernels.Scale(x.Row(i), 1e-15, x.Row(i)) },
	"any length": func(x blas.Matrix, i int) {
		kernels.Scale(x.Row(i), float32(math.Pow(10, float64(i/50%30-14))), x.Row(i))
	},
	"decaying": func(x blas.Matrix, i int) {
		for j := range x.Row(i) {
			x.Row(i)[j] /= float32(1 + j)
		}
	},
}

func pullTo(x blas.Matrix, i, target int, noise float32) {
	if i != target {
		kernels.Scale(x.Row(i), noise, x.Row(i))
		kernels.Axpy(x.Row(i), 1, x.Row(target))
		kernels.Normalize(x.Row(i), 1)
	}
}

func TestSearchEqualsAScan(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		for name, distort := range distortions {
			t.Run(name, func(t *testing.T) {
				for _, shape := range [][3]int{{3, 8, 2}, {65, 1, 7}, {4500, 5, 8}, {300, 17, 101}, {1300, 128, 13}, {333, 530, 7}} {
					rows, cols, probes := shape[0], shape[1], shape[2]
					x := unitRows(uint64(rows), rows+probes, cols+1).ColRange(0, cols)
					for i := range x.Rows {
						distort(x, i)
					}
					checkSearch(t, x.RowRange(0, rows), nil, x.RowRange(rows, x.Rows), 10)
				}
			})
		}
	})
}

// A probe along a row's rounding error, or a row along the probe's, meets the
// Cauchy-Schwarz bound that random data stays far inside.
func TestErrorBoundHoldsInTheWorstDirection(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		const rows, cols = 128, 128
		x := unitRows(1, rows, cols)
		c := encode(x)
		chunk, tightest := &c.chunks[0], 0.0
		for row := range rows {
			probe := blas.New(1, cols)
			for j := range cols {
				code := float32(c.bytes[row/64*64*cols+j/4*256+row%64*4+j%4]) - 128
				probe.Data[j] = x.Row(row)[j] - c.centre[j] - code*float32(chunk.step)
			}
			kernels.Normalize(probe.Data, 1)
			kernels.Add(probe.Data, probe.Data, c.centre)
			coded, score := c.encodeProbes(probe), float32(kernels.Dot(probe.Data, x.Row(row)))
			kept := func(floor float32) bool {
				s := kernels.Screen{Width: cols, Codes: c.bytes, Bias: c.bias, Probes: coded.bytes, Count: 1}
				s.Scale[0], s.Limit[0] = chunk.test(&coded.bounds[0], floor)
				var marks [2]uint64
				s.Mark(marks[:])
				return marks[row/64]>>(row%64)&1 == 1
			}
			if !kept(score) {
				t.Fatalf("row %d was ruled out at its own score", row)
			}
			if !kept(score + 0.02) {
				tightest++
			}
		}
		if tightest < rows/2 {
			t.Errorf("only %v rows came near the bound", tightest)
		}
	})
}

func TestSearchByGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x := unitRows(1, 5000, 20)
	for _, count := range []int{3, 12, 900} {
		group := make([]int32, x.Rows)
		for i := range group {
			group[i] = int32(random.IntN(count))
		}
		checkSearch(t, x, group, unitRows(2, 8, 20), 10)
		checkSearch(t, x, group, unitRows(2, 8, 20), 1)
	}
}

func TestSearchSkipsNaNRows(t *testing.T) {
	x := unitRows(1, 1500, 16)
	x.Row(0)[3], x.Row(700)[0] = float32(math.NaN()), float32(math.NaN())
	checkSearch(t, x, nil, unitRows(2, 7, 16), 10)
	checkSearch(t, x.RowRange(0, 70), nil, unitRows(2, 7, 16), math.MaxInt)
}

func TestSearchFromManyGoroutines(t *testing.T) {
	x, probes := unitRows(1, 9000, 16), unitRows(2, 40, 16)
	index := NewIndex(x)
	var group sync.WaitGroup
	for p := range probes.Rows {
		group.Go(func() {
			if got := must(index.Search(t.Context(), probes.RowRange(p, p+1), 3)); !slices.Equal(got[0], scan(x, nil, probes.Row(p), 3)) {
				t.Errorf("probe %d found %v", p, got)
			}
		})
	}
	if group.Wait(); index.codes.Load() == nil {
		t.Error("a busy index stayed without codes")
	}
	for row, hits := range must(index.Search(t.Context(), x.RowRange(0, 3100), 1)) {
		if hits[0].Row != row {
			t.Fatalf("row %d found %v", row, hits)
		}
	}
}

func TestSearchErrors(t *testing.T) {
	x := unitRows(1, 3, 4)
	_, err := NewIndex(blas.Matrix{}).Search(t.Context(), x, 1)
	wantError(t, err, "empty")
	_, err = NewIndex(x).Search(t.Context(), x, 0)
	wantError(t, err, "at least 1")
	_, err = NewIndex(x).Search(t.Context(), x.ColRange(0, 3), 1)
	wantError(t, err, "3 values", "has 4")
	_, err = NewIndex(x).Search(t.Context(), blas.Wrap(1, 4, []float32{0, 0, 0, float32(math.Inf(1))}), 1)
	wantError(t, err, "row 1 of the probes")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewIndex(x).Search(ctx, x, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
}

var millionRows = sync.OnceValue(func() blas.Matrix { return unitRows(1, 1_000_000, 128) })

// BenchmarkSearch finds the top 10 in 1,000,000 x 128 with a prepared index.
func BenchmarkSearch(b *testing.B) {
	index := NewIndex(millionRows())
	index.Prepare()
	for _, count := range []int{1, 1000} {
		b.Run(fmt.Sprintf("probes=%d", count), func(b *testing.B) {
			probes := unitRows(2, count, 128)
			for b.Loop() {
				must(index.Search(b.Context(), probes, 10))
			}
			b.ReportMetric(float64(b.N*count)*128e6/b.Elapsed().Seconds()/1e9, "GMAC/s")
		})
	}
}

// BenchmarkFirstSearch includes making the index, and its codes if it chooses to.
func BenchmarkFirstSearch(b *testing.B) {
	for _, count := range []int{1, codingCost - readCost, codingCost - readCost + 1} {
		b.Run(fmt.Sprintf("probes=%d", count), func(b *testing.B) {
			x, probes := millionRows(), unitRows(2, count, 128)
			for b.Loop() {
				must(NewIndex(x).Search(b.Context(), probes, 10))
			}
		})
	}
}

func BenchmarkIdentify(b *testing.B) {
	set := people(1, 1000, 4, 1)
	for b.Loop() {
		must(Identify(b.Context(), set, set))
	}
}
