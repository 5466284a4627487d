package face

import (
	"image"
	"math"
	"sync"

	"github.com/crossview-ml/crossview/kernels"
)

// HOG follows Dalal and Triggs: unsigned orientations, votes interpolated in
// place and angle, and overlapping blocks of 2x2 cells normalised by L2-Hys.
const (
	hogBins    = 9 // bin k is centred on 20k degrees, clockwise from the east
	hogCells   = 12
	hogMinSide = 4
	hogBlock   = 4 * hogBins
	hogClip    = 0.2

	// hogSlots adds a slot that stands for bin 0, so votes need not wrap around.
	hogSlots = hogBins + 1
	// binSteps is the resolution of an orientation within a bin.
	binSteps = 256
)

// orientations gives, at [dy][dx+255] for dy >= 0, a gradient's angle in bins times binSteps.
var orientations = sync.OnceValue(func() *[256][512]uint16 {
	var table [256][512]uint16
	const halfTurn = hogBins * binSteps
	for dy := range 256 {
		for dx := range 256 {
			angle := uint16(math.Round(math.Atan2(float64(dy), float64(dx)) / math.Pi * halfTurn))
			table[dy][255-dx] = (halfTurn - angle) % halfTurn
			table[dy][255+dx] = angle
		}
	}
	return &table
})

func newHOG(width, height int) block {
	g := newGrid(width, height, hogCells, hogMinSide, hogSlots)
	// The floor, a mean gradient of about one grey level, keeps the noise in a
	// flat block from being raised to the strength of an edge.
	floor := float64(width*height) / float64(g.rows*g.cols)
	return block{length: (g.rows - 1) * (g.cols - 1) * hogBlock, describe: func(dst []float32, c *crops) error {
		cells := gradientHistograms(c.grey, &g)
		for row := range g.rows - 1 {
			for col := range g.cols - 1 {
				out := dst[(row*(g.cols-1)+col)*hogBlock:][:hogBlock]
				for i := range 4 {
					cell := (row+i/2)*g.cols + col + i%2
					copy(out[i*hogBins:], cells[cell*hogSlots:][:hogBins])
				}
				normaliseBlock(out, floor)
			}
		}
		return nil
	}}
}

// gradientHistograms returns hogSlots values for each cell, the first hogBins
// of which are its histogram.
func gradientHistograms(img *image.Gray, g *grid) []float32 {
	padded, table := window(img, img.Rect.Inset(-1)), orientations()
	histograms := make([]float32, g.length())
	g.pool(histograms, func(cells []float32, y int) {
		across := g.across
		above, below := greyRow(padded, y)[1:][:len(across)], greyRow(padded, y+2)[1:][:len(across)]
		left, right := greyRow(padded, y+1)[:len(across)], greyRow(padded, y+1)[2:][:len(across)]
		for x, s := range across {
			dx, dy := int32(right[x])-int32(left[x]), int32(below[x])-int32(above[x])
			magnitude := float32(math.Sqrt(float64(float32(dx*dx + dy*dy))))
			flip := dy >> 31 // negates both where dy < 0, without a branch
			angle := int32(table[uint8(dy^flip-flip)][(dx^flip-flip+255)&511])
			upper := magnitude * float32(angle&(binSteps-1)) * (1.0 / binSteps)
			lower := magnitude - upper
			pair := (*[hogSlots + 2]float32)(cells[s.offset+int(angle/binSteps):])
			pair[0] += lower * s.first
			pair[1] += upper * s.first
			pair[hogSlots] += lower * s.second
			pair[hogSlots+1] += upper * s.second
		}
	})
	for i := 0; i < len(histograms); i += hogSlots {
		histograms[i] += histograms[i+hogBins]
	}
	return histograms
}

// normaliseBlock clips the values at hogClip of the block's length, and leaves
// it with a length of 1, or less if it was not well above floor.
func normaliseBlock(values []float32, floor float64) {
	norm := math.Sqrt(kernels.Dot(values, values))
	if norm == 0 {
		return
	}
	// Floats that are not negative sort as their bits do, and this needs no branch.
	limit := math.Float32bits(float32(hogClip * norm))
	for i, v := range values {
		values[i] = math.Float32frombits(min(math.Float32bits(v), limit))
	}
	kernels.Normalize(values, float32(norm/math.Sqrt(norm*norm+floor*floor)))
}
