package report

import (
	"context"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

// mostRowsPerClass bounds the points of one colour, shared among the views.
const mostRowsPerClass = 36

// marks pairs the shape of a view's points with its symbol in the legend.
var marks = []struct {
	shape  draw.GlyphDrawer
	symbol string
}{
	{draw.CircleGlyph{}, "●"}, {draw.TriangleGlyph{}, "△"}, {draw.BoxGlyph{}, "■"}, {draw.CrossGlyph{}, "×"},
	{draw.RingGlyph{}, "○"}, {draw.PyramidGlyph{}, "▲"}, {draw.SquareGlyph{}, "□"}, {draw.PlusGlyph{}, "+"},
}

func (r *Report) embedding(method string, layer Layer) *figure {
	set, classes, views := fewClasses(layer.Set)
	points := principalPlane(set.X)
	if points == nil {
		return nil
	}
	// Both axes have one scale, so that distances on the page are true.
	left, right, bottom, top := plotter.XYRange(points)
	unit := 0.54 * max((right-left)/plotWidth, (top-bottom)/plotHeight)
	around := func(middle, reach float64) axis { return axis{low: middle - reach, high: middle + reach} }
	c := newChart(around((left+right)/2, unit*plotWidth), around((bottom+top)/2, unit*plotHeight))
	c.add(&plotter.Scatter{XYs: points, GlyphStyleFunc: func(row int) draw.GlyphStyle {
		return draw.GlyphStyle{
			Color:  colors[slices.Index(classes, set.Label[row])],
			Shape:  marks[slices.Index(views, viewOf(set, row))].shape,
			Radius: vg.Points(3.5),
		}
	}})
	if len(views) > 1 {
		for i, view := range views {
			c.legend = append(c.legend, key{marks[i].symbol, "#505050", r.viewName(view)})
		}
	}
	return c.figure(method, layer.Name)
}

// principalPlane returns the rows' first two principal components, or nil if
// they have none, as when they are all alike.
func principalPlane(x blas.Matrix) plotter.XYs {
	// There are too few rows for the wait to need cancelling.
	pca, err := linear.Prepare(context.Background(), []model.Samples{{X: x}}, linear.Options{Components: 2})
	if err != nil {
		return nil
	}
	components := pca.Stacks(linear.Shape{})[0].Apply(x)
	points := make(plotter.XYs, x.Rows)
	for i := range points {
		var point [2]float32
		copy(point[:], components.Row(i)) // rows on a line have only one
		points[i] = plotter.XY{X: float64(point[0]), Y: float64(point[1])}
	}
	return points
}

// fewClasses returns as much of the set as a reader can tell apart: the first
// classes that have several rows, in views spread evenly over all of them. The
// choice looks only at labels and views, so every layer shows the same rows.
func fewClasses(set match.Set) (few match.Set, classes, views []int) {
	views = []int{0}
	if len(set.View) > 0 {
		all := slices.Compact(slices.Sorted(slices.Values(set.View)))
		views = make([]int, min(len(all), len(marks)))
		for i := range views {
			views[i] = all[i*len(all)/len(views)]
		}
	}
	size := map[int]int{}
	for _, label := range set.Label {
		size[label]++
	}
	var rows []int
	taken := map[[2]int]int{}
	for row, label := range set.Label {
		view := viewOf(set, row)
		if size[label] < 2 || !slices.Contains(views, view) {
			continue
		}
		if len(classes) < len(colors) && !slices.Contains(classes, label) {
			classes = append(classes, label)
		}
		if cell := [2]int{label, view}; slices.Contains(classes, label) && taken[cell] < mostRowsPerClass/len(views) {
			taken[cell]++
			rows = append(rows, row)
		}
	}
	return set.Select(rows), classes, views
}

func viewOf(set match.Set, row int) int {
	if set.View == nil {
		return 0
	}
	return set.View[row]
}
