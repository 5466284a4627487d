package blas

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

// randomWindow returns a window on a wider matrix, so that strides matter.
func randomWindow(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols+3)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m.ColRange(1, cols+1)
}

// checkProduct allows each element an error relative to its operands' lengths.
func checkProduct(t *testing.T, name string, got, a, b Matrix, times, tolerance float64) {
	t.Helper()
	for i := range got.Rows {
		for j := range got.Cols {
			var want, aa, bb float64
			for k, v := range a.Row(i) {
				p, q := float64(v), float64(b.Row(k)[j])
				want, aa, bb = want+p*q, aa+p*p, bb+q*q
			}
			if gap := math.Abs(float64(got.Row(i)[j]) - times*want); !(gap <= times*tolerance*math.Sqrt(aa*bb)) {
				t.Fatalf("%s, %dx%dx%d: element (%d, %d) is %g, want %g", name, a.Rows, a.Cols, b.Cols, i, j, got.Row(i)[j], times*want)
			}
		}
	}
}

func TestProductOfPreparedOperands(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 1))
		shapes := [][3]int{{0, 3, 4}, {3, 0, 4}, {3, 4, 0}, {1, 1, 1}, {7, 1001, 9}, {170, 400, 3}}
		for range 20 {
			shapes = append(shapes, [3]int{1 + rng.IntN(20), 1 + rng.IntN(40), 1 + rng.IntN(170)})
		}
		int16Tolerance := 1e-4
		if kernels.Int16Length() == 16000 { // Winograd's tile gives up one bit
			int16Tolerance = 2e-4
		}
		var l Left
		var r Right
		for _, shape := range shapes {
			a, b := randomWindow(rng, shape[0], shape[1]), randomWindow(rng, shape[1], shape[2])
			for precision, tolerance := range []float64{Float32: 1e-6, Int16: int16Tolerance} {
				p, got := Precision(precision), randomWindow(rng, a.Rows, b.Cols)
				l.Set(a, p)
				r.Set(b, p)
				Product(got, &l, &r)
				checkProduct(t, "Product", got, a, b, 1, tolerance)
				l.SetTransposed(a.Transpose(), p)
				r.SetTransposed(b.Transpose(), p)
				AddProduct(got, &l, &r)
				checkProduct(t, "AddProduct", got, a, b, 2, tolerance)
			}
		}
	})
}

func TestInt16SurvivesExtremeVectors(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		a := New(5, 300) // zeros, a spike, and parallel rows from tiny to huge
		a.Row(1)[7] = -3
		for k := range a.Cols {
			a.Row(2)[k], a.Row(3)[k], a.Row(4)[k] = 1, 1e-12, -1e12
		}
		var l Left
		var r Right
		l.Set(a, Int16)
		r.Set(a.Transpose(), Int16)
		got := New(5, 5)
		Product(got, &l, &r)
		checkProduct(t, "Product", got, a, a.Transpose(), 1, 1e-3)

		a.Row(1)[0] = float32(math.NaN())
		l.Set(a, Int16)
		if Product(got, &l, &r); !math.IsNaN(float64(got.Row(1)[2])) {
			t.Errorf("NaN became %g", got.Row(1)[2])
		}
	})
}

func TestGeneralProducts(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(2, 2))
		for _, shape := range [][3]int{{0, 2, 2}, {2, 0, 2}, {1, 1, 1}, {33, 70, 19}, {501, 3, 490}, {9, 7000, 5}} {
			a, b := randomWindow(rng, shape[0], shape[1]), randomWindow(rng, shape[1], shape[2])
			at, bt := a.Transpose(), b.Transpose()
			for name, mul := range map[string]func(Matrix){
				"Mul":  func(dst Matrix) { Mul(dst, a, b) },
				"MulT": func(dst Matrix) { MulT(dst, a, bt) },
			} {
				got := randomWindow(rng, a.Rows, b.Cols)
				mul(got)
				checkProduct(t, name, got, a, b, 1, 1e-6)
			}
			got := randomWindow(rng, a.Rows, a.Rows)
			GramT(got, a)
			checkProduct(t, "GramT", got, a, at, 1, 3e-6)
			got = randomWindow(rng, a.Rows, a.Rows)
			Gram(got, at)
			checkProduct(t, "Gram", got, a, at, 1, 3e-6)
		}
	})
}

func TestMulGivesTheSameBitsOnAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	defer SetThreads(0)
	a := randomWindow(rand.New(rand.NewPCG(3, 3)), 4500, 250)
	one, five := New(250, 250), New(250, 250)
	Gram(five, a)
	SetThreads(1)
	Gram(one, a)
	if Threads() != 1 || !slices.Equal(one.Data, five.Data) {
		t.Error("the result depends on the thread count")
	}
}

func ExampleMul() {
	a := Wrap(2, 2, []float32{1, 2, 3, 4})
	square := New(2, 2)
	Mul(square, a, a)
	fmt.Println(square.Row(0), square.Row(1))
	// Output: [7 10] [15 22]
}

// BenchmarkProduct compares the tiles with the back end on one thread, at the
// shapes of the objectives and of one block of a general product.
func BenchmarkProduct(b *testing.B) {
	rng := rand.New(rand.NewPCG(4, 4))
	for _, s := range [][3]int{{240, 400, 200}, {400, 240, 200}, {240, 100, 40}, {240, 40, 100}, {120, 100, 90}, {480, 2048, 480}} {
		x, w, dst := randomWindow(rng, s[0], s[1]).Clone(), randomWindow(rng, s[1], s[2]).Clone(), New(s[0], s[2])
		run := func(name string, multiply func()) {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], name), func(b *testing.B) {
				for b.Loop() {
					multiply()
				}
				b.ReportMetric(2*float64(s[0]*s[1]*s[2])*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
		run("backend", func() { backendProduct(dst, operand{Matrix: x}, operand{Matrix: w}, false) })
		for precision, name := range []string{Float32: "float32", Int16: "int16"} {
			var l Left
			var r Right
			l.Set(x, Precision(precision))
			r.Set(w, Precision(precision))
			run(name, func() { Product(dst, &l, &r) })
			run(name+"+packing", func() { r.Set(w, Precision(precision)); Product(dst, &l, &r) })
		}
	}
}
