package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/internal/simdtest"
	k "github.com/crossview-ml/crossview/kernels"
)

const blockRows = 3

// blockOperands are what a kernel may be given. Each block has its own stride.
type blockOperands struct {
	dst, x, y               k.Block
	perRow, perCol, perLink []float32
}

// links leaves the middle row without any, and starts past the first link.
var links = func() k.Links {
	all, _ := k.NewLinks(blockRows+1, func(add func(row, other int32, _ bool)) {
		for _, link := range [][2]int32{{3, 1}, {0, 0}, {1, 2}, {1, 0}, {3, 2}, {1, 2}} {
			add(link[0], link[1], false)
		}
	})
	return all.Range(1, blockRows+1)
}()

var blockCalls = map[string]struct {
	// tolerance is relative, and 0 for a kernel that must give the same bits.
	tolerance float32
	run       func(o blockOperands)
}{
	"Sigmoid":              {2e-6, func(o blockOperands) { k.Sigmoid(o.dst, o.x, o.perCol); k.Sigmoid(o.y, o.y, nil) }},
	"Tanh":                 {2e-6, func(o blockOperands) { k.Tanh(o.dst, o.x, o.perCol); k.Tanh(o.y, o.y, nil) }},
	"TanhResidualBackward": {2e-6, func(o blockOperands) { k.TanhResidualBackward(o.dst, o.x, o.y, o.perRow) }},
	"DotRows":              {2e-6, func(o blockOperands) { k.DotRows(o.perRow, o.x, k.Repeat(o.perCol, blockRows)) }},
	"RowDistances":         {2e-6, func(o blockOperands) { k.RowDistances(o.perRow, o.x, o.y) }},
	"AddRows":              {2e-6, func(o blockOperands) { k.AddRows(o.perCol, o.x) }},
	"AddSquares":           {2e-6, func(o blockOperands) { k.AddSquares(o.perCol, o.x) }},
	"PairDistances":        {2e-6, func(o blockOperands) { k.PairDistances(o.perLink, o.x, o.y, links) }},
	"AddPairGradients":     {2e-6, func(o blockOperands) { k.AddPairGradients(o.dst, o.x, o.y, links, o.perLink) }},
	"PairGradients":        {2e-6, func(o blockOperands) { k.PairGradients(o.dst, o.x, o.y, links, o.perLink) }},
	"Quantize":             {0, func(o blockOperands) { k.Quantize(o.dst, o.x, o.y, []float32{9000, -70, 30000}) }},
}

func TestBlockKernelsMatchTheGoLoopsAtEveryWidth(t *testing.T) {
	const widest, room = 300, 1100
	simdtest.EachTier(t, func(t *testing.T) {
		tier, rng := k.Active(), rand.New(rand.NewPCG(1, 2))
		source := make([]float32, 2*room)
		for i := range source {
			source[i] = 2*rng.Float32() - 1
		}
		for _, atEnd := range []bool{false, true} {
			var buffers [6][]float32
			for i := range buffers {
				buffers[i] = simdtest.Guarded[float32](t, room, atEnd)
			}
			// run returns each operand with its surroundings, so that a stray write shows.
			run := func(on k.Tier, kernel func(blockOperands), cols int) []float32 {
				var seen [][]float32
				take := func(n int) []float32 {
					buffer := buffers[len(seen)][:n+16]
					if atEnd {
						buffer = buffers[len(seen)][room-n-16:]
					}
					copy(buffer, source[100*len(seen):])
					if seen = append(seen, buffer); atEnd {
						return buffer[16:]
					}
					return buffer[:n]
				}
				block := func(gap int) k.Block {
					return k.Block{Rows: blockRows, Cols: cols, Stride: cols + gap, Data: take(blockRows*(cols+gap) - gap)}
				}
				o := blockOperands{dst: block(1), x: block(0), y: block(3), perRow: take(blockRows), perCol: take(cols), perLink: take(links.Len())}
				k.Force(on)
				kernel(o)
				return slices.Concat(seen...)
			}
			for name, call := range blockCalls {
				for cols := range widest + 1 {
					want, got := run(k.Off, call.run, cols), run(tier, call.run, cols)
					for i, w := range want {
						if math.Float32bits(got[i]) != math.Float32bits(w) && !(max(got[i]-w, w-got[i]) < call.tolerance*max(1, w, -w)) {
							t.Fatalf("%s, width %d: value %d is %g, want %g", name, cols, i, got[i], w)
						}
					}
				}
			}
		}
	})
}

// The panels' width depends on the tier, so these cannot be set against another one.
func TestPacking(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		width, source := k.PanelWidth(), simdtest.Guarded[float32](t, 4*300, true)
		for i := range source {
			source[i] = float32(i - 600)
		}
		for cols := 1; cols <= 300; cols++ {
			low := k.Block{Rows: 2, Cols: cols, Stride: cols, Data: source[len(source)-2*cols:]}
			high := k.Block{Rows: 2, Cols: cols, Stride: 2 * cols, Data: source[len(source)-3*cols:]}
			factor := make([]float32, cols)
			size := (cols-1)/width*3*width + width + ((cols-1)%width/16+1)*16
			values, words := make([]float32, size), make([]uint32, size)
			for i := range cols {
				factor[i] = float32(i%7 + 1)
				for j := range 2 {
					at, l, h := i/width*3*width+j*width+i%width, low.Data[j*cols+i], high.Data[2*j*cols+i]
					values[at], words[at] = l, uint32(uint16(int16(l*factor[i])))|uint32(uint16(int16(h*factor[i])))<<16
				}
			}
			got := k.Panels{RowStride: width, PanelStride: 3 * width, Data: simdtest.Guarded[float32](t, size, true)}
			if k.Pack(got, low); !slices.Equal(got.Data, values) {
				t.Fatalf("Pack, width %d: got %v", cols, got.Data)
			}
			k.PackQuantized(got, low, high, factor)
			if !slices.EqualFunc(got.Data, words, func(v float32, bits uint32) bool { return math.Float32bits(v) == bits }) {
				t.Fatalf("PackQuantized, width %d: got %v", cols, got.Data)
			}
		}
	})
}

func TestLinksKeepTheirOrderAndValues(t *testing.T) {
	links, names := k.NewLinks(3, func(add func(row, other int32, name string)) {
		add(2, 0, "c")
		add(0, 2, "a")
		add(2, 1, "d")
		add(0, 1, "b")
	})
	points, squares := k.Block{Rows: 3, Cols: 1, Stride: 1, Data: []float32{0, 1, 4}}, make([]float32, 4)
	k.PairDistances(squares, points, points, links)
	if !slices.Equal(names, []string{"a", "b", "c", "d"}) || !slices.Equal(squares, []float32{16, 1, 16, 9}) {
		t.Errorf("values %v, distances %v", names, squares)
	}
	if first, end := links.Range(1, 3).Span(); first != 2 || end != 4 {
		t.Errorf("the last two rows span %d to %d", first, end)
	}
}
