// Package tensorfile reads and writes the files that hold models and galleries.
//
// They are safetensors files: a little-endian uint64, a JSON header of that
// many bytes, then the tensors' values without gaps. The header's metadata also
// holds the file's kind, its format version and a checksum.
package tensorfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"unsafe"
)

// Version is the format version that Write writes, and the newest that Read reads.
const Version = 1

// Kind says what a file holds.
type Kind string

// The kinds of file.
const (
	Model   Kind = "model"
	Gallery Kind = "gallery"
)

// File is the contents of a file.
type File struct {
	Kind Kind
	// Metadata is UTF-8 text. Keys that start with "crossview." are reserved.
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// Tensor is a row-major array. One of its three slices holds the values, and
// the others are nil; with all three nil it is an empty float32 array.
type Tensor struct {
	Shape   []int
	Float32 []float32
	Int32   []int32
	Bytes   []byte
}

const (
	// maxHeader bounds the time and memory that a hostile header can cost.
	maxHeader  = 8 << 20
	lengthSize = 8

	metadataKey    = "__metadata__"
	reservedPrefix = "crossview."
	kindKey        = reservedPrefix + "kind"
	versionKey     = reservedPrefix + "version"
	checksumKey    = reservedPrefix + "crc32c"
	blankChecksum  = "00000000"
)

// entry describes one tensor in the header.
type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// valueSize returns the bytes in one value of a type, or 0 for an unknown type.
func valueSize(dtype string) int64 {
	switch dtype {
	case "F32", "I32":
		return 4
	case "U8":
		return 1
	}
	return 0
}

// fits reports whether the entry's type and shape fill its offsets exactly.
func (e entry) fits() bool {
	// A float64 cannot overflow here, and is exact for any size a file can have.
	size := float64(valueSize(e.Type))
	for _, n := range e.Shape {
		if n < 0 {
			return false
		}
		size *= float64(n)
	}
	return valueSize(e.Type) > 0 && size == float64(e.Offsets[1]-e.Offsets[0])
}

// memory returns the tensor's type and its values as bytes, without copying.
func (t Tensor) memory() (dtype string, data []byte) {
	switch {
	case t.Bytes != nil:
		return "U8", t.Bytes
	case t.Int32 != nil:
		return "I32", asBytes(t.Int32)
	}
	return "F32", asBytes(t.Float32)
}

// Digest returns a SHA-256 hash of the tensor's type, shape and values.
func (t Tensor) Digest() [sha256.Size]byte {
	dtype, data := t.memory()
	sum := sha256.New()
	sum.Write(fmt.Append(nil, dtype, t.Shape))
	sum.Write(data)
	return [sha256.Size]byte(sum.Sum(nil))
}

func asBytes[T float32 | int32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// checkByteOrder refuses the processors on which memory is not the file's layout.
func checkByteOrder() error {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return errors.New("models and galleries need a little-endian processor")
	}
	return nil
}

// startChecksum returns a checksum that has taken in a header whose own
// checksum is still blank.
func startChecksum(header []byte) hash.Hash32 {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	sum.Write(header)
	return sum
}

func digits(sum hash.Hash32) string { return fmt.Sprintf("%08x", sum.Sum32()) }

// swapChecksum returns a copy of the header with another checksum.
func swapChecksum(header []byte, from, to string) []byte {
	const field = `"` + checksumKey + `":"`
	return bytes.Replace(header, []byte(field+from), []byte(field+to), 1)
}
