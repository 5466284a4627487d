package dataset

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// show writes each row as "name/label/view values", with " | " between rows.
func show(s *Set) string {
	t, rows := s.tags(), make([]string, s.Len())
	for i := range rows {
		var texts [roles]string
		for r := range roles {
			if t[r] != nil {
				texts[r] = t[r][i]
			}
		}
		rows[i] = texts[name] + "/" + texts[label] + "/" + texts[view]
		switch im := s.Images; {
		case im == nil:
			rows[i] += " " + strings.Trim(fmt.Sprint(s.Row(i)), "[]")
		case im.Pixels != nil:
			rows[i] += fmt.Sprintf(" %dx%dx%d %v", im.Height, im.Width, im.Channels, im.Pixels[i][:min(6, len(im.Pixels[i]))])
		}
		if s.Images != nil && s.Images.Landmarks != nil {
			rows[i] += fmt.Sprint(" ", s.Images.Landmarks[i])
		}
	}
	return strings.Join(rows, " | ")
}

// outcome shows a set, or "error: " and the error.
func outcome(s *Set, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return show(s)
}

// expect checks an outcome. A want that starts with "!" is part of an error.
func expect(t *testing.T, got, want string) {
	t.Helper()
	part, isError := strings.CutPrefix(want, "!")
	if isError && (!strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) || !isError && got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// stream is outcome for a file that is read batch by batch.
func stream(t testing.TB, o Options, path string) string {
	r, err := Open(t.Context(), o, path)
	if err != nil {
		return outcome(nil, err)
	}
	defer r.Close()
	var batches []string
	for {
		batch, err := r.Next()
		if err == io.EOF { //nolint:errorlint // Next must return EOF itself
			return strings.Join(batches, " | ")
		} else if err != nil {
			return outcome(nil, err)
		}
		batches = append(batches, show(batch))
	}
}

// inFolder moves the test to a new folder with the given names and contents, in pairs.
func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		must(t, os.MkdirAll(filepath.Dir(files[i]), 0o755))
		must(t, os.WriteFile(files[i], []byte(files[i+1]), 0o644))
	}
}

// randomSet has values of every magnitude, and rows in 7 classes and 2 views.
func randomSet(t testing.TB, rows, cols int) *Set {
	random := rand.New(rand.NewPCG(1, 2))
	x, labels, views := blas.New(rows, cols), make([]string, rows), make([]string, rows)
	for i := range x.Data {
		x.Data[i] = float32(random.NormFloat64() * []float64{1, 1, 1e-30, 1e-6, 1e9}[random.IntN(5)])
	}
	for i := range rows {
		labels[i], views[i] = fmt.Sprint("p", random.IntN(7)), []string{"photo", "sketch"}[i%2]
	}
	s, err := New(x, labels, views)
	must(t, err)
	return s
}
