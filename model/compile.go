package model

import (
	"sync"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// layer is a step that is ready to run.
type layer struct {
	Step
	// packed gives the weights as a product's right operand. It packs them on
	// first use, because single rows never need that.
	packed func() *blas.Right
}

// program is a path, or a lone stack, that is ready to run.
type program struct {
	trunk    []layer
	branches []branch
	// lift gives the last output, from the others.
	lift []layer
	// trunkWidth and width count the outputs of the trunk and of the whole.
	trunkWidth, width int
	// widest is the most values that a row has on its way.
	widest int
	// unit says that the output is scaled to unit length.
	unit bool
}

type branch struct {
	layers []layer
	width  int
}

// compiler makes programs. Weights that paths share stay shared when they are
// folded and packed.
type compiler struct {
	mutex  sync.Mutex
	folded map[foldID]blas.Matrix
	packed map[tensorID]func() *blas.Right
}

type foldID struct {
	first, second tensorID
	scale         *float32
}

func newCompiler() *compiler {
	return &compiler{folded: map[foldID]blas.Matrix{}, packed: map[tensorID]func() *blas.Right{}}
}

func (c *compiler) compile(path Path, lift Stack, unit bool) *program {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	p := &program{trunkWidth: path.Trunk.Width(path.Width), width: path.outputWidth() + min(len(lift), 1), unit: unit}
	p.widest = max(path.Width, p.width)
	p.trunk, p.lift = c.layers(p, path.Trunk), c.layers(p, lift)
	for _, stack := range path.Branches {
		p.branches = append(p.branches, branch{c.layers(p, stack), stack.Width(p.trunkWidth)})
	}
	return p
}

func (c *compiler) layers(p *program, stack Stack) []layer {
	var layers []layer
	for _, step := range stack {
		for len(layers) > 0 && worthFolding(&layers[len(layers)-1].Step, &step) {
			step = c.fold(&layers[len(layers)-1].Step, step)
			layers = layers[:len(layers)-1]
		}
		p.widest = max(p.widest, step.Weights.Rows)
		layers = append(layers, layer{step, c.packer(&step)})
	}
	return layers
}

// worthFolding reports whether one dense step can do the work of both, and with
// fewer products. A shift between them has to cancel before the second product
// rounds it, so it keeps them apart.
func worthFolding(first, second *Step) bool {
	if !first.hasWeights() || !second.hasWeights() || first.Activation != Linear || first.Length != 0 || second.Shift != nil {
		return false
	}
	in, middle, out := first.Weights.Cols, first.Weights.Rows, second.Weights.Rows
	return out*in < middle*(in+out)
}

// fold returns the step that does the work of first and then second.
func (c *compiler) fold(first *Step, second Step) Step {
	id := foldID{first: identify(first.Weights), second: identify(second.Weights)}
	outer := second.Weights
	if second.Scale != nil {
		id.scale, outer = &second.Scale[0], outer.Clone()
		for i := range outer.Rows {
			kernels.Mul(outer.Row(i), outer.Row(i), second.Scale)
		}
	}
	weights, ok := c.folded[id]
	if !ok {
		weights = blas.New(outer.Rows, first.Weights.Cols)
		blas.Mul(weights, outer, first.Weights)
		c.folded[id] = weights
	}
	if first.Bias != nil {
		bias := make([]float32, outer.Rows)
		copy(bias, second.Bias)
		for i := range bias {
			bias[i] = float32(float64(bias[i]) + kernels.Dot(outer.Row(i), first.Bias))
		}
		second.Bias = bias
	}
	second.Shift, second.Scale, second.Weights = first.Shift, first.Scale, weights
	return second
}

func (c *compiler) packer(step *Step) func() *blas.Right {
	if !step.hasWeights() {
		return nil
	}
	weights := step.Weights
	id := identify(weights)
	if c.packed[id] == nil {
		c.packed[id] = sync.OnceValue(func() *blas.Right {
			right := new(blas.Right)
			right.SetTransposed(weights, blas.Float32)
			return right
		})
	}
	return c.packed[id]
}
