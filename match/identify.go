package match

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/pool"
)

// ErrNoMates says that an identification has nothing to measure.
var ErrNoMates = errors.New("no probe has another row of its label in the gallery")

// Outcome is how one probe fared against a gallery. Its mates are the gallery
// rows with its label, and its rivals are the others.
type Outcome struct {
	// Probe and View are the probe's row and view.
	Probe int `json:"probe"`
	View  int `json:"view"`
	// Rank is the place of the probe's person among the gallery's people, each
	// scored by their best row. It counts from 1, and a tie goes to the rival.
	// It is 0 if the probe has no mate.
	Rank int `json:"rank"`
	// AveragePrecision is taken over the gallery's rows, tied ones together.
	AveragePrecision float64 `json:"average_precision"`
	// Mate and Rival are the gallery's best rows of each kind, or -1.
	Mate       int     `json:"mate"`
	Rival      int     `json:"rival"`
	MateScore  float32 `json:"mate_score"`
	RivalScore float32 `json:"rival_score"`
}

// Outcomes has an outcome for each probe. Its rates are taken over the probes
// that have a mate.
type Outcomes []Outcome

// Identify ranks the gallery for each probe. It is cheap enough for a
// validation loop, and never holds the whole matrix of scores. If no probe has
// a mate, it returns the outcomes together with [ErrNoMates].
func Identify(ctx context.Context, probes, gallery Set) (Outcomes, error) {
	if err := checkSets(&probes, &gallery); err != nil {
		return nil, err
	}
	rowsOf, place := groups(gallery.Label)
	all := lineup{rows: lists.Span(0, gallery.X.Rows), person: make([]int, gallery.X.Rows)}
	for row, label := range gallery.Label {
		all.person[row] = place[label]
	}
	var whole packed
	whole.set(newOperand(gallery.X))
	outcomes, scorers := make(Outcomes, probes.X.Rows), make([]scorer, pool.Threads())
	rankings, marks := make([]ranking, len(scorers)), newMarks(len(scorers), len(rowsOf))
	err := scoreRows(ctx, scorers, newOperand(probes.X), &whole, func(worker, probe int, scores []float32) {
		var own []int
		if person, enrolled := place[probes.Label[probe]]; enrolled {
			own = rowsOf[person]
		}
		r := rankings[worker]
		r.start(probe, probes.viewOf(probe), own, func(place int) bool { return sameSample(&probes, probe, &gallery, place) }, all, scores)
		r.meet(all, scores, &marks[worker])
		outcomes[probe], rankings[worker] = r.finish(), r
	})
	if err != nil {
		return nil, err
	}
	if outcomes.mated() == 0 {
		return outcomes, ErrNoMates
	}
	return outcomes, nil
}

func (outcomes Outcomes) count(counts func(Outcome) bool) int {
	n := 0
	for _, o := range outcomes {
		if counts(o) {
			n++
		}
	}
	return n
}

func (outcomes Outcomes) mated() int {
	return outcomes.count(func(o Outcome) bool { return o.Rank > 0 })
}

// Rank1 returns the share of probes whose own person comes first.
func (outcomes Outcomes) Rank1() float64 {
	return share(outcomes.count(func(o Outcome) bool { return o.Rank == 1 }), outcomes.mated())
}

// MAP returns the mean average precision.
func (outcomes Outcomes) MAP() float64 {
	sum := 0.0
	for _, o := range outcomes {
		sum += o.AveragePrecision
	}
	return sum / float64(max(1, outcomes.mated()))
}

// CMC returns the cumulative match curve for ranks 1 to ranks.
func (outcomes Outcomes) CMC(ranks int) []float64 {
	at := make([]int, ranks)
	for _, o := range outcomes {
		if o.Rank > 0 && o.Rank <= ranks {
			at[o.Rank-1]++
		}
	}
	curve, found, mated := make([]float64, ranks), 0, outcomes.mated()
	for i, n := range at {
		found += n
		curve[i] = share(found, mated)
	}
	return curve
}

// Summary holds the headline figures of an identification.
type Summary struct {
	// Probes counts all probes, and NoMate those that the rates leave out.
	Probes int     `json:"probes"`
	NoMate int     `json:"no_mate"`
	Rank1  float64 `json:"rank1"`
	MAP    float64 `json:"map"`
}

// Summary returns the headline figures.
func (outcomes Outcomes) Summary() Summary {
	return Summary{Probes: len(outcomes), NoMate: len(outcomes) - outcomes.mated(), Rank1: outcomes.Rank1(), MAP: outcomes.MAP()}
}

// ByView returns the outcomes of each probe view, up to the last that has any.
func (outcomes Outcomes) ByView() []Outcomes {
	var views []Outcomes
	for _, o := range outcomes {
		for len(views) <= o.View {
			views = append(views, nil)
		}
		views[o.View] = append(views[o.View], o)
	}
	return views
}

// Mistakes returns up to n misidentified probes, starting with the one whose
// rival is furthest ahead of its mate.
func (outcomes Outcomes) Mistakes(n int) Outcomes {
	wrong := slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Rank <= 1 })
	slices.SortStableFunc(wrong, func(a, b Outcome) int {
		return cmp.Compare(a.MateScore-a.RivalScore, b.MateScore-b.RivalScore)
	})
	return wrong[:min(n, len(wrong))]
}
