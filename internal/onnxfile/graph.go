// Package onnxfile writes ONNX files: any small graph, and a model's network.
package onnxfile

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The oldest versions that have every operator in the form used here, so that
// most runtimes load the file.
const (
	irVersion = 7
	opset     = 13
)

// Values of TensorProto.DataType and AttributeProto.AttributeType.
const (
	float32Type   = 1
	int64Type     = 7
	intAttribute  = 2
	intsAttribute = 7
)

// message is an encoded protocol buffer. Field numbers are those of onnx.proto.
type message []byte

func (m message) integer(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) nested(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.nested(field, []byte(v)) }

// Graph builds a graph with float32 inputs and outputs. Its methods take and
// return the names of values. The zero value is an empty graph.
type Graph struct {
	fields message // of a GraphProto
	values int
}

// Attribute is a setting of an operator.
type Attribute message

// Int returns an attribute that is one integer.
func Int(name string, value int) Attribute {
	return Attribute(message{}.text(1, name).integer(3, value).integer(20, intAttribute))
}

// Ints returns an attribute that is a list of integers.
func Ints(name string, values ...int) Attribute {
	m := message{}.text(1, name)
	for _, v := range values {
		m = m.integer(8, v)
	}
	return Attribute(m.integer(20, intsAttribute))
}

// Input declares an input and returns its name. A size of -1 is free.
func (g *Graph) Input(name string, shape ...int) string {
	g.fields = g.fields.nested(11, valueInfo(name, shape))
	return name
}

// Output makes a value an output of the given name. A size of -1 is free.
func (g *Graph) Output(name, value string, shape ...int) {
	g.node(name, "Identity", []string{value}, nil)
	g.fields = g.fields.nested(12, valueInfo(name, shape))
}

func valueInfo(name string, shape []int) message {
	var dimensions message
	for axis, size := range shape {
		dimension := message{}.integer(1, size)
		if size < 0 && axis == 0 {
			dimension = message{}.text(2, "rows")
		} else if size < 0 {
			dimension = nil
		}
		dimensions = dimensions.nested(1, dimension)
	}
	tensor := message{}.integer(1, float32Type).nested(2, dimensions)
	return message{}.text(1, name).nested(2, message{}.nested(1, tensor))
}

// Floats adds a float32 constant. With no shape it is a scalar.
func (g *Graph) Floats(values []float32, shape ...int) string {
	raw := make([]byte, 0, 4*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(v))
	}
	return g.constant(float32Type, shape, raw)
}

// Integers adds a list of int64 as a constant.
func (g *Graph) Integers(values ...int) string {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	return g.constant(int64Type, []int{len(values)}, raw)
}

func (g *Graph) constant(dataType int, shape []int, raw []byte) string {
	var tensor message
	for _, size := range shape {
		tensor = tensor.integer(1, size)
	}
	name := g.newName("constant")
	g.fields = g.fields.nested(5, tensor.integer(2, dataType).text(8, name).nested(9, raw))
	return name
}

// Op adds an operator of opset 13 that has one output.
func (g *Graph) Op(op string, inputs ...string) string { return g.OpWith(op, inputs) }

// OpWith is Op for an operator with attributes.
func (g *Graph) OpWith(op string, inputs []string, attributes ...Attribute) string {
	name := g.newName(op)
	g.node(name, op, inputs, attributes)
	return name
}

func (g *Graph) node(output, op string, inputs []string, attributes []Attribute) {
	var node message
	for _, input := range inputs {
		node = node.text(1, input)
	}
	node = node.text(2, output).text(3, output).text(4, op)
	for _, attribute := range attributes {
		node = node.nested(5, attribute)
	}
	g.fields = g.fields.nested(1, node)
}

func (g *Graph) newName(kind string) string {
	g.values++
	return fmt.Sprintf("%s_%d", kind, g.values)
}

// File returns the content of the ONNX file, with the metadata as its properties.
func (g *Graph) File(metadata map[string]string) []byte {
	file := message{}.integer(1, irVersion).text(2, "crossview")
	file = file.nested(7, g.fields.text(2, "crossview")).nested(8, message{}.integer(2, opset))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		file = file.nested(14, message{}.text(1, key).text(2, metadata[key]))
	}
	return file
}
