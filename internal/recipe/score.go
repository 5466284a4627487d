package recipe

import (
	"context"
	"errors"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
)

// tallyGroups is the number of groups of classes whose scores are kept apart,
// to tell a gain from luck.
const tallyGroups = 16

// tally holds, for each group, the number of probes, those that were right, and
// the sum of their average precisions. It is a vector so that a checkpoint can keep it.
type tally []float32

func newTally() tally { return make(tally, 3*tallyGroups) }

func (t tally) probes() []float32    { return t[:tallyGroups] }
func (t tally) right() []float32     { return t[tallyGroups : 2*tallyGroups] }
func (t tally) precision() []float32 { return t[2*tallyGroups:] }

func (t tally) score() Score {
	var probes, right, precision float64
	for g := range tallyGroups {
		probes, right, precision = probes+float64(t.probes()[g]), right+float64(t.right()[g]), precision+float64(t.precision()[g])
	}
	return Score{Rank1: right / probes, MAP: precision / probes}
}

// beats reports whether t's mAP is above other's, on the same probes, by more
// than the standard error of the difference. Taking every gain on a few
// validation people picks noise, and loses to the first guess.
func (t tally) beats(other tally) bool {
	gain := t.score().MAP - other.score().MAP
	var probes, squares float64
	for g, n := range t.probes() {
		residual := float64(t.precision()[g]-other.precision()[g]) - gain*float64(n)
		probes, squares = probes+float64(n), squares+residual*residual
	}
	return gain > max(1e-4, math.Sqrt(squares)/probes)
}

// identify embeds the views and takes each in turn as the gallery of the others.
// Where no class has two views, each row is matched against all the rest.
func identify(ctx context.Context, network *model.Network, views []model.Samples) (tally, error) {
	encoder, err := model.NewEncoder(network)
	if err != nil {
		return nil, err
	}
	set := match.Set{X: blas.New(profileOf(Data{Views: views}).rows, network.Width())}
	for v, view := range views {
		if err := encoder.Encode(set.X.RowRange(len(set.Label), len(set.Label)+view.X.Rows), view.X, v); err != nil {
			return nil, err
		}
		for _, label := range view.Label {
			set.Label, set.View = append(set.Label, label), append(set.View, v)
		}
	}
	t, group := newTally(), map[int]int{}
	add := func(outcomes match.Outcomes, err error) error {
		for _, outcome := range outcomes {
			if outcome.Rank == 0 {
				continue
			}
			g, seen := group[set.Label[outcome.Probe]]
			if !seen {
				g = len(group) % tallyGroups
				group[set.Label[outcome.Probe]] = g
			}
			t.probes()[g]++
			if t.precision()[g] += float32(outcome.AveragePrecision); outcome.Rank == 1 {
				t.right()[g]++
			}
		}
		return err
	}
	for v, view := range views {
		if view.X.Rows > 0 && view.X.Rows < set.X.Rows {
			if err := add(match.IdentifyAgainstView(ctx, set, v)); err != nil && !errors.Is(err, match.ErrNoMates) {
				return nil, err
			}
		}
	}
	if len(group) == 0 {
		err = add(match.Identify(ctx, set, set))
	}
	return t, err
}
