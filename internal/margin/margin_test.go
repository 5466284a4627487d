package margin

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

type problem struct {
	h           blas.Matrix
	label, view []int
}

// newProblem returns random rows. Class 0 has one row, and class 1 one view.
func newProblem(rows, width, classes, views int) problem {
	random := rand.New(rand.NewPCG(1, 2))
	p := problem{h: blas.New(rows, width)}
	for i := range p.h.Data {
		p.h.Data[i] = float32(random.NormFloat64())
	}
	for i := range rows {
		class, view := min(i, 1+(i+classes-2)%(classes-1)), random.IntN(views)
		if class == 1 {
			view = views - 1
		}
		p.label, p.view = append(p.label, class), append(p.view, view)
	}
	return p
}

// definition spells out the package's loss in float64.
func (p problem) definition(h []float64, tau float64) float64 {
	width := p.h.Cols
	dot := func(i, j int) (sum float64) {
		for k := range width {
			sum += h[i*width+k] * h[j*width+k]
		}
		return sum
	}
	var loss, scored float64
	for i, own := range p.label {
		var sum, ownScore float64
		for class := range slices.Max(p.label) + 1 {
			var near, far []float64
			for j := range p.label {
				if p.label[j] != class || j == i {
					continue
				}
				if cosine := dot(i, j) / math.Sqrt(dot(i, i)*dot(j, j)); p.view[j] == p.view[i] {
					near = append(near, cosine)
				} else {
					far = append(far, cosine)
				}
			}
			if far == nil {
				far = near
			}
			var score float64
			for _, cosine := range far {
				score += cosine
			}
			if score /= float64(len(far)); class == own {
				ownScore = score
			}
			sum += math.Exp(score / tau)
		}
		if !math.IsNaN(ownScore) {
			loss, scored = loss+tau*math.Log(sum)-ownScore, scored+1
		}
	}
	return loss / scored
}

func TestLossAndGradientFollowTheDefinition(t *testing.T) {
	for views := 1; views <= 3; views++ {
		p := newProblem(19, 5, 6, views)
		h, want := make([]float64, len(p.h.Data)), make([]float64, len(p.h.Data))
		for i, v := range p.h.Data {
			h[i] = float64(v)
		}
		const step, tau = 1e-6, 0.25
		loss := p.definition(h, tau)
		for i := range h {
			h[i] += step
			want[i] = (p.definition(h, tau) - loss) / step
			h[i] -= step
		}
		simdtest.EachTier(t, func(t *testing.T) {
			grad, view := blas.New(p.h.Rows, p.h.Cols), p.view
			if views == 1 {
				view = nil
			}
			if got := New(p.h.Cols, p.label, view, Options{}).Evaluate(grad, p.h); !(math.Abs(got-loss) < 1e-5) {
				t.Errorf("%d views: the loss is %v, want %v", views, got, loss)
			}
			for i, got := range grad.Data {
				if !(math.Abs(float64(got)-want[i]) < 1e-6) {
					t.Fatalf("%d views: gradient %d is %v, want %v", views, i, got, want[i])
				}
			}
		})
	}
}

func TestSampledRivals(t *testing.T) {
	p := newProblem(900, 20, 150, 2)
	grad, unused := blas.New(p.h.Rows, p.h.Cols), blas.New(p.h.Rows, p.h.Cols)
	exact := New(p.h.Cols, p.label, p.view, Options{}).Evaluate(grad, p.h)
	m := New(p.h.Cols, p.label, p.view, Options{Rivals: 40})
	if got := m.Evaluate(grad, p.h); len(m.heats) != 4 || !(math.Abs(got-exact) < 0.01*exact) {
		t.Errorf("%d heats estimate the loss %v as %v", len(m.heats), exact, got)
	}
	direction := grad.Clone()
	want := 0.1 * kernels.Normalize(direction.Data, 0.1)
	at := func(sign float32) float64 {
		h := p.h.Clone()
		kernels.Axpy(h.Data, sign, direction.Data)
		return m.Evaluate(unused, h)
	}
	if got := (at(1) - at(-1)) / 2; !(math.Abs(got-want) < 1e-3*want) {
		t.Errorf("the loss changes by %v along its gradient, want %v", got, want)
	}
}

func TestExtremesStayFinite(t *testing.T) {
	p := newProblem(40, 5, 6, 2)
	clear(p.h.Row(3))
	for _, i := range []int{4, 5, 9} {
		copy(p.h.Row(i), p.h.Row(0))
	}
	grad := blas.New(p.h.Rows, p.h.Cols)
	loss := New(p.h.Cols, p.label, p.view, Options{Temperature: MinTemperature}).Evaluate(grad, p.h)
	if sum := loss + kernels.Sum(grad.Data); math.IsNaN(sum) || math.IsInf(sum, 0) {
		t.Errorf("the loss is %v, and with the gradient %v", loss, sum)
	}
}

func TestAllocatesNothingAndIgnoresThreads(t *testing.T) {
	defer blas.SetThreads(0)
	p := newProblem(1000, 33, 50, 3)
	m := New(p.h.Cols, p.label, p.view, Options{Rivals: 30, Precision: blas.Int16})
	one, many := blas.New(p.h.Rows, p.h.Cols), blas.New(p.h.Rows, p.h.Cols)
	loss := m.Evaluate(many, p.h)
	blas.SetThreads(1)
	if m.Evaluate(one, p.h) != loss || !slices.Equal(one.Data, many.Data) {
		t.Error("the result depends on the threads")
	}
	if kernels.Active() != kernels.Off && testing.AllocsPerRun(2, func() { m.Evaluate(one, p.h) }) > 0 {
		t.Error("an evaluation allocates")
	}
}
