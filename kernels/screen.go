package kernels

import (
	"encoding/binary"
	"math"

	"github.com/crossview-ml/crossview/internal/ints"
)

// This file estimates dot products from 8-bit codes. Rows are packed in stripes:
// the code of value j of row i is stripe[j/4*4*StripeRows+4*i+j%4] - 128.
const (
	// StripeRows is the number of rows in a stripe.
	StripeRows = 64
	// ScreenProbes is the number of probes that Screen handles most quickly.
	ScreenProbes = 6

	codeBlock = 16 // widths are padded to a multiple of this

	// AVX2 sums the first two and the last two of every four products in
	// separate int16 lanes, for a segment of values at a time. Rounding adds at
	// most half the root of the count to a length, so by Cauchy-Schwarz a lane's
	// total is at most (127+5.7) * (242+4), which fits. Two products of a byte
	// and a probe's code, 2 * 255 * 64, fit as well.
	segment         = 128
	rowSegmentLimit = 127
	probeLaneLimit  = 242
	probeCodeLimit  = 64

	// leastLength keeps the factor of a row of zeros finite.
	leastLength = 1e-12
)

// CodeWidth returns the width to which rows are padded with zeros for coding.
func CodeWidth(cols int) int { return ints.CeilDiv(cols, codeBlock) * codeBlock }

func checkCodeWidth(width int) {
	if width < 1 || width%codeBlock != 0 {
		panic("kernels: row is not padded to its CodeWidth")
	}
}

// CodeFactor returns the largest factor that PackCodes may use for x.
func CodeFactor(x []float32) float32 {
	squares := leastLength * leastLength
	for start := 0; start < len(x); start += segment {
		part := x[start:min(len(x), start+segment)]
		squares = max(squares, float64(dot(part, part)))
	}
	return float32(rowSegmentLimit / math.Sqrt(squares))
}

// PackCodes rounds x*factor into one row of a stripe, and returns the sum of
// the squared rounding errors.
func PackCodes(stripe []uint8, row int, x []float32, factor float32) float32 {
	checkCodeWidth(len(x))
	sameLength(len(stripe), StripeRows*len(x))
	if row < 0 || row >= StripeRows {
		panic("kernels: row out of range")
	}
	return packCodes(stripe[4*row:], x, factor)
}

func packCodesGo(dst []uint8, x []float32, factor float32) float32 {
	var squares float64
	for j, v := range x {
		scaled := float64(v * factor)
		code := math.RoundToEven(scaled)
		dst[j/4*4*StripeRows+j%4] = uint8(int(code) + 128)
		squares += (scaled - code) * (scaled - code)
	}
	return float32(squares)
}

// ProbeBytes returns the size of a packed probe. Its codes are followed by the
// sums that cancel the rows' offset of 128: an int32 for the whole width, then
// two int16 for each segment.
func ProbeBytes(width int) int { return width + 4 + 4*ints.CeilDiv(width, segment) }

// PackProbe rounds x*factor into dst, with the largest factor that Screen
// allows, and returns that factor and the sum of the squared rounding errors.
func PackProbe(dst []uint8, x []float32) (factor, squares float64) {
	checkCodeWidth(len(x))
	sameLength(len(dst), ProbeBytes(len(x)))
	factor = probeCodeLimit / leastLength
	for start := 0; start < len(x); start += segment {
		var lanes [2]float64
		var peak float64
		for j, v := range x[start:min(len(x), start+segment)] {
			square := float64(v) * float64(v)
			if lanes[j/2%2] += square; square > peak {
				peak = square
			}
		}
		factor = min(factor, probeCodeLimit/math.Sqrt(peak), probeLaneLimit/math.Sqrt(max(lanes[0], lanes[1])))
	}
	var whole int
	for start := 0; start < len(x); start += segment {
		var lanes [2]int
		for j := start; j < min(len(x), start+segment); j++ {
			scaled := float64(x[j]) * factor
			code := math.RoundToEven(scaled)
			dst[j] = uint8(int(code))
			lanes[j/2%2] -= 128 * int(code)
			squares += (scaled - code) * (scaled - code)
		}
		binary.LittleEndian.PutUint32(dst[len(x)+4+start/segment*4:], uint32(uint16(lanes[0]))|uint32(lanes[1])<<16)
		whole += lanes[0] + lanes[1]
	}
	binary.LittleEndian.PutUint32(dst[len(x):], uint32(whole))
	return factor, squares
}

// Screen marks the rows whose estimated score may reach a probe's limit.
type Screen struct {
	// Width is the padded width of a row.
	Width int
	// Codes holds one or more whole stripes, and Bias a value for each row.
	Codes []uint8
	Bias  []float32
	// Probes holds Count packed probes. Count is 1 or ScreenProbes.
	Probes       []uint8
	Count        int
	Scale, Limit [ScreenProbes]float32
}

// Mark clears bit i of marks[stripe*Count+p] if, for row i of that stripe and
// probe p, (the dot product of their codes)*Scale[p] + Bias < Limit[p], and
// sets it otherwise.
func (s *Screen) Mark(marks []uint64) {
	checkCodeWidth(s.Width)
	if s.Count != 1 && s.Count != ScreenProbes || len(s.Bias) == 0 || len(s.Bias)%StripeRows != 0 {
		panic("kernels: bad screen")
	}
	sameLength(len(s.Codes), len(s.Bias)*s.Width)
	sameLength(len(s.Probes), s.Count*ProbeBytes(s.Width))
	sameLength(len(marks), len(s.Bias)/StripeRows*s.Count)
	mark(marks, s)
}

func markGo(marks []uint64, s *Screen) {
	for at := range marks {
		stripe, p := at/s.Count, at%s.Count
		codes, probe := s.Codes[stripe*StripeRows*s.Width:], s.Probes[p*ProbeBytes(s.Width):]
		var sums [StripeRows]int32
		for j := 0; j < s.Width; j += 4 {
			step := (*[4 * StripeRows]uint8)(codes[j*StripeRows:])
			a, b, c, d := int32(int8(probe[j])), int32(int8(probe[j+1])), int32(int8(probe[j+2])), int32(int8(probe[j+3]))
			for i := range sums {
				sums[i] += a*int32(step[4*i]) + b*int32(step[4*i+1]) + c*int32(step[4*i+2]) + d*int32(step[4*i+3])
			}
		}
		offset := int32(binary.LittleEndian.Uint32(probe[s.Width:]))
		marks[at] = math.MaxUint64
		for i, sum := range sums {
			if float32(sum+offset)*s.Scale[p]+s.Bias[stripe*StripeRows+i] < s.Limit[p] {
				marks[at] &^= 1 << i
			}
		}
	}
}
