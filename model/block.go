package model

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

const (
	// Up to fewRows rows, reading the weights costs more than the arithmetic,
	// so threads share out the weights instead of the rows.
	fewRows = 3
	// weightsPerTask is a thread's least share then. It fits the L2 cache.
	weightsPerTask = 32 << 10
)

// workspace takes one block of rows through a whole program while they are in cache.
type workspace struct {
	input, centred, trunk, output blas.Scratch
	hidden                        [2]blas.Scratch
	left                          blas.Left
	// bad is the block's first row that was not finite at some point, or its
	// number of rows.
	bad int

	// few is the dense step that fewTask works on.
	few struct {
		layer   *layer
		dst, x  blas.Matrix
		outputs int // in each task
	}
	fewTask func(task int)
}

func newWorkspace() *workspace {
	w := new(workspace)
	w.fewTask = w.denseSlice
	return w
}

func (w *workspace) runProgram(p *program, dst, x blas.Matrix) {
	w.bad = x.Rows
	// An activation could turn an infinite input into a plausible output.
	w.checkFinite(x)
	body := dst.ColRange(0, dst.Cols-min(len(p.lift), 1))
	if len(p.branches) == 0 {
		w.runLayers(p.trunk, body, x)
	} else {
		trunk := w.trunk.Matrix(x.Rows, p.trunkWidth)
		w.runLayers(p.trunk, trunk, x)
		start := 0
		for _, b := range p.branches {
			w.runLayers(b.layers, dst.ColRange(start, start+b.width), trunk)
			start += b.width
		}
	}
	if len(p.lift) > 0 {
		w.normalize(body, 1)
		w.runLayers(p.lift, dst.ColRange(body.Cols, dst.Cols), body)
	}
	if p.unit {
		w.normalize(dst, 1)
	} else {
		w.checkFinite(dst)
	}
}

func (w *workspace) runLayers(layers []layer, dst, x blas.Matrix) {
	if len(layers) == 0 {
		dst.Copy(x)
	}
	for i := range layers {
		l, out := &layers[i], dst
		if i < len(layers)-1 {
			width := x.Cols
			if l.hasWeights() {
				width = l.Weights.Rows
			}
			out = w.hidden[i%2].Matrix(x.Rows, width)
		}
		w.runLayer(l, out, x)
		x = out
	}
}

func (w *workspace) runLayer(l *layer, dst, x blas.Matrix) {
	if l.hasWeights() && (l.Shift != nil || l.Scale != nil) {
		centred := w.centred.Matrix(x.Rows, x.Cols)
		l.centre(centred, x)
		x = centred
	}
	switch {
	case !l.hasWeights():
		l.centre(dst, x)
		l.activate(dst, 0)
	case x.Rows <= fewRows:
		outputs := max(weightsPerTask/x.Cols/16, 1) * 16
		w.few.layer, w.few.dst, w.few.x, w.few.outputs = l, dst, x, outputs
		pool.Run(ints.CeilDiv(dst.Cols, outputs), w.fewTask)
	default:
		w.left.Set(x, blas.Float32)
		blas.Product(dst, &w.left, l.packed())
		l.activate(dst, 0)
	}
	if l.Length != 0 {
		w.normalize(dst, l.Length)
	}
}

// denseSlice computes one task's share of the outputs, for all of the few rows.
func (w *workspace) denseSlice(task int) {
	f := &w.few
	start := task * f.outputs
	end := min(start+f.outputs, f.dst.Cols)
	dst, weights := f.dst.ColRange(start, end), f.layer.Weights.RowRange(start, end)
	for i := range dst.Rows {
		kernels.DotRows(dst.Row(i), weights.Block(), kernels.Repeat(f.x.Row(i), weights.Rows))
	}
	f.layer.activate(dst, start)
}

// centre sets dst to x with the step's shift and scale applied.
func (s *Step) centre(dst, x blas.Matrix) {
	for i := range x.Rows {
		row := dst.Row(i)
		if s.Shift != nil {
			kernels.Sub(row, x.Row(i), s.Shift)
		} else {
			copy(row, x.Row(i))
		}
		if s.Scale != nil {
			kernels.Mul(row, row, s.Scale)
		}
	}
}

// activate applies the bias and activation to z, which holds the step's
// outputs from the given one on.
func (s *Step) activate(z blas.Matrix, first int) {
	var bias []float32
	if s.Bias != nil {
		bias = s.Bias[first : first+z.Cols]
	}
	switch s.Activation {
	case Sigmoid:
		kernels.Sigmoid(z.Block(), z.Block(), bias)
	case Tanh:
		kernels.Tanh(z.Block(), z.Block(), bias)
	default:
		for i := range z.Rows {
			if bias != nil {
				kernels.Add(z.Row(i), z.Row(i), bias)
			}
			if s.Activation == Root {
				kernels.Root(z.Row(i), z.Row(i))
			}
		}
	}
}

func (w *workspace) normalize(m blas.Matrix, length float32) {
	for i := range m.Rows {
		if !isFinite(kernels.Normalize(m.Row(i), length)) {
			w.bad = min(w.bad, i)
		}
	}
}

func (w *workspace) checkFinite(m blas.Matrix) {
	for i := range w.bad {
		if !allFinite(m.Row(i)) {
			w.bad = i
			return
		}
	}
}
