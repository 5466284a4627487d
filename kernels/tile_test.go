package kernels_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/simdtest"
	k "github.com/crossview-ml/crossview/kernels"
)

func TestTilesMatchTheGoLoop(t *testing.T) {
	defer func(was bool) { *k.HasOneMultiplier = was }(*k.HasOneMultiplier)
	for name, one := range map[string]bool{"plain": false, "Winograd": true} {
		*k.HasOneMultiplier = one
		t.Run(name, func(t *testing.T) { simdtest.EachTier(t, testTiles) })
	}
}

func testTiles(t *testing.T) {
	rng, width := rand.New(rand.NewPCG(3, 4)), k.PanelWidth()
	// Small whole numbers make float32 exact. As int16 they fill the whole range,
	// and their sums wrap around as the Go loop's do.
	const largest = 20
	values := func(n int, quantized bool) []float32 {
		x, high := simdtest.Guarded[float32](t, n, true), make([]float32, n)
		for i := range x {
			x[i], high[i] = float32(rng.IntN(2*largest+1)-largest), float32(rng.IntN(2*largest+1)-largest)
		}
		if quantized {
			k.Quantize(k.Repeat(x, 1), k.Repeat(x, 1), k.Repeat(high, 1), []float32{k.Int16Length() / largest})
		}
		return x
	}
	for cols := 1; cols <= 2*width+1; cols++ {
		for mode := range 8 {
			quantized, panels := mode&1 != 0, ints.CeilDiv(cols, width)
			tile := k.Tile{Rows: 1 + rng.IntN(14), Cols: cols, Depth: 1 + rng.IntN(9), CRow: cols + 1, Add: mode&2 != 0}
			if cols == width {
				tile.Rows = k.MaxTileRows - rng.IntN(2)
			}
			if tile.ARow, tile.AStep = tile.Depth, 1; mode&4 != 0 {
				tile.ARow, tile.AStep = 1, tile.Rows
			}
			tile.BPanel = tile.Depth*width + 1
			tile.A, tile.B = values(tile.Rows*tile.Depth, quantized), values(panels*tile.BPanel-1, quantized)
			tile.C = values(tile.Rows*tile.CRow-1, false)
			if quantized {
				tile.RowScale, tile.ColScale = values(tile.Rows+k.TileHeight, false), values(panels*width, false)
			}
			want := tile
			want.C = slices.Clone(tile.C)
			k.MultiplyGo(&want)
			if tile.Multiply(); !slices.Equal(tile.C, want.C) {
				t.Fatalf("%dx%dx%d in mode %d:\n got %v\nwant %v", tile.Rows, tile.Depth, cols, mode, tile.C, want.C)
			}
		}
	}
}
