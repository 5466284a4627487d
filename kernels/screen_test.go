package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

// codeShapes give value j of a row. Rows of one shape are parallel, and the
// shapes without randomness push the int16 sums as far as they can go.
var codeShapes = []func(random *rand.Rand, j int) float32{
	func(random *rand.Rand, _ int) float32 { return float32(random.NormFloat64()) },
	func(*rand.Rand, int) float32 { return 1 },
	func(*rand.Rand, int) float32 { return 0 },
	func(_ *rand.Rand, j int) float32 { return float32(j / 2 % 2) },
	func(_ *rand.Rand, j int) float32 { return float32(max(0, 2-j)) },
	func(_ *rand.Rand, j int) float32 { return float32(max(0, 1-j/2)) },
	func(_ *rand.Rand, j int) float32 { return float32(max(0, 1-j/32) * (1 - j/2%2)) },
}

func shapedRow(t *testing.T, random *rand.Rand, width int, atEnd bool) []float32 {
	t.Helper()
	row := simdtest.Guarded[float32](t, width, atEnd)
	shape, sign := codeShapes[random.IntN(len(codeShapes))], float32(1-2*random.IntN(2))
	for j := range row {
		row[j] = sign * shape(random, j)
	}
	return row
}

// packedRows fills the stripes, and returns each row's codes.
func packedRows(t *testing.T, random *rand.Rand, s *kernels.Screen, atEnd bool) [][]float64 {
	t.Helper()
	var rows [][]float64
	for i := range s.Bias {
		x := shapedRow(t, random, s.Width, atEnd)
		factor, codes, want := kernels.CodeFactor(x), make([]float64, s.Width), 0.0
		for j, v := range x {
			codes[j] = math.RoundToEven(float64(v * factor))
			want += math.Pow(float64(v*factor)-codes[j], 2)
		}
		size := kernels.StripeRows * s.Width
		got := kernels.PackCodes(s.Codes[i/kernels.StripeRows*size:][:size], i%kernels.StripeRows, x, factor)
		if math.Abs(float64(got)-want) > 1e-4*want {
			t.Fatalf("width %d: squared error %v, want %v", s.Width, got, want)
		}
		rows, s.Bias[i] = append(rows, codes), float32(random.IntN(100))
	}
	return rows
}

func checkScreen(t *testing.T, random *rand.Rand, width, stripes, count int, atEnd bool) {
	t.Helper()
	size := kernels.ProbeBytes(width)
	s := kernels.Screen{
		Width: width, Count: count,
		Codes:  simdtest.Guarded[uint8](t, stripes*kernels.StripeRows*width, atEnd),
		Bias:   simdtest.Guarded[float32](t, stripes*kernels.StripeRows, atEnd),
		Probes: simdtest.Guarded[uint8](t, count*size, atEnd),
	}
	rows := packedRows(t, random, &s, atEnd)
	exact := make([][]float32, count)
	for p := range count {
		x := shapedRow(t, random, width, atEnd)
		factor, _ := kernels.PackProbe(s.Probes[p*size:][:size], x)
		s.Scale[p] = float32(1 + p)
		for i, codes := range rows {
			sum := 0.0
			for j, v := range x {
				sum += codes[j] * math.RoundToEven(float64(v)*factor)
			}
			exact[p] = append(exact[p], float32(sum)*s.Scale[p]+s.Bias[i])
		}
	}
	// Limits at each row's own value, and just above, pin every sum exactly.
	marks, want := simdtest.Guarded[uint64](t, stripes*count, atEnd), make([]uint64, stripes*count)
	for pinned := range 2 * len(rows) {
		clear(want)
		for p := range count {
			s.Limit[p] = exact[p][pinned/2] + float32(pinned%2)
			for i, value := range exact[p] {
				if value >= s.Limit[p] {
					want[i/kernels.StripeRows*count+p] |= 1 << (i % kernels.StripeRows)
				}
			}
		}
		if s.Mark(marks); !slices.Equal(marks, want) {
			t.Fatalf("width %d, %d probes: got %x, want %x", width, count, marks, want)
		}
	}
	s.Limit[0] = float32(math.NaN())
	if s.Mark(marks); marks[0] != math.MaxUint64 {
		t.Errorf("NaN ruled rows out: %x", marks[0])
	}
}

func TestScreenIsExact(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for i, width := range []int{16, 48, 128, 144, 256, 400} {
			for _, count := range []int{1, kernels.ScreenProbes} {
				checkScreen(t, random, width, 1+i%2, count, true)
				checkScreen(t, random, width, 2-i%2, count, false)
			}
		}
	})
}
