package npy

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/crossview-ml/crossview/internal/array"
)

// Header returns the start of a .npy file in row-major order. Its length is the
// same for every matrix, so it can be written again once the rows are counted.
func Header(t array.Type, shape ...int) []byte {
	order, size, sizes := '<', t.Size, ""
	if t.BigEndian {
		order = '>'
	}
	if t.Kind == array.Unicode {
		size /= 4
	}
	for _, n := range shape {
		sizes += strconv.Itoa(n) + ","
	}
	const preamble, block = 10, 128
	text := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }", order, t.Kind, size, sizes)
	text += strings.Repeat(" ", block-1-(preamble+len(text))%block) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text))), text...)
}

// Archive writes a .npz file without compression. It keeps its first error for Close.
type Archive struct {
	zip *zip.Writer
	err error
}

// NewArchive starts a .npz file.
func NewArchive(w io.Writer) *Archive { return &Archive{zip: zip.NewWriter(w)} }

// Add writes an array, taking each index of its first axis from row.
func (a *Archive) Add(name string, t array.Type, shape []int, row func(i int) []byte) {
	if a.err != nil {
		return
	}
	// A name comes from the user's views, and must not become a path when unpacked.
	name = strings.NewReplacer("%", url.PathEscape("%"), "/", url.PathEscape("/"), `\`, url.PathEscape(`\`)).Replace(name)
	var w io.Writer
	if w, a.err = a.zip.CreateHeader(&zip.FileHeader{Name: name + ".npy"}); a.err == nil {
		_, a.err = w.Write(Header(t, shape...))
	}
	for i := 0; i < shape[0] && a.err == nil; i++ {
		_, a.err = w.Write(row(i))
	}
}

// AddText writes a vector of integers if all texts are plain ones, or else of strings.
func (a *Archive) AddText(name string, texts []string) {
	numbers, longest := make([]int64, 0, len(texts)), 1
	for _, text := range texts {
		longest = max(longest, utf8.RuneCountInString(text))
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			numbers = append(numbers, n)
		}
	}
	shape := []int{len(texts)}
	if len(numbers) == len(texts) {
		a.Add(name, array.Native(array.Int, 8), shape, func(i int) []byte { return array.Raw(numbers[i : i+1]) })
		return
	}
	padded := make([]rune, longest)
	a.Add(name, array.Native(array.Unicode, 4*longest), shape, func(i int) []byte {
		clear(padded[copy(padded, []rune(texts[i])):])
		return array.Raw(padded)
	})
}

// Close finishes the archive.
func (a *Archive) Close() error {
	if a.err != nil {
		return a.err
	}
	return a.zip.Close()
}
