package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes are in the units of a plot, which the page scales to fit.
const (
	plotWidth  = 360
	plotHeight = 270
	textSize   = 12
)

var (
	ink       = color.Gray{Y: 0x50}
	gridColor = color.Gray{Y: 0xe8}
	// colors starts with those of Okabe and Ito, which colour-blind readers can tell apart.
	colors = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x22, 0x22, 0x22, 0xff}, {0x6a, 0x3d, 0x9a, 0xff},
		{0x8c, 0x56, 0x4b, 0xff}, {0x99, 0x99, 0x99, 0xff},
	}
)

func cssColor(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// chart is a figure that is being drawn.
type chart struct {
	plot   *plot.Plot
	legend []key
}

func newChart(x, y axis) *chart {
	p := plot.New()
	x.apply(&p.X)
	y.apply(&p.Y)
	line := draw.LineStyle{Color: gridColor, Width: 0.75}
	p.Add(&plotter.Grid{Vertical: line, Horizontal: line})
	return &chart{plot: p}
}

// add draws plotters without letting them widen the axes.
func (c *chart) add(plotters ...plot.Plotter) {
	x, y := c.plot.X, c.plot.Y
	c.plot.Add(plotters...)
	c.plot.X, c.plot.Y = x, y
}

// series is a named curve whose x never falls. Its index picks its look, so
// that a method looks the same in every figure.
type series struct {
	index  int
	name   string
	points plotter.XYs
}

// addLines draws the curves, with a dot on each point of the short ones.
func (c *chart) addLines(curves []series, dotted bool) {
	for _, curve := range curves {
		shade, symbol := colors[curve.index%len(colors)], "━━"
		line := &plotter.Line{XYs: thin(curve.points), LineStyle: draw.LineStyle{Color: shade, Width: 1.75}}
		if curve.index >= len(colors) {
			line.Dashes, symbol = []vg.Length{5, 3}, "╍╍"
		}
		c.add(line)
		if dotted || len(line.XYs) == 1 {
			c.add(&plotter.Scatter{XYs: line.XYs, GlyphStyle: draw.GlyphStyle{Color: shade, Radius: 2.25, Shape: draw.CircleGlyph{}}})
		}
		if curve.name != "" {
			c.legend = append(c.legend, key{symbol, cssColor(shade), curve.name})
		}
	}
}

// thin keeps the first, lowest, highest and last point in each unit of the
// plot's width, which draws the same line from a bounded number of points.
func thin(points plotter.XYs) plotter.XYs {
	var kept plotter.XYs
	column := (points[len(points)-1].X - points[0].X) / plotWidth
	for first, next := 0, 0; first < len(points); first = next {
		low, high := first, first
		for next = first + 1; next < len(points) && points[next].X <= points[first].X+column; next++ {
			if points[next].Y < points[low].Y {
				low = next
			}
			if points[next].Y > points[high].Y {
				high = next
			}
		}
		for _, i := range slices.Compact([]int{first, min(low, high), max(low, high), next - 1}) {
			kept = append(kept, points[i])
		}
	}
	return kept
}

// extent returns the lowest and highest y of the curves.
func extent(curves []series) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, curve := range curves {
		bottom, top := plotter.Range(plotter.YValues{XYer: curve.points})
		low, high = min(low, bottom), max(high, top)
	}
	return low, high
}

func (c *chart) figure(title, caption string) *figure {
	canvas := vgsvg.New(plotWidth, plotHeight)
	// The margins keep strokes on the edge of the plot whole.
	c.plot.Draw(draw.Crop(draw.New(canvas), 2, -6, 2, -4))
	var document strings.Builder
	_, _ = canvas.WriteTo(&document) // a Builder cannot fail
	_, element, _ := strings.Cut(document.String(), "<svg")
	// The SVG is trusted as HTML because vgsvg escapes all the text in it.
	return &figure{Title: title, Caption: caption, SVG: template.HTML("<svg" + element), Legend: c.legend}
}
