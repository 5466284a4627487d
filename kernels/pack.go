package kernels

import "math"

// Panels is a matrix whose rows are cut into pieces of PanelWidth words. Piece p
// of row k starts at Data[k*RowStride+p*PanelStride]. A row's last piece needs
// room for a multiple of 16 words, and the rest of that may be zeroed.
type Panels struct {
	RowStride, PanelStride int
	Data                   []float32
}

// check panics unless the panels hold x.
func (p Panels) check(x Block) (anyWords bool) {
	if x.Rows == 0 || x.Cols == 0 {
		return false
	}
	last := (x.Cols - 1) / PanelWidth()
	if last > 0 && p.PanelStride < PanelWidth() {
		panic("kernels: panels overlap")
	}
	checkRow(p.Data[last*p.PanelStride:], p.RowStride, x.Rows-1, (x.Cols-last*PanelWidth()+15)&^15)
	return true
}

func (p Panels) at(row, col int) *float32 {
	return &p.Data[row*p.RowStride+col/PanelWidth()*p.PanelStride+col%PanelWidth()]
}

// Pack copies x into dst.
func Pack(dst Panels, x Block) {
	if sameShape(x) && dst.check(x) {
		pack(dst, x)
	}
}

func packGo(dst Panels, x Block) {
	for j := range x.Rows {
		for i, v := range x.row(j) {
			*dst.at(j, i) = v
		}
	}
}

// Quantize rounds low[i]*factor[j] and high[i]*factor[j], in each row j, to int16,
// in which they must fit. It stores them as the low and high half of the bits of dst[i].
func Quantize(dst, low, high Block, factor []float32) {
	if sameLength(dst.Rows, len(factor)); sameShape(dst, low, high) {
		quantize(dst, low, high, factor)
	}
}

func quantizeGo(dst, low, high Block, factor []float32) {
	for j, f := range factor {
		for i, v := range low.row(j) {
			dst.row(j)[i] = word(v*f, high.row(j)[i]*f)
		}
	}
}

// PackQuantized is Quantize into panels, with a factor for each column.
func PackQuantized(dst Panels, low, high Block, factor []float32) {
	if sameLength(low.Cols, len(factor)); sameShape(low, high) && dst.check(low) {
		packQuantized(dst, low, high, factor)
	}
}

func packQuantizedGo(dst Panels, low, high Block, factor []float32) {
	for j := range low.Rows {
		for i, f := range factor {
			*dst.at(j, i) = word(low.row(j)[i]*f, high.row(j)[i]*f)
		}
	}
}

func word(low, high float32) float32 {
	l, h := int32(math.RoundToEven(float64(low))), int32(math.RoundToEven(float64(high)))
	return math.Float32frombits(uint32(l&0xffff | h<<16))
}
