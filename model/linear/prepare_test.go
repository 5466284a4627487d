package linear

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// decaying returns Gaussian rows whose j-th column has variance (j+1)^-power.
func decaying(rows, cols int, power float64) blas.Matrix {
	x, scale := modeltest.Gaussian(seeded(4), rows, cols, 0, 1), make([]float32, cols)
	for j := range scale {
		scale[j] = float32(math.Pow(float64(j+1), -power/2))
	}
	for i := range rows {
		kernels.Mul(x.Row(i), x.Row(i), scale)
	}
	return x
}

func TestEverySolverKeepsTheSameVariance(t *testing.T) {
	const k = 20
	lowRank := mul(decaying(300, 7, 0), decaying(7, 420, 0))
	for _, x := range []blas.Matrix{decaying(300, 420, 0), decaying(300, 420, 1), decaying(420, 300, 3), lowRank} {
		c := must(centre([]model.Samples{{X: x.RowRange(0, 100)}, {X: x.RowRange(100, x.Rows)}}, Options{}))
		whole := blas.New(c.rows, c.width)
		c.fill(whole, 0, 0)
		want, _, _ := blas.Eigen(gram(whole), k)
		want = aboveNoise(want)
		for i, solve := range []func(context.Context, int) ([]float64, blas.Matrix, error){c.byScatter, c.byGram, c.byIteration} {
			values, axes, err := solve(t.Context(), k)
			if err != nil || len(values) != len(want) {
				t.Fatalf("solver %d: %d axes, want %d; error %v", i, len(values), len(want), err)
			}
			along := mulT(axes, whole)
			for j, value := range want {
				if kept := kernels.Dot(along.Row(j), along.Row(j)); math.Abs(kept/value-1) > 2e-3 || math.Abs(values[j]/value-1) > 2e-3 {
					t.Errorf("solver %d, axis %d: claims %g and keeps %g of %g", i, j, values[j], kept, value)
				}
			}
		}
	}
}

func TestIterationCopesWithEqualEigenvalues(t *testing.T) {
	// More than a block of them, and nothing else to find.
	scatter := blas.New(1100, 1100)
	for i := range 50 {
		scatter.Row(i)[i] = 3
	}
	values, _, err := leadingAxes(t.Context(), scatter, 60)
	if err != nil || len(values) != 50 || math.Abs(values[0]-3) > 1e-4 || math.Abs(values[49]-3) > 1e-2 {
		t.Errorf("got %.3g, %v", values, err)
	}
}

func TestPCAStopsAtTheNumericalRank(t *testing.T) {
	repeated, offset := decaying(200, 12, 0), mul(decaying(300, 3, 0), decaying(3, 40, 0))
	for i := range repeated.Rows {
		row := repeated.Row(i)
		copy(row[4:8], row[:4])
		row[10], row[11] = 0.1, -1e4
	}
	for i, v := range offset.Data {
		offset.Data[i] = v/100 + 1e4
	}
	for rank, x := range map[int]blas.Matrix{4: decaying(5, 100, 0), 6: repeated, 3: offset} {
		for _, standardize := range []bool{false, true} {
			p := must(Prepare(t.Context(), []model.Samples{{X: x}}, Options{Components: 400, Standardize: standardize}))
			if got := p.Components(0); got != rank {
				t.Errorf("rank %d, want %d", got, rank)
			}
			if got := p.spaces[0].scale != nil; got != standardize {
				t.Errorf("rank %d: standardised is %v", rank, got)
			}
		}
	}
}

func TestAColumnInLargeUnitsHidesNoOther(t *testing.T) {
	for _, shape := range [][2]int{{100, 5}, {30, 200}, {1100, 1030}} {
		x := decaying(shape[0], shape[1], 0)
		for i := range x.Rows {
			x.Row(i)[2] *= 1e5
		}
		if got := must(Prepare(t.Context(), []model.Samples{{X: x}}, Options{Components: 5})).Components(0); got != 5 {
			t.Errorf("%v: %d components", shape, got)
		}
	}
}

func TestShapesHaveTheirWhiteningAndRMS(t *testing.T) {
	views, _ := people(true, 30, 30)
	covariance := func(views []model.Samples) blas.Matrix {
		x := blas.Stack(views[0].X, views[1].X)
		kernels.Scale(x.Data, float32(1/math.Sqrt(float64(x.Rows))), x.Data)
		return gram(x)
	}
	for _, o := range []Options{{Components: 9}, {Components: 9, CommonMean: true, Standardize: true}, {}, {Standardize: true}} {
		p := must(Prepare(t.Context(), views, o))
		plain := Apply(p.Stacks(Shape{}), views)
		for _, whitening := range []float64{0, 0.5, 1} {
			shape := Shape{Components: 7, Whitening: whitening, RMS: 0.1}
			shaped := Apply(p.Stacks(shape), views)
			checkClose(t, "reshaped", p.Reshape(plain, shape)[1].X, shaped[1].X, 1e-5)
			before, after := covariance(plain), covariance(shaped)
			if got := meanEigenvalue(after); math.Abs(got-0.01) > 1e-5 {
				t.Errorf("%+v: mean square %g", o, got)
			}
			ratio := func(m blas.Matrix) float64 { return float64(m.Row(0)[0] / m.Row(6)[6]) }
			if want := math.Pow(ratio(before), 1-whitening); o.Components > 0 && math.Abs(ratio(after)/want-1) > 1e-3 {
				t.Errorf("%+v, whitening %g: variances in the ratio %g, want %g", o, whitening, ratio(after), want)
			}
		}
		if paths := len(Network(views, p.Stacks(Shape{})).Paths); o.CommonMean != (paths == 1) {
			t.Errorf("%+v: %d paths", o, paths)
		}
	}
}

// BenchmarkPCA finds 400 components of synthetic rows, the last of them 1.6 GB.
func BenchmarkPCA(b *testing.B) {
	for _, size := range [][2]int{{5000, 1000}, {5000, 20800}, {100_000, 4096}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			if testing.Short() && size[0]*size[1] > 1e7 {
				b.Skip("takes many seconds")
			}
			views := []model.Samples{{X: decaying(size[0], size[1], 1)}}
			for b.Loop() {
				must(Prepare(b.Context(), views, Options{Components: 400}))
			}
		})
	}
}
