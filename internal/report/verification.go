package report

import (
	"fmt"
	"math"

	"gonum.org/v1/plot/plotter"

	"github.com/crossview-ml/crossview/match"
)

const histogramBins = 50

// rarestError returns the power of ten just under the lowest error rate that
// the pairs can show. Rates of zero are drawn there.
func (r *Report) rarestError(pairs func(*match.ROC) int) float64 {
	most := 10
	for _, method := range r.Methods {
		if method.ROC != nil {
			most = max(most, pairs(method.ROC))
		}
	}
	return math.Pow10(-int(math.Log10(float64(most))) - 1)
}

func impostors(roc *match.ROC) int { return roc.Impostors }
func genuine(roc *match.ROC) int   { return roc.Genuine }

// decades returns the powers of ten from low to 1%.
func decades(low float64) []float64 {
	var rates []float64
	for exponent := int(math.Round(math.Log10(low))); exponent <= -2; exponent++ {
		rates = append(rates, math.Pow10(exponent))
	}
	return rates
}

// tradeOffs returns each method's curve over the thresholds, with points placed by at.
func (r *Report) tradeOffs(at func(match.Point) plotter.XY) []series {
	var curves []series
	for i, method := range r.Methods {
		if method.ROC == nil {
			continue
		}
		// Of the thresholds with no false accept, only the most lenient is of use.
		points := method.ROC.Points
		for len(points) > 1 && points[1].FalseAccepts == 0 {
			points = points[1:]
		}
		curve := series{index: i, name: method.Name, points: make(plotter.XYs, len(points))}
		for j, point := range points {
			curve.points[j] = at(point)
		}
		curve.points = thin(curve.points)
		curves = append(curves, curve)
	}
	return curves
}

func (r *Report) rocCurves() *figure {
	low := r.rarestError(impostors)
	curves := r.tradeOffs(func(p match.Point) plotter.XY {
		return plotter.XY{X: math.Log10(max(p.FAR, low)), Y: 100 * p.TAR}
	})
	if len(curves) == 0 {
		return nil
	}
	x := rateAxis("False accepts (%)", low, 1, math.Log10, append(decades(low), 0.1, 1))
	c := newChart(x, accuracyAxis("True accepts (%)", curves))
	c.addLines(curves, false)
	return c.figure("ROC", "Higher is better.")
}

// probit returns the standard normal quantile, on which normal scores give a straight DET curve.
func probit(rate float64) float64 { return math.Sqrt2 * math.Erfinv(2*rate-1) }

func (r *Report) detCurves() *figure {
	const high = 0.95
	lowX, lowY := r.rarestError(impostors), r.rarestError(genuine)
	place := func(rate, low float64) float64 { return probit(min(max(rate, low), 1-low)) }
	curves := r.tradeOffs(func(p match.Point) plotter.XY {
		return plotter.XY{X: place(p.FAR, lowX), Y: place(1-p.TAR, lowY)}
	})
	if len(curves) == 0 {
		return nil
	}
	errorAxis := func(label string, low float64) axis {
		return rateAxis(label, low, high, probit, append(decades(low), 0.05, 0.2, 0.5, 0.8, high))
	}
	c := newChart(errorAxis("False accepts (%)", lowX), errorAxis("False rejects (%)", lowY))
	c.addLines(curves, false)
	return c.figure("DET", "Lower is better.")
}

func scoreHistograms(method Method) *figure {
	roc := method.ROC
	if roc == nil {
		return nil
	}
	// The first point accepts nothing, and each later one adds the pairs of one score.
	points := roc.Points
	x := linearAxis("Score", float64(points[len(points)-1].Threshold), float64(points[1].Threshold), 0)
	width := (x.high - x.low) / histogramBins
	same, different := emptyHistogram(x.low, width, 0), emptyHistogram(x.low, width, 1)
	tallest := 0.0
	for i, point := range points[1:] {
		bin := min(max(int((float64(point.Threshold)-x.low)/width), 0), histogramBins-1)
		same.Bins[bin].Weight += 100 * (point.TAR - points[i].TAR)
		different.Bins[bin].Weight += 100 * (point.FAR - points[i].FAR)
		tallest = max(tallest, same.Bins[bin].Weight, different.Bins[bin].Weight)
	}
	c := newChart(x, linearAxis("Pairs of each kind (%)", 0, min(tallest, 100), 0))
	c.add(different, same)
	c.legend = []key{
		{"■", cssColor(colors[0]), fmt.Sprintf("Same (%d)", roc.Genuine)},
		{"■", cssColor(colors[1]), fmt.Sprintf("Different (%d)", roc.Impostors)},
	}
	return c.figure(method.Name, fmt.Sprintf("Equal error rate %.2f%%, AUC %.4f.", 100*roc.EER(), roc.AUC()))
}

func emptyHistogram(low, width float64, colorIndex int) *plotter.Histogram {
	fill := colors[colorIndex]
	fill.A = 0xa0
	h := &plotter.Histogram{Bins: make([]plotter.HistogramBin, histogramBins), Width: width, FillColor: fill}
	for i := range h.Bins {
		h.Bins[i].Min, h.Bins[i].Max = low+float64(i)*width, low+float64(i+1)*width
	}
	return h
}
