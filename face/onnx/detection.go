package onnx

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
)

const (
	minScore = 0.6
	// maxOverlap is the intersection over union above which two boxes are one face.
	maxOverlap = 0.3
)

var strides = []int{8, 16, coarsestStride}

// detection is a face, in coordinates where pixels start at whole numbers.
type detection struct {
	score, x, y, width, height float64 // x and y are the box's centre
	points                     [10]float64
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
