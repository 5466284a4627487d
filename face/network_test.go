package face

import (
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// fakeRuntime stands in for ONNX Runtime; face/onnx tests the real one. Its CNN
// returns the red channel. Its detector finds as many faces as the level of the
// first pixel, with the key points of fakeFace.
type fakeRuntime struct{}

var fakeFace = fitTemplate(arcFaceTemplate, arcFaceSide, 32, 32)

func (f fakeRuntime) LoadCNN([]byte) (Network, error)       { return f, nil }
func (f fakeRuntime) LoadDetector([]byte) (Detector, error) { return f, nil }
func (fakeRuntime) InputSize() (int, int)                   { return 32, 32 }
func (fakeRuntime) Close() error                            { return nil }

func (fakeRuntime) Describe(img *image.RGBA, _ *CNN) (red []float32, _ error) {
	for pixel := range slices.Chunk(img.Pix, 4) {
		red = append(red, float32(math.Sqrt(254-float64(pixel[0])))) // NaN for white
	}
	return red, nil
}

func (fakeRuntime) Detect(img image.Image) ([][]float32, error) {
	level, _, _, _ := img.At(0, 0).RGBA()
	return slices.Repeat([][]float32{fakeFace}, int(level>>8)), nil
}

func networkFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "net.onnx")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func useFakeRuntime(t *testing.T) {
	Register(fakeRuntime{})
	t.Cleanup(func() { Register(noRuntime{}) })
}

func withFaces(count int) *image.Gray {
	img := noise(32, 32, 250, uint64(count))
	img.Pix[0] = uint8(count)
	return img
}

func TestNetworksNeedTheImport(t *testing.T) {
	path := networkFile(t, "a")
	_, err := New(t.Context(), mustParse(t, "onnx:"+path, nil), smallSet())
	assertError(t, err, "crossview/face/onnx")
	_, err = New(t.Context(), mustParse(t, "hog", func(s *Settings) { s.Detector.Path = path }), smallSet())
	assertError(t, err, "crossview/face/onnx")
}

func TestNetworkIsKnownByItsHash(t *testing.T) {
	useFakeRuntime(t)
	path := networkFile(t, "abc")
	settings := mustNew(t, "onnx:"+path+",preset=raw", smallSet(), nil).Settings()
	if got := settings.Descriptors[0].CNN.SHA256; got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got the hash %s", got)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	_, err := Open(settings)
	assertError(t, err, "cannot find the network")
	other, same := filepath.Dir(networkFile(t, "abd")), filepath.Dir(networkFile(t, "abc"))
	_, err = Open(settings, other)
	assertError(t, err, "is not the network used in training")
	t.Setenv(networksVariable, same)
	if e, err := Open(settings, other); err != nil || e.Close() != nil || e.Settings().String() != "onnx:net.onnx,preset=raw" {
		t.Errorf("the moved network was not found: %v", err)
	}
}

func TestNetworkInputIsAlignedAndMirrored(t *testing.T) {
	useFakeRuntime(t)
	features := "onnx:" + networkFile(t, "a") + ",preset=raw"
	sized := func(s *Settings) { s.Width, s.Height = 32, 32 }
	img := withFaces(1)
	plain := mustOpen(t, features, sized)

	moved := slices.Clone(fakeFace)
	for i := range moved {
		moved[i] += 3
	}
	aligning := mustOpen(t, features, func(s *Settings) { sized(s); s.Landmarks = 5 })
	assertClose(t, "aligned", describeImage(t, aligning, window(img, img.Rect.Inset(-3)), moved).X, describeImage(t, plain, img, nil).X, 1e-3)

	set := writeImages(t, img)
	result := describeSet(t, mustNew(t, features, set, func(s *Settings) { s.Mirror = true }), set, Options{Training: true})
	assertClose(t, "mirrored", result.Set.X[0].Row(1), describeImage(t, plain, mirrorGrey(img), nil).X, 0)

	_, err := plain.DescribeImage(mapLevels(img, func(int) int { return 255 }), nil)
	assertError(t, err, "net.onnx did not return 1024 finite values")
}

func TestImagesWithoutAFaceAreNamed(t *testing.T) {
	useFakeRuntime(t)
	set := writeImages(t, withFaces(0), withFaces(1), withFaces(0), withFaces(2))
	set.Label, set.Classes = []int{0, 0, 1, 1}, []string{"a", "b"}
	paths := set.Images.Paths
	e := mustNew(t, "pixels+patches", set, func(s *Settings) { s.Detector.Path, s.Mirror = networkFile(t, "a"), true })

	_, err := e.Describe(t.Context(), set, Options{})
	assertError(t, err, "no face found in 2 images: "+paths[0]+", "+paths[2])
	if !errors.Is(err, ErrNoFace) {
		t.Error("the error is not ErrNoFace")
	}

	result := describeSet(t, e, set, Options{SkipFaceless: true, Training: true})
	if !slices.Equal(result.Skipped, []string{paths[0], paths[2]}) || !slices.Equal(result.Crowded, paths[3:]) ||
		!slices.Equal(result.Rows, []int{1, 3, 1, 3}) || !slices.Equal(result.Set.Label, []int{0, 1, 0, 1}) {
		t.Errorf("got %+v", result)
	}
	assertClose(t, "a kept row", result.Set.X[0].Row(1), describeImage(t, e, withFaces(2), nil).X, 0)

	_, err = e.Describe(t.Context(), writeImages(t, withFaces(0)), Options{SkipFaceless: true})
	assertError(t, err, "0.png: no face found")
}
