package evaluate

import (
	"math"
	"slices"

	"github.com/crossview-ml/crossview/match"
)

// Metric names a figure that a test gives.
type Metric string

// The first two metrics belong to identification, and the others to pairs.
const (
	Rank1    Metric = "rank-1"
	MAP      Metric = "mAP"
	Accuracy Metric = "accuracy"
	AUC      Metric = "AUC"
	EER      Metric = "EER"
)

// groups is the number of parts into which a single test is cut, so that it too
// has a standard error.
const groups = 10

// mark is a metric on one test, and on each group of its probes or pairs.
type mark struct {
	value   float64
	byGroup []float64
}

// markProbes groups probes by class, since one person's probes succeed or fail
// together. In a closed set the classes are given, and only the rows are drawn.
func markProbes(id *Identification, metric Metric, closedSet bool) mark {
	parts, place := make([]match.Outcomes, groups), map[int]int{}
	for _, o := range id.Outcomes {
		if o.Rank == 0 {
			continue
		}
		key := id.probes.Label[o.Probe]
		if closedSet {
			key = o.Probe
		}
		if _, seen := place[key]; !seen {
			place[key] = len(place) % groups
		}
		parts[place[key]] = append(parts[place[key]], o)
	}
	m, rate := mark{value: id.Rank1}, match.Outcomes.Rank1
	if metric == MAP {
		m.value, rate = id.MAP, match.Outcomes.MAP
	}
	for _, part := range parts[:min(groups, len(place))] {
		m.byGroup = append(m.byGroup, rate(part))
	}
	return m
}

func markPairs(fold match.FoldResult) mark {
	parts := make([][]float64, min(groups, len(fold.Pairs)))
	for i, pair := range fold.Pairs {
		right := 0.0
		if pair.Accepted == pair.Same {
			right = 1
		}
		parts[i%groups] = append(parts[i%groups], right)
	}
	m := mark{value: fold.Accuracy}
	for _, part := range parts {
		m.byGroup = append(m.byGroup, match.MeanOf(part).Mean)
	}
	return m
}

// series has a method's mark in each round.
type series []mark

// estimate returns the mean over the rounds. Rounds that share one test differ
// only by their seeds, so the spread between the test's groups is added to theirs.
func (s series) estimate(oneTest bool) match.Estimate {
	var values []float64
	var byGroup [][]float64
	for _, m := range s {
		values, byGroup = append(values, m.value), append(byGroup, m.byGroup)
	}
	e := match.MeanOf(values)
	if oneTest {
		e.StandardError = math.Hypot(e.StandardError, match.MeanOf(columnMeans(byGroup)).StandardError)
	}
	return e
}

// minus returns the differences from another method, round by round and group by group.
func (s series) minus(other series) series {
	difference := make(series, len(s))
	for i, m := range s {
		difference[i] = mark{m.value - other[i].value, slices.Clone(m.byGroup)}
		for g, value := range other[i].byGroup {
			difference[i].byGroup[g] -= value
		}
	}
	return difference
}
