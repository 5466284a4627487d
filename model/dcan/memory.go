package dcan

import (
	"github.com/crossview-ml/crossview/internal/memory"
)

// checkMemory refuses a network whose largest stage cannot fit.
func (t *trainer) checkMemory() error {
	// A row is held clean, corrupted and packed, and a weight about 30 times by L-BFGS.
	const inputCopies, weightCopies, bytesPerLink = 3, 30, 20
	rows, inputs, largest := int64(countRows(t.views)), int64(0), int64(0)
	for _, view := range t.views {
		inputs = max(inputs, int64(view.X.Cols))
	}
	for _, units := range t.config.Layers {
		width := int64(units)
		if width == 0 {
			width = inputs
		}
		largest = max(largest, 4*(rows*(inputCopies*inputs+width)+weightCopies*int64(len(t.views))*inputs*width))
		inputs = width
	}
	if t.config.Margin == NeighbourMargin {
		largest += bytesPerLink * rows * min(rows, int64(t.config.Neighbours))
	}
	return memory.Check(largest, "training DCAN")
}
