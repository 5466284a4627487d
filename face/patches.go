package face

import (
	"math"

	"github.com/crossview-ml/crossview/kernels"
)

const (
	patchSide = 20

	hlbpCells    = 4
	hlbpCellSide = 8
	hlbpSide     = hlbpCells * hlbpCellSide
)

// hlbpScales shrink the image, so that a window of one size sees more of the face.
var hlbpScales = []float64{1, math.Sqrt2 / 2, 0.5}

func newPixels(width, height int) block {
	return block{length: width * height, describe: func(dst []float32, c *crops) error {
		centreLevels(dst, c.grey.Pix)
		return nil
	}}
}

// centreLevels fills dst with grey levels less their mean.
func centreLevels(dst []float32, levels []uint8) {
	levels = levels[:len(dst)]
	sum := 0
	for _, level := range levels {
		sum += int(level)
	}
	mean := float32(float64(sum) / float64(len(levels)))
	for i, level := range levels {
		dst[i] = float32(level) - mean
	}
}

// newPatches normalises each patch for brightness and contrast on its own.
func newPatches(landmarks int) block {
	const area = patchSide * patchSide
	return block{length: landmarks * area, describe: func(dst []float32, c *crops) error {
		for i, p := range c.landmarks {
			patch := dst[i*area:][:area]
			centreLevels(patch, around(c.grey, p, patchSide).Pix)
			kernels.Normalize(patch, 1)
		}
		return nil
	}}
}

func newHLBP(width, height, landmarks int) block {
	g := newGrid(hlbpSide, hlbpSide, hlbpCells, hlbpCellSide, lbpBins)
	return block{length: len(hlbpScales) * landmarks * g.length(), describe: func(dst []float32, c *crops) error {
		step := lbpStep(c.grey)
		for _, scale := range hlbpScales {
			f := wholeImage(c.grey.Rect, int(math.Ceil(scale*float64(width))), int(math.Ceil(scale*float64(height))))
			scaled := f.grey(c.grey)
			for _, p := range f.place(c.landmarks) {
				lbpHistograms(dst[:g.length()], around(scaled, p, hlbpSide), ring{1, 1}, step, &g)
				dst = dst[g.length():]
			}
		}
		return nil
	}}
}
