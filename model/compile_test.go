package model

import (
	"testing"

	"github.com/crossview-ml/crossview/blas"
)

func TestStepsFoldOnlyWhereThatIsCheaperAndExact(t *testing.T) {
	dense := func(in, out int) Step { return Step{Weights: blas.New(out, in)} }
	sigmoid, unit, shifted := dense(50, 30), dense(50, 30), dense(30, 10)
	sigmoid.Activation, unit.Length, shifted.Shift = Sigmoid, 1, make([]float32, 30)
	for name, c := range map[string]struct {
		stack  Stack
		layers int
	}{
		"narrowing":  {Stack{dense(50, 30), dense(30, 20), dense(20, 10)}, 1},
		"bottleneck": {Stack{dense(500, 30), dense(30, 200)}, 2},
		"activation": {Stack{sigmoid, dense(30, 10)}, 2},
		"length":     {Stack{unit, dense(30, 10)}, 2},
		"shift":      {Stack{dense(50, 30), shifted}, 2},
	} {
		if p := newCompiler().compile(Path{Width: c.stack[0].Weights.Cols, Trunk: c.stack}, nil, true); len(p.trunk) != c.layers {
			t.Errorf("%s: %d layers, want %d", name, len(p.trunk), c.layers)
		}
	}
}

func TestPathsShareFoldedAndPackedWeights(t *testing.T) {
	c, path := newCompiler(), Path{Width: 50, Trunk: Stack{{Weights: blas.New(30, 50)}, {Weights: blas.New(10, 30)}}}
	if first, second := c.compile(path, nil, true), c.compile(path, nil, true); first.trunk[0].packed() != second.trunk[0].packed() {
		t.Error("each path has its own copy")
	}
}
