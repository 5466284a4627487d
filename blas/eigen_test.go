package blas

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/kernels"
)

func gaussianRows(rows, cols int) Matrix {
	random := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(random.NormFloat64())
	}
	return m
}

func scatterOf(x Matrix) Matrix {
	a := New(x.Cols, x.Cols)
	Gram(a, x)
	return a
}

// withSpectrum returns a matrix with the given eigenvalues: their diagonal,
// seen in a mirror.
func withSpectrum(values []float64) Matrix {
	n := len(values)
	u := gaussianRows(1, n).Data
	kernels.Normalize(u, math.Sqrt2)
	mirror, scaled, a := scatterOf(Wrap(1, n, u)), New(n, n), New(n, n)
	for i, value := range values {
		mirror.Row(i)[i]--
		kernels.Scale(scaled.Row(i), float32(value), mirror.Row(i))
	}
	Mul(a, mirror.Transpose(), scaled)
	return a
}

func checkNearIdentity(t *testing.T, m Matrix, tolerance float64) {
	t.Helper()
	for i := range m.Rows {
		m.Row(i)[i]--
	}
	if worst := math.Abs(float64(dominant(m.Data))); !(worst <= tolerance) || math.IsNaN(kernels.Sum(m.Data)) {
		t.Errorf("off the identity by %g", worst)
	}
}

func TestEigenFindsKnownSpectra(t *testing.T) {
	spectra := map[string]func(i int) float64{
		"indefinite": func(i int) float64 { return 20 - float64(i) },
		"steep":      func(i int) float64 { return 1e20 * math.Pow(0.7, float64(i)) },
		"repeated":   func(i int) float64 { return 1e-20 / float64(1+i/7) },
		"identity":   func(int) float64 { return 1 },
		"zero":       func(int) float64 { return 0 },
	}
	for name, spectrum := range spectra {
		for _, c := range [][2]int{{1, 1}, {2, 5}, {3, 3}, {4, 2}, {37, 37}, {150, 150}, {150, 20}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				want := make([]float64, c[0])
				for i := range want {
					want[i] = spectrum(i)
				}
				a, k := withSpectrum(want), min(c[0], c[1])
				values, vectors, err := Eigen(a, c[1])
				if err != nil || len(values) != k || vectors.Rows != k {
					t.Fatal(len(values), err)
				}
				tolerance := 1e-5 * max(want[0], -want[len(want)-1])
				images, overlaps := New(k, a.Rows), New(k, k)
				Mul(images, vectors, a)
				for i, value := range values {
					kernels.Axpy(images.Row(i), float32(-value), vectors.Row(i))
					residual := math.Abs(float64(dominant(images.Row(i))))
					if !(math.Abs(value-want[i]) <= tolerance) || residual > tolerance || dominant(vectors.Row(i)) <= 0 {
						t.Fatalf("pair %d: value %g for %g, residual %g", i, value, want[i], residual)
					}
				}
				GramT(overlaps, vectors)
				checkNearIdentity(t, overlaps, 1e-4)
			})
		}
	}
}

func TestEigenRefusesNaNAndInfinity(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		if _, _, err := PrincipalAxes(Wrap(2, 2, []float32{1, 0, 0, float32(bad)}), 2); err == nil {
			t.Errorf("%g passed", bad)
		}
	}
}

func TestPrincipalAxesStopAtTheRank(t *testing.T) {
	if values, _, err := PrincipalAxes(scatterOf(gaussianRows(5, 100)), 100); len(values) != 5 || err != nil {
		t.Errorf("got rank %d, %v", len(values), err)
	}
	// Two equal columns dwarf the other ten, which must survive.
	x := gaussianRows(200, 12)
	for i := range x.Rows {
		x.Row(i)[3] *= 1e5
		x.Row(i)[8] = x.Row(i)[3]
	}
	values, _, err := PrincipalAxes(scatterOf(x), 12)
	if err != nil || len(values) != 11 || values[10] < 100 || values[1] > 350 {
		t.Errorf("got %g, %v", values, err)
	}
}

func TestEigenIgnoresTheThreadCount(t *testing.T) {
	defer SetThreads(0)
	a := scatterOf(gaussianRows(300, 260))
	_, want, _ := Eigen(a, 100)
	SetThreads(1)
	if _, got, _ := Eigen(a, 100); !slices.Equal(got.Data, want.Data) {
		t.Error("the vectors differ")
	}
}

func TestInverseCholeskyWhitens(t *testing.T) {
	for _, n := range []int{1, 5, 32, 33, 47, 130} {
		a := scatterOf(gaussianRows(2*n+3, n))
		inverse, half, whole := a.Clone(), New(n, n), New(n, n)
		if !InverseCholesky(inverse) {
			t.Fatalf("refused at size %d", n)
		}
		Mul(half, inverse, a)
		MulT(whole, half, inverse)
		checkNearIdentity(t, whole, 1e-5)
		for _, i := range []int{0, n - 1} {
			indefinite := a.Clone()
			indefinite.Row(i)[i] = -1
			if InverseCholesky(indefinite) {
				t.Errorf("an indefinite matrix of size %d passed", n)
			}
		}
	}
}

func BenchmarkEigen(b *testing.B) {
	for _, c := range [][2]int{{400, 400}, {1200, 400}, {2000, 400}} {
		b.Run(fmt.Sprintf("%dof%d", c[1], c[0]), func(b *testing.B) {
			a := scatterOf(gaussianRows(c[0]+100, c[0]))
			for b.Loop() {
				if _, _, err := Eigen(a, c[1]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
