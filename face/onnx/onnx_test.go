package onnx

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/onnxfile"
	"github.com/crossview-ml/crossview/kernels"
)

func assertError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func near(got, want []float32, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance })
}

func save(t *testing.T, file []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "net.onnx")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// echo builds a network that returns its input, and also its negative if asked.
func echo(negative bool, shape ...int) []byte {
	var g onnxfile.Graph
	x := g.Input("image", shape...)
	g.Output("same", g.Op("Identity", x), shape...)
	if negative {
		g.Output("negative", g.Op("Neg", x), shape...)
	}
	return g.File(nil)
}

func open(features string, detector string) (*face.Extractor, error) {
	settings := must(face.Parse(features))
	settings.Width, settings.Height, settings.Detector.Path = 16, 16, detector
	return face.Open(settings)
}

func TestSession(t *testing.T) {
	needRuntime(t)
	s := must(Load(echo(true, -1, 2)))
	defer s.Close()
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			outputs, err := s.Run(Tensor{Shape: []int{2, 2}, Data: []float32{1, 2, 3, float32(i)}})
			if got := outputs["negative"]; err != nil || !slices.Equal(got.Shape, []int{2, 2}) || !slices.Equal(got.Data, []float32{-1, -2, -3, float32(-i)}) {
				t.Errorf("got %v, %v", outputs, err)
			}
		})
	}
	group.Wait()
	_, err := s.Run(Tensor{Shape: []int{2, 2}, Data: []float32{1}})
	assertError(t, err, "cannot have 1 values")
	_, err = s.Run(Tensor{Shape: []int{1, 1}, Data: []float32{1}})
	assertError(t, err, "invalid dimensions")
}

func TestCNNSeesWhatTheSettingsSay(t *testing.T) {
	needRuntime(t)
	img := &image.RGBA{Pix: []uint8{10, 20, 30, 255, 40, 50, 60, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	for options, c := range map[string]struct {
		file []byte
		want []float32
	}{
		"preset=raw":                        {echo(false, 1, 3, 1, 2), []float32{10, 40, 20, 50, 30, 60}},
		"order=bgr,mean=1/2/3,scale=1/1/10": {echo(false, -1, 3, 1, 2), []float32{270, 570, 18, 48, 9, 39}},
		"preset=raw,size=2x1":               {echo(false, 1, -1, -1, 3), []float32{10, 20, 30, 40, 50, 60}},
		"mean=8.15":                         {echo(false, 1, 1, 1, 2), []float32{10, 40}},
		"preset=arcface,output=negative":    {echo(true, 1, 3, 1, 2), []float32{117.5, 87.5, 107.5, 77.5, 97.5, 67.5}},
	} {
		e := must(open("onnx:"+save(t, c.file)+","+options, ""))
		kernels.Normalize(c.want, 1)
		if got := must(e.DescribeImage(img, nil)).X; !near(got, c.want, 1e-5) {
			t.Errorf("%s: got %v, want %v", options, got, c.want)
		}
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestUnusableNetworks(t *testing.T) {
	needRuntime(t)
	var twoInputs onnxfile.Graph
	twoInputs.Output("sum", twoInputs.Op("Add", twoInputs.Input("a", 1), twoInputs.Input("b", 1)), 1)
	for want, file := range map[string][]byte{
		"net.onnx: the network file is empty": nil,
		"net.onnx: not a usable ONNX network": []byte("version https://git-lfs"),
		"exactly one input":                   twoInputs.File(nil),
		"has shape [-1 400]":                  echo(false, -1, 400),
		`["same" "negative"]: choose one`:     echo(true, 1, 3, 4, 4),
	} {
		_, err := open("onnx:"+save(t, file)+",preset=raw", "")
		assertError(t, err, want)
	}
	for _, file := range [][]byte{echo(false, 1, 3, -1, -1), echo(false, 7)} {
		if _, err := open("hog", save(t, file)); err == nil {
			t.Error("another network passed as a detector")
		}
	}
}

// toyPoints are the toy detector's key points, in cells from the cell's corner.
var toyPoints = []float32{0.25, 0.25, 0.75, 0.25, 0.5, 0.5, 0.25, 0.75, 0.75, 0.75}

// toyDetector has YuNet's outputs. To it, a red cell of 32 pixels is a face, whose
// box is twice as wide for each 100 of green.
func toyDetector(side int) []byte {
	var g onnxfile.Graph
	x := g.Input("input", 1, 3, side, side)
	for _, stride := range strides {
		means := g.OpWith("AveragePool", []string{x}, onnxfile.Ints("kernel_shape", stride, stride), onnxfile.Ints("strides", stride, stride))
		cells := g.OpWith("Transpose", []string{g.Op("Reshape", means, g.Integers(1, 3, -1))}, onnxfile.Ints("perm", 0, 2, 1))
		head := func(name string, weights, bias []float32) { // weights has rows for blue, green and red
			value := g.Op("Add", g.Op("MatMul", cells, g.Floats(weights, 3, len(bias))), g.Floats(bias, len(bias)))
			g.Output(fmt.Sprintf("%s_%d", name, stride), value, 1, -1, len(bias))
		}
		head("cls", []float32{0, 0, 1.0 / 255}, []float32{0})
		head("obj", make([]float32, 3), []float32{float32(stride / coarsestStride)})
		head("bbox", []float32{6: math.Ln2 / 100, 7: math.Ln2 / 100, 11: 0}, []float32{0.5, 0.5, 0.1, 0.1})
		head("kps", make([]float32, 30), toyPoints)
	}
	return g.File(nil)
}

type square struct {
	x, y, side int
	red, green uint8
}

func scene(side int, squares ...square) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.Draw(img, img.Rect, image.Black, image.Point{}, draw.Src)
	for _, s := range squares {
		fill := image.NewUniform(color.RGBA{R: s.red, G: s.green, A: 255})
		draw.Draw(img, image.Rect(s.x, s.y, s.x+s.side, s.y+s.side), fill, image.Point{}, draw.Src)
	}
	return img
}

func (s square) points() (points []float32) {
	for i, p := range toyPoints {
		points = append(points, float32([2]int{s.x, s.y}[i%2])+p*float32(s.side)-0.5)
	}
	return points
}

func TestDetector(t *testing.T) {
	needRuntime(t)
	central, corner, large := square{32, 64, 32, 200, 0}, square{96, 0, 32, 255, 0}, square{96, 0, 32, 200, 100}
	strong, weak, doubled := square{32, 32, 32, 255, 160}, square{64, 32, 32, 200, 160}, square{64, 128, 64, 255, 160}
	for name, c := range map[string]struct {
		img  image.Image
		want []square
	}{
		"none":                          {scene(128, square{32, 32, 32, 60, 0}), nil},
		"the central of equals":         {scene(128, central, corner), []square{central, corner}},
		"the larger":                    {scene(128, central, large), []square{large, central}},
		"overlapping boxes are one":     {scene(128, strong, weak), []square{strong}},
		"a large image":                 {scene(256, doubled), []square{doubled}},
		"bounds that do not start at 0": {scene(160, central).SubImage(image.Rect(32, 32, 160, 160)), []square{central}},
	} {
		for _, side := range []int{-1, 192} {
			detector := must(faceRuntime{}.LoadDetector(toyDetector(side)))
			got := must(detector.Detect(c.img))
			if !slices.EqualFunc(got, c.want, func(g []float32, w square) bool { return near(g, w.points(), 1e-3) }) {
				t.Errorf("%s, input side %d: got %v, want the points of %v", name, side, got, c.want)
			}
			_ = detector.Close()
		}
	}
}

func TestASmallFaceIsFoundAndSeenCloseUp(t *testing.T) {
	needRuntime(t)
	detector := must(faceRuntime{}.LoadDetector(toyDetector(-1)))
	defer detector.Close()
	// The square fills a cell at half scale, and is too small to see before that.
	got := must(detector.Detect(scene(640, square{288, 288, 64, 255, 0})))
	if len(got) != 1 || !near(got[0][4:6], []float32{320, 320}, 16) || got[0][2]-got[0][0] > 16 {
		t.Errorf("got %v, want one face near the middle, from a cell smaller than the square", got)
	}
}

func TestAFaceGivesTheSameRowWhereverItIs(t *testing.T) {
	needRuntime(t)
	e := must(open("hog+onnx:"+save(t, echo(false, 1, 3, 8, 8))+",preset=arcface", save(t, toyDetector(-1))))
	defer e.Close()
	here := must(e.DescribeImage(scene(128, square{32, 32, 32, 255, 0}), nil))
	there := must(e.DescribeImage(scene(128, square{64, 64, 32, 255, 0}), nil))
	if !near(here.X, there.X, 1e-3) || math.Abs(kernels.Dot(here.X, here.X)-1) > 1e-5 || here.Faces != 1 || here.Yaw != 0 {
		t.Errorf("the rows differ, or the first has %d faces and a yaw of %g", here.Faces, here.Yaw)
	}
	if _, err := e.DescribeImage(scene(128), nil); !errors.Is(err, face.ErrNoFace) {
		t.Errorf("got %v", err)
	}
}
