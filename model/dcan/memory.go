package dcan

import "cmp"

// Bytes estimates the memory that Train needs beside its input, for the given
// number of rows in all views together and the width of the widest view.
func (c Config) Bytes(rows, width, views int) int64 {
	// An input is held as a target, corrupted and packed, a code with its gradient,
	// and a weight about 30 times by L-BFGS.
	const inputCopies, codeCopies, weightCopies, valuesPerLink = 3, 2, 30, 5
	n, inputs, largest := float64(rows), float64(width), 0.0
	for _, units := range c.Layers {
		outputs := cmp.Or(float64(units), inputs)
		largest = max(largest, n*(inputCopies*inputs+codeCopies*outputs)+weightCopies*float64(views)*inputs*outputs)
		inputs = outputs
	}
	if c.Margin == NeighbourMargin {
		largest += valuesPerLink * n * float64(min(rows, c.Neighbours))
	}
	return int64(min(4*largest, 1<<62))
}
