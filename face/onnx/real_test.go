package onnx

import (
	"fmt"
	"image"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	xdraw "golang.org/x/image/draw"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/kernels"
)

// needRuntime skips without ONNX Runtime, unless the environment says where it is.
func needRuntime(t *testing.T) {
	t.Helper()
	if err := Available(); err != nil && os.Getenv("CROSSVIEW_ONNXRUNTIME") != "" && builtWithCgo {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("skipping the ONNX path: %v", err)
	}
}

func realData(t *testing.T) (data, cnn, detector string) {
	t.Helper()
	needRuntime(t)
	if data = os.Getenv("CROSSVIEW_DATA"); data == "" {
		t.Skip("CROSSVIEW_DATA is not set")
	}
	return data, filepath.Join(data, "..", "models", "dlib_resnet29.onnx"), filepath.Join(data, "..", "models", "yunet_n_dynamic.onnx")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRealLFWFoldOne(t *testing.T) {
	data, cnn, detector := realData(t)
	set := &dataset.Set{Images: &dataset.Images{Paths: must(filepath.Glob(filepath.Join(data, "lfw", "fold1", "*", "*.png")))}}
	settings := must(face.Parse("onnx:" + cnn))
	settings.Detector.Path = detector
	e := must(face.New(t.Context(), settings, set))
	defer e.Close()
	x := must(e.Describe(t.Context(), set, face.Options{})).Set.X[0]
	row := func(person, number string) []float32 {
		path := filepath.Join(data, "lfw", "fold1", person, fmt.Sprintf("%s_%04d.png", person, must(strconv.Atoi(number))))
		return x.Row(slices.Index(set.Images.Paths, path))
	}
	var same, different []float64
	for _, line := range strings.Split(string(must(os.ReadFile(filepath.Join(data, "lfw", "pairs.txt")))), "\n")[1:601] {
		if f := strings.Fields(line); len(f) == 3 {
			same = append(same, kernels.Dot(row(f[0], f[1]), row(f[0], f[2])))
		} else {
			different = append(different, kernels.Dot(row(f[0], f[1]), row(f[2], f[3])))
		}
	}
	slices.Sort(same)
	slices.Sort(different)
	mistakes := 0 // of each kind
	for same[mistakes] <= different[len(different)-1-mistakes] {
		mistakes++
	}
	rate := float64(mistakes) / float64(len(same))
	if t.Logf("equal error rate %.1f%%", 100*rate); rate > 0.04 {
		t.Error("that is above 4%")
	}
}

func TestRealFacesOfAnySizeAreFound(t *testing.T) {
	data, _, path := realData(t)
	detector := must(faceRuntime{}.LoadDetector(must(os.ReadFile(path))))
	defer detector.Close()
	photo := must(face.ReadImage(filepath.Join(data, "cuhk", "train", "photo", "f-005-01.jpg")))
	want := must(detector.Detect(photo))[0]
	for _, scale := range []int{1, 3, 8} {
		scene := image.NewRGBA(image.Rect(0, 0, 3000, 2200))
		draw.Draw(scene, scene.Rect, image.White, image.Point{}, draw.Src)
		if faces := must(detector.Detect(scene)); len(faces) > 0 {
			t.Fatal("found a face in a blank image")
		}
		draw.Draw(scene, photo.Bounds().Add(image.Pt(20, 20)), photo, image.Point{}, draw.Src) // a bystander
		corner := image.Pt(1200, 150)
		xdraw.BiLinear.Scale(scene, image.Rectangle{Min: corner, Max: corner.Add(photo.Bounds().Max.Mul(scale))}, photo, photo.Bounds(), draw.Src, nil)
		for i, got := range must(detector.Detect(scene))[0] {
			if inPhoto := (got - float32([2]int{corner.X, corner.Y}[i%2])) / float32(scale); math.Abs(float64(inPhoto-want[i])) > 6 {
				t.Errorf("at scale %d, coordinate %d is %g in the photo, want %g", scale, i, inPhoto, want[i])
			}
		}
	}
}
