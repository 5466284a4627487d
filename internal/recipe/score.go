package recipe

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
)

// tallyGroups is the number of groups of classes whose scores are kept apart,
// to tell a gain from luck.
const tallyGroups = 16

// tally holds, for each group, the number of probes, those that were right, and
// the sums of their average precisions and of their verification errors. It is a
// vector so that a checkpoint can keep it.
type tally []float32

func newTally() tally { return make(tally, 4*tallyGroups) }

func (t tally) probes() []float32    { return t[:tallyGroups] }
func (t tally) right() []float32     { return t[tallyGroups : 2*tallyGroups] }
func (t tally) precision() []float32 { return t[2*tallyGroups : 3*tallyGroups] }
func (t tally) errors() []float32    { return t[3*tallyGroups:] }

func (t tally) score() Score {
	var probes, right, precision float64
	for g := range tallyGroups {
		probes, right, precision = probes+float64(t.probes()[g]), right+float64(t.right()[g]), precision+float64(t.precision()[g])
	}
	return Score{Rank1: right / probes, MAP: precision / probes}
}

// worth is what a search maximises, summed over a group's probes. Average
// precision alone is blind to whether one threshold suits everyone, so false
// accepts and false rejects count against it.
func (t tally) worth(group int) float64 { return float64(t.precision()[group] - t.errors()[group]) }

// merit is the mean worth of a probe.
func (t tally) merit() (merit float64) {
	for g := range tallyGroups {
		merit += t.worth(g)
	}
	return merit / kernels.Sum(t.probes())
}

// beats reports whether t's merit is above other's, on the same probes, by more
// than the standard error of the difference. Taking every gain on a few
// validation people picks noise, and loses to the first guess.
func (t tally) beats(other tally) bool {
	gain := t.merit() - other.merit()
	var probes, squares float64
	for g, n := range t.probes() {
		residual := t.worth(g) - other.worth(g) - gain*float64(n)
		probes, squares = probes+float64(n), squares+residual*residual
	}
	return gain > max(1e-4, math.Sqrt(squares)/probes)
}

// embed returns the embeddings of all views together.
func embed(network *model.Network, views []model.Samples) (match.Set, error) {
	encoder, err := model.NewEncoder(network)
	if err != nil {
		return match.Set{}, err
	}
	set := match.Set{X: blas.New(model.Rows(views), network.Width())}
	for v, view := range views {
		if err := encoder.Encode(set.X.RowRange(len(set.Label), len(set.Label)+view.X.Rows), view.X, v); err != nil {
			return match.Set{}, err
		}
		for _, label := range view.Label {
			set.Label, set.View = append(set.Label, label), append(set.View, v)
		}
	}
	return set, nil
}

// identify embeds the views and takes each in turn as the gallery of the others.
// Where no class has two views, each row is matched against all the rest.
func identify(ctx context.Context, network *model.Network, views []model.Samples) (tally, error) {
	set, err := embed(network, views)
	if err != nil {
		return nil, err
	}
	t, group, errorRate := newTally(), map[int]int{}, verificationErrors(set)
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
			t.errors()[g] += errorRate[outcome.Probe]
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

// verificationErrors returns each row's false accept plus false reject rate, on a
// fixed sample of pairs, at the threshold that makes the fewest errors in all.
// Pairs within a view are used only for a class that has no other.
func verificationErrors(set match.Set) []float32 {
	const draws = 8
	rowsOf := map[int][]int{}
	for row, label := range set.Label {
		rowsOf[label] = append(rowsOf[label], row)
	}
	rng := rand.New(rand.NewPCG(0, 5))
	var scores []float32
	var same []bool
	var owner []int
	for row, label := range set.Label {
		mates := slices.DeleteFunc(slices.Clone(rowsOf[label]), func(mate int) bool { return mate == row })
		ownView := func(other int) bool { return set.View[other] == set.View[row] }
		across := slices.ContainsFunc(mates, func(mate int) bool { return !ownView(mate) })
		if across {
			mates = slices.DeleteFunc(mates, ownView)
		}
		for found, tries := 0, 0; len(mates) > 0 && found < draws && tries < 8*draws; tries++ {
			if rival := rng.IntN(len(set.Label)); set.Label[rival] != label && (!across || !ownView(rival)) {
				for _, other := range [2]int{mates[rng.IntN(len(mates))], rival} {
					scores = append(scores, float32(kernels.Dot(set.X.Row(row), set.X.Row(other))))
					same, owner = append(same, other != rival), append(owner, row)
				}
				found++
			}
		}
	}
	rates := make([]float32, len(set.Label))
	roc, err := match.NewROC(scores, same)
	if err != nil { // no pairs, so no errors
		return rates
	}
	threshold := roc.Best().Threshold
	for i, score := range scores {
		if (score >= threshold) != same[i] {
			rates[owner[i]] += 1.0 / draws
		}
	}
	return rates
}
