package blas

import (
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/kernels"
)

// Precision is the number format of a prepared operand.
type Precision int

const (
	// Float32 is exact.
	Float32 Precision = iota
	// Int16 rounds each row of the left operand and each column of the right one
	// to integers, scaled by its length so that no sum overflows. An element of
	// the product is off by about 1e-5 of the product of those lengths, and by
	// twice that on Zen 1 and 2. A tier without fast int16 arithmetic uses
	// Float32 instead.
	Int16
)

// Quantizes reports whether operands of this precision are rounded on the active tier.
func (p Precision) Quantizes() bool { return p == Int16 && kernels.HasInt16() }

// operand is a matrix, or its transpose.
type operand struct {
	Matrix
	transposed bool
}

func (o operand) shape() (rows, cols int) {
	if o.transposed {
		return o.Cols, o.Rows
	}
	return o.Rows, o.Cols
}

func (o operand) part(top, bottom, left, right int) operand {
	if o.transposed {
		return operand{o.window(left, right, top, bottom), true}
	}
	return operand{o.window(top, bottom, left, right), false}
}

// Left is the left operand of Product. Its zero value is ready for Set, which
// reuses its memory. Many goroutines may multiply by one Left.
type Left struct {
	words     operand // float32 values, or pairs of int16
	depth     int     // in values
	quantized bool
	quantizer
	store Scratch
}

// Set makes l stand for a. With Float32 it refers to a, and copies nothing.
func (l *Left) Set(a Matrix, p Precision) {
	l.words, l.depth, l.quantized = operand{a, false}, a.Cols, p.Quantizes()
	if l.quantized {
		l.words.Matrix = l.store.dense(a.Rows, pairs(a.Cols))
		l.quantizeRows(l.words.Matrix, a, l.resetScales(a.Rows))
	}
}

// SetTransposed is Set for the transpose of a.
func (l *Left) SetTransposed(a Matrix, p Precision) {
	l.words, l.depth, l.quantized = operand{a, true}, a.Rows, p.Quantizes()
	if l.quantized {
		l.words.Matrix = l.store.Matrix(pairs(a.Rows), a.Cols)
		// Panels that lie side by side are a plain matrix.
		l.quantizeColumns(kernels.Panels{RowStride: l.words.Stride, PanelStride: kernels.PanelWidth(), Data: l.words.Data}, a)
	}
}

// Right is the right operand of Product: a copy of a matrix, laid out for the
// tiles. Its zero value is ready for Set, which reuses its memory. Many
// goroutines may multiply by one Right.
type Right struct {
	// panels has a row for each panel. Without assembly it is the matrix itself.
	panels      Matrix
	depth, cols int
	quantized   bool
	quantizer
	store, scratch Scratch
}

func (r *Right) reshape(depth, cols int, p Precision) {
	r.depth, r.cols, r.quantized = depth, cols, p.Quantizes()
	if kernels.Active() == kernels.Off {
		r.panels = r.store.dense(depth, cols)
		return
	}
	if r.quantized {
		depth = pairs(depth)
	}
	width := kernels.PanelWidth()
	r.panels = r.store.dense(ints.CeilDiv(cols, width), depth*width)
}

// Set makes r a copy of b.
func (r *Right) Set(b Matrix, p Precision) {
	r.reshape(b.Rows, b.Cols, p)
	switch panels := (kernels.Panels{RowStride: kernels.PanelWidth(), PanelStride: r.panels.Stride, Data: r.panels.Data}); {
	case kernels.Active() == kernels.Off:
		r.panels.Copy(b)
	case r.quantized:
		r.quantizeColumns(panels, b)
	default:
		kernels.Pack(panels, b.Block())
	}
}

// SetTransposed makes r a copy of the transpose of b.
func (r *Right) SetTransposed(b Matrix, p Precision) {
	r.reshape(b.Cols, b.Rows, p)
	if kernels.Active() == kernels.Off {
		r.panels.CopyTransposed(b)
		return
	}
	if r.quantized {
		r.resetScales(b.Rows)
	}
	width := kernels.PanelWidth()
	for panel := range r.panels.Rows {
		words := b.RowRange(panel*width, min(b.Rows, (panel+1)*width))
		if r.quantized {
			values := words
			words = r.scratch.dense(values.Rows, pairs(b.Cols))
			r.quantizeRows(words, values, r.scales[panel*width:])
		}
		Wrap(words.Cols, width, r.panels.Row(panel)).ColRange(0, words.Rows).CopyTransposed(words)
	}
}
