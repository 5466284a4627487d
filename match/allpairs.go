package match

import (
	"context"

	"github.com/crossview-ml/crossview/internal/pool"
)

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
	curve, err := allPairs(ctx, probes, gallery, acrossViews, 1)
	if err != nil {
		return nil, err
	}
	return curve.checked()
}

// allPairs returns a curve that is whole up to the false accept rate far. Beyond
// that, only its totals are right.
func allPairs(ctx context.Context, probes, gallery Set, acrossViews bool, far float64) (*ROC, error) {
	if err := checkSets(&probes, &gallery); err != nil {
		return nil, err
	}
	mirrored := probes.X.Rows == gallery.X.Rows
	for i := 0; mirrored && i < probes.X.Rows; i++ {
		mirrored = sameSample(&probes, i, &gallery, i)
	}
	scorers := make([]scorer, pool.Threads())
	tallies := newTallies(len(scorers), needsBins(probes.X.Rows, gallery.X.Rows, mirrored))
	left, right := newOperand(probes.X), newOperand(gallery.X)
	// A slab of the gallery stays in cache, and meets only the probes before its end.
	const slabRows = 960
	var slab packed
	for first := 0; first < gallery.X.Rows; first += slabRows {
		end, x := min(first+slabRows, gallery.X.Rows), left
		if slab.set(right.part(first, end)); mirrored {
			x = x.part(0, end)
		}
		err := scoreRows(ctx, scorers, x, &slab, func(worker, probe int, scores []float32) {
			start := first
			if mirrored {
				start = max(first, probe+1)
			}
			tallies[worker].addPairs(&probes, probe, &gallery, start, scores[start-first:], acrossViews)
		})
		if err != nil {
			return nil, err
		}
		raiseFloor(tallies, far*decimalSlack*float64(probes.X.Rows)*float64(gallery.X.Rows))
	}
	return mergeTallies(tallies), nil
}
