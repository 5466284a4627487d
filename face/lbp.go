package face

import (
	"encoding/binary"
	"image"
	"math"
	"math/bits"
	"sync"

	"github.com/crossview-ml/crossview/internal/ints"
)

const (
	// lbpBins counts the 58 uniform patterns, and one bin for all the others.
	lbpBins    = 59
	lbpCells   = 7
	lbpMinSide = 6
	// lbpMargin is how much brighter than a pixel its neighbour must be to count, as a
	// share of the image's standard deviation. Without it, smooth skin gives noise.
	lbpMargin = 1.0 / 8

	lanes       = 8 // pixels compared at once, a byte of a uint64 each
	laneOnes    = 0x0101010101010101
	laneTopBits = laneOnes << 7
)

// ring places eight neighbours on whole pixels near a circle.
type ring struct{ radius, diagonal int }

var lbpRings = []ring{{1, 1}, {3, 2}}

// lbpBin numbers in rising order the uniform patterns, those with at most two
// changes between 0 and 1 around the ring.
var lbpBin = sync.OnceValue(func() *[256]uint8 {
	var table [256]uint8
	next := uint8(0)
	for code := range table {
		table[code] = lbpBins - 1
		if bits.OnesCount8(uint8(code)^bits.RotateLeft8(uint8(code), 1)) <= 2 {
			table[code] = next
			next++
		}
	}
	return &table
})

func newLBP(width, height int) block {
	g := newGrid(width, height, lbpCells, lbpMinSide, lbpBins)
	return block{length: len(lbpRings) * g.length(), describe: func(dst []float32, c *crops) error {
		step := lbpStep(c.grey)
		for i, r := range lbpRings {
			lbpHistograms(dst[i*g.length():][:g.length()], c.grey, r, step, &g)
		}
		return nil
	}}
}

// lbpStep returns the least difference in level that exceeds the margin.
func lbpStep(img *image.Gray) uint8 {
	var sum, squares uint64
	pixels := uint64(img.Rect.Dx() * img.Rect.Dy())
	for _, level := range img.Pix[:pixels] {
		sum += uint64(level)
		squares += uint64(level) * uint64(level)
	}
	return uint8(lbpMargin*math.Sqrt(float64(pixels*squares-sum*sum))/float64(pixels)) + 1
}

// lbpHistograms fills dst with the square root of each cell's histogram, so that
// a dot product compares histograms by the Hellinger kernel.
func lbpHistograms(dst []float32, img *image.Gray, r ring, step uint8, g *grid) {
	reach := img.Rect.Inset(-r.radius)
	reach.Max.X += lanes
	padded, codes, bin := window(img, reach), make([]uint8, ints.CeilDiv(len(g.across), lanes)*lanes), lbpBin()
	g.pool(dst, func(cells []float32, y int) {
		lbpCodes(codes, padded, y, r, step)
		for x, s := range g.across {
			pair := (*[lbpBins + 1]float32)(cells[s.offset+int(bin[codes[x]]):])
			pair[0] += s.first
			pair[lbpBins] += s.second
		}
	})
	for i, v := range dst {
		dst[i] = float32(math.Sqrt(float64(v)))
	}
}

// lbpCodes computes the patterns of row y of an image padded by r.radius. Bit k
// says whether neighbour k, anticlockwise from the east, is brighter than the
// pixel by at least step, which is below 128.
func lbpCodes(codes []uint8, padded *image.Gray, y int, r ring, step uint8) {
	pix, stride := padded.Pix, padded.Stride
	straight, rising, falling := r.radius*stride, r.diagonal*(1-stride), r.diagonal*(1+stride)
	for x := 0; x < len(codes); x += lanes {
		at := (y+r.radius)*stride + r.radius + x
		centre := binary.LittleEndian.Uint64(pix[at:])
		bar := (centre&^laneTopBits + uint64(step)*laneOnes) ^ centre&laneTopBits // carries into no other lane
		reachable := (bar | ^centre) & laneTopBits                                // where the sum did not pass 255
		atLeast := func(offset int) uint64 {
			neighbour := binary.LittleEndian.Uint64(pix[at+offset:])
			lowBits := (neighbour | laneTopBits) - (bar &^ laneTopBits) // borrows from no other lane
			return (neighbour&^bar | lowBits&^(neighbour^bar)) & reachable
		}
		binary.LittleEndian.PutUint64(codes[x:],
			atLeast(r.radius)>>7|atLeast(rising)>>6|atLeast(-straight)>>5|atLeast(-falling)>>4|
				atLeast(-r.radius)>>3|atLeast(-rising)>>2|atLeast(straight)>>1|atLeast(falling))
	}
}
