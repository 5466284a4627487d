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
		return p.dcanStarts(p.guessBaseline(s.Method), p.autoSplit())[0]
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

	// New identities reward caution: a layer that starts as the linear embedding, and
	// learns only from the noisy rows that come close to another class.
	refine := base
	refine.Feed, refine.DCAN, refine.Cohort = FeedLinear, dcan.Default(false), p.startingCohort(split)
	refine.DCAN.Anchor, refine.DCAN.Noise, refine.DCAN.Temperature = 3, 0.8, 0.11
	refine.Projection.Outputs = min(refine.Projection.Outputs, p.dcanWidth())
	if base.Projection.Method.keepsComponents() {
		refine.PCA = min(refine.PCA, p.dcanWidth())
	}

	// Or it sees all of the input, and finds the discriminants itself.
	direct := p.guessLinear(MvDA)
	direct.Method, direct.Standardize, direct.Root, direct.PCA = DCAN, base.Standardize, base.Root, min(150, p.dcanWidth())
	direct.Feed, direct.DCAN, direct.Cohort = FeedWhitened, dcan.Default(false), refine.Cohort

	// Known classes reward a wide layer that is far from linear, and one above it.
	deep := direct
	deep.Feed, deep.DCAN, deep.Cohort = FeedPrepared, dcan.Default(true), 0
	for depth, width := range deep.DCAN.Layers {
		deep.DCAN.Layers[depth] = min(width, p.dcanWidth())
	}

	// If they overlap much, that layer does better alone and held near its start.
	wide := deep
	wide.DCAN.Layers, wide.DCAN.Anchor, wide.DCAN.Iterations, wide.DCAN.JointIterations = deep.DCAN.Layers[:1], 0.3, 15, 0

	switch {
	case split == SplitRows:
		return []Settings{deep, wide, refine}
	case p.separate:
		return []Settings{refine, wide, deep}
	case split == "":
		return []Settings{refine, direct, wide, deep}
	}
	return []Settings{refine, direct}
}

// chooseDCAN finds each start's anchor, which takes the place of stopping early.
// Single layers go first, so that depth is kept only for a real gain.
func (s *search) chooseDCAN(baseline candidate) candidate {
	starts := s.dcanStarts(baseline.proposal, s.Split)
	slices.SortStableFunc(starts, func(a, b Settings) int { return len(a.DCAN.Layers) - len(b.DCAN.Layers) })
	var best candidate
	for _, start := range starts {
		c := s.try(start, best)
		switch {
		case len(start.DCAN.Layers) > 1: // a fit is dear, so it gets a second one only if it is in the running
			if c.err == nil && (best.tally == nil || !best.beats(c)) {
				c = s.climb(c, axis{anchorTimes(10)})
			}
		case start.Feed == FeedPrepared:
			c = s.climb(c, axis{anchorTimes(0.25)}, times(startLength, 2))
			if s.width <= cheapWidth {
				c = s.climb(c, axis{func(s *Settings) { s.Standardize = !s.Standardize }})
			}
		default:
			c = s.climb(c, axis{anchorTimes(0.25), anchorTimes(4)})
		}
		best = better(best, c)
	}
	if best.proposal.Feed != FeedPrepared {
		return s.climb(best, axis{addLayer})
	}
	return best
}

func startLength(s *Settings) *float64 { return &s.DCAN.Start }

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
		times(startLength, 0.5, 2),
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
