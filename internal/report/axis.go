package report

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/crossview-ml/crossview/internal/ints"
)

// axisCharacters is about how many characters fit along an axis.
const axisCharacters = 44

// axis is a range and its ticks. Logarithmic and probit axes are linear ones on
// transformed values, so that a rate of zero can be drawn on the edge.
type axis struct {
	label     string
	low, high float64
	ticks     []plot.Tick
}

func (a axis) apply(to *plot.Axis) {
	to.Min, to.Max, to.Padding = a.low, a.high, 6
	to.Width, to.Tick.Width = 0, 0
	to.Label.Text, to.Label.Padding = a.label, 6
	to.Label.TextStyle.Font, to.Label.TextStyle.Color = sans(textSize), ink
	to.Tick.Label.Font, to.Tick.Label.Color = sans(textSize-1), ink
	to.Tick.Marker = plot.ConstantTicks(a.ticks)
}

// linearAxis covers low to high, and ends on round numbers at least minStep apart.
func linearAxis(label string, low, high, minStep float64) axis {
	// Labels have six digits, which must tell the ticks apart.
	rough := max((high-low)/6, minStep, 1e-4*max(-low, high))
	if rough == 0 {
		rough = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	last := math.Ceil(high / step)
	first := min(math.Floor(low/step), last-1)
	a := axis{label: label, low: first * step, high: last * step}
	for i := first; i <= last; i++ {
		a.ticks = append(a.ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step, 'g', 6, 64)})
	}
	return a
}

// rateAxis shows the rates from low to high as percentages, placed by scale. Of
// the rates offered as ticks, it takes those that leave room for their labels.
// The first is labelled 0, because low is where a rate of zero is drawn.
func rateAxis(label string, low, high float64, scale func(float64) float64, rates []float64) axis {
	a := axis{label: label, low: scale(low), high: scale(high)}
	free := math.Inf(-1)
	for _, rate := range rates {
		if at := scale(rate); at >= free {
			text := strconv.FormatFloat(math.Round(rate*1e12)/1e10, 'f', -1, 64)
			if a.ticks == nil {
				text = "0"
			}
			a.ticks = append(a.ticks, plot.Tick{Value: at, Label: text})
			free = at + (a.high-a.low)*float64(len(text)+2)/axisCharacters
		}
	}
	return a
}

// viewAxis names the views, or as many of them as fit.
func (r *Report) viewAxis(label string, views []int) axis {
	const mostTicks = 10
	every := ints.CeilDiv(len(views), mostTicks)
	room := min(axisCharacters*every/len(views), 14)
	a := axis{label: label, low: -0.5, high: float64(len(views)) - 0.5}
	for i := 0; i < len(views); i += every {
		a.ticks = append(a.ticks, plot.Tick{Value: float64(i), Label: shorten(r.viewName(views[i]), room)})
	}
	return a
}

// shorten cuts the middle out of a name, since names often differ only at the end.
func shorten(name string, room int) string {
	letters := []rune(name)
	if len(letters) <= room {
		return name
	}
	return string(letters[:(room-1)/2]) + "…" + string(letters[len(letters)-room/2:])
}
