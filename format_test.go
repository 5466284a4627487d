package crossview_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/face/onnx"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/match/gallery"
	"github.com/crossview-ml/crossview/model/sme"
)

// Files in format version 1 must go on opening, and giving the same results. They
// and their inputs are synthetic. Never update them to make a change pass.
var update = flag.Bool("update", false, "write the files in testdata/v1 anew")

const version1 = "testdata/v1"

// storedResult is what a stored model made of its input.
type storedResult struct {
	Input       string                     `json:"input"`
	Fingerprint string                     `json:"fingerprint"`
	Embeddings  []float32                  `json:"embeddings"`
	Frontal     []float32                  `json:"frontal,omitempty"`
	Answers     []crossview.Identification `json:"answers,omitempty"`
}

func storedResults(t *testing.T) (stored map[string]storedResult) {
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(version1, "results.json"))), &stored); err != nil || len(stored) < 15 {
		t.Fatalf("%d results: %v", len(stored), err)
	}
	return stored
}

func openStored(name, input string) (*crossview.Model, *dataset.Set) {
	return must(crossview.Load(filepath.Join(version1, name+".safetensors"))), must(dataset.Read(dataset.Options{}, filepath.Join(version1, input)))
}

func useStored(t *testing.T, name, input string) storedResult {
	m, set := openStored(name, input)
	x := embed(t, m, set)
	result := storedResult{Input: input, Fingerprint: m.Fingerprint(), Embeddings: x.Data}
	if m.Info().Method == crossview.SME {
		result.Frontal = must(m.Frontalize(t.Context(), set)).Row(0)
	}
	if m.Calibration() != nil {
		g := must(gallery.Open(filepath.Join(version1, name+".gallery"), m.Fingerprint()))
		result.Answers = must(m.Identify(t.Context(), g, x, 2))
	}
	return result
}

func TestVersion1FilesGiveTheStoredResults(t *testing.T) {
	if *update {
		writeVersion1(t)
	}
	for name, want := range storedResults(t) {
		t.Run(name, func(t *testing.T) {
			got := useStored(t, name, want.Input)
			if got.Fingerprint != want.Fingerprint || len(got.Answers) != len(want.Answers) {
				t.Fatalf("got the fingerprint %s and %d answers", got.Fingerprint, len(got.Answers))
			}
			wantClose(t, got.Embeddings, want.Embeddings)
			wantClose(t, got.Frontal, want.Frontal)
			for i, answer := range want.Answers {
				best, storedBest := got.Answers[i].Candidates[0], answer.Candidates[0]
				if got.Answers[i].Decision != answer.Decision || best.Person != storedBest.Person {
					t.Errorf("probe %d got %+v, want %+v", i, got.Answers[i], answer)
				}
				wantClose(t, []float32{best.Score}, []float32{storedBest.Score})
			}
		})
	}
}

func TestONNXRuntimeGivesTheSameEmbeddings(t *testing.T) {
	if err := onnx.Available(); err != nil {
		t.Skip("skipping the ONNX path: ", err)
	}
	for name, stored := range storedResults(t) {
		t.Run(name, func(t *testing.T) {
			m, set := openStored(name, stored.Input)
			set = must(m.Describe(t.Context(), set, face.Options{})).Set
			for i := range set.Len() {
				view, graph := "", new(bytes.Buffer)
				if set.View != nil {
					view = set.Views[set.View[i]]
				}
				if err := m.Export(graph, view); err != nil {
					t.Fatal(err)
				}
				session, row := must(onnx.Load(graph.Bytes())), set.Row(i)
				defer session.Close()
				outputs := must(session.Run(onnx.Tensor{Shape: []int{1, len(row)}, Data: row}))
				wantClose(t, outputs["embedding"].Data, must(m.EncodeRow(nil, row, view)))
			}
		})
	}
}

func writeVersion1(t *testing.T) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	probes := people(100, 2).Subset([]int{1, 6}) // someone who is enrolled, and a stranger
	unnamed := *probes
	unnamed.View, unnamed.Views = nil, nil
	images := func(identities int, seed uint64) *dataset.Set {
		return heads.Render(heads.Options{Identities: identities, Yaws: []int{0, 30}, Repeats: 1, Size: 16, Seed: seed})
	}
	check(os.MkdirAll(version1, 0o777))
	for name, set := range map[string]*dataset.Set{"rows": probes, "no-views": &unnamed, "spaces": apart(probes, 9), "images": images(1, 1)} {
		check(dataset.Write(dataset.WriteOptions{}, filepath.Join(version1, name+".npz"), set))
	}
	results := map[string]storedResult{}
	add := func(name, input string, set *dataset.Set, options crossview.Options, adjust func(*crossview.Settings)) {
		options.Split, options.Adjust = crossview.SplitNone, func(s *crossview.Settings) {
			s.PCA, s.SME.Encoders, s.SME.Hidden, s.SME.Outputs, s.DCAN.Layers = 6, 2, 4, 4, []int{6, 6}
			if adjust != nil {
				adjust(s)
			}
		}
		m := train(t, set, options)
		if name == "lda" {
			must(m.Calibrate(t.Context(), people(200, 30), crossview.CalibrateOptions{FAR: 0.01}))
			enrolled := embed(t, m, people(99, 2).Subset([]int{0, 4}))
			path := filepath.Join(t.TempDir(), "gallery")
			check(gallery.Update(t.Context(), path, m.Fingerprint(), func(g *gallery.Gallery) error {
				return g.Add(enrolled, []string{"p99", "p100"}, []string{"first", "second"})
			}))
			check(os.WriteFile(filepath.Join(version1, name+".gallery"), must(os.ReadFile(path)), 0o666))
		}
		check(m.Save(filepath.Join(version1, name+".safetensors")))
		results[name] = useStored(t, name, input+".npz")
	}
	rows := people(0, 30)
	for _, method := range crossview.Methods() {
		if method != crossview.BestLinear {
			add(string(method), "rows", rows, crossview.Options{Method: method}, nil)
		}
	}
	add("model-2", "no-views", rows, crossview.Options{Preset: crossview.Paper}, func(s *crossview.Settings) { s.SME.FirstLayer = sme.PerView })
	add("root-sharpened", "rows", rows, crossview.Options{}, func(s *crossview.Settings) { s.Root, s.Sharpen = true, 3 })
	add("cohort", "rows", rows, crossview.Options{Method: crossview.LDA}, func(s *crossview.Settings) { s.Cohort = 1 })
	add("dcan-paper", "spaces", apart(rows, 9), crossview.Options{Method: crossview.DCAN, Preset: crossview.Paper}, nil)
	for _, descriptor := range []string{"pixels", "hog", "lbp"} {
		options := crossview.Options{Method: crossview.PCA, Features: must(face.Parse(descriptor))}
		add(descriptor, "images", images(8, 0), options, func(s *crossview.Settings) { s.PCA = 3 })
	}
	check(os.WriteFile(filepath.Join(version1, "results.json"), append(must(json.MarshalIndent(results, "", " ")), '\n'), 0o666))
}
