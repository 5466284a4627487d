//go:build cgo

package onnx

import (
	"errors"
	"fmt"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
)

type engine struct{ session *ort.DynamicAdvancedSession }

// Load loads the content of an ONNX file.
func Load(file []byte) (*Session, error) {
	if err := Available(); err != nil {
		return nil, err
	}
	if len(file) == 0 {
		return nil, errors.New("the network file is empty")
	}
	inputs, outputs, err := ort.GetInputOutputInfoWithONNXData(file)
	if err != nil {
		return nil, fmt.Errorf("not a usable ONNX network: %w", err)
	}
	s := &Session{}
	for _, output := range outputs {
		if isFloat32(output) {
			s.Outputs = append(s.Outputs, output.Name)
		}
	}
	if len(inputs) != 1 || !isFloat32(inputs[0]) || len(s.Outputs) == 0 {
		return nil, errors.New("the network must have exactly one input, of float32, and a float32 output")
	}
	s.InputShape = convert[int](inputs[0].Dimensions)

	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	// Images run side by side, which also keeps results apart from the thread count.
	if err := errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1)); err != nil {
		return nil, err
	}
	if s.session, err = ort.NewDynamicAdvancedSessionWithONNXData(file, []string{inputs[0].Name}, s.Outputs, options); err != nil {
		return nil, err
	}
	return s, nil
}

func isFloat32(info ort.InputOutputInfo) bool {
	return info.OrtValueType == ort.ONNXTypeTensor && info.DataType == ort.TensorElementDataTypeFloat
}

func convert[To, From int | int64](shape []From) []To {
	converted := make([]To, len(shape))
	for i, extent := range shape {
		converted[i] = To(extent)
	}
	return converted
}

func (e engine) run(input Tensor, names []string) (map[string]Tensor, error) {
	tensor, err := ort.NewTensor(convert[int64](input.Shape), input.Data)
	if err != nil {
		return nil, err
	}
	values := append([]ort.Value{tensor}, make([]ort.Value, len(names))...)
	defer func() {
		for _, value := range values {
			if value != nil {
				_ = value.Destroy()
			}
		}
	}()
	if err := e.session.Run(values[:1], values[1:]); err != nil {
		return nil, err
	}
	outputs := make(map[string]Tensor, len(names))
	for i, name := range names {
		output, ok := values[1+i].(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("the output %q is not float32", name)
		}
		outputs[name] = Tensor{Shape: convert[int](output.GetShape()), Data: slices.Clone(output.GetData())}
	}
	return outputs, nil
}

func (e engine) close() error { return e.session.Destroy() }
