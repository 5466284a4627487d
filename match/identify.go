package match

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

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
	person := make([]int, gallery.X.Rows)
	for row, label := range gallery.Label {
		person[row] = place[label]
	}
	outcomes := make(Outcomes, probes.X.Rows)
	rankers := make([]*ranker, pool.Threads())
	err := scoreRows(ctx, probes.X, gallery.X, len(rankers), func(worker, probe int, scores []float32) {
		if rankers[worker] == nil {
			rankers[worker] = &ranker{person: person, lastBeat: make([]int, len(rowsOf))}
		}
		r := rankers[worker]
		o := Outcome{Probe: probe, Mate: -1, Rival: -1}
		if probes.View != nil {
			o.View = probes.View[probe]
		}
		r.mates = r.mates[:0]
		if own, enrolled := place[probes.Label[probe]]; enrolled {
			for _, row := range rowsOf[own] {
				if !sameSample(&probes, probe, &gallery, row) {
					r.addMate(&o, row, scores[row])
				}
				scores[row] = never // leaves only the rivals
			}
		}
		r.rank(&o, scores)
		outcomes[probe] = o
	})
	if err != nil {
		return nil, err
	}
	if outcomes.mated() == 0 {
		return outcomes, ErrNoMates
	}
	return outcomes, nil
}

// never is a score below every real one.
const never = -math.MaxFloat32

// ranker is one worker's scratch space.
type ranker struct {
	person   []int     // of each gallery row
	lastBeat []int     // for each person, 1 + the last probe whose mates they beat
	mates    []float32 // the mates' scores
	passed   []int     // passed[n] rivals score at least as much as exactly n mates
}

func (r *ranker) addMate(o *Outcome, row int, score float32) {
	r.mates = append(r.mates, score)
	if o.Mate < 0 || score > o.MateScore {
		o.Mate, o.MateScore = row, score
	}
}

// rank places each rival among the sorted mates, so the gallery is never sorted.
func (r *ranker) rank(o *Outcome, rivals []float32) {
	mates := r.mates
	slices.Sort(mates)
	r.passed = append(r.passed[:0], make([]int, len(mates)+1)...)
	best, lowestMate := float32(never), float32(math.Inf(1))
	if len(mates) > 0 {
		o.Rank, lowestMate = 1, mates[0]
	}
	for row, score := range rivals {
		if score > best {
			best, o.Rival, o.RivalScore = score, row, score
		}
		if score < lowestMate {
			continue
		}
		n := countAtMost(mates, score)
		r.passed[n]++
		if p := r.person[row]; n == len(mates) && r.lastBeat[p] != o.Probe+1 {
			r.lastBeat[p] = o.Probe + 1
			o.Rank++
		}
	}
	ahead, sum := 0, 0.0
	for end := len(mates); end > 0; {
		start, _ := slices.BinarySearch(mates, mates[end-1]) // mates[start:end] tie
		ahead += r.passed[end]
		found := len(mates) - start
		sum += float64(end-start) * share(found, found+ahead)
		end = start
	}
	o.AveragePrecision = sum / float64(max(1, len(mates)))
}

// countAtMost returns how many sorted values are at most limit; the first is.
// It avoids the branch of a binary search, which scores would make unpredictable.
func countAtMost(sorted []float32, limit float32) int {
	last := 0
	for n := len(sorted); n > 1; n -= n / 2 {
		var within int
		if sorted[last+n/2] <= limit {
			within = 1
		}
		last += n / 2 & -within
	}
	return last + 1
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
