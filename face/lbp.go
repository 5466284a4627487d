package face

import (
	"encoding/binary"
	"image"
	"math"
	"math/bits"
	"sync"
)

const (
	// lbpBins counts the 58 uniform patterns, and one bin for all the others.
	lbpBins     = 59
	lbpCells    = 8
	lbpMinSide  = 6
	lanes       = 8 // pixels compared at once, a byte of a uint64 each
	laneTopBits = 0x8080808080808080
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
		for i, r := range lbpRings {
			lbpHistograms(dst[i*g.length():][:g.length()], c.grey, r, &g)
		}
		return nil
	}}
}

// lbpHistograms fills dst with the square root of each cell's histogram, so that
// a dot product compares histograms by the Hellinger kernel.
func lbpHistograms(dst []float32, img *image.Gray, r ring, g *grid) {
	reach := img.Rect.Inset(-r.radius)
	reach.Max.X += lanes
	padded, codes, bin := window(img, reach), make([]uint8, (len(g.across)+lanes-1)/lanes*lanes), lbpBin()
	g.pool(dst, func(cells []float32, y int) {
		lbpCodes(codes, padded, y, r)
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
// says whether neighbour k, anticlockwise from the east, is at least as bright
// as the pixel.
func lbpCodes(codes []uint8, padded *image.Gray, y int, r ring) {
	pix, stride := padded.Pix, padded.Stride
	straight, rising, falling := r.radius*stride, r.diagonal*(1-stride), r.diagonal*(1+stride)
	for x := 0; x < len(codes); x += lanes {
		at := (y+r.radius)*stride + r.radius + x
		centre := binary.LittleEndian.Uint64(pix[at:])
		atLeast := func(offset int) uint64 {
			neighbour := binary.LittleEndian.Uint64(pix[at+offset:])
			lowBits := (neighbour | laneTopBits) - (centre &^ laneTopBits) // borrows from no other lane
			return (neighbour&^centre | lowBits&^(neighbour^centre)) & laneTopBits
		}
		binary.LittleEndian.PutUint64(codes[x:],
			atLeast(r.radius)>>7|atLeast(rising)>>6|atLeast(-straight)>>5|atLeast(-falling)>>4|
				atLeast(-r.radius)>>3|atLeast(-rising)>>2|atLeast(straight)>>1|atLeast(falling))
	}
}
