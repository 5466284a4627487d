package match

import (
	"math"
	"slices"
)

// never is a score below every real one.
const never = -math.MaxFloat32

// lineup is some rows of a gallery, in the order of a probe's scores against them.
// It has all of a person's rows or none.
type lineup struct {
	rows   []int // as an outcome names them
	person []int // of each row, counted from 0
}

// marks is one worker's record of the people who beat a probe's mates.
type marks struct {
	meeting int   // counts the calls of meet
	last    []int // for each person, the last meeting in which they did
	_       [64]byte
}

func newMarks(workers, people int) []marks {
	all := make([]marks, workers)
	for i := range all {
		all[i].last = make([]int, people)
	}
	return all
}

// ranking works out one outcome. It places each rival among the sorted mates, so
// the gallery is never sorted, and can be met in any number of lineups in any order.
type ranking struct {
	Outcome
	mates  []float32 // their scores
	passed []int     // passed[n] rivals score at least as much as exactly n mates
}

// start takes the mates out of the scores, which leaves only the rivals. Own lists
// the places of the probe's person in the lineup.
func (r *ranking) start(probe, view int, own []int, isProbe func(place int) bool, l lineup, scores []float32) {
	r.Outcome, r.mates = Outcome{Probe: probe, View: view, Mate: -1, Rival: -1, RivalScore: never}, slices.Grow(r.mates[:0], len(own))
	for _, place := range own {
		if score := scores[place]; !isProbe(place) {
			if r.mates = append(r.mates, score); r.Mate < 0 || score > r.MateScore {
				r.Rank, r.Mate, r.MateScore = 1, l.rows[place], score
			}
		}
		scores[place] = never
	}
	slices.Sort(r.mates)
	r.passed = append(r.passed[:0], make([]int, len(r.mates)+1)...)
}

// meet takes the scores of rivals. Of equal ones, the earliest row is the best.
func (r *ranking) meet(l lineup, scores []float32, m *marks) {
	m.meeting++
	lowestMate := float32(math.Inf(1))
	if len(r.mates) > 0 {
		lowestMate = r.mates[0]
	}
	floor := min(lowestMate, r.RivalScore)
	for place := nextAtLeast(scores, 0, floor); place < len(scores); place = nextAtLeast(scores, place+1, floor) {
		score := scores[place]
		if score > r.RivalScore || score == r.RivalScore && l.rows[place] < r.Rival {
			r.Rival, r.RivalScore, floor = l.rows[place], score, min(lowestMate, score)
		}
		if score < lowestMate {
			continue
		}
		n := countAtMost(r.mates, score)
		if r.passed[n]++; n == len(r.mates) && m.last[l.person[place]] != m.meeting {
			m.last[l.person[place]] = m.meeting
			r.Rank++
		}
	}
}

func nextAtLeast(scores []float32, from int, floor float32) int {
	for from < len(scores) && scores[from] < floor {
		from++
	}
	return from
}

func (r *ranking) finish() Outcome {
	ahead, sum := 0, 0.0
	for end := len(r.mates); end > 0; {
		start, _ := slices.BinarySearch(r.mates, r.mates[end-1]) // mates[start:end] tie
		ahead += r.passed[end]
		found := len(r.mates) - start
		sum += float64(end-start) * share(found, found+ahead)
		end = start
	}
	if r.AveragePrecision = sum / float64(max(1, len(r.mates))); r.Rival < 0 {
		r.RivalScore = 0
	}
	return r.Outcome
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
