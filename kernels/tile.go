package kernels

import "math"

// PanelWidth returns the number of columns in a panel of a packed matrix.
func PanelWidth() int {
	if active == AVX512 {
		return 80
	}
	return 16
}

// TileHeight is a multiple of the number of rows in every tier's tile.
const TileHeight = 30

// HasInt16 reports whether the active tier has a fast Tile for int16.
func HasInt16() bool { return active == AVX2 || active == AVX512 && hasVNNI }

// Tile is the product of a matrix A with one panel B of a packed matrix.
// Both hold 32-bit words, each a float32 or a pair from Quantize.
type Tile struct {
	// Depth is in words, Cols is at most PanelWidth, and none is 0.
	Rows, Cols, Depth int
	// Word k of row i is A[i*ARow+k*AStep].
	A           []float32
	ARow, AStep int
	// Word k of column j is B[k*PanelWidth()+j].
	B []float32
	// The result for row i and column j is C[i*CRow+j].
	C    []float32
	CRow int
	// Add adds the result to C instead of overwriting it.
	Add bool
	// RowScale and ColScale are nil for float32. For int16, whose sums must fit
	// an int32, they multiply the result, and are padded: RowScale by TileHeight
	// values and ColScale to PanelWidth.
	RowScale, ColScale []float32
}

// Multiply computes the product.
func (t *Tile) Multiply() {
	width := PanelWidth()
	if min(t.Rows, t.Cols, t.Depth) < 1 || t.Cols > width || t.AStep < 0 || len(t.B) < t.Depth*width {
		panic("kernels: bad tile")
	}
	checkRow(t.A, t.ARow, t.Rows-1, (t.Depth-1)*t.AStep+1)
	checkRow(t.C, t.CRow, t.Rows-1, t.Cols)
	if t.RowScale != nil && (len(t.RowScale) < t.Rows+TileHeight || len(t.ColScale) < width) {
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
				a, b := t.A[i*t.ARow+k*t.AStep], t.B[k*width+j]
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
