package main

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/heads"
)

func TestEachPhotographIsInOneView(t *testing.T) {
	for name, change := range map[string]func(*image.Gray, int) *image.Gray{"coarsened": coarsened, "halved": halved} {
		source := heads.Render(heads.Options{Identities: 3, Yaws: []int{0}, Repeats: mostPhotos + 1})
		source = source.Subset(slices.Concat([]int{0, 1, 2}, []int{9, 10, 11, 12, 13}, []int{18, 19, 20, 21, 22, 23, 24, 25, 26}))
		set := inTwoViews(source, []string{"a", "b"}, change)
		if err := set.Validate(); err != nil {
			t.Fatal(err)
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(set.Name)))
		if s := set.Summary(); len(distinct) != 5+mostPhotos || s.Rows != len(distinct) || s.Views[0].Classes != 2 || s.Views[1].Classes != 2 {
			t.Errorf("%s: %d photographs in %+v", name, len(distinct), s)
		}
	}
}

func TestHalves(t *testing.T) {
	photo := &image.Gray{Pix: []uint8{1, 2, 3, 4, 5, 6, 7, 8}, Stride: 4, Rect: image.Rect(0, 0, 4, 2)}
	if left, right := halved(photo, 0).Pix, halved(photo, 1).Pix; !slices.Equal(left, []uint8{1, 2, 5, 6}) || !slices.Equal(right, []uint8{3, 4, 7, 8}) {
		t.Errorf("got %v and %v", left, right)
	}
}

func TestTableOnASyntheticStandIn(t *testing.T) {
	folder := t.TempDir()
	set := heads.Render(heads.Options{Identities: 24, Yaws: []int{0, 60}, Size: 12})
	if err := dataset.Write(dataset.WriteOptions{}, filepath.Join(folder, "imm.npz"), set); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := run(t.Context(), []string{"-data", folder, "-tasks", "imm,orl,wiki", "-open", "-columns", "input,linear,dcan,dcan-one", "-splits", "2"}, &out)
	if err == nil || !strings.Contains(err.Error(), "wiki") || strings.Contains(out.String(), "ORL") {
		t.Errorf("got %v, want an error for the missing wiki alone", err)
	}
	for _, words := range []string{"| Input alone | Best linear | DCAN | DCAN, one layer |", "| 2 splits |", "% over 1 |", "| failed |", "Seconds"} {
		if !strings.Contains(out.String(), words) {
			t.Errorf("%q is missing from:\n%s", words, &out)
		}
	}
	if err := run(t.Context(), []string{"-tasks", "none"}, &out); err == nil {
		t.Error("an unknown task was accepted")
	}
}

func TestTasksLoad(t *testing.T) {
	folder := os.Getenv("CROSSVIEW_DATA")
	if folder == "" {
		t.Skip("CROSSVIEW_DATA is not set")
	}
	for _, task := range tasks() {
		set, err := task.load(folder)
		if err == nil {
			err = set.Validate()
		}
		if err != nil {
			t.Fatalf("%s: %v", task.name, err)
		}
		t.Logf("%s: %+v", task.name, set.Summary().Views)
	}
}
