// Package array decodes the n-dimensional arrays of NumPy and MATLAB files. An
// array stays in its file until it is asked for, and is then decoded straight
// into its final place.
package array

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/memory"
)

// Limits on what a file may claim.
const (
	// maxElements is the most elements in an array.
	maxElements = 1 << 40
	// MaxAxes is the most axes in an array.
	MaxAxes = 32
	// Compressed data may expand to freeExpansion, or beyond it by maxRatio.
	freeExpansion = 256 << 20
	maxRatio      = 200
)

// Kind is a family of element types. The values are NumPy's letters.
type Kind byte

// The kinds of element.
const (
	Float   Kind = 'f'
	Int     Kind = 'i'
	Uint    Kind = 'u'
	Bytes   Kind = 'S' // text in UTF-8, padded with zeros
	Unicode Kind = 'U' // text in UTF-32, padded with zeros
)

// Type says how one element is stored.
type Type struct {
	Kind      Kind
	Size      int // in bytes
	BigEndian bool
}

// Array is an array in a file.
type Array struct {
	Name  string
	Shape []int
	Type  Type
	// Order lists the axes from the slowest to the fastest in the file.
	// Nil stands for row-major order.
	Order []int
	// Open returns the stored elements. The reader may keep an error, such as a
	// wrong checksum, for the read that follows the last element.
	Open func() (io.Reader, error)
	// Text, unless nil, holds decoded elements and stands in for Open.
	Text []string
	// Unusable, unless nil, says why the array cannot be decoded. It is an error
	// only to those who need this array.
	Unusable error
}

// ColumnMajor returns the Order of Fortran and MATLAB.
func ColumnMajor(axes int) []int {
	order := make([]int, axes)
	for i := range order {
		order[i] = axes - 1 - i
	}
	return order
}

// Count returns the number of elements in a shape that a file claims.
func Count(shape []int) (int, error) {
	count := 1
	for _, size := range shape {
		if size < 0 || size > maxElements/count || len(shape) > MaxAxes {
			return 0, errors.New("the array's shape is negative or past the limit of 2^40 elements on 32 axes")
		}
		count *= max(size, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	return count, nil
}

// CheckExpansion refuses compressed data that claims to expand past the limit.
func CheckExpansion(packed, unpacked uint64) error {
	if unpacked > freeExpansion && unpacked/maxRatio > packed {
		return fmt.Errorf("%s would expand to %s, past the limit of %d times; save it without compression",
			memory.Format(int64(packed)), memory.Format(int64(min(unpacked, 1<<62))), maxRatio)
	}
	return nil
}

// Len returns the number of elements.
func (a Array) Len() int {
	count, _ := Count(a.Shape)
	return count
}

// IsText reports whether the elements are strings.
func (a Array) IsText() bool { return a.Type.Kind == Bytes || a.Type.Kind == Unicode }

// IsVector reports whether at most one axis is longer than 1.
func (a Array) IsVector() bool { return len(a.Shape) == 0 || slices.Contains(a.Shape, a.Len()) }

// String returns the name and shape, as in "x (20 x 3)".
func (a Array) String() string {
	sizes := make([]string, len(a.Shape))
	for i, size := range a.Shape {
		sizes[i] = strconv.Itoa(size)
	}
	return fmt.Sprintf("%s (%s)", a.Name, strings.Join(sizes, " x "))
}

// Permute returns the array whose axis i is a's axis axes[i]. No data moves.
func (a Array) Permute(axes ...int) Array {
	shape, order := make([]int, len(axes)), make([]int, len(axes))
	for i, axis := range a.order() {
		shape[i], order[i] = a.Shape[axes[i]], slices.Index(axes, axis)
	}
	a.Shape, a.Order = shape, order
	return a
}

func (a Array) order() []int {
	if a.Order != nil {
		return a.Order
	}
	order := ColumnMajor(len(a.Shape))
	slices.Reverse(order)
	return order
}

// Floats returns the numbers in row-major order.
func (a Array) Floats() ([]float32, error) { return a.FloatsIn(nil) }

// FloatsIn is Floats, but uses the memory of spare if that has the capacity.
func (a Array) FloatsIn(spare []float32) ([]float32, error) {
	if a.IsText() {
		return nil, errors.New("it holds text where numbers are needed")
	}
	return load(a, spare, 4, func(r io.Reader) func([]float32) error {
		if a.Type == (Type{Kind: Float, Size: 4, BigEndian: bigEndianHost}) {
			return func(dst []float32) error { return fill(r, Raw(dst)) }
		}
		return converting(r, a.Type, decodeNumbers[float32])
	})
}

// Uint8s returns the elements of an array of single bytes in row-major order.
func (a Array) Uint8s() ([]uint8, error) {
	return load(a, nil, 1, func(r io.Reader) func([]uint8) error {
		return func(dst []uint8) error { return fill(r, dst) }
	})
}

// Strings returns the elements as text in row-major order. Whole numbers are
// exact and have no decimal point, whatever their type.
func (a Array) Strings() ([]string, error) {
	if a.Text != nil {
		return a.Text, nil
	}
	const stringHeader = 16
	return load(a, nil, stringHeader+a.Type.Size, func(r io.Reader) func([]string) error {
		return converting(r, a.Type, decodeStrings)
	})
}

// load fills spare, or a new slice whose elements take size bytes each, from the
// decoder, which yields the elements in the file's order.
func load[T any](a Array, spare []T, size int, decoder func(io.Reader) func([]T) error) ([]T, error) {
	if a.Unusable != nil {
		return nil, a.Unusable
	}
	inOrder, elements := a.IsVector() || slices.IsSorted(a.Order), a.Len()
	if !inOrder {
		elements += a.Shape[a.Order[len(a.Order)-1]] // scatter's buffer
	}
	if err := memory.Check(int64(elements)*int64(size), "the array"); err != nil {
		return nil, err
	}
	r, err := a.Open()
	if err != nil {
		return nil, err
	}
	if spare == nil || cap(spare) < a.Len() {
		spare = memory.Make[T](a.Len())
	}
	values, next := spare[:a.Len()], decoder(r)
	if inOrder {
		err = next(values)
	} else {
		err = scatter(values, a.Shape, a.Order, next)
	}
	if err != nil {
		return nil, err
	}
	if _, err := r.Read(make([]byte, 1)); err != nil && err != io.EOF {
		return nil, err
	}
	return values, nil
}

// scatter puts elements that arrive in the given order of axes into row-major
// order. It takes several runs along the fastest axis at a time, so that in a
// transposition each visit to a cache line of dst writes many elements.
func scatter[T any](dst []T, shape, order []int, next func([]T) error) error {
	strides := make([]int, len(shape))
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= shape[axis]
	}
	fastest, outer := order[len(order)-1], order[:len(order)-1]
	length, step := shape[fastest], strides[fastest]
	runs := len(dst) / length
	const maxRuns, maxBuffered = 32, 4 << 20
	group := max(1, min(runs, maxRuns, maxBuffered/length))
	buffer, starts := make([]T, group*length), make([]int, group)
	for run := 0; run < runs; run += group {
		starts = starts[:min(group, runs-run)]
		if err := next(buffer[:len(starts)*length]); err != nil {
			return err
		}
		for j := range starts {
			starts[j] = 0
			rest := run + j
			for _, axis := range slices.Backward(outer) {
				starts[j] += rest % shape[axis] * strides[axis]
				rest /= shape[axis]
			}
		}
		for i := range length {
			for j, start := range starts {
				dst[start+i*step] = buffer[j*length+i]
			}
		}
	}
	return nil
}
