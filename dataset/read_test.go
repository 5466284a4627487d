package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// usual is what most of the files in testdata hold.
const usual = "/1/ 0 1 2 | /1/ 3 4 5 | /2/ 6 7 8 | /2/ 9 10 11"

func TestArrays(t *testing.T) {
	var types []string
	for view := range 13 {
		types = append(types, strings.ReplaceAll(usual, "/ ", fmt.Sprintf("/%d ", view)))
	}
	for _, c := range []struct {
		file, want string
		options    Options
	}{
		{"fortran.npy", usual, Options{Labels: "testdata/labels.npy"}},
		{"fortran.npy", usual, Options{Labels: "testdata/rows.mat"}},
		{"fortran.npy", "// 0 3 6 9 | // 1 4 7 10 | // 2 5 8 11", Options{Samples: "columns"}},
		{"fortran.npy", "2// 3 4 5 | 4// 9 10 11", Options{Shard: Shard{1, 2}}},
		{"vector.npy", "// 3 4 5", Options{}},
		{"vector.npy", "!it has 1 rows, but testdata/labels.npy has 4 labels", Options{Labels: "testdata/labels.npy"}},
		{"types.npz", strings.Join(types, " | "), Options{}},
		{"text.npz", "1152921504606846977/007/-15 0 1 2 | 1152921504606846977/7/22.5 3 4 5 | " +
			"1152921504606846978/Zoë/-30 6 7 8 | 1152921504606846978/Zoë/0 9 10 11", Options{}},
		{"unnamed.npz", usual, Options{}},
		{"onehot.npz", usual, Options{}},
		{"onehot.npz", "!one label for each row", Options{Label: "other"}},
		{"split.npz", "!x_train (4 x 3), y_train (4), x_test (2 x 3), y_test (2); choose with --feature-columns", Options{}},
		{"split.npz", usual, Options{Features: []string{"x_train"}}},
		{"split.npz", "!y_test (2) does not fit the 4 rows", Options{Features: []string{"x_train"}, Label: "y_test"}},
		{"split.npz", "!--label-column: there is no array", Options{Label: "who"}},
		{"pickled.npz", "!astype(str)", Options{}},
		{"pickled.npz", usual, Options{Ignore: []string{"label"}, Labels: "testdata/labels.npy"}},
		{"pickled.npz", "!neither a real number", Options{Ignore: []string{"label"}, Features: []string{"extra"}}},
		{"nan.npz", `!nan.npz: view "b", row 3, column 2: the value is NaN`, Options{}},
		{"images.npz", "// 4x5x3 [0 20 40 1 21 41] [1 2 3 4]", Options{}},
		{"images.npz", "// 2x2x1 [0 85 170 255] [1 2 3 4]", Options{Features: []string{"deep"}}},
		{"rows.mat", usual, Options{}},
		{"rows.mat", "!complex", Options{Features: []string{"z"}}},
		{"columns.mat", usual, Options{}},
		{"sparse.mat", usual, Options{}},
		{"struct.mat", "a/1/ 0 1 2 | bé/1/ 3 4 5 | c/2/ 6 7 8 | d/2/ 9 10 11", Options{}},
		{"cells.mat", strings.ReplaceAll(usual, "/ ", "/1 ") + " | /1/2 3 4 | /2/2 6 7 | /2/2 9 10", Options{}},
		{"numbered.mat", strings.ReplaceAll(usual, "/ ", "/X1 ") + " | /1/X2 0 1 | /1/X2 3 4 | /2/X2 6 7 | /2/X2 9 10", Options{Labels: "testdata/labels.npy"}},
		{"square.mat", "!--samples rows or --samples columns", Options{}},
		{"square.mat", "/1/ 0 3 6 | /1/ 1 4 7 | /2/ 2 5 8", Options{Samples: "columns"}},
		{"images.mat", "/1/ 2x3x1 [0 1 2 3 4 5] | /1/ 2x3x1 [6 7 8 9 10 11] | /2/ 2x3x1 [12 13 14 15 16 17] | /2/ 2x3x1 [18 19 20 21 22 23]", Options{}},
		{"sparse.npz", "!toarray()", Options{}},
		{"absent.npz", "!testdata/absent.npz: no such file", Options{}},
	} {
		t.Run(c.file, func(t *testing.T) {
			expect(t, outcome(Read(c.options, "testdata/"+c.file)), c.want)
			expect(t, stream(t, c.options, "testdata/"+c.file), c.want)
		})
	}
}

func TestTruncatedFilesAreErrors(t *testing.T) {
	for _, file := range []string{"fortran.npy", "text.npz", "columns.mat", "cells.mat"} {
		data, err := os.ReadFile("testdata/" + file)
		must(t, err)
		for _, size := range []int{9, 100, len(data) / 2, len(data) - 9} {
			expect(t, outcome(readBytes(Options{Format: extensionOf(file)}, data[:size])), "!truncated")
		}
	}
}

func TestFolders(t *testing.T) {
	inFolder(t, "p/s10/1.pgm", "", "p/s2/10.PNG", "", "p/s2/2.jpg", "", "p/s2/.DS_Store", "", "p/s2/._2.jpg", "", "p/s2/Thumbs.db", "",
		"p/s2/3.heic", "", "p/cover.jpg", "", "p/.cache/1.jpg", "", "q/s2/left/1.jpg", "", "q/s2/right/1.jpg", "", "empty/README", "")
	must(t, os.Symlink("..", "p/s2/loop"))
	must(t, os.Symlink("s10", "p/s11"))
	notes := 0
	expect(t, outcome(Read(Options{Note: func(string) { notes++ }}, "p")), "s2/2.jpg/s2/ | s2/10.PNG/s2/ | s10/1.pgm/s10/ | s11/1.pgm/s11/")
	if notes != 2 {
		t.Errorf("%d notes, want one for the HEIC image and one for the cover", notes)
	}
	expect(t, stream(t, Options{}, "p/s10"), "1.pgm//")
	expect(t, outcome(Read(Options{View: "subfolder"}, "q")), "s2/left/1.jpg/s2/left | s2/right/1.jpg/s2/right")
	expect(t, outcome(Read(Options{}, "q/s2/right", "q/s2/left")), "1.jpg//left | 1.jpg//right")
	expect(t, outcome(Read(Options{}, "p/cover.jpg", "p/s2/2.jpg")), "p/cover.jpg// | p/s2/2.jpg//")
	expect(t, outcome(Read(Options{View: "subfolder"}, "p")), "!PERSON/VIEW/IMAGE")
	expect(t, outcome(Read(Options{}, "empty")), "!no images")
	expect(t, outcome(Read(Options{}, "p/s2/3.heic")), "!convert it")
}

func TestSeveralFiles(t *testing.T) {
	inFolder(t, "set-b.csv", "label,u\nx,1\ny,2\n", "set-a.csv", "3,4\n5,6\n", "labels.txt", "Ann Lee\nBo\n", "numbers.txt", "7\n8\n",
		"named.csv", "name,u\nq,1\np,2\n", "by-name.csv", "name,person,view\np,Ann,l\nq,Bo,r\nr,Cy,r\n", "one.csv", "1,2\n",
		"series.csv", ",0\n0,7\n1,8\n", "views.csv", "view,u\nl,1\n", "wide.csv", "view,u,v\nr,1,2\n",
		"sorted.csv", "name,label,u\np,Ann,3\nq,Bo,4\n", "other.csv", "name,u\nq,1\nr,2\n")
	for _, c := range []struct{ paths, labels, want string }{
		{"set-b.csv set-a.csv", "", "/x/a 3 4 | /y/a 5 6 | /x/b 1 | /y/b 2"},
		{"photo=set-a.csv", "labels.txt", "/Ann Lee/photo 3 4 | /Bo/photo 5 6"},
		{"set-a.csv", "series.csv", "/7/ 3 4 | /8/ 5 6"},
		{"named.csv", "by-name.csv", "q/Bo/r 1 | p/Ann/l 2"},
		{"a=sorted.csv b=named.csv", "", "p/Ann/a 3 | q/Bo/a 4 | q/Bo/b 1 | p/Ann/b 2"},
		{"a=sorted.csv b=other.csv", "", `!does not give one to the name "r"`},
		{"views.csv views.csv", "", "//l 1 | //l 1"},
		{"set-a.csv", "by-name.csv", "!it has 2 rows, but by-name.csv has 3 labels"},
		{"set-a.csv", "one.csv", "!found no labels"},
		{"set-a.csv numbers.txt", "", "!--labels"},
		{"set-b.csv one.csv", "", "!only 2 of the 3 rows have a label"},
		{"views.csv wide.csv", "", "!rows of 1 values cannot be joined with rows of 2"},
		{"one.csv one.csv", "", "!one name"},
		{"", "", "!no data"},
	} {
		expect(t, outcome(Read(Options{Labels: c.labels}, strings.Fields(c.paths)...)), c.want)
	}
	expect(t, stream(t, Options{}, "photo=one.csv"), "//photo 1 2")
}

func TestPublishedFiles(t *testing.T) {
	data := os.Getenv("CROSSVIEW_DATA")
	if data == "" {
		t.Skip("CROSSVIEW_DATA is not set")
	}
	for pattern, want := range map[string]string{
		"../formats/100Leaves.mat": "100 classes 1600x64 1600x64 1600x64",
		"../formats/NGs_*.mat":     "5 classes 265x2000 284x2000 279x2000",
		"../formats/Yale_*.mat":    "15 classes 165x1024",
		"../formats/my_UCI.mat":    "10 classes 2000x240 2000x76 2000x6",
		"../formats/tr45_*.mat":    "10 classes 690x8261",
		"../formats/webkb.mat":     "4 classes 203x1703 203x230 203x230",
		"../formats/valid.npz":     "20 classes 100x0",
		"../formats/data_*.npy":    "0 classes 2x3",
		"../formats/synthetic_*":   "!-v7",
		"mfeat/*.csv":              "10 classes 2000x216 2000x76 2000x64 2000x6 2000x240 2000x47",
		"cuhk/train.csv":           "88 classes 88x0 88x0",
		"orl":                      "40 classes 400x0",
	} {
		paths, _ := filepath.Glob(filepath.Join(data, pattern))
		s, err := Read(Options{}, paths...)
		if err != nil {
			expect(t, outcome(nil, err), want)
			continue
		}
		got := fmt.Sprint(len(s.Classes), " classes")
		for _, view := range s.Summary().Views {
			got += fmt.Sprintf(" %dx%d", view.Rows, view.Width)
		}
		expect(t, got, want)
	}
}
