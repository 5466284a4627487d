package recipe

import (
	"context"
	"slices"

	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/dcan"
	"github.com/crossview-ml/crossview/model/fit"
)

func (p profile) guessDCAN(paper bool) Settings {
	s := p.guessLinear(p.linearMethods()[0])
	if !paper {
		return p.dcanStarts(s, p.autoSplit())[0]
	}
	s.Method, s.PCA, s.Feed, s.DCAN = DCAN, 100, FeedPrepared, dcan.Paper()
	return s
}

// dcanWidth is the widest layer whose activations stay within twice the rows'
// size plus a fixed allowance.
func (p profile) dcanWidth() int {
	// Training holds about this many values for each row and unit, garbage included.
	const allowance, copies = 800 << 20, 8
	return max(32, min(maxWidth, (allowance/4/p.rows+2*p.width)/copies))
}

// dcanStarts returns the networks that are worth a try, likeliest first, given the
// settings of a closed-form method.
func (p profile) dcanStarts(base Settings, split Split) []Settings {
	base.Method = DCAN

	// New identities reward caution: a layer that starts as the linear embedding.
	refine := base
	refine.Feed, refine.DCAN = FeedLinear, dcan.Default(false)
	if refine.Projection.Outputs = min(refine.Projection.Outputs, p.dcanWidth()); base.Projection.Method == PCA || base.Projection.Method == WCCN {
		refine.PCA = min(refine.PCA, p.dcanWidth()) // these keep every component
	}

	// Or it sees all of the input, and finds the discriminants itself.
	direct := p.guessLinear(MvDA)
	direct.Method, direct.Standardize, direct.PCA = DCAN, base.Standardize, min(150, p.dcanWidth())
	direct.Feed, direct.DCAN = FeedWhitened, dcan.Default(false)
	direct.DCAN.Anchor, direct.DCAN.Noise = 0.3, 0.2

	// Known classes reward a wide layer that is far from linear, and one above it.
	bold := direct
	bold.Standardize, bold.Feed, bold.DCAN = bold.Standardize || p.separate, FeedPrepared, dcan.Default(true)
	for depth, width := range bold.DCAN.Layers {
		bold.DCAN.Layers[depth] = min(width, 2*p.dcanWidth())
	}

	switch {
	case split == SplitRows:
		return []Settings{bold, refine}
	case p.separate:
		return []Settings{refine, bold}
	case split == "":
		return []Settings{refine, direct, bold}
	}
	return []Settings{refine, direct}
}

// chooseDCAN finds each start's anchor, which takes the place of stopping early,
// and then the best one's depth.
func (s *search) chooseDCAN(baseline candidate) candidate {
	var best candidate
	for _, start := range s.dcanStarts(baseline.proposal, s.Split) {
		c := s.try(start, best)
		if start.DCAN.JointIterations > 0 {
			c = s.ascend(c, anchorTimes(10), 3)
		} else {
			c = s.climb(c, axis{anchorTimes(0.2), anchorTimes(10)})
		}
		best = better(best, c)
	}
	if len(best.proposal.DCAN.Layers) == 1 {
		return s.climb(best, axis{addLayer})
	}
	// Depth has to earn its keep here too.
	shallow := best.proposal
	dropLayer(&shallow)
	return better(s.try(shallow, best), best)
}

// ascend repeats a change, at most so many times, for as long as the score rises.
// It returns the last step that was a real gain.
func (s *search) ascend(best candidate, change func(*Settings), steps int) candidate {
	for last := best; steps > 0 && last.err == nil; steps-- {
		proposal := last.proposal
		change(&proposal)
		next := s.try(proposal, best)
		if next.err != nil || next.tally.score().MAP <= last.tally.score().MAP {
			break
		}
		best, last = better(best, next), next
	}
	return best
}

func anchorTimes(factor float64) func(*Settings) {
	return func(s *Settings) { s.DCAN.Anchor, s.DCAN.DeepAnchor = factor*s.DCAN.Anchor, factor*s.DCAN.DeepAnchor }
}

func addLayer(s *Settings) {
	layers := s.DCAN.Layers
	s.DCAN.Layers = append(slices.Clip(layers), layers[len(layers)-1])
}

func dropLayer(s *Settings) { s.DCAN.Layers = s.DCAN.Layers[:max(1, len(s.DCAN.Layers)-1)] }

// dcanAxes are the settings that Tune varies.
func (p profile) dcanAxes() []axis {
	return []axis{
		{anchorTimes(0.3), anchorTimes(3)},
		{addLayer, dropLayer},
		{func(s *Settings) { s.DCAN.Iterations *= 2 }, func(s *Settings) { s.DCAN.JointIterations *= 2 }, func(s *Settings) { s.DCAN.JointIterations /= 2 }},
		along(func(s *Settings) *float64 { return &s.DCAN.Temperature }, 0, 0.07, 0.12),
		along(func(s *Settings) *float64 { return &s.DCAN.Tie }, 0, 0.2, 2),
		times(func(s *Settings) *float64 { return &s.DCAN.Noise }, 0.5, 2),
		times(func(s *Settings) *float64 { return &s.DCAN.Start }, 0.5, 2),
		times(ridge, 1.0/3, 3),
	}
}

func trainDCAN(ctx context.Context, views []model.Samples, separate bool, s Settings, run *fit.Run) (*model.Network, []*model.Network, error) {
	s.DCAN.Separate = separate
	network, err := dcan.Train(ctx, views, s.DCAN, run)
	if err != nil {
		return nil, nil, err
	}
	return network, dcan.ByLayer(network), nil
}
