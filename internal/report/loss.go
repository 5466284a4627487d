package report

import (
	"math"

	"gonum.org/v1/plot/plotter"
)

func lossCurves(method Method) *figure {
	var curves []series
	iterations := 0
	for i, loss := range method.Losses {
		curve := series{index: i, name: loss.Name}
		for iteration, value := range loss.Values {
			if math.Abs(value) <= math.MaxFloat32 { // false for NaN too
				curve.points = append(curve.points, plotter.XY{X: float64(iteration + 1), Y: value})
			}
		}
		if curve.points != nil {
			curves = append(curves, curve)
			iterations = max(iterations, len(loss.Values))
		}
	}
	if len(curves) == 0 {
		return nil
	}
	low, high := extent(curves)
	c := newChart(linearAxis("Iteration", 0, float64(iterations), 1), linearAxis("Loss", low, high, 0))
	c.addLines(curves, false)
	return c.figure(method.Name, "")
}
