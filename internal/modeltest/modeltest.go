// Package modeltest gives tests random networks, and a plain float64 reading of
// what a network computes.
package modeltest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// Gaussian returns a matrix of normal values.
func Gaussian(r *rand.Rand, rows, cols int, mean, deviation float64) blas.Matrix {
	m := blas.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(mean + deviation*r.NormFloat64())
	}
	return m
}

// Dense returns a random dense step that keeps values near 1.
func Dense(r *rand.Rand, in, out int, activation model.Activation) model.Step {
	return model.Step{
		Weights:    Gaussian(r, out, in, 0, 1/math.Sqrt(float64(in))),
		Bias:       Gaussian(r, 1, out, 0, 0.5).Data,
		Activation: activation,
	}
}

// Network returns a random network with any mixture of steps, branches and lift, for
// rows of the given width and mean. Its paths share their first weights, and it
// has a decoder and a view classifier.
func Network(r *rand.Rand, paths, width int, mean float64) *model.Network {
	const trunk = 12
	first := Dense(r, width, 8+r.IntN(70), model.Linear)
	first.Shift = Gaussian(r, 1, width, mean, 0.1).Data
	classifier := Dense(r, width, paths, model.Linear)
	classifier.Shift = first.Shift
	n := &model.Network{Decoder: stack(r, trunk, 9), ViewClassifier: model.Stack{classifier}}
	branches := r.IntN(3)
	for range paths {
		p := model.Path{Width: width, Trunk: append(model.Stack{first}, stack(r, first.Weights.Rows, trunk)...)}
		for b := range branches {
			p.Branches = append(p.Branches, stack(r, trunk, 5+b))
		}
		if branches == 2 {
			p.Branches = append(p.Branches, nil)
		}
		n.Paths = append(n.Paths, p)
	}
	if r.IntN(2) == 0 {
		n.Lift = stack(r, n.Width(), 1)
	}
	return n
}

func stack(r *rand.Rand, in, out int) model.Stack {
	var s model.Stack
	for left := r.IntN(3); left >= 0; left-- {
		next := out
		if left > 0 {
			next = []int{in, 8 + r.IntN(40)}[r.IntN(2)]
		}
		step := Dense(r, in, next, []model.Activation{model.Linear, model.Linear, model.Sigmoid, model.Tanh}[r.IntN(4)])
		if next == in {
			step.Weights = blas.Matrix{}
		}
		if r.IntN(3) == 0 {
			step.Bias = nil
		}
		if r.IntN(4) == 0 {
			step.Shift = Gaussian(r, 1, in, 0, 1).Data
		}
		if r.IntN(3) == 0 {
			step.Scale = Gaussian(r, 1, in, 1, 0.2).Data
		}
		if r.IntN(4) == 0 {
			step.Length = 2
		}
		s, in = append(s, step), next
	}
	return s
}

// Apply returns a stack's output for one row.
func Apply(s model.Stack, row []float32) []float64 {
	x := make([]float64, len(row))
	for j, v := range row {
		x[j] = float64(v)
	}
	return apply(s, x)
}

// Embed returns a network's embedding of one row, whose view may be unknown.
func Embed(n *model.Network, row []float32, view int) []float64 {
	if view == model.UnknownView {
		scores := Apply(n.ViewClassifier, row)
		view = slices.Index(scores, slices.Max(scores))
	}
	x := Apply(n.Paths[view].Trunk, row)
	if branches := n.Paths[view].Branches; len(branches) > 0 {
		var joined []float64
		for _, branch := range branches {
			joined = append(joined, apply(branch, x)...)
		}
		x = joined
	}
	unit := model.Stack{{Length: 1}}
	if x = apply(unit, x); len(n.Lift) > 0 {
		x = apply(unit, append(x, apply(n.Lift, x)...))
	}
	return x
}

func apply(s model.Stack, input []float64) []float64 {
	x := slices.Clone(input)
	for _, step := range s {
		for j, v := range step.Shift {
			x[j] -= float64(v)
		}
		for j, v := range step.Scale {
			x[j] *= float64(v)
		}
		if step.Weights.Rows > 0 {
			z := make([]float64, step.Weights.Rows)
			for i := range z {
				for j, w := range step.Weights.Row(i) {
					z[i] += float64(w) * x[j]
				}
			}
			x = z
		}
		for j, v := range step.Bias {
			x[j] += float64(v)
		}
		var length float64
		for j, z := range x {
			switch step.Activation {
			case model.Sigmoid:
				x[j] = 1 / (1 + math.Exp(-z))
			case model.Tanh:
				x[j] = math.Tanh(z)
			case model.Root:
				x[j] = math.Copysign(math.Sqrt(math.Abs(z)), z)
			}
			length = math.Hypot(length, x[j])
		}
		if step.Length != 0 && length != 0 {
			for j := range x {
				x[j] *= float64(step.Length) / length
			}
		}
	}
	return x
}

// CheckRows fails the test unless every row of got is within 1e-5 of want(row).
func CheckRows(t testing.TB, got blas.Matrix, want func(row int) []float64) {
	t.Helper()
	for i := range got.Rows {
		near := func(a float32, b float64) bool { return math.Abs(float64(a)-b) <= 1e-5 }
		if !slices.EqualFunc(got.Row(i), want(i), near) {
			t.Errorf("row %d of %d is %.6g, want %.6g", i, got.Rows, got.Row(i), want(i))
			return
		}
	}
}
