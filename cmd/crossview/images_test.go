package main

import (
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/internal/heads"
)

// writePhotos writes a folder for each of some synthetic heads, p0 and onwards, with 0.png to 2.png.
func writePhotos(t *testing.T, folder string, seed uint64, people int) {
	t.Helper()
	const size = 16
	set := heads.Render(heads.Options{Identities: people, Yaws: []int{0, 10, 20}, Repeats: 1, Size: size, Seed: seed})
	for i, pixels := range set.Images.Pixels {
		path := filepath.Join(folder, fmt.Sprint("p", i/3), fmt.Sprint(i%3, ".png"))
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		var encoded strings.Builder
		must(t, png.Encode(&encoded, &image.Gray{Pix: pixels, Stride: size, Rect: image.Rect(0, 0, size, size)}))
		writeFile(t, path, encoded.String())
	}
}

func TestEveryCommandTakesImages(t *testing.T) {
	t.Chdir(t.TempDir())
	writePhotos(t, "photos", 0, 8)
	writePhotos(t, "others", 1, 8)
	succeed(t, "train photos -o m --method lda --validate none --features hog+pixels --size 12x14 --mirror")
	contains(t, succeed(t, "inspect m").stdout, "hog+pixels", "12x14", "48 rows of 8 classes")
	contains(t, succeed(t, "inspect photos").stdout, "image files", "24")

	succeed(t, "encode m others -o direct.npz")
	contains(t, succeed(t, "features others --model m -o rows.npz").stdout, "24 rows", "12x14")
	succeed(t, "features others --features hog+pixels --size 12x14 -o same.npz")
	sameRows(t, readSet(t, "same.npz"), readSet(t, "rows.npz"))
	succeed(t, "encode m rows.npz -o indirect.npz")
	sameRows(t, readSet(t, "indirect.npz"), readSet(t, "direct.npz"))

	succeed(t, "calibrate m others --far 0.05 --new-people")
	succeed(t, "gallery add m g others")
	contains(t, succeed(t, "identify m g others/p3/1.png others/p5/0.png").stdout, ",1,p3,", ",1,p5,")
	contains(t, succeed(t, "verify m others/p3/1.png others/p3/1.png").stdout, "same")
	contains(t, succeed(t, "export m -o m.onnx").stderr, "not images")

	writeFile(t, "others/p2/1.png", "no image")
	fail(t, exitFailure, "encode m others -o out.csv", "p2/1.png")
	succeed(t, "encode m others -o out.csv --rejects rejects.csv")
	if contains(t, readFile(t, "rejects.csv"), "p2/1.png"); readSet(t, "out.csv").Len() != 23 {
		t.Error("a good image was left out")
	}
}

func TestMirrorAverageIsADefaultThatCanBeTurnedOff(t *testing.T) {
	t.Chdir(t.TempDir())
	writePhotos(t, "photos", 0, 3)
	for flag, want := range map[string]bool{"": true, "--mirror-average=false": false} {
		succeed(t, "train photos -o m --method pca --validate none --features lbp "+flag)
		if got := strings.Contains(succeed(t, "inspect m --json").stdout, "mirror_average"); got != want {
			t.Errorf("with %q it is %v", flag, got)
		}
	}
}

func TestFeaturesNeedImages(t *testing.T) {
	workspace(t)
	fail(t, exitFailure, "features test.csv -o x.npz", "not images")
	fail(t, exitFailure, "features test.csv -o x.npz --model m", "not trained on images")
	fail(t, exitFailure, "train train.csv -o x --features hog", "not images")
	fail(t, exitUsage, "features test.csv -o x.npz --model m --size 32", "size")
	fail(t, exitUsage, "features test.csv -o x.npz --yaw-bins 0", "1 to 9")
	missing(t, "x.npz")
}

func TestFrontalizeDrawsASheetOrWritesRows(t *testing.T) {
	workspace(t)
	writePhotos(t, "photos", 0, 4)
	succeed(t, "train photos -o sme --method sme --preset paper --iterations 5")
	contains(t, succeed(t, "frontalize sme photos -o faces.png --limit 1").stdout, "1 of 12")
	sheet, err := png.Decode(strings.NewReader(readFile(t, "faces.png")))
	must(t, err)
	if size := sheet.Bounds().Size(); size.X/16 != 4 || size.Y/16 != 2 { // three faces and their margins
		t.Errorf("the sheet is %v", size)
	}
	succeed(t, "frontalize sme photos -o faces.npz")
	if x := readSet(t, "faces.npz").X[0]; x.Rows != 12 || x.Cols != 256 {
		t.Errorf("got %d x %d", x.Rows, x.Cols)
	}
	fail(t, exitFailure, "frontalize sme photos -o faces.jpg", ".png")
	fail(t, exitFailure, "frontalize m test.csv -o faces.png", "sme")

	succeed(t, "train train.csv -o rows --method sme --preset paper --iterations 5 --reference-view side")
	fail(t, exitFailure, "frontalize rows test.csv -o faces.png", "--size")
	succeed(t, "frontalize rows test.csv -o faces.png --size 3x4")
}
