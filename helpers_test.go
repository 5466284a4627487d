package crossview_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model/sme"
)

// people returns synthetic rows of 12 values: people p<first> and onwards, each twice
// in the views "front" and "side". A person's rows do not depend on the other people.
func people(first, count int) *dataset.Set {
	const width = 12
	var values []float32
	var labels, views []string
	for person := first; person < first+count; person++ {
		rng := rand.New(rand.NewPCG(uint64(person), 1))
		var identity [width]float64
		for j := range identity {
			identity[j] = rng.NormFloat64()
		}
		for i, view := range []string{"front", "front", "side", "side"} {
			for j, value := range identity {
				values = append(values, float32(value+0.05*rng.NormFloat64()+float64(i/2*(j%3)*3)))
			}
			labels, views = append(labels, fmt.Sprint("p", person)), append(views, view)
		}
	}
	return must(dataset.New(blas.Wrap(len(labels), width, values), labels, views))
}

// apart gives each of a set's two views its own matrix, and the second only its first columns.
func apart(set *dataset.Set, columns int) *dataset.Set {
	rows := set.ViewRows()
	s := set.Subset(append(rows[0], rows[1]...))
	s.X = []blas.Matrix{s.X[0].RowRange(0, len(rows[0])), s.X[0].RowRange(len(rows[0]), s.Len()).ColRange(0, columns)}
	return s
}

// tiny returns options with which any method trains in a moment.
func tiny(method crossview.Method) crossview.Options {
	return crossview.Options{Method: method, Preset: crossview.Paper, Split: crossview.SplitNone, Adjust: shrink}
}

func shrink(s *crossview.Settings) {
	s.SME.Encoders, s.SME.Hidden, s.SME.Outputs, s.SME.Iterations = 2, 16, 8, 20
	s.SME.Warmup = min(s.SME.Warmup, 30)
}

// perView returns options for Model-2, which has a path for each view.
func perView() crossview.Options {
	options := tiny(crossview.CRFSME)
	options.Adjust = func(s *crossview.Settings) {
		shrink(s)
		s.SME.FirstLayer, s.CenterViews = sme.Residual, true
	}
	return options
}

func train(t testing.TB, set *dataset.Set, options crossview.Options) *crossview.Model {
	t.Helper()
	m, err := crossview.Train(t.Context(), set, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func embed(t testing.TB, m *crossview.Model, set *dataset.Set) blas.Matrix {
	t.Helper()
	embedded, err := m.EncodeSet(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	return embedded.X[0]
}

// rank1 identifies the other views of a set against its first.
func rank1(t *testing.T, m *crossview.Model, set *dataset.Set) float64 {
	t.Helper()
	return must(match.IdentifyAgainstView(t.Context(), match.Set{X: embed(t, m, set), Label: set.Label, View: set.View}, 0)).Rank1()
}

// save returns the path and the bytes of the model's file.
func save(t *testing.T, m *crossview.Model) (path, content string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "model.safetensors")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	return path, string(must(os.ReadFile(path)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

// wantClose compares embeddings, within 1e-5.
func wantClose(t *testing.T, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d values, want %d", len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= 1e-5) {
			t.Fatalf("value %d is %g, want %g", i, got[i], want[i])
		}
	}
}
