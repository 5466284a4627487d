package match

import (
	"context"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/internal/pool"
)

// exactPairs is the most pairs whose scores are kept one by one.
const exactPairs = 1 << 20

// Verify returns the curve of all pairs of a probe and a gallery row. Pass one
// set twice to use each of its pairs once.
//
// Memory is bounded. Beyond about a million pairs, scores within (1-score)/8192
// of each other may share a point; the counts at each point are still exact.
func Verify(ctx context.Context, probes, gallery Set) (*ROC, error) {
	return verify(ctx, probes, gallery, false)
}

// VerifyAcrossViews is [Verify] on the pairs of one set whose rows differ in
// view. The easier pairs within a view would flatter a cross-view task.
func VerifyAcrossViews(ctx context.Context, set Set) (*ROC, error) {
	if views, _ := groups(set.View); len(views) < 2 {
		return nil, errOneView
	}
	return verify(ctx, set, set, true)
}

func verify(ctx context.Context, probes, gallery Set, acrossViews bool) (*ROC, error) {
	curve, err := allPairs(ctx, probes, gallery, acrossViews)
	if err != nil {
		return nil, err
	}
	return curve.checked()
}

func allPairs(ctx context.Context, probes, gallery Set, acrossViews bool) (*ROC, error) {
	if err := checkSets(&probes, &gallery); err != nil {
		return nil, err
	}
	mirrored := probes.X.Rows == gallery.X.Rows
	for i := 0; mirrored && i < probes.X.Rows; i++ {
		mirrored = sameSample(&probes, i, &gallery, i)
	}
	pairs := float64(probes.X.Rows) * float64(gallery.X.Rows)
	if mirrored {
		pairs /= 2
	}
	tallies := make([]*tally, pool.Threads())
	// A slab of the gallery stays in cache, and meets only the probes before its end.
	const slab = 2048
	for first := 0; first < gallery.X.Rows; first += slab {
		end, x := min(first+slab, gallery.X.Rows), probes.X
		if mirrored {
			x = x.RowRange(0, end)
		}
		err := scoreRows(ctx, x, gallery.X.RowRange(first, end), len(tallies), func(worker, probe int, scores []float32) {
			if tallies[worker] == nil {
				tallies[worker] = newTally(pairs > exactPairs)
			}
			t, start := tallies[worker], first
			if mirrored {
				start = max(first, probe+1)
			}
			for row := start; row < end; row++ {
				if acrossViews && probes.View[probe] == gallery.View[row] {
					continue
				}
				if same := probes.Label[probe] == gallery.Label[row]; !same || !sameSample(&probes, probe, &gallery, row) {
					t.add(stepOf(scores[row-first], same))
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return mergeTallies(tallies), nil
}

// tally collects one worker's scores.
type tally struct {
	// If binned, steps has one step for each bin, at the bin's lowest score.
	steps   []step
	binned  bool
	highest float32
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

func newTally(binned bool) *tally {
	t := &tally{binned: binned, highest: never}
	if binned {
		t.steps = make([]step, binsToTwo+1)
	}
	return t
}

func (t *tally) add(s step) {
	if s.score > t.highest {
		t.highest = s.score
	}
	if !t.binned {
		t.steps = append(t.steps, s)
		return
	}
	gap := 1 - s.score
	if gap < nearestGap {
		gap = nearestGap
	} else if gap > furthestGap {
		gap = furthestGap
	}
	t.steps[math.Float32bits(gap)>>binShift-firstBin].absorb(s)
}

func (s *step) absorb(other step) {
	if s.empty() || other.score < s.score && !other.empty() {
		s.score = other.score
	}
	s.genuine += other.genuine
	s.impostors += other.impostors
}

func (s *step) empty() bool { return s.genuine+s.impostors == 0 }

func mergeTallies(tallies []*tally) *ROC {
	var steps []step
	highest := float32(never)
	for _, t := range tallies {
		switch {
		case t == nil:
			continue
		case t.binned && steps != nil:
			for bin, s := range t.steps {
				steps[bin].absorb(s)
			}
		default:
			steps = append(steps, t.steps...)
		}
		highest = max(highest, t.highest)
	}
	curve := curveOf(slices.DeleteFunc(steps, func(s step) bool { return s.empty() }))
	curve.Points[0].Threshold = above(highest)
	return curve
}
