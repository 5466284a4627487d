package crossview

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/onnxfile"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
)

// Model turns rows or images into embeddings. Any number of goroutines may use one at once.
type Model struct {
	network     *model.Network
	encoder     *model.Encoder
	width       int
	info        Info
	people      people
	calibration atomic.Pointer[match.Calibration]
	fingerprint func() string
	summary     *Summary

	folder    string // of the file, where a CNN that has moved may be
	opening   sync.Mutex
	extractor *face.Extractor // opened with the first image
}

// Info says what a model takes and how it was trained.
type Info struct {
	Training
	// Views names the views of the training rows, and is nil if they had none.
	Views []string `json:"views"`
	// Columns names the features, if the training rows came from a table with a header.
	Columns []string `json:"columns,omitempty"`
	// Features says how an image becomes a row. It is nil unless training was on images.
	Features *face.Settings `json:"features,omitempty"`
	// Reference is nil unless the method is SME.
	Reference *Reference `json:"reference,omitempty"`
}

// Training is what a model remembers of its training.
type Training struct {
	Method Method `json:"method"`
	Preset Preset `json:"preset"`
	Seed   uint64 `json:"seed"`
	// Settings are those of the final fit.
	Settings Settings `json:"settings"`
	Rows     int      `json:"rows"`
	Classes  int      `json:"classes"`
	// Components has the number of principal components that each view kept.
	Components []int `json:"components"`
	// Validation is nil if there was none.
	Validation *Validation `json:"validation"`
}

func newModel(network *model.Network, info Info) (*Model, error) {
	encoder, err := model.NewEncoder(network)
	if err != nil {
		return nil, err
	}
	if paths := len(network.Paths); paths > 1 && paths != len(info.Views) {
		return nil, fmt.Errorf("the model has %d paths, but names %d views", paths, len(info.Views))
	}
	m := &Model{network: network, encoder: encoder, width: network.Width(), info: info}
	m.fingerprint = sync.OnceValue(func() string {
		sum := sha256.Sum256([]byte(network.Fingerprint() + portable(info.Features)))
		return hex.EncodeToString(sum[:])
	})
	return m, nil
}

// portable returns as JSON what decides an image's row: not where files lie, nor
// how the training set was augmented. It is empty for no features.
func portable(features *face.Settings) string {
	if features == nil {
		return ""
	}
	f := *features
	f.Descriptors, f.Detector.Path, f.Mirror, f.MirrorViews = slices.Clone(f.Descriptors), "", false, nil
	for i := range f.Descriptors {
		f.Descriptors[i].CNN.Path = ""
	}
	text, _ := json.Marshal(f) // settled settings are finite, so this cannot fail
	return string(text)
}

// Width returns the number of values in an embedding.
func (m *Model) Width() int { return m.width }

// Info returns what the model takes and how it was trained. Do not change what it refers to.
func (m *Model) Info() Info { return m.info }

// Network returns the model's layers and weights. Do not change them.
func (m *Model) Network() *model.Network { return m.network }

// Summary returns the record of the call to [Train] that made the model, or nil
// if the model was loaded.
func (m *Model) Summary() *Summary { return m.summary }

// Fingerprint returns a hash of the weights and descriptors, which ties galleries
// to the model. Saving, loading and calibrating keep it.
func (m *Model) Fingerprint() string { return m.fingerprint() }

// Close frees any CNN or detector that the model has loaded, once no call is using
// them. A model without those needs no Close.
func (m *Model) Close() error {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.extractor == nil {
		return nil
	}
	extractor := m.extractor
	m.extractor = nil
	return extractor.Close()
}

func (m *Model) openExtractor() (_ *face.Extractor, err error) {
	if m.info.Features == nil {
		return nil, errors.New("the model was trained on rows of numbers, so it cannot take images; compute the same features for them first")
	}
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.extractor == nil {
		m.extractor, err = face.Open(*m.info.Features, m.folder)
	}
	return m.extractor, err
}

// stored is the JSON that a model file holds beside the network.
type stored struct {
	Info
	People      people             `json:"people"`
	Calibration *match.Calibration `json:"calibration,omitempty"`
}

const storedKey = "model"

// Save writes the model as one safetensors file, which replaces any file at path
// whole or not at all.
func (m *Model) Save(path string) error {
	text, err := json.Marshal(stored{Info: m.info, People: m.people, Calibration: m.Calibration()})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		return model.Write(w, m.network, map[string]string{storedKey: string(text)})
	})
}

// Load reads a model that [Model.Save] wrote. Any CNN or detector that it names is
// loaded with the first image.
func Load(path string) (*Model, error) {
	network, metadata, err := model.Open(path)
	if err != nil {
		return nil, err
	}
	m, err := restore(network, metadata[storedKey])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.folder, err = filepath.Abs(filepath.Dir(path))
	return m, err
}

func restore(network *model.Network, text string) (*Model, error) {
	var s stored
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("the model's description is damaged: %w", err)
	}
	if s.Calibration != nil {
		if err := s.Calibration.Validate(); err != nil {
			return nil, err
		}
	}
	m, err := newModel(network, s.Info)
	if err != nil {
		return nil, err
	}
	m.people = s.People
	m.calibration.Store(s.Calibration)
	return m, nil
}

// Export writes the model as an ONNX graph from the rows "x" to the rows
// "embedding", for one view. With the view "", the graph tells each row's view
// itself, if the model can. Descriptors of images are not part of the graph.
func (m *Model) Export(w io.Writer, view string) error {
	path, err := m.pathByName(view)
	if err != nil {
		return err
	}
	if _, err := m.network.PathOf(path); err != nil {
		return fmt.Errorf("the model has a graph for each view, so name one of %s", quoted(m.info.Views))
	}
	metadata := map[string]string{"fingerprint": m.Fingerprint(), "method": string(m.info.Method)}
	if m.info.Features != nil {
		metadata["features"] = portable(m.info.Features)
	}
	if c := m.Calibration(); c != nil {
		metadata["threshold"] = fmt.Sprint(c.Threshold)
	}
	return onnxfile.Export(w, m.network, path, metadata)
}
