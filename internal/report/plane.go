package report

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"

	"github.com/crossview-ml/crossview/blas"
)

// principalPlane returns the rows' first two principal components, or nil if the rows do not vary.
func principalPlane(x blas.Matrix) plotter.XYs {
	if x.Rows < 2 {
		return nil
	}
	rows := mat.NewDense(x.Rows, x.Cols, nil)
	rows.Apply(func(i, j int, _ float64) float64 { return float64(x.Row(i)[j]) }, rows)
	var pc stat.PC
	if sum := mat.Sum(rows); sum != sum || !pc.PrincipalComponents(rows, nil) || pc.VarsTo(nil)[0] == 0 {
		return nil
	}
	var axes, scores mat.Dense
	pc.VectorsTo(&axes)
	scores.Mul(rows, &axes)
	points := make(plotter.XYs, x.Rows)
	for i := range points {
		row := append(mat.Row(nil, i, &scores), 0)
		points[i] = plotter.XY{X: row[0], Y: row[1]}
	}
	return points
}
