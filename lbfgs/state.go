package lbfgs

import (
	"math"
	"slices"

	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// chunkSize keeps one chunk of every vector in L2 while a pass works on it.
const chunkSize = 2048

// state holds the long vectors. Each method is one parallel pass over them.
type state struct {
	x, grad          []float32 // the trial point
	start, startGrad []float32 // the accepted point
	// pseudo is the pseudo-gradient at start. Without l1 it is startGrad.
	pseudo, direction, l1 []float32
	pseudoNorm            float64
	history               history

	chunks []chunk
	// The current pass and its arguments. They are fields so that no closure is allocated.
	pass         func(*state, *chunk)
	runChunk     func(int)
	step         float32
	slot, filled int
	weights      []float32
	pseudoWeight float32
}

// chunk is a range of coordinates, its part of the history, and its results.
type chunk struct {
	from, to          int
	vectors           []float32
	withY, withPseudo []float32
	sum               float64
}

func (c *chunk) of(v []float32) []float32 { return v[c.from:c.to] }

func (c *chunk) vector(v int) []float32 { return c.vectors[v*(c.to-c.from):][:c.to-c.from] }

func newState(x, l1 []float32, size int) *state {
	n := len(x)
	s := &state{
		x: x, grad: make([]float32, n), start: slices.Clone(x), startGrad: make([]float32, n),
		direction: make([]float32, n), history: newHistory(size), weights: make([]float32, 2*size),
	}
	if s.pseudo = s.startGrad; slices.ContainsFunc(l1, func(w float32) bool { return w != 0 }) {
		s.l1, s.pseudo = l1, make([]float32, n)
	}
	vectors := memory.Make[float32](2 * size * n)
	for from := 0; from < n; from += chunkSize {
		to := min(n, from+chunkSize)
		s.chunks = append(s.chunks, chunk{
			from: from, to: to, vectors: vectors[2*size*from : 2*size*to],
			withY: make([]float32, 2*size), withPseudo: make([]float32, 2*size),
		})
	}
	s.runChunk = func(i int) { s.pass(s, &s.chunks[i]) }
	return s
}

// run makes a pass, and returns the total of the chunks' sums.
func (s *state) run(pass func(*state, *chunk)) float64 {
	s.pass = pass
	pool.Run(len(s.chunks), s.runChunk)
	var total float64
	for i := range s.chunks {
		total += s.chunks[i].sum
	}
	return total
}

// moveTo puts x at the given step from start, and returns the L1 term there.
func (s *state) moveTo(step float64) float64 {
	s.step = float32(step)
	return s.run(func(s *state, c *chunk) {
		x := c.of(s.x)
		if s.l1 != nil {
			kernels.OrthantStep(x, c.of(s.start), c.of(s.direction), c.of(s.l1), s.step)
			c.sum = kernels.L1Norm(x, c.of(s.l1))
			return
		}
		copy(x, c.of(s.start))
		kernels.Axpy(x, s.step, c.of(s.direction))
		c.sum = 0
	})
}

// slope returns the product of grad and the direction. It is not finite if any
// part of grad is not.
func (s *state) slope() float64 {
	return s.run(func(s *state, c *chunk) { c.sum = kernels.Dot(c.of(s.grad), c.of(s.direction)) })
}

// accept makes the trial point the start, and adds the step to the history.
func (s *state) accept() {
	h := &s.history
	s.slot = h.vacate()
	s.filled = max(s.filled, 2*s.slot+2)
	s.pseudoNorm = math.Sqrt(s.run(acceptChunk))
	withY := h.withY[s.slot]
	clear(withY)
	clear(h.withPseudo)
	for i := range s.chunks {
		for v := range s.filled {
			withY[v] += float64(s.chunks[i].withY[v])
			h.withPseudo[v] += float64(s.chunks[i].withPseudo[v])
		}
	}
	h.admit(s.slot) // never the first point, whose step is zero
}

func acceptChunk(s *state, c *chunk) {
	x, grad, pseudo, y := c.of(s.x), c.of(s.grad), c.of(s.pseudo), c.vector(2*s.slot+1)
	kernels.Sub(c.vector(2*s.slot), x, c.of(s.start))
	kernels.Sub(y, grad, c.of(s.startGrad))
	copy(c.of(s.start), x)
	copy(c.of(s.startGrad), grad)
	if s.l1 != nil {
		kernels.PseudoGradient(pseudo, x, grad, c.of(s.l1))
	}
	history := kernels.Block{Rows: s.filled, Cols: len(y), Stride: len(y), Data: c.vectors}
	kernels.DotRows(c.withY[:s.filled], history, kernels.Repeat(y, s.filled))
	kernels.DotRows(c.withPseudo[:s.filled], history, kernels.Repeat(pseudo, s.filled))
	c.sum = kernels.Dot(pseudo, pseudo)
}

// aim sets the search direction, and returns the loss's slope along it.
//
// Textbook OWL-QN zeroes every coordinate of the direction that disagrees in
// sign with the pseudo-gradient, which discards most of the curvature. Only at
// a zero weight, where the loss has its kink, is that needed for descent.
func (s *state) aim() float64 {
	s.pseudoWeight = s.history.combine(s.weights)
	return s.run(func(s *state, c *chunk) {
		direction, pseudo := c.of(s.direction), c.of(s.pseudo)
		kernels.Scale(direction, s.pseudoWeight, pseudo)
		for _, slot := range s.history.order {
			kernels.Axpy(direction, s.weights[2*slot], c.vector(2*slot))
			kernels.Axpy(direction, s.weights[2*slot+1], c.vector(2*slot+1))
		}
		if s.l1 != nil {
			kernels.ConstrainDirection(direction, c.of(s.start), pseudo, c.of(s.l1))
		}
		c.sum = kernels.Dot(direction, pseudo)
	})
}
