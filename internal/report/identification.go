package report

import (
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/crossview-ml/crossview/match"
)

const (
	fewestRanks, mostRanks = 5, 20
	// mostNumberedViews is the largest matrix whose cells have room for numbers.
	mostNumberedViews = 15
)

// measured reports whether any probe had a mate to be found.
func measured(s match.Summary) bool { return s.Probes > s.NoMate }

func (r *Report) cumulativeMatches() *figure {
	ranks := fewestRanks
	for _, method := range r.Methods {
		for _, outcome := range method.Outcomes {
			ranks = max(ranks, min(outcome.Rank, mostRanks))
		}
	}
	var curves []series
	for i, method := range r.Methods {
		if !measured(method.Outcomes.Summary()) {
			continue
		}
		curve := series{index: i, name: method.Name}
		for rank, share := range method.Outcomes.CMC(ranks) {
			curve.points = append(curve.points, plotter.XY{X: float64(rank + 1), Y: 100 * share})
		}
		curves = append(curves, curve)
	}
	x := linearAxis("Rank", 1, float64(ranks), 1)
	x.low, x.ticks[0] = 1, plot.Tick{Value: 1, Label: "1"}
	return accuracyFigure("Cumulative match (CMC)", "Probes whose own class is at this rank or better.", x, "Identified (%)", curves)
}

func (r *Report) rank1ByView() *figure {
	rank1 := map[int]map[int]float64{} // by view, then method
	for i, method := range r.Methods {
		for view, outcomes := range method.Outcomes.ByView() {
			if summary := outcomes.Summary(); measured(summary) {
				if rank1[view] == nil {
					rank1[view] = map[int]float64{}
				}
				rank1[view][i] = summary.Rank1
			}
		}
	}
	views := slices.Sorted(maps.Keys(rank1))
	if len(views) < 2 {
		return nil
	}
	var curves []series
	for i, method := range r.Methods {
		curve := series{index: i, name: method.Name}
		for place, view := range views {
			if share, ok := rank1[view][i]; ok {
				curve.points = append(curve.points, plotter.XY{X: float64(place), Y: 100 * share})
			}
		}
		if curve.points != nil {
			curves = append(curves, curve)
		}
	}
	return accuracyFigure("Rank-1 by view", "Probes whose own class comes first.", r.viewAxis("Probe view", views), "Rank-1 (%)", curves)
}

func accuracyFigure(title, caption string, x axis, label string, curves []series) *figure {
	if len(curves) == 0 {
		return nil
	}
	c := newChart(x, accuracyAxis(label, curves))
	c.addLines(curves, true)
	return c.figure(title, caption)
}

// accuracyAxis runs from the lowest percentage of the curves up to 100.
func accuracyAxis(label string, curves []series) axis {
	low, _ := extent(curves)
	return linearAxis(label, low, 100, 0.5)
}

func (r *Report) viewMatrix(method Method) *figure {
	cells := heatMap(method.Across.Cells)
	if len(cells) < 2 {
		return nil
	}
	views := make([]int, len(cells))
	for i := range views {
		views[i] = i
	}
	c := newChart(r.viewAxis("Probe view", views), r.viewAxis("Gallery view", views))
	c.plot.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	c.add(cells)
	return c.figure(method.Name, fmt.Sprintf("Mean across different views: %.1f%%.", 100*method.Across.Rank1))
}

// heatMap is a plotter that shades and numbers the cells of a view matrix.
type heatMap [][]match.Summary

func (h heatMap) Plot(canvas draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&canvas)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path()) // hides the grid
	style := p.X.Tick.Label
	style.Font = sans(min(textSize, 120/vg.Length(len(h))))
	style.YAlign = text.YCenter
	for gallery, row := range h {
		for probe, cell := range row {
			if !measured(cell) {
				continue
			}
			at := func(offset float64) vg.Point {
				return vg.Point{X: toX(float64(probe) + offset), Y: toY(float64(gallery) + offset)}
			}
			canvas.SetColor(blue(cell.Rank1))
			canvas.Fill(vg.Rectangle{Min: at(-0.485), Max: at(0.485)}.Path())
			if len(h) <= mostNumberedViews {
				style.Color = color.Black
				if cell.Rank1 > 0.6 {
					style.Color = color.White
				}
				canvas.FillText(style, at(0), fmt.Sprintf("%.0f", 100*cell.Rank1))
			}
		}
	}
}

// blue runs from nearly white at 0 to dark blue at 1.
func blue(share float64) color.Color {
	mix := func(light, dark float64) uint8 { return uint8(math.Round(light + share*(dark-light))) }
	return color.NRGBA{mix(240, 8), mix(246, 69), mix(252, 140), 0xff}
}
