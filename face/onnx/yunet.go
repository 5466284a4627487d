package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/ints"
)

const (
	// A face of clearFace pixels in the network's input ends the search. Below
	// sharpFace its key points are rough, and a close-up finds them again.
	clearFace, sharpFace, closeUpSide = 32, 96, 176
	// margin surrounds the image, as a share of its longer side, since the
	// network misses a face that fills its input.
	margin = 0.25
	// coarsestStride divides the sides of every input.
	coarsestStride = 32
)

// searchSides are the lengths to which the image's longer side is scaled, in turn,
// until a face shows clearly. YuNet finds faces of about 10 to 300 pixels, and the
// wanted one is large, so most images need only the cheap first looks.
var searchSides = []int{128, 320, 640, 1280}

var detectorInput = &face.CNN{Order: "bgr", Mean: []float32{0}, Scale: []float32{1}}

// yunet is the detector of Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector".
type yunet struct{ *imageNetwork }

// LoadDetector implements [face.Runtime].
func (faceRuntime) LoadDetector(file []byte) (face.Detector, error) {
	network, err := loadImageNetwork(file)
	if err != nil {
		return nil, err
	}
	d := yunet{network}
	if _, err := d.Detect(image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		return nil, errors.Join(fmt.Errorf("not a YuNet detector: %w", err), d.Close())
	}
	return d, nil
}

// Detect implements [face.Detector].
func (d yunet) Detect(img image.Image) ([][]float32, error) {
	bounds := img.Bounds()
	var best sighting
	for _, side := range searchSides {
		seen, err := d.look(img, bounds, side)
		if err != nil {
			return nil, err
		}
		if len(seen.faces) > 0 {
			best = seen
		}
		if best.faceSide() >= clearFace || seen.scale >= 1 || max(seen.place.Dx(), seen.place.Dy()) < side {
			break // found, or a closer look would show no more
		}
	}
	points := best.keyPoints()
	if len(points) > 0 && best.scale < 1 && best.faceSide() < sharpFace {
		closer, err := d.look(img, best.surroundings(), closeUpSide)
		if err != nil {
			return nil, err
		}
		if len(closer.faces) > 0 {
			points[0] = closer.keyPoints()[0]
		}
	}
	return points, nil
}

// sighting is the result of one run of the network.
type sighting struct {
	faces  []detection     // the most prominent first
	region image.Rectangle // of the image
	place  image.Rectangle // of that region in the network's input
	scale  float64         // from region to place
}

// look runs the network on a region of an image, with its longer side scaled to side.
func (d yunet) look(img image.Image, region image.Rectangle, side int) (sighting, error) {
	if region.Empty() {
		return sighting{}, nil
	}
	canvas, place := d.layOut(region.Size(), side)
	draw.BiLinear.Scale(canvas, place, img, region, draw.Src, nil)
	outputs, err := d.Run(d.input(canvas, detectorInput))
	if err != nil {
		return sighting{}, err
	}
	faces, err := decode(outputs, canvas.Rect.Size())
	scale := float64(max(place.Dx(), place.Dy())) / float64(max(region.Dx(), region.Dy()))
	return sighting{faces: rank(distinct(faces), place), region: region, place: place, scale: scale}, err
}

// faceSide returns the first face's size in the network's input, or 0.
func (s sighting) faceSide() float64 {
	if len(s.faces) == 0 {
		return 0
	}
	return max(s.faces[0].width, s.faces[0].height)
}

// inImage takes a point from the network's input back to the image.
func (s sighting) inImage(x, y float64) (float64, float64) {
	return (x-float64(s.place.Min.X))*float64(s.region.Dx())/float64(s.place.Dx()) + float64(s.region.Min.X),
		(y-float64(s.place.Min.Y))*float64(s.region.Dy())/float64(s.place.Dy()) + float64(s.region.Min.Y)
}

// surroundings returns the part of the image that holds the first face's head.
func (s sighting) surroundings() image.Rectangle {
	x, y := s.inImage(s.faces[0].x, s.faces[0].y)
	reach := 0.75 * s.faceSide() / s.scale
	return image.Rect(int(x-reach), int(y-reach), int(x+reach), int(y+reach)).Intersect(s.region)
}

// keyPoints returns each face's points in the image, where whole numbers are the
// centres of pixels.
func (s sighting) keyPoints() [][]float32 {
	all := make([][]float32, len(s.faces))
	for i, face := range s.faces {
		for p := range slices.Chunk(face.points[:], 2) {
			x, y := s.inImage(p[0], p[1])
			all[i] = append(all[i], float32(x-0.5), float32(y-0.5))
		}
	}
	return all
}

// layOut returns a black input, and the place in it for an image whose longer
// side is scaled to side, or to less if the network's input is fixed and smaller.
func (d yunet) layOut(size image.Point, side int) (*image.RGBA, image.Rectangle) {
	scale := float64(side) / float64(max(size.X, size.Y))
	if d.width > 0 && d.height > 0 {
		scale = min(scale, float64(d.width)/float64(size.X), float64(d.height)/float64(size.Y))
	}
	scaled := func(length int) int { return max(1, int(math.Round(scale*float64(length)))) }
	padded := func(length int) int {
		border := int(2 * margin * float64(min(side, searchSides[1]))) // a face that fills the image is found by then
		return ints.CeilDiv(length+border, coarsestStride) * coarsestStride
	}
	size = image.Pt(scaled(size.X), scaled(size.Y))
	canvas := image.Pt(cmp.Or(d.width, padded(size.X)), cmp.Or(d.height, padded(size.Y)))
	corner := canvas.Sub(size).Div(2)
	return image.NewRGBA(image.Rectangle{Max: canvas}), image.Rectangle{Min: corner, Max: corner.Add(size)}
}
