package gallery

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/tensorfile"
)

// AnyModel stands in for a fingerprint, and accepts any existing gallery.
// It serves to list and remove people, which needs no embeddings.
const AnyModel = "*"

// The names in format version 1. A list of texts is stored as two tensors: their
// bytes, and under the name plus lengthsSuffix, the length of each.
const (
	modelKey      = "model"
	embeddingsKey = "embeddings"
	personKey     = "person"
	peopleKey     = "people"
	namesKey      = "names"
	lengthsSuffix = ".lengths"
)

// Open reads the gallery at path, which the model with the given fingerprint
// must have made.
func Open(path, model string) (*Gallery, error) {
	file, err := tensorfile.Open(path, tensorfile.Gallery)
	if err != nil {
		return nil, err
	}
	g, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: the file is damaged: %w", path, err)
	}
	if model != AnyModel && model != g.model {
		return nil, &WrongModelError{Path: path, Enrolled: g.model, Given: model}
	}
	return g, nil
}

// WrongModelError says that a gallery was made by another model, whose
// embeddings cannot be compared with the given one's.
type WrongModelError struct {
	Path string
	// Enrolled and Given are the two fingerprints.
	Enrolled, Given string
}

func (e *WrongModelError) Error() string {
	return fmt.Sprintf("the gallery %s was made by the model %.80q, not by this one, %.80q: use that model, or enrol everyone again", e.Path, e.Enrolled, e.Given)
}

func (g *Gallery) write(w io.Writer) error {
	tensors := map[string]tensorfile.Tensor{
		embeddingsKey: {Shape: []int{g.x.Rows, g.x.Cols}, Float32: g.x.Data},
		personKey:     {Shape: []int{len(g.person)}, Int32: g.person},
	}
	for key, texts := range map[string][]string{peopleKey: g.people, namesKey: g.names} {
		bytes, lengths := []byte{}, make([]int32, len(texts))
		for i, text := range texts {
			bytes, lengths[i] = append(bytes, text...), int32(len(text))
		}
		tensors[key] = tensorfile.Tensor{Shape: []int{len(bytes)}, Bytes: bytes}
		tensors[key+lengthsSuffix] = tensorfile.Tensor{Shape: []int{len(lengths)}, Int32: lengths}
	}
	return tensorfile.Write(w, &tensorfile.File{Kind: tensorfile.Gallery, Metadata: map[string]string{modelKey: g.model}, Tensors: tensors})
}

func decode(file *tensorfile.File) (*Gallery, error) {
	g, x := &Gallery{model: file.Metadata[modelKey], person: file.Tensors[personKey].Int32}, file.Tensors[embeddingsKey]
	rows := len(g.person)
	if len(x.Shape) != 2 || x.Shape[0] != rows || rows > 0 && (x.Shape[1] == 0 || len(x.Float32)/rows != x.Shape[1]) {
		return nil, errors.New("it does not have one embedding for each row")
	}
	g.x = blas.Wrap(rows, x.Shape[1], x.Float32)
	var peopleOK, namesOK bool
	g.people, peopleOK = decodeTexts(file, peopleKey)
	g.names, namesOK = decodeTexts(file, namesKey)
	if !peopleOK || !namesOK || len(g.names) != rows {
		return nil, errors.New("its names do not fit their lengths or rows")
	}
	hasRow := make([]bool, len(g.people))
	for _, p := range g.person {
		if p < 0 || int(p) >= len(g.people) {
			return nil, errors.New("a row belongs to nobody")
		}
		hasRow[p] = true
	}
	if slices.Contains(hasRow, false) {
		return nil, errors.New("a person has no rows")
	}
	g.reindex()
	return g, nil
}

func decodeTexts(file *tensorfile.File, key string) (texts []string, ok bool) {
	rest, lengths := string(file.Tensors[key].Bytes), file.Tensors[key+lengthsSuffix].Int32
	texts = make([]string, len(lengths))
	for i, n := range lengths {
		if n < 0 || int(n) > len(rest) {
			return nil, false
		}
		texts[i], rest = rest[:n], rest[n:]
	}
	return texts, rest == ""
}
