package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/tensorfile"
)

const (
	// layoutKey is the metadata that holds a networkLayout as JSON.
	layoutKey = "network"
	// maxLayout, enough for about 10,000 steps, bounds what a hostile file costs.
	maxLayout = 2 << 20
)

// The layouts mirror Network, Path and Step, with names in place of tensors.
type (
	networkLayout struct {
		Paths          []pathLayout `json:"paths"`
		Lift           []stepLayout `json:"lift,omitempty"`
		Parts          int          `json:"parts,omitempty"`
		Decoder        []stepLayout `json:"decoder,omitempty"`
		ViewClassifier []stepLayout `json:"view_classifier,omitempty"`
	}
	pathLayout struct {
		Width    int            `json:"width"`
		Trunk    []stepLayout   `json:"trunk,omitempty"`
		Branches [][]stepLayout `json:"branches,omitempty"`
	}
	stepLayout struct {
		Shift      string     `json:"shift,omitempty"`
		Scale      string     `json:"scale,omitempty"`
		Weights    string     `json:"weights,omitempty"`
		Bias       string     `json:"bias,omitempty"`
		Activation Activation `json:"activation,omitempty"`
		Length     float32    `json:"length,omitempty"`
	}
)

// Write writes a network and the caller's metadata as a model file. Equal
// tensors are stored once, and equal arguments give the same bytes. The key
// "network" and keys that start with "crossview." are reserved.
func Write(w io.Writer, n *Network, metadata map[string]string) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if _, taken := metadata[layoutKey]; taken {
		return fmt.Errorf("the metadata key %q is reserved", layoutKey)
	}
	f := flatten(n)
	if err := checkLayoutSize(f.layout); err != nil {
		return err
	}
	all := map[string]string{layoutKey: f.layout}
	maps.Copy(all, metadata)
	return tensorfile.Write(w, &tensorfile.File{Kind: tensorfile.Model, Metadata: all, Tensors: f.tensors})
}

// Open reads a model file, and returns its network, which is valid, and the
// metadata given to Write. Equal tensors share their memory.
func Open(path string) (*Network, map[string]string, error) {
	file, err := tensorfile.Open(path, tensorfile.Model)
	if err != nil {
		return nil, nil, err
	}
	n, metadata, err := assemble(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return n, metadata, err
}

// Read is Open for a model of the given size that is not in a file of its own.
func Read(r io.ReaderAt, size int64) (*Network, map[string]string, error) {
	file, err := tensorfile.Read(r, size, tensorfile.Model)
	if err != nil {
		return nil, nil, err
	}
	return assemble(file)
}

// Fingerprint returns a SHA-256 hash, in hexadecimal, of a valid network's
// structure and weights. Saving and loading keep it, and metadata has no part in it.
func (n *Network) Fingerprint() string {
	f := flatten(n)
	sum := sha256.Sum256(append([]byte(f.layout), f.digests...))
	return hex.EncodeToString(sum[:])
}

func checkLayoutSize(layout string) error {
	if len(layout) > maxLayout {
		return fmt.Errorf("the network's description takes %d bytes; the limit is %d", len(layout), maxLayout)
	}
	return nil
}

// flat is a network as a layout and distinct tensors, each named after its first use.
type flat struct {
	layout  string
	tensors map[string]tensorfile.Tensor
	digests []byte // of the tensors, in order of first use

	byMemory  map[tensorID]string
	byContent map[[sha256.Size]byte]string
}

func flatten(n *Network) *flat {
	f := &flat{
		tensors:   map[string]tensorfile.Tensor{},
		byMemory:  map[tensorID]string{},
		byContent: map[[sha256.Size]byte]string{},
	}
	layout := networkLayout{Parts: n.Parts}
	for i, path := range n.Paths {
		p := pathLayout{Width: path.Width, Trunk: f.stack(fmt.Sprintf("path.%d.trunk", i), path.Trunk)}
		for j, branch := range path.Branches {
			p.Branches = append(p.Branches, f.stack(fmt.Sprintf("path.%d.branch.%d", i, j), branch))
		}
		layout.Paths = append(layout.Paths, p)
	}
	layout.Lift = f.stack("lift", n.Lift)
	layout.Decoder = f.stack("decoder", n.Decoder)
	layout.ViewClassifier = f.stack("view_classifier", n.ViewClassifier)
	text, err := json.Marshal(layout)
	if err != nil {
		panic("model: the network is not valid: " + err.Error())
	}
	f.layout = string(text)
	return f
}

func (f *flat) stack(prefix string, stack Stack) []stepLayout {
	steps := make([]stepLayout, len(stack))
	for i, step := range stack {
		name := fmt.Sprintf("%s.%d.", prefix, i)
		steps[i] = stepLayout{
			Shift:      f.tensor(name+"shift", asRow(step.Shift)),
			Scale:      f.tensor(name+"scale", asRow(step.Scale)),
			Weights:    f.tensor(name+"weights", step.Weights),
			Bias:       f.tensor(name+"bias", asRow(step.Bias)),
			Activation: step.Activation,
			Length:     step.Length,
		}
	}
	return steps
}

// tensor returns the name under which m is stored, or "" if it is absent.
func (f *flat) tensor(name string, m blas.Matrix) string {
	if m.Cols == 0 {
		return ""
	}
	id := identify(m)
	if f.byMemory[id] == "" {
		if m.Stride != m.Cols {
			m = m.Clone()
		}
		t := tensorfile.Tensor{Shape: []int{m.Rows, m.Cols}, Float32: m.Data[:m.Rows*m.Cols]}
		digest := t.Digest()
		if f.byContent[digest] == "" {
			f.byContent[digest], f.tensors[name] = name, t
			f.digests = append(f.digests, digest[:]...)
		}
		f.byMemory[id] = f.byContent[digest]
	}
	return f.byMemory[id]
}

func assemble(file *tensorfile.File) (*Network, map[string]string, error) {
	text := file.Metadata[layoutKey]
	if err := checkLayoutSize(text); err != nil {
		return nil, nil, err
	}
	// A field that this version does not know would change the embedding.
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var layout networkLayout
	if err := decoder.Decode(&layout); err != nil {
		return nil, nil, fmt.Errorf("the network's description is damaged: %w", err)
	}
	a := assembler{tensors: file.Tensors}
	n := &Network{Lift: a.stack(layout.Lift), Parts: layout.Parts, Decoder: a.stack(layout.Decoder), ViewClassifier: a.stack(layout.ViewClassifier)}
	for _, p := range layout.Paths {
		path := Path{Width: p.Width, Trunk: a.stack(p.Trunk)}
		for _, branch := range p.Branches {
			path.Branches = append(path.Branches, a.stack(branch))
		}
		n.Paths = append(n.Paths, path)
	}
	if a.missing != "" {
		return nil, nil, fmt.Errorf("the network's tensor %.60q is missing or is not a float32 matrix", a.missing)
	}
	if err := n.Validate(); err != nil {
		return nil, nil, err
	}
	delete(file.Metadata, layoutKey)
	return n, file.Metadata, nil
}

type assembler struct {
	tensors map[string]tensorfile.Tensor
	missing string
}

func (a *assembler) stack(steps []stepLayout) Stack {
	stack := slices.Grow(Stack(nil), len(steps))
	for _, s := range steps {
		stack = append(stack, Step{
			Shift:      a.matrix(s.Shift).Data,
			Scale:      a.matrix(s.Scale).Data,
			Weights:    a.matrix(s.Weights),
			Bias:       a.matrix(s.Bias).Data,
			Activation: s.Activation,
			Length:     s.Length,
		})
	}
	return stack
}

func (a *assembler) matrix(name string) blas.Matrix {
	if name == "" {
		return blas.Matrix{}
	}
	t := a.tensors[name]
	if len(t.Shape) != 2 || len(t.Float32) == 0 {
		a.missing = name
		return blas.Matrix{}
	}
	return blas.Wrap(t.Shape[0], t.Shape[1], t.Float32)
}
