package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/imagefile"
)

// readImages reads an array whose first axis holds images, and any landmarks.
func (c *catalog) readImages(a array.Array) (*Set, error) {
	const maxChannels = 4
	if len(a.Shape) == 4 && a.Shape[3] > maxChannels { // channels first, as in PyTorch
		a = a.Permute(0, 2, 3, 1)
	}
	shape := append(slices.Clone(a.Shape), 1)
	if len(a.Shape) > 4 || shape[3] > maxChannels {
		return nil, errors.New("it is neither N x D features nor N x H x W images with up to 4 channels")
	}
	images := &Images{Height: shape[1], Width: shape[2], Channels: shape[3]}
	pixels, err := c.file.readPixels(a)
	if err != nil {
		return nil, err
	}
	images.Pixels = slices.Collect(slices.Chunk(pixels, len(pixels)/shape[0]))
	for _, marks := range c.arrays {
		if fold(marks.Name) != "landmarks" {
			continue
		}
		points, err := marks.Floats()
		if err != nil || len(marks.Shape) < 2 || marks.Shape[0] != shape[0] || len(points) == 0 ||
			len(points)%(2*shape[0]) != 0 || len(marks.Shape) > 2 && marks.Shape[2] != 2 {
			return nil, errors.Join(fmt.Errorf("the array %s must hold x, y pairs for each image", marks), err)
		}
		images.Landmarks = slices.Collect(slices.Chunk(points, len(points)/shape[0]))
	}
	return &Set{Images: images}, nil
}

// readPixels returns 8-bit pixels. Each image is reduced on its own, so that it
// gives the same pixels in any file.
func (f *file) readPixels(a array.Array) ([]uint8, error) {
	if a.Type == (array.Type{Kind: array.Uint, Size: 1}) {
		return a.Uint8s()
	}
	values, err := a.Floats()
	if err != nil {
		return nil, err
	}
	usual := []imagefile.Range{{White: 1}, {Black: -1, White: 1}, {White: math.MaxUint8}}
	pixels, size, stretches := make([]uint8, len(values)), len(values)/a.Shape[0], 0
	for i := range a.Shape[0] {
		samples := values[i*size:][:size]
		if j, reason := findNonFinite(samples); j >= 0 {
			return nil, &RowError{Row: i + 1, Column: strconv.Itoa(j + 1), Reason: reason}
		}
		stretched, err := imagefile.Reduce(pixels[i*size:][:size], samples, usual...)
		if err != nil {
			return nil, fmt.Errorf("image %d: %w, or save the array as N x D features", i+1, err)
		} else if stretched {
			stretches++
		}
	}
	if stretches > 0 {
		f.note("read the array %s as images, and stretched %d of them over 256 levels of grey; "+
			"if their absolute values matter, save it as N x D features", a, stretches)
	}
	return pixels, nil
}
