package face

import (
	"image"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
)

// turnedFace projects the key points of a head with the typical nose.
func turnedFace(degrees float64, turn, shift complex128) []float32 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	var coordinates []float32
	for _, p := range [][3]float64{{-0.5, 0, 0}, {0.5, 0, 0}, {0, 0.6, noseDepth}, {-0.4, 1.1, 0.1}, {0.4, 1.1, 0.1}} {
		z := complex(p[0]*cos+p[2]*sin, p[1])*turn + shift
		coordinates = append(coordinates, float32(real(z)), float32(imag(z)))
	}
	return coordinates
}

func TestYawIgnoresTiltScaleAndPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		want := 140*random.Float64() - 70
		five := turnedFace(want, cmplx.Rect(10+90*random.Float64(), random.Float64()-0.5), 50+70i)
		dense := make([]float32, 2*68)
		for key, sources := range keyPointSources[68] {
			for _, source := range sources {
				copy(dense[2*source:], five[2*key:][:2])
			}
		}
		for _, landmarks := range [][]float32{five, five[:6], dense} {
			if got := Yaw(landmarks); !(math.Abs(got-want) < 0.01) {
				t.Fatalf("%d landmarks: got %g, want %g", len(landmarks)/2, got, want)
			}
		}
	}
	if !math.IsNaN(Yaw(make([]float32, 8))) || !math.IsNaN(Yaw(make([]float32, 10))) {
		t.Error("unusable landmarks gave a yaw")
	}
}

func TestAlignmentTakesKeyPointsToTheTemplate(t *testing.T) {
	template := turnedFace(0, 30, 40+30i)
	// A quarter turn keeps the points on whole pixels.
	key := toPoints(turnedFace(0, 30i, 60+50i))
	img := image.NewGray(image.Rect(5, 5, 100, 100))
	img.Pix[img.PixOffset(60, 35)] = 255 // the left eye
	frame, err := alignment(key, template, 80, 80)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range frame.place(key) {
		if want := toPoints(template)[i]; cmplx.Abs(p-want) > 1e-4 {
			t.Errorf("point %d is at %v, want %v", i, p, want)
		}
	}
	if level := frame.grey(img).GrayAt(25, 30).Y; level < 254 {
		t.Errorf("the left eye has level %d in the crop", level)
	}
	_, err = alignment(make([]complex128, 5), template, 80, 80)
	assertError(t, err, "too close together")
}

func TestLandmarkPartners(t *testing.T) {
	symmetric := []float32{10, 10, 20, 30, 31, 10, 26, 40, 20, 20, 14, 41}
	if got := landmarkPartners([][]float32{symmetric}); !slices.Equal(got, []int{2, 1, 0, 5, 4, 3}) {
		t.Errorf("got %v", got)
	}
	if got := landmarkPartners([][]float32{{0, 0, 10, 10, 20, 20, 30, 30}}); got != nil {
		t.Errorf("a lopsided shape paired up as %v", got)
	}
}
