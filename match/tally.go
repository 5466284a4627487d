package match

import (
	"math"
	"slices"
)

// needsBins reports whether the pairs are too many to keep their scores one by one.
func needsBins(probes, gallery int, mirrored bool) bool {
	const exactPairs = 1 << 20
	pairs := float64(probes) * float64(gallery)
	if mirrored {
		pairs /= 2
	}
	return pairs > exactPairs
}

// tally collects one worker's scores.
type tally struct {
	// If binned, steps has one step for each bin, at the bin's lowest score.
	steps   []step
	binned  bool
	highest float32
	floor   float32  // the scores below it all go to the last bin
	_       [64]byte // keeps workers on separate cache lines
}

// Bins are cut by the leading bits of 1-score, so they are finest near 1, where
// thresholds lie and where some embeddings crowd all their scores.
const (
	binShift    = 23 - 13
	nearestGap  = 0x1p-24 // between 1 and the float32 below it
	firstBin    = (127 - 24) << 23 >> binShift
	binsToTwo   = 25 << 23 >> binShift
	furthestGap = 2
)

func binOf(score float32) uint32 {
	gap := 1 - score
	if gap < nearestGap {
		gap = nearestGap
	} else if gap > furthestGap {
		gap = furthestGap
	}
	return math.Float32bits(gap)>>binShift - firstBin
}

func newTallies(workers int, binned bool) []tally {
	return slices.Repeat([]tally{{binned: binned, highest: never, floor: never}}, workers)
}

// addPairs takes a probe's scores against the gallery's rows from first on.
func (t *tally) addPairs(probes *Set, probe int, gallery *Set, first int, scores []float32, acrossViews bool) {
	if t.binned && t.steps == nil {
		t.steps = slices.Repeat([]step{{score: math.MaxFloat32}}, binsToTwo+1)
	}
	own, run := probes.Label[probe], 0
	for i, label := range gallery.Label[first:][:len(scores)] {
		leftOut := acrossViews && probes.View[probe] == gallery.View[first+i]
		if label != own && !leftOut {
			continue
		}
		if run < i {
			t.add(scores[run:i], 0, 1)
		}
		if run = i + 1; !leftOut && !sameSample(probes, probe, gallery, first+i) {
			t.add(scores[i:run], 1, 0)
		}
	}
	t.add(scores[run:], 0, 1)
}

// add counts each score as so many genuine and impostor pairs.
func (t *tally) add(scores []float32, genuine, impostors int) {
	steps, highest, floor, below := t.steps, t.highest, t.floor, 0
	for _, score := range scores {
		if score < floor {
			below++
			continue
		}
		if score > highest {
			highest = score
		}
		if t.binned {
			steps[binOf(score)].absorb(step{score, genuine, impostors})
		} else {
			steps = append(steps, step{score, genuine, impostors})
		}
	}
	if t.steps, t.highest = steps, highest; below > 0 {
		steps[binsToTwo].absorb(step{never, below * genuine, below * impostors})
	}
}

// raiseFloor spares the tallies the scores that more than so many impostors beat.
func raiseFloor(tallies []tally, impostors float64) {
	if !tallies[0].binned {
		return
	}
	ahead := step{score: math.MaxFloat32}
	for bin := range binsToTwo {
		for i := range tallies {
			if steps := tallies[i].steps; steps != nil {
				ahead.absorb(steps[bin])
			}
		}
		if float64(ahead.impostors) > impostors {
			for i := range tallies {
				tallies[i].floor = ahead.score
			}
			return
		}
	}
}

func (s *step) absorb(other step) {
	if other.score < s.score {
		s.score = other.score
	}
	s.genuine += other.genuine
	s.impostors += other.impostors
}

func mergeTallies(tallies []tally) *ROC {
	var steps []step
	highest := float32(never)
	for _, t := range tallies {
		if highest = max(highest, t.highest); !t.binned || steps == nil {
			steps = append(steps, t.steps...)
			continue
		}
		for bin, s := range t.steps {
			steps[bin].absorb(s)
		}
	}
	curve := curveOf(slices.DeleteFunc(steps, func(s step) bool { return s.genuine+s.impostors == 0 }))
	curve.Points[0].Threshold = above(highest)
	return curve
}
