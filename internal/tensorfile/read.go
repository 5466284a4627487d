package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/pool"
)

// ErrForeign marks a file that is neither a model nor a gallery.
var ErrForeign = errors.New("not a crossview model or gallery")

// KindOf returns a file's kind from its header alone. For a file of any other
// format the error matches ErrForeign.
func KindOf(path string) (Kind, error) {
	return withFile(path, func(r io.ReaderAt, size int64) (Kind, error) {
		h, err := readHeader(r, size)
		return Kind(h.metadata[kindKey]), err
	})
}

// Open is Read for the file at path. Its errors name the file.
func Open(path string, kind Kind) (*File, error) {
	return withFile(path, func(r io.ReaderAt, size int64) (*File, error) { return Read(r, size, kind) })
}

func withFile[T any](path string, read func(r io.ReaderAt, size int64) (T, error)) (result T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, err
	}
	if !info.Mode().IsRegular() {
		return result, fmt.Errorf("%s: %w: it is not a regular file", path, ErrForeign)
	}
	if result, err = read(file, info.Size()); err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// Read reads a file of the given size, which must be of the given kind. It
// allocates the tensors only once the header and the checksum have passed.
func Read(r io.ReaderAt, size int64, kind Kind) (*File, error) {
	if err := checkByteOrder(); err != nil {
		return nil, err
	}
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	if err := h.checkIdentity(kind); err != nil {
		return nil, err
	}
	start := lengthSize + int64(len(h.text))
	data := io.NewSectionReader(r, start, size-start)
	entries, err := h.entries(data.Size())
	if err != nil {
		return nil, err
	}
	if err := h.verify(data); err != nil {
		return nil, err
	}
	maps.DeleteFunc(h.metadata, func(key, _ string) bool { return strings.HasPrefix(key, reservedPrefix) })
	f := &File{Kind: kind, Metadata: h.metadata, Tensors: make(map[string]Tensor, len(entries))}
	for name, e := range entries {
		if f.Tensors[name], err = readTensor(data, e); err != nil {
			return nil, err
		}
	}
	return f, nil
}

type header struct {
	text     []byte
	metadata map[string]string
	tensors  map[string]json.RawMessage
}

func readHeader(r io.ReaderAt, size int64) (h header, err error) {
	file := io.NewSectionReader(r, 0, size)
	var start [lengthSize + 1]byte
	if size < int64(len(start)) {
		return h, ErrForeign
	}
	if _, err := io.ReadFull(file, start[:]); err != nil {
		return h, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	switch {
	case start[lengthSize] != '{':
		return h, ErrForeign
	case length > maxHeader:
		return h, fmt.Errorf("%w: its header claims %d bytes, and the limit is %d", ErrForeign, length, maxHeader)
	case int64(length) > size-lengthSize:
		return h, cutShort(lengthSize+int64(length), size)
	}
	h.text = make([]byte, length)
	if _, err := io.ReadFull(io.NewSectionReader(r, lengthSize, int64(length)), h.text); err != nil {
		return h, err
	}
	if err := json.Unmarshal(h.text, &h.tensors); err != nil {
		return h, fmt.Errorf("the file's header is damaged: %w", err)
	}
	if json.Unmarshal(h.tensors[metadataKey], &h.metadata) != nil || h.metadata[kindKey] == "" {
		return header{}, fmt.Errorf("%w: it is another program's safetensors file", ErrForeign)
	}
	delete(h.tensors, metadataKey)
	return h, nil
}

func cutShort(claimed, size int64) error {
	return fmt.Errorf("the file is cut short: its header claims %d bytes, and it holds %d", claimed, size)
}

func (h header) checkIdentity(want Kind) error {
	version, err := strconv.Atoi(h.metadata[versionKey])
	switch kind := h.metadata[kindKey]; {
	case err != nil || version < 1:
		return errors.New("the file's header is damaged: it has no format version")
	case version > Version:
		return fmt.Errorf("the file has format version %d, and this build reads up to %d: upgrade crossview", version, Version)
	case kind != string(want):
		return fmt.Errorf("the file is a %.20q file, not a %s", kind, want)
	}
	return nil
}

// entries returns the tensors' entries, which cover the data exactly once.
func (h header) entries(dataSize int64) (map[string]entry, error) {
	entries := make(map[string]entry)
	var spans [][2]int64
	for _, name := range slices.Sorted(maps.Keys(h.tensors)) {
		var e entry
		if json.Unmarshal(h.tensors[name], &e) != nil || e.Offsets[0] < 0 || e.Offsets[1] < e.Offsets[0] || !e.fits() {
			return nil, fmt.Errorf("the file's header is damaged: tensor %.60q has a bad type, shape or size", name)
		}
		entries[name], spans = e, append(spans, e.Offsets)
	}
	slices.SortFunc(spans, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	var end int64
	for _, span := range spans {
		if span[0] != end {
			return nil, errors.New("the file's header is damaged: its tensors overlap or leave a gap")
		}
		end = span[1]
	}
	if end > dataSize {
		return nil, cutShort(end, dataSize)
	}
	if end < dataSize {
		return nil, fmt.Errorf("the file is damaged: %d bytes follow its last tensor", dataSize-end)
	}
	return entries, nil
}

// verify streams the data through a buffer that stays in cache, so refusing a
// damaged file takes next to no memory.
func (h header) verify(data *io.SectionReader) error {
	stored := h.metadata[checksumKey]
	sum := startChecksum(swapChecksum(h.text, stored, blankChecksum))
	if _, err := io.CopyBuffer(sum, data, make([]byte, min(data.Size()+1, 256<<10))); err != nil {
		return err
	}
	if digits(sum) != stored {
		return errors.New("the file is damaged: its checksum does not match its contents")
	}
	return nil
}

// readTensor reads in parallel, since touching fresh memory is the larger cost.
func readTensor(data io.ReaderAt, e entry) (Tensor, error) {
	const chunk = 4 << 20
	t := Tensor{Shape: e.Shape}
	switch count := (e.Offsets[1] - e.Offsets[0]) / valueSize(e.Type); e.Type {
	case "F32":
		t.Float32 = make([]float32, count)
	case "I32":
		t.Int32 = make([]int32, count)
	default:
		t.Bytes = make([]byte, count)
	}
	_, memory := t.memory()
	errs := make([]error, len(memory)/chunk+1)
	pool.Ranges(len(memory), chunk, func(start, end int) {
		if n, err := data.ReadAt(memory[start:end], e.Offsets[0]+int64(start)); n < end-start {
			errs[start/chunk] = err
		}
	})
	return t, cmp.Or(errs...)
}
