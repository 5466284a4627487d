package model_test

import (
	"bytes"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/model"
)

func written(t testing.TB, n *model.Network, metadata map[string]string) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Write(&file, n, metadata); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSaveAndLoadChangeNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	for seed := range 20 {
		r := seeded(seed)
		n, metadata := modeltest.Network(r, 2, 11, 1e4), map[string]string{"views": `["é"]`}
		file := written(t, n, metadata)
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, loadedMetadata, err := model.Open(path)
		if err != nil || !maps.Equal(loadedMetadata, metadata) {
			t.Fatal(loadedMetadata, err)
		}
		x := modeltest.Gaussian(r, 10, 11, 1e4, 1)
		if !slices.Equal(encode(t, loaded, x, model.UnknownView).Data, encode(t, n, x, model.UnknownView).Data) {
			t.Error("the embeddings changed")
		}
		if !bytes.Equal(written(t, loaded, metadata), file) || loaded.Fingerprint() != n.Fingerprint() {
			t.Error("the file or the fingerprint changed")
		}
		if &loaded.Paths[0].Trunk[0].Weights.Data[0] != &loaded.Paths[1].Trunk[0].Weights.Data[0] {
			t.Error("the paths no longer share their weights")
		}
	}
}

func TestFingerprintFollowsValuesAndStructureAlone(t *testing.T) {
	wide := blas.Wrap(2, 3, []float32{1, 2, 9, 3, 4, 9})
	window, plain := model.Step{Weights: wide.ColRange(0, 2)}, model.Step{Weights: blas.Wrap(2, 2, []float32{1, 2, 3, 4})}
	want := onePath(2, plain, plain).Fingerprint()
	if onePath(2, window, plain).Fingerprint() != want {
		t.Error("the layout in memory counts")
	}
	for _, other := range []model.Step{{Weights: wide.ColRange(1, 3)}, {Weights: plain.Weights, Activation: model.Tanh}} {
		if onePath(2, plain, other).Fingerprint() == want {
			t.Errorf("%v makes no difference", other)
		}
	}
}

// withLayout returns a well-formed file with any description of a network.
func withLayout(t testing.TB, layout string) (*model.Network, error) {
	t.Helper()
	var file bytes.Buffer
	err := tensorfile.Write(&file, &tensorfile.File{
		Kind:     tensorfile.Model,
		Metadata: map[string]string{"network": layout},
		Tensors: map[string]tensorfile.Tensor{
			"w":   {Shape: []int{2, 3}, Float32: []float32{1, 2, 3, 4, 5, 6}},
			"s":   {Shape: []int{2, 2}, Float32: []float32{1, -1, 0, 1e30}},
			"b":   {Shape: []int{1, 2}, Float32: []float32{1, 2}},
			"nan": {Shape: []int{1, 2}, Float32: []float32{1, float32(math.NaN())}},
			"ids": {Shape: []int{1, 2}, Int32: []int32{1, 2}},
		},
	})
	if err != nil {
		return nil, err
	}
	n, _, err := model.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	return n, err
}

var hostileLayouts = map[string]string{
	`[`:                                   "damaged",
	`{}`:                                  "no path",
	`{"paths":[{"width":2}],"x":1}`:       "unknown field",
	`{"paths":[{"width":9999999999}]}`:    "outside 1 to",
	`{"paths":[{"width":3}],"parts":2}`:   "equal parts",
	`{"paths":[{"width":2},{"width":3}]}`: "that of path 0",
	`{"paths":[{"width":16000000,"branches":[[],[]]}]}`:                             "the limit",
	`{"paths":[{"width":2,"trunk":[{"weights":"w"}]}]}`:                             "do not fit",
	`{"paths":[{"width":3,"trunk":[{"shift":"b"}]}]}`:                               "shift or scale",
	`{"paths":[{"width":3,"branches":[[{"bias":"b"}]]}]}`:                           "the bias",
	`{"paths":[{"width":2,"trunk":[{"bias":"nan"}]}]}`:                              "NaN",
	`{"paths":[{"width":2,"trunk":[{"bias":"ids"}]}]}`:                              "not a float32",
	`{"paths":[{"width":2,"trunk":[{"length":-1}]}]}`:                               "not a length",
	`{"paths":[{"width":2}],"decoder":[{"activation":"relu"}]}`:                     "unknown activation",
	`{"paths":[{"width":2}],"view_classifier":[{"weights":"w"}]}`:                   "view classifier",
	`{"paths":[{"width":2}],"lift":[{}]}`:                                           "must give one",
	`{"paths":[{"width":2}],"lift":[{"weights":"w"}]}`:                              "the lift: step 0",
	`{"paths":[{"width":2}],"view_classifier":[{}]}`:                                "2 scores for 1",
	`{"paths":[{"width":2},{"width":1,"branches":[[],[]]}],"decoder":[{}]}`:         "equally wide trunks",
	`{"paths":[{"width":2},{"width":1,"branches":[[],[]]}],"view_classifier":[{}]}`: "equally wide inputs",
}

func TestHostileStructureIsRefused(t *testing.T) {
	layouts := maps.Clone(hostileLayouts)
	layouts[`{"paths":[`+strings.Repeat("{},", 1<<20)+`{}]}`] = "description takes"
	for layout, want := range layouts {
		if _, err := withLayout(t, layout); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", layout, err, want)
		}
	}
}

func TestWriteRefusesWhatCouldNotBeRead(t *testing.T) {
	if model.Write(io.Discard, onePath(0), nil) == nil || model.Write(io.Discard, onePath(1), map[string]string{"network": ""}) == nil {
		t.Error("it passed")
	}
}

// FuzzRead checks that any network that loads also encodes and saves.
func FuzzRead(f *testing.F) {
	for layout := range hostileLayouts {
		f.Add(layout)
	}
	f.Add(`{"paths":[{"width":3,"trunk":[{"weights":"w","bias":"b"},{"scale":"b","weights":"s"}],"branches":[[],[{"length":2}]]},` +
		`{"width":3,"trunk":[{"weights":"w"}],"branches":[[{"shift":"b"}],[{"activation":"tanh"}]]}],` +
		`"parts":2,"decoder":[{"weights":"s","activation":"sigmoid"}],"view_classifier":[{"weights":"w"}]}`)
	f.Fuzz(func(t *testing.T, layout string) {
		n, err := withLayout(t, layout)
		if err != nil || n.Width() > 1000 {
			return
		}
		e := must(model.NewEncoder(n))
		for view := model.UnknownView; view < len(n.Paths); view++ {
			x, dst := modeltest.Gaussian(seeded(1), 5, n.Paths[max(view, 0)].Width, 0, 1), blas.New(5, n.Width())
			if e.Encode(dst, x, view) == nil && slices.ContainsFunc(dst.Data, func(v float32) bool { return !(v*v < 1.001) }) {
				t.Fatalf("no error for %g", dst.Data)
			}
			if frontal, err := e.Decode(x, view); err == nil && frontal.Rows != x.Rows {
				t.Fatal("the decoder lost rows")
			}
		}
		file := written(t, n, nil)
		if again, _, err := model.Read(bytes.NewReader(file), int64(len(file))); err != nil || again.Fingerprint() != n.Fingerprint() {
			t.Fatalf("the network does not survive saving: %v", err)
		}
	})
}
