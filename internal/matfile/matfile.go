// Package matfile reads MATLAB's Level 5 MAT-files, which "save -v6" and
// "save -v7" write.
package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/memory"
)

// Magic starts the files that MATLAB, Octave and SciPy write.
const Magic = "MATLAB "

const (
	headerSize = 128
	maxArrays  = 10_000
	maxDepth   = 8
)

// The types of data element that are not plain numbers.
const (
	typeMatrix     = 14
	typeCompressed = 15
	typeUTF8       = 16
)

// numberTypes is indexed by the type of a data element. UTF-16 and UTF-32 count as numbers.
var numberTypes = [...]array.Type{
	1: {Kind: array.Int, Size: 1}, 2: {Kind: array.Uint, Size: 1},
	3: {Kind: array.Int, Size: 2}, 4: {Kind: array.Uint, Size: 2},
	5: {Kind: array.Int, Size: 4}, 6: {Kind: array.Uint, Size: 4},
	7: {Kind: array.Float, Size: 4}, 9: {Kind: array.Float, Size: 8},
	12: {Kind: array.Int, Size: 8}, 13: {Kind: array.Uint, Size: 8},
	17: {Kind: array.Uint, Size: 2}, 18: {Kind: array.Uint, Size: 4},
}

var errDamaged = errors.New("the MAT-file is damaged")

// Read returns the arrays in a file. Those in a cell array X are named X{1},
// X{2} and so on, and those in a structure s are named s.field. A cell array of
// strings or of single numbers is one vector of text.
func Read(r io.ReaderAt, size int64) ([]array.Array, error) {
	header := make([]byte, headerSize)
	if _, err := r.ReadAt(header, 0); err != nil {
		return nil, array.ErrTruncated
	}
	p := parser{order: binary.LittleEndian, fileSize: uint64(size)}
	if string(header[126:]) == "MI" {
		p.order = binary.BigEndian
	}
	if version := p.order.Uint16(header[124:]); version == 0x200 {
		return nil, errors.New("it is a MATLAB v7.3 file, which is HDF5 and cannot be read; " +
			"load it in MATLAB or Octave and save it again with save('new.mat', '-v7')")
	} else if version != 0x100 {
		return nil, errors.New("not a MATLAB v6 or v7 file; save it again with save('new.mat', '-v7')")
	}
	if err := memory.Check(size, "the file"); err != nil {
		return nil, err
	}
	rest := make([]byte, size-headerSize)
	if n, _ := r.ReadAt(rest, headerSize); n < len(rest) {
		return nil, array.ErrTruncated
	}
	for len(rest) > 0 && p.err == nil {
		e := p.next(&rest)
		if e.kind == typeCompressed {
			e = p.inflate(e.data)
		}
		if e.kind == typeMatrix {
			p.matrix(e.data, "", 0)
		}
	}
	return p.arrays, p.err
}

// parser gathers arrays. After its first error, every element is empty.
type parser struct {
	order              binary.ByteOrder
	fileSize, inflated uint64
	arrays             []array.Array
	err                error
}

// element is the format's unit: a type and its bytes.
type element struct {
	kind uint32
	data []byte
}

func (p *parser) fail(err error) element {
	if p.err == nil {
		p.err = err
	}
	return element{}
}

// next takes one element off the front of rest.
func (p *parser) next(rest *[]byte) element {
	b := *rest
	if p.err != nil || len(b) < 8 {
		return p.fail(array.ErrTruncated)
	}
	kind, size := p.order.Uint32(b), int(p.order.Uint32(b[4:]))
	if small := kind >> 16; small > 4 {
		return p.fail(errDamaged)
	} else if small > 0 { // up to four bytes lie within the tag
		*rest = b[8:]
		return element{kind & 0xffff, b[4 : 4+small]}
	}
	if size > len(b)-8 {
		return p.fail(array.ErrTruncated)
	}
	if *rest = b[8+size:]; kind != typeCompressed {
		*rest = b[min(len(b), 8+(size+7)&^7):]
	}
	return element{kind, b[8 : 8+size]}
}

func (p *parser) inflate(packed []byte) element {
	var tag [8]byte
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		_, err = io.ReadFull(r, tag[:])
	}
	if err != nil {
		return p.fail(fmt.Errorf("%w: %w", errDamaged, err))
	}
	size := p.order.Uint32(tag[4:])
	const bestRatio = 1032 // of DEFLATE
	if int(size)/bestRatio > len(packed) {
		return p.fail(array.ErrTruncated)
	}
	p.inflated += uint64(size)
	if err := array.CheckExpansion(p.fileSize, p.inflated); err != nil {
		return p.fail(err)
	}
	if err := memory.Check(int64(size), "a variable"); err != nil {
		return p.fail(err)
	}
	data := make([]byte, size)
	if _, err = io.ReadFull(r, data); err == nil {
		if _, err = r.Read(tag[:]); errors.Is(err, io.EOF) { // reading on checks the checksum
			err = nil
		}
	}
	if err != nil {
		return p.fail(fmt.Errorf("%w: %w", errDamaged, err))
	}
	return element{p.order.Uint32(tag[:]), data}
}

// vector returns an element's numbers as an array of one axis.
func (p *parser) vector(e element) array.Array {
	if int(e.kind) >= len(numberTypes) || numberTypes[e.kind].Size == 0 {
		p.fail(errDamaged)
		e = element{kind: 1}
	}
	t := numberTypes[e.kind]
	t.BigEndian = t.Size > 1 && p.order == binary.BigEndian
	return array.Array{Shape: []int{len(e.data) / t.Size}, Type: t,
		Open: func() (io.Reader, error) { return bytes.NewReader(e.data), nil }}
}

// indices returns the 32-bit integers in an element, which is at most limit long.
func (p *parser) indices(e element, limit int) []int {
	if len(e.data)/4 > limit {
		e = p.fail(errDamaged)
	}
	values := make([]int, len(e.data)/4)
	for i := range values {
		values[i] = int(int32(p.order.Uint32(e.data[4*i:])))
	}
	return values
}
