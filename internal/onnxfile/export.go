package onnxfile

import (
	"fmt"
	"io"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// Export writes a graph with the input "x" and the output "embedding", both
// with a row for each sample, that encodes as the network does for one view.
// For model.UnknownView the graph runs the view classifier on each row and then
// that view's path alone. A network with a single path ignores the view.
func Export(w io.Writer, n *model.Network, view int, metadata map[string]string) error {
	if err := n.Validate(); err != nil {
		return err
	}
	view, err := n.PathOf(view)
	if err != nil {
		return err
	}
	e := exporter{constants: map[constantID]string{}}
	x := e.Input("x", -1, n.Paths[max(view, 0)].Width)
	if view == model.UnknownView {
		x = e.route(n, x)
	} else {
		x = e.path(n.Paths[view], x)
	}
	if len(n.Lift) > 0 {
		x = e.unit(e.OpWith("Concat", []string{x, e.stack(n.Lift, x)}, Int("axis", 1)))
	}
	e.Output("embedding", x, -1, n.Width())
	file := e.File(metadata)
	if len(file) > math.MaxInt32 {
		return fmt.Errorf("the network takes %d bytes, and an ONNX file holds at most 2 GB", len(file))
	}
	_, err = w.Write(file)
	return err
}

type exporter struct {
	Graph
	// constants keeps a tensor that paths share from being written twice.
	constants map[constantID]string
}

type constantID struct {
	first              *float32
	rows, cols, stride int
}

// route sends each row down the path that scores highest, and then puts the
// rows back in order.
func (e *exporter) route(n *model.Network, x string) string {
	views := e.OpWith("ArgMax", []string{e.stack(n.ViewClassifier, x)}, Int("axis", 1), Int("keepdims", 0))
	var rows, embeddings []string
	for view, path := range n.Paths {
		picked := e.Op("Transpose", e.Op("NonZero", e.Op("Equal", views, e.Integers(view))))
		input := e.Op("Gather", x, e.Op("Squeeze", picked, e.Integers(1)))
		rows, embeddings = append(rows, picked), append(embeddings, e.path(path, input))
	}
	sorted := e.OpWith("Concat", embeddings, Int("axis", 0))
	return e.Op("ScatterND", sorted, e.OpWith("Concat", rows, Int("axis", 0)), sorted)
}

func (e *exporter) path(p model.Path, x string) string {
	x = e.stack(p.Trunk, x)
	if len(p.Branches) > 0 {
		var outputs []string
		for _, branch := range p.Branches {
			outputs = append(outputs, e.stack(branch, x))
		}
		x = e.OpWith("Concat", outputs, Int("axis", 1))
	}
	return e.unit(x)
}

func (e *exporter) stack(stack model.Stack, x string) string {
	for _, step := range stack {
		x = e.elementwise("Sub", x, step.Shift)
		x = e.elementwise("Mul", x, step.Scale)
		if step.Weights.Rows > 0 {
			x = e.OpWith("Gemm", []string{x, e.matrix(step.Weights)}, Int("transB", 1))
		}
		x = e.elementwise("Add", x, step.Bias)
		switch step.Activation {
		case model.Sigmoid:
			// Runtimes approximate Sigmoid with an absolute error, which scaling
			// to unit length magnifies in a row of small activations.
			x = e.Op("Reciprocal", e.Op("Add", e.Op("Exp", e.Op("Neg", x)), e.Floats([]float32{1})))
		case model.Tanh:
			x = e.Op("Tanh", x)
		case model.Root:
			x = e.Op("Mul", e.Op("Sign", x), e.Op("Sqrt", e.Op("Abs", x)))
		}
		if step.Length != 0 {
			x = e.Op("Mul", e.unit(x), e.Floats([]float32{step.Length}))
		}
	}
	return x
}

func (e *exporter) elementwise(op, x string, values []float32) string {
	if values == nil {
		return x
	}
	return e.Op(op, x, e.matrix(blas.Wrap(1, len(values), values)))
}

// unit scales rows to unit length, and leaves a row of zeros as it is.
func (e *exporter) unit(x string) string {
	length := e.OpWith("ReduceL2", []string{x}, Ints("axes", 1))
	return e.Op("Div", x, e.Op("Max", length, e.Floats([]float32{1e-30})))
}

func (e *exporter) matrix(m blas.Matrix) string {
	id := constantID{&m.Data[0], m.Rows, m.Cols, m.Stride}
	if e.constants[id] == "" {
		e.constants[id] = e.Floats(m.Clone().Data, m.Rows, m.Cols)
	}
	return e.constants[id]
}
