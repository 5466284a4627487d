package face

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

func mustParse(t testing.TB, features string, adjust func(*Settings)) Settings {
	t.Helper()
	s, err := Parse(features)
	if err != nil {
		t.Fatal(err)
	}
	if adjust != nil {
		adjust(&s)
	}
	return s
}

func mustOpen(t testing.TB, features string, adjust func(*Settings)) *Extractor {
	t.Helper()
	e, err := Open(mustParse(t, features, adjust))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func mustNew(t *testing.T, features string, set *dataset.Set, adjust func(*Settings)) *Extractor {
	t.Helper()
	e, err := New(t.Context(), mustParse(t, features, adjust), set)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func describeImage(t testing.TB, e *Extractor, img image.Image, landmarks []float32) Description {
	d, err := e.DescribeImage(img, landmarks)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func describeSet(t *testing.T, e *Extractor, set *dataset.Set, options Options) *Result {
	t.Helper()
	result, err := e.Describe(t.Context(), set, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// smallSet has 12 images of 32x32, with the landmarks of their views' angles.
func smallSet() *dataset.Set {
	yaws := []int{-25, 0, 25}
	set := heads.Render(heads.Options{Identities: 4, Yaws: yaws, Repeats: 1})
	for _, view := range set.View {
		set.Images.Landmarks = append(set.Images.Landmarks, turnedFace(float64(yaws[view]), 10, 15.3+12.2i))
	}
	return set
}

func imageOf(set *dataset.Set, row int) *image.Gray {
	return &image.Gray{Pix: set.Images.Pixels[row], Stride: 32, Rect: image.Rect(0, 0, 32, 32)}
}

func writeImages(t *testing.T, images ...image.Image) *dataset.Set {
	t.Helper()
	set, dir := &dataset.Set{Images: &dataset.Images{}}, t.TempDir()
	for i, img := range images {
		f, err := os.Create(filepath.Join(dir, fmt.Sprintf("%d.png", i)))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(png.Encode(f, img), f.Close()); err != nil {
			t.Fatal(err)
		}
		set.Images.Paths = append(set.Images.Paths, f.Name())
	}
	return set
}

const allPlain = "pixels+lbp+hog+patches+hlbp"

func TestAnImageGivesTheSameRowByEveryRoute(t *testing.T) {
	set := smallSet()
	first := mustNew(t, allPlain, set, nil)
	want := describeSet(t, first, set, Options{}).Set

	var loaded Settings
	if stored, err := json.Marshal(first.Settings()); err != nil || json.Unmarshal(stored, &loaded) != nil {
		t.Fatal("the settings do not survive being stored")
	}
	e, err := Open(loaded)
	if err != nil {
		t.Fatal(err)
	}
	var images []image.Image
	var group sync.WaitGroup
	for row := range set.Label {
		images = append(images, imageOf(set, row))
		group.Go(func() {
			if d, err := e.DescribeImage(imageOf(set, row), set.Images.Landmarks[row]); err != nil || !slices.Equal(d.X, want.X[0].Row(row)) {
				t.Errorf("image %d differs on its own: %v", row, err)
			}
		})
	}
	group.Wait()

	files := writeImages(t, images...)
	files.Images.Landmarks, files.Name = set.Images.Landmarks, set.Name
	pool.SetThreads(1)
	defer pool.SetThreads(0)
	var x []float32
	var names []string
	var progress []int
	for batch, err := range e.Batches(t.Context(), files, 5, Options{Progress: func(done, total int) { progress = append(progress, done, total) }}) {
		if err != nil {
			t.Fatal(err)
		}
		x, names = append(x, batch.Set.X[0].Data...), append(names, batch.Set.Name...)
	}
	if !slices.Equal(x, want.X[0].Data) || !slices.Equal(names, set.Name) || !slices.Equal(progress[20:], []int{11, 12, 12, 12}) {
		t.Errorf("batches of files differ from the array; progress was %v", progress)
	}
}

func TestDescriptorsCountEqually(t *testing.T) {
	set := smallSet()
	for _, average := range []bool{false, true} {
		e := mustNew(t, allPlain, set, func(s *Settings) { s.MirrorAverage = average })
		row := describeSet(t, e, set, Options{}).Set.X[0].Row(0)
		for i, b := range e.blocks {
			width := b.length
			if squares := kernels.Dot(row[:width], row[:width]); !(math.Abs(squares-0.2) < 1e-5) {
				t.Errorf("descriptor %d has %g of the row", i, squares)
			}
			row = row[width:]
		}
	}
	blank := describeImage(t, mustNew(t, "pixels+hog", set, nil), image.NewGray(image.Rect(0, 0, 9, 9)), nil)
	assertClose(t, "a blank image", blank.X, make([]float32, len(blank.X)), 0)
}

func TestImageTypesAgree(t *testing.T) {
	grey := noise(20, 20, 256, 1)
	e := mustOpen(t, "pixels", func(s *Settings) { s.Width, s.Height = 20, 20 })
	shifted, ink := image.NewRGBA(grey.Rect.Add(image.Pt(7, -3))), image.NewNRGBA(grey.Rect)
	for i, level := range grey.Pix {
		shifted.Set(7+i%20, i/20-3, color.Gray{level})
		ink.Pix[4*i+3] = 255 - level // black lines on nothing
	}
	for name, img := range map[string]image.Image{
		"colour": shifted, "transparent": ink, "part": window(grey, grey.Rect.Inset(-2)).SubImage(image.Rect(2, 2, 22, 22)),
	} {
		assertClose(t, name, describeImage(t, e, img, nil).X, describeImage(t, e, grey, nil).X, 1e-6)
	}
}

func TestSizeIsThatOfTheMedianImage(t *testing.T) {
	set := writeImages(t, noise(9, 9, 2, 1), noise(300, 300, 2, 1), noise(200, 250, 2, 1))
	if got := mustNew(t, "hog", set, nil).Settings().String(); got != "hog at 102x128" {
		t.Errorf("got %s", got)
	}
	if got := mustNew(t, "pixels", set, func(s *Settings) { s.Width, s.Height = 5, 6 }).Width(); got != 30 {
		t.Errorf("a given size of 5x6 gave %d columns", got)
	}
	if s := mustNew(t, "hog", smallSet(), nil).Settings(); s.Width != 32 || s.Landmarks != 0 {
		t.Errorf("got %s, asking for %d landmarks that it does not use", s, s.Landmarks)
	}
}

func mirrorLandmarks(landmarks []float32) (mirrored []float32) {
	for _, partner := range keyPointPartners {
		mirrored = append(mirrored, 31-landmarks[2*partner], landmarks[2*partner+1])
	}
	return mirrored
}

func TestMirrorAugmentation(t *testing.T) {
	set := smallSet()
	e := mustNew(t, allPlain, set, func(s *Settings) { s.Mirror = true })
	if result := describeSet(t, e, set, Options{}); len(result.Rows) != 12 || result.Mirrored != 0 {
		t.Error("mirror images were added outside training")
	}
	result := describeSet(t, e, set, Options{Training: true, Grey: true})
	if out := result.Set; result.Mirrored != 12 || result.Rows[15] != 3 || out.Label[15] != 1 || out.Views[out.View[15]] != "+25" {
		t.Fatalf("got %d mirror images, from rows %v in views %v", result.Mirrored, result.Rows, out.View)
	}
	mirrored := mirrorGrey(imageOf(set, 3))
	assertClose(t, "row", result.Set.X[0].Row(15), describeImage(t, e, mirrored, mirrorLandmarks(set.Images.Landmarks[3])).X, 1e-6)
	if got, want := result.Grey.Row(15)[32*16+10], float32(imageOf(set, 3).GrayAt(21, 16).Y)/255; got != want {
		t.Errorf("a mirrored grey level is %g, want %g", got, want)
	}

	set.Views = []string{"a", "left", "b"}
	e = mustNew(t, "pixels", set, func(s *Settings) { s.Mirror, s.MirrorViews = true, map[string]string{"b": "a"} })
	out := describeSet(t, e, set, Options{Training: true}).Set
	if !slices.Equal(out.Views, []string{"a", "left", "b", "right"}) || !slices.Equal(out.View[12:15], []int{2, 3, 0}) || set.View[0] != 0 {
		t.Errorf("got views %q, %v", out.Views, out.View)
	}
	for want, pairs := range map[string]map[string]string{"neither": {"x": "y"}, "two mirror images": {"a": "b", "b": "left"}} {
		_, err := New(t.Context(), mustParse(t, "pixels", func(s *Settings) { s.MirrorViews = pairs }), set)
		assertError(t, err, want)
	}
}

func TestMirrorAverageIgnoresMirroring(t *testing.T) {
	set := smallSet()
	e := mustNew(t, allPlain, set, func(s *Settings) { s.MirrorAverage = true })
	img, landmarks := imageOf(set, 0), set.Images.Landmarks[0]
	assertClose(t, "row", describeImage(t, e, mirrorGrey(img), mirrorLandmarks(landmarks)).X, describeImage(t, e, img, landmarks).X, 1e-6)
}

func TestYawBinsAreViewsWhereThereAreNone(t *testing.T) {
	set := smallSet()
	withBins := func(s *Settings) { s.YawBins, s.Mirror = YawBins(7), true }
	if bins := mustNew(t, "pixels", set, withBins).Settings().YawBins; bins != nil {
		t.Errorf("the bins %v replaced the data's own views", bins)
	}
	set.View, set.Views = nil, nil
	e := mustNew(t, "pixels", set, withBins)
	out := describeSet(t, e, set, Options{Training: true}).Set
	if !slices.Equal(out.Views, []string{"-20", "0", "+20"}) || !slices.Equal(out.View[9:15], []int{0, 1, 2, 2, 1, 0}) {
		t.Errorf("got views %q, %v", out.Views, out.View)
	}
	if d := describeImage(t, e, imageOf(set, 0), turnedFace(60, 10, 16+12i)); d.View != "+20" || math.Round(d.Yaw) != 60 {
		t.Errorf("a yaw that training never saw came out as %g, in view %q", d.Yaw, d.View)
	}
}

func TestFaultsNameTheImage(t *testing.T) {
	e := mustNew(t, "patches", smallSet(), func(s *Settings) { s.YawBins = nil })
	for want, damage := range map[string]func(*dataset.Set){
		"no images":       func(s *dataset.Set) { s.Images = nil },
		"1 to 4 channels": func(s *dataset.Set) { s.Images.Channels = 32 },
		"landmarks for 2": func(s *dataset.Set) { s.Images.Landmarks = s.Images.Landmarks[:2] },
		"head0001_-25_1: the image needs 5 landmarks":   func(s *dataset.Set) { s.Images.Landmarks = nil },
		"head0001_0_1: landmark 2, at (900, 12.":        func(s *dataset.Set) { s.Images.Landmarks[1][2], s.Images.Landmarks[7] = 900, nil },
		"head0001_0_1: landmark 1, at (NaN":             func(s *dataset.Set) { s.Images.Landmarks[1][0] = float32(math.NaN()) },
		"head0001_0_1: every landmark is within a pixe": func(s *dataset.Set) { s.Images.Landmarks[1] = turnedFace(0, 0.3, 0.5+0.3i) },
		"image 3: the image has 0 values":               func(s *dataset.Set) { s.Images.Pixels[2], s.Name = nil, nil },
	} {
		set := smallSet()
		damage(set)
		_, err := e.Describe(t.Context(), set, Options{SkipFaceless: true})
		assertError(t, err, want)
		for _, err = range e.Batches(t.Context(), set, 2, Options{}) { //nolint:revive // only the last matters
		}
		assertError(t, err, want)
	}

	set := smallSet()
	set.Images.Landmarks[1] = nil
	_, err := New(t.Context(), mustParse(t, "patches", nil), set)
	assertError(t, err, "head0001_0_1: the image lacks some of the 5 landmarks")

	files := writeImages(t, noise(9, 9, 9, 1), noise(9, 9, 9, 1))
	e = mustNew(t, "pixels", files, nil)
	for _, length := range []int64{50, 3} {
		if err := os.Truncate(files.Images.Paths[1], length); err != nil {
			t.Fatal(err)
		}
		_, err = e.Describe(t.Context(), files, Options{})
		assertError(t, err, "1.png: ")
		_, err = ReadImage(files.Images.Paths[1])
		assertError(t, err, "1.png: ")
	}
	_, err = New(t.Context(), mustParse(t, "pixels", nil), files)
	assertError(t, err, "1.png: not a JPEG")
}

func TestASetTooLargeForMemoryIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the available memory is known only on Linux")
	}
	e := mustOpen(t, "pixels+pixels+pixels+pixels", func(s *Settings) { s.Width, s.Height = maxSide, maxSide })
	_, err := e.Describe(t.Context(), &dataset.Set{Images: &dataset.Images{Paths: make([]string, 1<<20)}}, Options{})
	assertError(t, err, "use a smaller image size")
}

func TestCancellation(t *testing.T) {
	set := smallSet()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := mustNew(t, "hog", set, nil).Describe(ctx, set, Options{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSheet(t *testing.T) {
	nan := float32(math.NaN())
	sheet := Sheet(2, 1, blas.Wrap(2, 2, []float32{0, 0.5, 0.2, 0.2}), blas.Wrap(2, 2, []float32{-1, 2, nan, 0.4}))
	got := [][]uint8{greyRow(sheet, 10)[10:16], greyRow(sheet, 21)[10:16]}
	if want := [][]uint8{{0, 128, 255, 255, 0, 255}, {51, 51, 255, 255, 255, 102}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
