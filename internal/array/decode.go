package array

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// ErrTruncated says that a file holds less than its header claims.
var ErrTruncated = errors.New("the file is truncated: it holds less than its header claims")

var bigEndianHost = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Native returns the type of this machine's numbers of a kind and size.
func Native(kind Kind, size int) Type { return Type{kind, size, bigEndianHost} }

// Raw returns the memory of values as bytes, without copying.
func Raw[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// view is the reverse of Raw, for bytes that are aligned for T.
func view[T number](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(T(0))))
}

func fill(r io.Reader, dst []byte) error {
	_, err := io.ReadFull(r, dst)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrTruncated
	}
	return err
}

// converting returns a function that reads the next elements from r. It hands
// them to decode in pieces that stay in cache, aligned and in native byte order.
func converting[T any](r io.Reader, t Type, decode func(dst []T, raw []byte, t Type)) func([]T) error {
	const pieceBytes = 256 << 10
	var buffer []uint64
	return func(dst []T) error {
		for piece := range slices.Chunk(dst, max(1, pieceBytes/t.Size)) {
			size := len(piece) * t.Size
			if size > 8*len(buffer) {
				buffer = make([]uint64, size/8+1)
			}
			raw := Raw(buffer)[:size]
			if err := fill(r, raw); err != nil {
				return err
			}
			t.makeNative(raw)
			decode(piece, raw, t)
		}
		return nil
	}
}

func (t Type) makeNative(raw []byte) {
	word := t.Size
	if t.Kind == Unicode {
		word = 4
	}
	if t.BigEndian != bigEndianHost && t.Kind != Bytes {
		for start := 0; start < len(raw); start += word {
			slices.Reverse(raw[start : start+word])
		}
	}
}

func decodeNumbers[T number](dst []T, raw []byte, t Type) {
	switch (Type{Kind: t.Kind, Size: t.Size}) {
	case Type{Kind: Float, Size: 2}:
		for i, bits := range view[uint16](raw) {
			dst[i] = T(Half(bits))
		}
	case Type{Kind: Float, Size: 4}:
		convert(dst, view[float32](raw))
	case Type{Kind: Float, Size: 8}:
		convert(dst, view[float64](raw))
	case Type{Kind: Int, Size: 1}:
		convert(dst, view[int8](raw))
	case Type{Kind: Int, Size: 2}:
		convert(dst, view[int16](raw))
	case Type{Kind: Int, Size: 4}:
		convert(dst, view[int32](raw))
	case Type{Kind: Int, Size: 8}:
		convert(dst, view[int64](raw))
	case Type{Kind: Uint, Size: 1}:
		convert(dst, raw)
	case Type{Kind: Uint, Size: 2}:
		convert(dst, view[uint16](raw))
	case Type{Kind: Uint, Size: 4}:
		convert(dst, view[uint32](raw))
	case Type{Kind: Uint, Size: 8}:
		convert(dst, view[uint64](raw))
	default:
		panic("array: not a number type")
	}
}

func convert[To, From number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// Half converts an IEEE 754 binary16 number.
func Half(bits uint16) float32 {
	sign, rest := uint32(bits&0x8000)<<16, uint32(bits&0x7fff)<<13
	switch bits & 0x7c00 {
	case 0x7c00: // infinity or NaN
		rest |= 0x7f800000
	case 0: // subnormal
		rest = math.Float32bits(float32(bits&0x3ff) * 0x1p-24)
	default:
		rest += (127 - 15) << 23
	}
	return math.Float32frombits(sign | rest)
}

func decodeStrings(dst []string, raw []byte, t Type) {
	switch t.Kind {
	case Bytes:
		for i := range dst {
			dst[i] = string(bytes.TrimRight(raw[i*t.Size:][:t.Size], "\x00"))
		}
	case Unicode:
		for i := range dst {
			text := view[rune](raw[i*t.Size:][:t.Size])
			for len(text) > 0 && text[len(text)-1] == 0 {
				text = text[:len(text)-1]
			}
			dst[i] = string(text)
		}
	case Int:
		format(dst, raw, t, func(v int64) string { return strconv.FormatInt(v, 10) })
	case Uint:
		format(dst, raw, t, func(v uint64) string { return strconv.FormatUint(v, 10) })
	case Float:
		format(dst, raw, t, func(v float64) string { return FormatFloat(v, max(32, 8*t.Size)) })
	}
}

func format[T number](dst []string, raw []byte, t Type, text func(T) string) {
	numbers := make([]T, len(dst))
	decodeNumbers(numbers, raw, t)
	for i, v := range numbers {
		dst[i] = text(v)
	}
}

// FormatFloat writes a number of 32 or 64 bits that serves as a label: 7 and not
// 7.0, and nothing for NaN, which marks a missing one.
func FormatFloat(v float64, bits int) string {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return ""
	case v == 0:
		return "0"
	case v == math.Trunc(v):
		bits = 64
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}
