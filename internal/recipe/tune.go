package recipe

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// tune searches around the holder for s.Tune, by successive halving: many random
// neighbours are scored on one fold, the better half on two, and half of those
// on all. A neighbour wins only by a real gain on the folds of the last round.
func (s *search) tune(holder candidate) candidate {
	// With four folds, the later rounds take about as long as the first.
	firstRound := s.Tune / 2
	if len(s.folds) == 1 {
		firstRound = s.Tune
	}
	stopDrawing := time.Now().Add(firstRound)
	ctx, cancel := context.WithTimeout(s.ctx, s.Tune)
	defer cancel()

	var field []candidate
	score := func(proposal Settings, folds int) {
		if c := s.scoreOn(ctx, proposal, folds); c.err == nil {
			s.report(c, holder, fmt.Sprintf(" (on %d of %d folds)", folds, len(s.folds)))
			field = append(field, c)
		}
	}
	rng, axes := rand.New(rand.NewPCG(s.Seed, 4)), s.wideAxes(holder.proposal.Method)
	drawn := map[string]bool{s.finish(holder.proposal).key(): true}
	// Adjust may leave little to vary, so a run of repeats also ends the round.
	for repeats := 0; repeats < 1000 && time.Now().Before(stopDrawing) && ctx.Err() == nil; repeats++ {
		proposal := holder.proposal
		for range 1 + rng.IntN(3) {
			changes := axes[rng.IntN(len(axes))]
			changes[rng.IntN(len(changes))](&proposal)
		}
		if key := s.finish(proposal).key(); !drawn[key] {
			drawn[key], repeats = true, 0
			score(proposal, 1)
		}
	}
	rank := func() {
		slices.SortStableFunc(field, func(a, b candidate) int { return cmp.Compare(b.tally.merit(), a.tally.merit()) })
	}
	folds := 1
	for rank(); folds < len(s.folds) && len(field) > 0; rank() {
		survivors, more := field[:(len(field)+1)/2], min(2*folds, len(s.folds))
		field = nil
		if s.scoreOn(ctx, holder.proposal, more).err == nil {
			for _, c := range survivors {
				score(c.proposal, more)
			}
		}
		if len(field) == 0 { // out of time, so the round before decides
			field = survivors
			break
		}
		folds = more
	}
	if len(field) == 0 || folds < s.few || !field[0].beats(s.scoreOn(s.ctx, holder.proposal, folds)) {
		return holder
	}
	return s.scoreOn(s.ctx, field[0].proposal, s.few)
}

func (s *search) wideAxes(method Method) []axis {
	axes := []axis{s.componentAxis(method), whiteningAxis, along(func(s *Settings) *bool { return &s.CenterViews }, s.views > 1, false)}
	if s.counts {
		axes = append(axes, axis{flipRoot})
	}
	if method.neural() {
		axes = append(axes, times(cohort, 0.5, 1.5))
	}
	switch {
	case method == DCAN:
		return append(axes, s.dcanAxes()...)
	case method.neural():
		return append(append(axes, times(ridge, 1.0/3, 3)), s.smeAxes(method)...)
	}
	return slices.DeleteFunc(append(axes, s.linearAxes(method)...), func(a axis) bool { return len(a) == 0 })
}
