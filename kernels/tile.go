package kernels

import (
	"math"

	"github.com/crossview-ml/crossview/internal/ints"
)

// PanelWidth returns the number of columns in a panel of a packed matrix.
func PanelWidth() int {
	if active == AVX512 {
		return 80
	}
	return 16
}

// TileHeight is a multiple of the number of rows in every tier's tile.
const TileHeight = 30

// MaxTileRows is the most rows in one Tile, so that Winograd's terms for them fit the stack.
const MaxTileRows = 16 * TileHeight

// HasInt16 reports whether the active tier has a fast Tile for int16.
func HasInt16() bool { return active == AVX2 || active == AVX512 && hasVNNI }

// Int16Length returns the greatest Euclidean length of an int16 row or column in
// a Tile, before rounding. Every value then fits an int16 and, by Cauchy-Schwarz,
// every dot product an int32. Winograd's tile also adds a row's values to a column's.
func Int16Length() float32 {
	if usesWinograd() {
		return 16000
	}
	return 32000
}

func usesWinograd() bool { return active == AVX2 && hasOneMultiplier }

// Tile is the product of a matrix A with a packed matrix B, a panel at a time.
// Both hold 32-bit words, each a float32 or a pair from Quantize.
type Tile struct {
	// Depth is in words, Rows is at most MaxTileRows, and none is 0.
	Rows, Cols, Depth int
	// Word k of row i is A[i*ARow+k*AStep].
	A           []float32
	ARow, AStep int
	// Word k of column j of panel p is B[p*BPanel+k*PanelWidth()+j].
	B      []float32
	BPanel int
	// The result for row i and column j is C[i*CRow+j].
	C    []float32
	CRow int
	// Add adds the result to C instead of overwriting it.
	Add bool
	// RowScale and ColScale are nil for float32. For int16 they multiply the result,
	// and are padded: RowScale by TileHeight values and ColScale to whole panels.
	RowScale, ColScale []float32
}

// Multiply computes the product.
func (t *Tile) Multiply() {
	width := PanelWidth()
	panels := ints.CeilDiv(t.Cols, width)
	if min(t.Rows, t.Cols, t.Depth) < 1 || t.Rows > MaxTileRows || t.AStep < 0 {
		panic("kernels: bad tile")
	}
	checkRow(t.B, t.BPanel, panels-1, t.Depth*width)
	checkRow(t.A, t.ARow, t.Rows-1, (t.Depth-1)*t.AStep+1)
	checkRow(t.C, t.CRow, t.Rows-1, t.Cols)
	if t.RowScale != nil && (len(t.RowScale) < t.Rows+TileHeight || len(t.ColScale) < panels*width) {
		panic("kernels: tile's scales are not padded")
	}
	multiply(t)
}

func multiplyGo(t *Tile) {
	width := PanelWidth()
	for i := range t.Rows {
		for j := range t.Cols {
			var result float32
			var exact int32
			for k := range t.Depth {
				a, b := t.A[i*t.ARow+k*t.AStep], t.B[j/width*t.BPanel+k*width+j%width]
				if t.RowScale == nil {
					result += a * b
					continue
				}
				p, q := int32(math.Float32bits(a)), int32(math.Float32bits(b))
				exact += int32(int16(p))*int32(int16(q)) + (p>>16)*(q>>16)
			}
			if t.RowScale != nil {
				result = float32(exact) * t.ColScale[j] * t.RowScale[i]
			}
			if t.Add {
				result += t.C[i*t.CRow+j]
			}
			t.C[i*t.CRow+j] = result
		}
	}
}
