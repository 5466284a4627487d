// Package onnx runs CNN descriptors and the YuNet face detector on ONNX Runtime.
// Importing it makes them available to the package face:
//
//	import _ "github.com/crossview-ml/crossview/face/onnx"
//
// The runtime's shared library is loaded when a network is first needed. It is
// the one that CROSSVIEW_ONNXRUNTIME names, by file or by installation folder,
// or else the first found in ~/.cache/crossview/onnxruntime, the active conda
// environment, and the system's own places.
package onnx

import (
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/face"
)

func init() { face.Register(faceRuntime{}) }

type faceRuntime struct{}

// Tensor is an array in row-major order.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Session is a loaded network with one float32 input. Many goroutines may run it
// at once; each run uses one thread.
type Session struct {
	// InputShape is the input's declared shape, with -1 where a size is free.
	InputShape []int
	// Outputs names the float32 outputs.
	Outputs []string

	engine
}

// Run returns every output in s.Outputs, by name.
func (s *Session) Run(input Tensor) (map[string]Tensor, error) {
	size := 1
	for _, extent := range input.Shape {
		size *= extent
	}
	if size != len(input.Data) || slices.ContainsFunc(input.Shape, func(extent int) bool { return extent < 1 }) {
		return nil, fmt.Errorf("an input of shape %v cannot have %d values", input.Shape, len(input.Data))
	}
	return s.run(input, s.Outputs)
}

// Close frees the network. No run may be in progress.
func (s *Session) Close() error { return s.close() }
