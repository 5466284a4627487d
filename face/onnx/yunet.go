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
)

const (
	minScore = 0.6
	// maxOverlap is the intersection over union above which two boxes are one face.
	maxOverlap = 0.3
	// sharpFace is the side, in the network's input, from which key points are precise.
	sharpFace = 64
	// margin surrounds the image, as a share of its longer side, since the
	// network misses a face that fills its input.
	margin = 0.25
	// coarsestStride divides the sides of every input.
	coarsestStride = 32
)

// searchSides are the lengths to which the image's longer side is scaled, in turn,
// until a face shows sharply. YuNet finds faces of about 10 to 300 pixels, and the
// wanted one is large, so most images need only the cheap first looks.
var searchSides = []int{128, 320, 640, 1280}

var (
	strides       = []int{8, 16, coarsestStride}
	detectorInput = &face.CNN{Order: "bgr", Mean: []float32{0}, Scale: []float32{1}}
)

// yunet is the detector of Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector".
type yunet struct{ *imageNetwork }

// detection is a face, in coordinates where pixels start at whole numbers.
type detection struct {
	score, x, y, width, height float64 // x and y are the box's centre
	points                     [10]float64
}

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
	var found [][]float32
	for _, side := range searchSides {
		canvas, place := d.layOut(bounds.Size(), side)
		draw.BiLinear.Scale(canvas, place, img, bounds, draw.Src, nil)
		outputs, err := d.Run(d.input(canvas, detectorInput))
		if err != nil {
			return nil, err
		}
		faces, err := decode(outputs, canvas.Rect.Size())
		if err != nil {
			return nil, err
		}
		if faces = rank(distinct(faces), place); len(faces) > 0 {
			found = keyPoints(faces, place, bounds)
			if max(faces[0].width, faces[0].height) >= sharpFace {
				break
			}
		}
		if max(place.Dx(), place.Dy()) < side || side >= max(bounds.Dx(), bounds.Dy()) {
			break // a closer look would show no more
		}
	}
	return found, nil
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
		return (length + border + coarsestStride - 1) / coarsestStride * coarsestStride
	}
	size = image.Pt(scaled(size.X), scaled(size.Y))
	canvas := image.Pt(cmp.Or(d.width, padded(size.X)), cmp.Or(d.height, padded(size.Y)))
	corner := canvas.Sub(size).Div(2)
	return image.NewRGBA(image.Rectangle{Max: canvas}), image.Rectangle{Min: corner, Max: corner.Add(size)}
}

// decode returns the cells, of every stride, that score as a face.
func decode(outputs map[string]Tensor, canvas image.Point) ([]detection, error) {
	var faces []detection
	for _, stride := range strides {
		cols, step := canvas.X/stride, float64(stride)
		cells := cols * (canvas.Y / stride)
		var err error
		head := func(kind string, perCell int) []float32 {
			name := fmt.Sprintf("%s_%d", kind, stride)
			if len(outputs[name].Data) != perCell*cells {
				err = fmt.Errorf("the network has no output %s of %d values", name, perCell*cells)
			}
			return outputs[name].Data
		}
		class, object, boxes, points := head("cls", 1), head("obj", 1), head("bbox", 4), head("kps", 10)
		if err != nil {
			return nil, err
		}
		for cell := range cells {
			score := math.Sqrt(float64(class[cell] * object[cell]))
			if !(score >= minScore) {
				continue
			}
			origin, box := [2]float64{float64(cell % cols), float64(cell / cols)}, boxes[4*cell:]
			face := detection{
				score: score,
				x:     (origin[0] + float64(box[0])) * step, y: (origin[1] + float64(box[1])) * step,
				width: math.Exp(float64(box[2])) * step, height: math.Exp(float64(box[3])) * step,
			}
			for i := range face.points {
				face.points[i] = (origin[i%2] + float64(points[10*cell+i])) * step
			}
			faces = append(faces, face)
		}
	}
	return faces, nil
}

// distinct keeps the best scoring of each group of overlapping detections.
func distinct(faces []detection) []detection {
	slices.SortStableFunc(faces, func(a, b detection) int { return cmp.Compare(b.score, a.score) })
	var kept []detection
	for _, face := range faces {
		if !slices.ContainsFunc(kept, face.overlaps) {
			kept = append(kept, face)
		}
	}
	return kept
}

func (a detection) overlaps(b detection) bool {
	common := func(centreA, sizeA, centreB, sizeB float64) float64 {
		return max(0, min(sizeA, sizeB, (sizeA+sizeB)/2-math.Abs(centreA-centreB)))
	}
	both := common(a.x, a.width, b.x, b.width) * common(a.y, a.height, b.y, b.height)
	return both > maxOverlap*(a.width*a.height+b.width*b.height-both)
}

// rank puts first the face that the picture is most likely of: the largest, with
// its size discounted by up to half for its distance from the centre.
func rank(faces []detection, place image.Rectangle) []detection {
	middle := place.Min.Add(place.Max).Div(2)
	diagonal := math.Hypot(float64(place.Dx()), float64(place.Dy()))
	prominence := func(f detection) float64 {
		return math.Sqrt(f.width*f.height) * (1 - math.Hypot(f.x-float64(middle.X), f.y-float64(middle.Y))/diagonal)
	}
	slices.SortStableFunc(faces, func(a, b detection) int { return cmp.Compare(prominence(b), prominence(a)) })
	return faces
}

// keyPoints takes the faces' points from the image's place in the input back to
// the image, where whole numbers are the centres of pixels.
func keyPoints(faces []detection, place, bounds image.Rectangle) [][]float32 {
	scaleX, scaleY := float64(bounds.Dx())/float64(place.Dx()), float64(bounds.Dy())/float64(place.Dy())
	all := make([][]float32, len(faces))
	for i, face := range faces {
		for p := range slices.Chunk(face.points[:], 2) {
			all[i] = append(all[i],
				float32((p[0]-float64(place.Min.X))*scaleX+float64(bounds.Min.X)-0.5),
				float32((p[1]-float64(place.Min.Y))*scaleY+float64(bounds.Min.Y)-0.5))
		}
	}
	return all
}
