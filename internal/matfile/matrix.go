package matfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/crossview-ml/crossview/internal/array"
)

// The classes of MATLAB array, and the flag that marks a complex one.
const (
	classCell        = 1
	classStruct      = 2
	classChar        = 4
	classSparse      = 5
	classFirstNumber = 6
	classLastNumber  = 15
	flagComplex      = 0x800
)

// matrix adds the arrays in the body of a matrix element. An element inside
// another has no name of its own, and takes the one given.
func (p *parser) matrix(body []byte, name string, depth int) {
	if len(body) == 0 {
		return
	}
	flags := p.indices(p.next(&body), 2)
	if len(flags) == 0 || depth > maxDepth {
		p.fail(errDamaged)
		return
	}
	class := flags[0] & 0xff
	if class > classLastNumber { // an object, whose name follows at once
		p.add(array.Array{Name: cmp.Or(name, text(p.next(&body).data)), Unusable: errObject})
		return
	}
	shape := p.indices(p.next(&body), array.MaxAxes)
	name = cmp.Or(name, text(p.next(&body).data))
	count, err := array.Count(shape)
	if err != nil || len(shape) < 2 {
		p.fail(cmp.Or(err, errDamaged))
	}
	if p.err != nil || count == 0 || name == "" { // the nameless one is MATLAB's own
		return
	}
	a := array.Array{Name: name, Shape: shape, Order: array.ColumnMajor(len(shape))}
	switch {
	case class == classCell:
		p.cells(body, name, count, depth)
		return
	case class == classStruct && count == 1:
		p.fields(body, name, depth)
		return
	case flags[0]&flagComplex != 0:
		a.Unusable = errors.New("it holds complex numbers")
	case class == classChar:
		a = textArray(name, p.lines(p.next(&body), shape[0], count))
	case class == classSparse && len(shape) == 2:
		a.Type, a.Open = array.Native(array.Float, 4), p.sparse(body, shape[0], shape[1])
		if array.CheckExpansion(uint64(len(body)), 4*uint64(count)) != nil {
			a.Unusable = errors.New("it is too sparse to be read as a dense matrix; reduce it first, such as with svds")
		}
	case class >= classFirstNumber:
		values := p.vector(p.next(&body))
		if a.Type, a.Open = values.Type, values.Open; values.Len() < count {
			p.fail(array.ErrTruncated)
		}
	default:
		a.Unusable = errObject
	}
	p.add(a)
}

var errObject = errors.New("it is a MATLAB object or an array of structures; convert it with double, cellstr or table2array")

func (p *parser) add(a array.Array) {
	if len(p.arrays) == maxArrays {
		p.fail(fmt.Errorf("the file has more than %d arrays, which is the limit", maxArrays))
	}
	if p.err == nil {
		p.arrays = append(p.arrays, a)
	}
}

func text(padded []byte) string {
	const maxName = 256
	name, _, _ := bytes.Cut(padded[:min(len(padded), maxName)], []byte{0})
	return string(name)
}

func textArray(name string, texts []string) array.Array {
	return array.Array{Name: name, Shape: []int{len(texts)}, Type: array.Type{Kind: array.Unicode}, Text: texts}
}

func (p *parser) cells(body []byte, name string, count, depth int) {
	var singles []string
	first := len(p.arrays)
	for i := 0; i < count && p.err == nil; i++ {
		before := len(p.arrays)
		p.matrix(p.next(&body).data, fmt.Sprintf("%s{%d}", name, i+1), depth+1)
		switch added := p.arrays[before:]; {
		case len(added) == 0:
			singles = append(singles, "")
		case len(added) == 1 && added[0].Len() == 1 && added[0].Unusable == nil:
			texts, err := added[0].Strings()
			p.fail(err)
			singles, p.arrays = append(singles, texts...), p.arrays[:before]
		}
	}
	if len(p.arrays) == first {
		p.add(textArray(name, singles))
	}
}

func (p *parser) fields(body []byte, name string, depth int) {
	length, names := p.indices(p.next(&body), 1), p.next(&body).data
	if len(length) == 0 || length[0] < 1 {
		p.fail(errDamaged)
		return
	}
	for field := range slices.Chunk(names, length[0]) {
		if p.matrix(p.next(&body).data, name+"."+text(field), depth+1); p.err != nil {
			return
		}
	}
}

// lines returns the rows of a character matrix, without their padding.
func (p *parser) lines(e element, rows, count int) []string {
	const maxCharacters = 16 << 20
	if count > maxCharacters || len(e.data) > 4*count {
		p.fail(errors.New("a character array is damaged, or past the limit of 16 million characters"))
		return nil
	}
	if e.kind == typeUTF8 && rows == 1 {
		return []string{string(e.data)}
	}
	var units []uint16
	if e.kind == typeUTF8 {
		units = utf16.Encode([]rune(string(e.data)))
	} else {
		codes, err := p.vector(e).Floats()
		p.fail(err)
		for _, code := range codes {
			units = append(units, uint16(code))
		}
	}
	if len(units) != count {
		p.fail(errDamaged)
		return nil
	}
	lines, line := make([]string, rows), make([]uint16, count/rows)
	for i := range lines {
		for j := range line {
			line[j] = units[j*rows+i]
		}
		lines[i] = strings.TrimRight(string(utf16.Decode(line)), " \x00")
	}
	return lines
}

// sparse checks a matrix in compressed-column form, and returns a function that
// opens it as a dense one.
func (p *parser) sparse(body []byte, rows, cols int) func() (io.Reader, error) {
	row, start := p.indices(p.next(&body), len(body)), p.indices(p.next(&body), cols+1)
	stored := p.next(&body)
	if len(start) != cols+1 || start[0] != 0 || !slices.IsSorted(start) || start[cols] > len(row) {
		p.fail(errDamaged)
		return nil
	}
	row = row[:start[cols]]
	if len(stored.data) == len(row) { // MATLAB tags a logical matrix's bytes as doubles
		stored.kind = 2
	}
	values := p.vector(stored)
	if values.Len() < len(row) || slices.ContainsFunc(row, func(i int) bool { return i < 0 || i >= rows }) {
		p.fail(errDamaged)
	}
	return func() (io.Reader, error) {
		value, err := values.Floats()
		return &denseReader{row: row, start: start, value: value, column: make([]float32, rows)}, err
	}
}

// denseReader yields a sparse matrix one column at a time.
type denseReader struct {
	row, start    []int
	value, column []float32
	unread        []byte
}

func (d *denseReader) Read(p []byte) (int, error) {
	if len(d.unread) == 0 {
		if len(d.start) == 1 {
			return 0, io.EOF
		}
		clear(d.column)
		for k := d.start[0]; k < d.start[1]; k++ {
			d.column[d.row[k]] = d.value[k]
		}
		d.start, d.unread = d.start[1:], array.Raw(d.column)
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}
