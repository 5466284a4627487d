package match

import (
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// Real embeddings often crowd around their mean, so what is coded is the offset
// from a centre m. For a row x = m + r and a probe q = m + p,
//
//	q.x = q.m + m.r + p.r
//
// The first term belongs to the probe and the second to the row. With codes a
// and b, r = a/f + e and p = b/g + h, and the third is
//
//	p.r = a.b/(fg) + p.e + h.(r - e)
//
// So the estimate q.m + m.r + a.b/(fg) is off by at most |p||e| + |h|(|r| + |e|),
// plus float32 rounding. A row is skipped only if the estimate and that bound
// together fall short of the k-th best score so far.

// widestCoded keeps the dot product of two rows of codes within an int32.
const widestCoded = 1 << 20

// leastLength stands in for lengths whose squares float32 cannot hold.
const leastLength = 1e-12

// codes is the 8-bit form of an index's rows.
type codes struct {
	width  int       // padded
	centre []float32 // m
	bytes  []uint8   // a, in stripes
	bias   []float32 // m.r
	chunks []chunkBounds
}

// chunkBounds holds the largest lengths among a chunk's rows.
type chunkBounds struct {
	step    float64 // 1/f
	residue float64 // |e|
	offset  float64 // |r| + |e|
	reach   float64 // |m| + |r|
}

type probeBounds struct {
	step    float64 // 1/g
	base    float64 // q.m
	offset  float64 // |p|
	residue float64 // |h|
	// rounding, times a chunk's reach, bounds the float32 error of the scan, of
	// q.m and m.r, and of the estimate, all together.
	rounding float64
}

type codedProbes struct {
	bytes  []uint8
	bounds []probeBounds
}

// test returns the scale of a.b, and the limit below which m.r + scale*a.b
// proves that a row scores less than floor.
func (c *chunkBounds) test(p *probeBounds, floor float32) (scale, limit float32) {
	const roundedLengths = 1.01
	bound := roundedLengths*(p.offset*c.residue+p.residue*c.offset) + p.rounding*c.reach
	return float32(p.step * c.step), float32(float64(floor) - p.base - bound)
}

func length(x []float32) float64 { return math.Sqrt(kernels.Dot(x, x)) + leastLength }

func encode(x blas.Matrix) *codes {
	chunk, width := rowsInChunk(x.Cols), kernels.CodeWidth(x.Cols)
	padded := ints.CeilDiv(x.Rows, kernels.StripeRows) * kernels.StripeRows
	c := &codes{
		width: width, centre: centreOf(x), bytes: make([]uint8, padded*width), bias: make([]float32, padded),
		chunks: make([]chunkBounds, ints.CeilDiv(x.Rows, chunk)),
	}
	offsets := make([]blas.Matrix, pool.Threads())
	pool.RunWorkers(len(offsets), len(c.chunks), func(worker, task int) {
		if offsets[worker].Data == nil {
			offsets[worker] = blas.New(chunk, width)
		}
		start := task * chunk
		c.chunks[task] = c.encodeChunk(x.RowRange(start, min(start+chunk, x.Rows)), start, offsets[worker])
	})
	return c
}

// centreOf returns the mean of a sample of the rows. Any centre is correct.
func centreOf(x blas.Matrix) []float32 {
	const sample = 1024
	centre, n := make([]float32, x.Cols), min(x.Rows, sample)
	for i := range n {
		if row := x.Row(i * x.Rows / n); finite(row) {
			kernels.Axpy(centre, 1/float32(n), row)
		}
	}
	return centre
}

func (c *codes) encodeChunk(x blas.Matrix, start int, offsets blas.Matrix) chunkBounds {
	factor, longest := float32(math.MaxFloat32), 0.0
	for i := range x.Rows {
		r := offsets.Row(i)[:x.Cols]
		kernels.Sub(r, x.Row(i), c.centre)
		c.bias[start+i] = float32(kernels.Dot(c.centre, r))
		factor, longest = min(factor, kernels.CodeFactor(r)), max(longest, length(r))
	}
	if !(longest < 1e18) {
		return chunkBounds{reach: math.Inf(1)} // rules nothing out
	}
	var squares float32
	for i := range x.Rows {
		row := (start + i) % kernels.StripeRows
		stripe := c.bytes[(start+i-row)*c.width:][:kernels.StripeRows*c.width]
		squares = max(squares, kernels.PackCodes(stripe, row, offsets.Row(i), factor))
	}
	step := 1 / float64(factor)
	residue := math.Sqrt(float64(squares)) * step
	return chunkBounds{step: step, residue: residue, offset: longest + residue, reach: length(c.centre) + longest}
}

func (c *codes) encodeProbes(probes blas.Matrix) codedProbes {
	size, centreLength := kernels.ProbeBytes(c.width), length(c.centre)
	coded := codedProbes{bytes: make([]uint8, probes.Rows*size), bounds: make([]probeBounds, probes.Rows)}
	// No tier passes a product through more than width/8 + 8 roundings of 2^-24.
	// Two such sums err by half of this, and the single roundings by less.
	rounding := float64(c.width/8+32) * 0x1p-22
	pool.Ranges(probes.Rows, batchProbes, func(start, end int) {
		p := make([]float32, c.width)
		for i := start; i < end; i++ {
			q := probes.Row(i)
			kernels.Sub(p[:len(q)], q, c.centre)
			factor, squares := kernels.PackProbe(coded.bytes[i*size:][:size], p)
			coded.bounds[i] = probeBounds{
				step: 1 / factor, base: kernels.Dot(q, c.centre), offset: length(p),
				residue: math.Sqrt(squares) / factor, rounding: rounding * (length(q) + centreLength),
			}
		}
	})
	return coded
}
