package main

import (
	"fmt"
	"math"
	"slices"
)

// reading is one round's measurement for one row of the table.
type reading struct {
	work, target string
	// measured and against are seconds, or GFLOP/s for a share of the peak.
	measured, against float64
	kind              ratioKind
	// ourLoss and peerLoss are 0 where the work has no loss.
	ourLoss, peerLoss float64
}

// ratioKind says how a reading's two sides are compared.
type ratioKind int

const (
	speedup ratioKind = iota // how many times as fast
	cost                     // how many times as long
	share                    // of a rate
)

func (r reading) ratio() float64 {
	if r.kind == speedup {
		return r.against / r.measured
	}
	return r.measured / r.against
}

// tableRow joins the rounds of one row. The ratio is the median of each round's
// own, which a drift in the machine's speed disturbs less than a ratio of medians.
func tableRow(rounds []reading) string {
	sorted := func(value func(reading) float64) []float64 {
		values := make([]float64, len(rounds))
		for i, r := range rounds {
			values[i] = value(r)
		}
		slices.Sort(values)
		return values
	}
	median := func(value func(reading) float64) float64 {
		values := sorted(value)
		return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	}
	first, ratios := rounds[0], sorted(reading.ratio)
	side, ratio := duration, func(v float64) string { return fmt.Sprintf("%.2fx", v) }
	if first.kind == share {
		side = func(v float64) string { return fmt.Sprintf("%.0f GFLOP/s", v) }
		ratio = func(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) }
	}
	losses := ""
	if first.peerLoss != 0 {
		losses = fmt.Sprintf("%.4g, %.4g", median(func(r reading) float64 { return r.ourLoss }), median(func(r reading) float64 { return r.peerLoss }))
	}
	return fmt.Sprintf("| %s | %s | %s | %s (%s to %s) | %s | %s |", first.work,
		side(median(func(r reading) float64 { return r.measured })), side(median(func(r reading) float64 { return r.against })),
		ratio(median(reading.ratio)), ratio(ratios[0]), ratio(ratios[len(ratios)-1]), first.target, losses)
}

func duration(seconds float64) string {
	switch {
	case math.IsInf(seconds, 1):
		return "not reached"
	case seconds >= 0.9995:
		return fmt.Sprintf("%.3g s", seconds)
	case seconds >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", 1e3*seconds)
	}
	return fmt.Sprintf("%.3g µs", 1e6*seconds)
}
