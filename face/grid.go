package face

import (
	"math"

	"github.com/crossview-ml/crossview/kernels"
)

// grid pools the votes of pixels into a histogram for each cell. A vote is shared
// among the four nearest cells, so a small shift of the face changes little.
type grid struct {
	cols, rows, bins int
	across, down     []share // for each column and each row of pixels
}

// share divides a vote between two neighbouring cells.
type share struct {
	offset        int // of the first cell's histogram
	first, second float32
}

// newGrid lays about cells x cells square cells on an image, or fewer if they
// would be narrower than minSide pixels, but at least 2 x 2.
func newGrid(width, height, cells, minSide, bins int) grid {
	side := max(float64(minSide), math.Sqrt(float64(width*height))/float64(cells))
	count := func(pixels int) int { return max(2, int(math.Round(float64(pixels)/side))) }
	g := grid{cols: count(width), rows: count(height), bins: bins}
	g.across = shares(width, g.cols, bins)
	g.down = shares(height, g.rows, g.cols*bins)
	return g
}

func shares(pixels, cells, stride int) []share {
	all := make([]share, pixels)
	for i := range all {
		position := min(max((float64(i)+0.5)*float64(cells)/float64(pixels)-0.5, 0), float64(cells-1))
		cell := min(int(position), cells-2)
		second := float32(position - float64(cell))
		all[i] = share{offset: cell * stride, first: 1 - second, second: second}
	}
	return all
}

func (g *grid) length() int { return g.rows * g.cols * g.bins }

// pool fills dst with the histograms. For each row y of pixels, vote adds to one
// empty row of cells, sharing by g.across; pool does the sharing downwards.
func (g *grid) pool(dst []float32, vote func(cells []float32, y int)) {
	clear(dst)
	cells := make([]float32, g.cols*g.bins)
	for y, s := range g.down {
		clear(cells)
		vote(cells, y)
		kernels.Axpy(dst[s.offset:][:len(cells)], s.first, cells)
		kernels.Axpy(dst[s.offset+len(cells):][:len(cells)], s.second, cells)
	}
}
