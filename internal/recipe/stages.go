package recipe

import (
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// stages has a stack for each view, or one for all.
type stages []model.Stack

func (s stages) of(view int) model.Stack {
	if len(s) == 0 {
		return nil
	}
	return s[min(view, len(s)-1)]
}

// then returns the stages that apply s and then next.
func (s stages) then(next stages) stages {
	joined := make(stages, max(len(s), len(next), 1))
	for v := range joined {
		joined[v] = slices.Concat(s.of(v), next.of(v))
	}
	return joined
}

func trunks(network *model.Network) stages {
	var s stages
	for _, path := range network.Paths {
		s = append(s, path.Trunk)
	}
	return s
}

// narrow cuts a projection, whose outputs come best first, to at most limit of them.
func narrow(projection stages, limit int) stages {
	projection = projection.then(nil)
	for _, stack := range projection {
		if len(stack) > 0 {
			last := &stack[len(stack)-1]
			last.Weights = last.Weights.RowRange(0, min(limit, last.Weights.Rows))
		}
	}
	return projection
}

func toLength(length float64) stages { return stages{{{Length: float32(length)}}} }

// withConstant returns a linear stack, whose output has the given width, with
// one more output that is always value.
func withConstant(stack model.Stack, width int, value float32) model.Stack {
	if len(stack) == 0 || stack[len(stack)-1].Weights.Rows == 0 {
		stack = append(slices.Clip(stack), model.Step{Weights: blas.Identity(width)})
	}
	stack = slices.Clone(stack)
	last, bias := &stack[len(stack)-1], make([]float32, width+1)
	copy(bias, last.Bias)
	bias[width] = value
	last.Weights, last.Bias = blas.Stack(last.Weights, blas.New(1, last.Weights.Cols)), bias
	return stack
}
