// Package npy reads and writes NumPy's .npy and .npz files.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/crossview-ml/crossview/internal/array"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeader = 1 << 20
	maxText   = 1 << 16 // characters in a string element
)

// The header is a Python dictionary with three keys, in any order.
var headerKeys = sync.OnceValue(func() [3]*regexp.Regexp {
	return [3]*regexp.Regexp{
		regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)(\w)(\d*)[^'"]*['"]|\[)`),
		regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`),
		regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`),
	}
})

var errHeader = errors.New("the .npy header is damaged")

// readHeader describes the array in a file of the given size, and returns the
// offset of its elements.
func readHeader(r io.Reader, size int64) (a array.Array, offset int64, err error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil {
		return a, 0, array.ErrTruncated
	}
	if string(start[:6]) != Magic || start[6] < 1 || start[6] > 3 {
		return a, 0, errors.New("not a .npy file of version 1, 2 or 3")
	}
	if offset = 10; start[6] > 1 {
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return a, 0, array.ErrTruncated
		}
		offset = 12
	}
	length := int64(binary.LittleEndian.Uint32(start[8:]))
	if length > maxHeader {
		return a, 0, errHeader
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(r, header); err != nil {
		return a, 0, array.ErrTruncated
	}
	if a, err = parseHeader(string(header)); err != nil {
		return a, 0, err
	}
	if offset += length; a.Unusable == nil && int64(a.Len())*int64(a.Type.Size) > size-offset {
		return a, 0, array.ErrTruncated
	}
	return a, offset, nil
}

func parseHeader(header string) (a array.Array, err error) {
	var found [3][]string
	for i, key := range headerKeys() {
		if found[i] = key.FindStringSubmatch(header); found[i] == nil {
			return a, errHeader
		}
	}
	descr, fortran, shape := found[0], found[1][1] == "True", found[2][1]
	for text := range strings.FieldsFuncSeq(shape, func(c rune) bool { return c < '0' || c > '9' }) {
		size, err := strconv.Atoi(text)
		if err != nil {
			return a, errHeader
		}
		a.Shape = append(a.Shape, size)
	}
	if _, err := array.Count(a.Shape); err != nil {
		return a, err
	}
	if fortran {
		a.Order = array.ColumnMajor(len(a.Shape))
	}
	a.Type, a.Unusable = parseType(descr[1], descr[2], descr[3])
	return a, nil
}

func parseType(order, kind, digits string) (array.Type, error) {
	size, _ := strconv.Atoi(digits)
	switch kind + digits {
	case "b1", "u1":
		return array.Type{Kind: array.Uint, Size: 1}, nil
	case "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u2", "u4", "u8":
		return array.Type{Kind: array.Kind(kind[0]), Size: size, BigEndian: order == ">"}, nil
	case "":
		return array.Type{}, errors.New("it is a structured array; save each field as an array of its own with numpy.savez")
	}
	switch text := size > 0 && size <= maxText; {
	case kind == "S" && text:
		return array.Type{Kind: array.Bytes, Size: size}, nil
	case kind == "U" && text:
		return array.Type{Kind: array.Unicode, Size: 4 * size, BigEndian: order == ">"}, nil
	case kind == "O":
		return array.Type{}, errors.New("it holds pickled Python objects; save it with .astype(str) or .astype(\"float32\")")
	}
	return array.Type{}, fmt.Errorf("its type, %s, is neither a real number nor text", kind+digits)
}

// File is the array in a .npy file.
type File struct {
	array.Array
	data *io.SectionReader
}

// Open reads the header of a .npy file.
func Open(r io.ReaderAt, size int64) (File, error) {
	a, offset, err := readHeader(io.NewSectionReader(r, 0, size), size)
	if err != nil {
		return File{}, err
	}
	data := io.NewSectionReader(r, offset, size-offset)
	a.Name = "x"
	a.Open = func() (io.Reader, error) { return io.NewSectionReader(data, 0, data.Size()), nil }
	return File{a, data}, nil
}

// Rows returns rows start, start+step and so on, count in all, of a matrix.
func (f File) Rows(start, step, count int) array.Array {
	a, size := f.Array, f.Type.Size
	a.Shape = []int{count, f.Shape[1]}
	rowBytes := f.Shape[1] * size
	a.Open = func() (io.Reader, error) {
		if f.Order == nil && step == 1 {
			return io.NewSectionReader(f.data, int64(start*rowBytes), int64(count*rowBytes)), nil
		}
		if f.Order == nil {
			return &spaced{f.data, start * rowBytes, step * rowBytes, rowBytes, count, 0}, nil
		}
		columns := make([]io.Reader, f.Shape[1])
		for j := range columns {
			first := (j*f.Shape[0] + start) * size
			columns[j] = &spaced{f.data, first, step * size, size, count, 0}
			if step == 1 {
				columns[j] = io.NewSectionReader(f.data, int64(first), int64(count*size))
			}
		}
		return io.MultiReader(columns...), nil
	}
	return a
}

// spaced reads count pieces of a file, each length bytes long and stride apart.
type spaced struct {
	file                         io.ReaderAt
	start, stride, length, count int
	done                         int
}

func (s *spaced) Read(p []byte) (int, error) {
	piece, within := s.done/s.length, s.done%s.length
	if piece == s.count {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(p[:min(len(p), s.length-within)], int64(s.start+piece*s.stride+within))
	s.done += n
	return n, err
}
