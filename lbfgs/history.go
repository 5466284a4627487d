package lbfgs

import "slices"

// history knows the recent steps s and gradient changes y by their dot products
// alone. The two-loop recursion then runs on those few numbers, and the long
// vectors are read in two parallel passes instead of forty serial ones.
//
// The vectors of a slot are numbered 2*slot (s) and 2*slot+1 (y).
type history struct {
	// order lists the slots in use, oldest first.
	order []int
	// withY[slot][v] is the product of the slot's y and vector v, if v is no newer.
	withY [][]float64
	// withPseudo[v] is the product of vector v and the pseudo-gradient.
	withPseudo []float64
	alpha      []float64
}

func newHistory(size int) history {
	h := history{
		order: make([]int, 0, size), withY: make([][]float64, size),
		withPseudo: make([]float64, 2*size), alpha: make([]float64, size),
	}
	for slot := range h.withY {
		h.withY[slot] = make([]float64, 2*size)
	}
	return h
}

func (h *history) empty() bool { return len(h.order) == 0 }

func (h *history) forget() { h.order = h.order[:0] }

// vacate returns a free slot, dropping the oldest pair if it must.
func (h *history) vacate() int {
	if len(h.order) == len(h.withY) {
		h.order = slices.Delete(h.order, 0, 1)
	}
	slot := 0
	for slices.Contains(h.order, slot) {
		slot++
	}
	return slot
}

// admit takes the slot into use if its pair shows positive curvature.
func (h *history) admit(slot int) {
	if dots := h.withY[slot]; dots[2*slot] > 0 && dots[2*slot+1] > 0 {
		h.order = append(h.order, slot)
	}
}

// combine writes the weight of each vector in the search direction, and returns
// that of the pseudo-gradient (Nocedal and Wright, algorithm 7.4).
func (h *history) combine(weights []float32) float32 {
	if h.empty() {
		return -1
	}
	for n, i := range slices.Backward(h.order) {
		sum := h.withPseudo[2*i]
		for _, j := range h.order[n+1:] {
			sum -= h.alpha[j] * h.withY[j][2*i]
		}
		h.alpha[i] = sum / h.withY[i][2*i]
	}
	newest := h.order[len(h.order)-1]
	gamma := h.withY[newest][2*newest] / h.withY[newest][2*newest+1]
	for n, i := range h.order {
		sum := gamma * h.withPseudo[2*i+1]
		for _, j := range h.order[:n] {
			sum -= gamma*h.alpha[j]*h.withY[i][2*j+1] + float64(weights[2*j])*h.withY[i][2*j]
		}
		for _, j := range h.order[n:] {
			sum -= gamma * h.alpha[j] * h.withY[j][2*i+1]
		}
		weights[2*i] = float32(sum/h.withY[i][2*i] - h.alpha[i])
		weights[2*i+1] = float32(gamma * h.alpha[i])
	}
	return float32(-gamma)
}
