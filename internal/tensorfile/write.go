package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Write writes f, and the same contents always give the same bytes. It does
// not copy the tensors. It panics if a tensor's values do not fill its shape.
func Write(w io.Writer, f *File) error {
	if err := checkByteOrder(); err != nil {
		return err
	}
	metadata, err := f.fullMetadata()
	if err != nil {
		return err
	}
	fields := map[string]any{metadataKey: metadata}
	var blocks [][]byte
	var end int64
	for _, name := range f.tensorOrder() {
		tensor := f.Tensors[name]
		dtype, data := tensor.memory()
		e := entry{dtype, append([]int{}, tensor.Shape...), [2]int64{end, end + int64(len(data))}}
		if !e.fits() || name == metadataKey {
			panic("tensorfile: bad shape or name for tensor " + name)
		}
		fields[name], blocks, end = e, append(blocks, data), e.Offsets[1]
	}
	header, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > maxHeader {
		return fmt.Errorf("the %s's header takes %d bytes; the limit is %d", f.Kind, len(header), maxHeader)
	}

	sum := startChecksum(header)
	for _, block := range blocks {
		sum.Write(block)
	}
	start := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	start = append(start, swapChecksum(header, blankChecksum, digits(sum))...)
	for _, block := range append([][]byte{start}, blocks...) {
		if _, err := w.Write(block); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) fullMetadata() (map[string]string, error) {
	metadata := map[string]string{
		kindKey:     string(f.Kind),
		versionKey:  strconv.Itoa(Version),
		checksumKey: blankChecksum,
	}
	for key, value := range f.Metadata {
		if strings.HasPrefix(key, reservedPrefix) {
			return nil, fmt.Errorf("the metadata key %q is reserved", key)
		}
		// JSON would silently replace the offending bytes.
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("the metadata %q is not UTF-8 text", key)
		}
		metadata[key] = value
	}
	return metadata, nil
}

// tensorOrder puts the widest types first, which keeps every value aligned.
func (f *File) tensorOrder() []string {
	return slices.SortedFunc(maps.Keys(f.Tensors), func(a, b string) int {
		typeA, _ := f.Tensors[a].memory()
		typeB, _ := f.Tensors[b].memory()
		return cmp.Or(cmp.Compare(valueSize(typeB), valueSize(typeA)), strings.Compare(a, b))
	})
}
