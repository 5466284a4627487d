package match

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// shortlist keeps one probe's best hits. All workers share it, so each gains
// from what the others find, and the order of their offers does not matter.
type shortlist struct {
	k     int
	group []int32
	// floorBits is a score that k hits, of different groups, are known to reach.
	floorBits atomic.Uint32
	mutex     sync.Mutex
	hits      []Hit
}

func (l *shortlist) start(k int, group []int32) {
	l.k, l.group = k, group
	l.floorBits.Store(math.Float32bits(float32(math.Inf(-1))))
	// The spare room spreads the cost of sorting over many hits.
	l.hits = make([]Hit, 0, k+1+k/4)
}

func (l *shortlist) floor() float32 { return math.Float32frombits(l.floorBits.Load()) }

// offer takes the scores of consecutive rows.
func (l *shortlist) offer(firstRow int, scores []float32) {
	floor := l.floor()
	for i, score := range scores {
		if score >= floor {
			l.mutex.Lock()
			if l.hits = append(l.hits, Hit{Row: firstRow + i, Score: score}); len(l.hits) == cap(l.hits) {
				l.trim()
			}
			l.mutex.Unlock()
			floor = l.floor()
		}
	}
}

func (l *shortlist) trim() {
	if l.group != nil {
		slices.SortFunc(l.hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(l.group[a.Row], l.group[b.Row]), bestFirst(a, b)) })
		l.hits = slices.CompactFunc(l.hits, func(a, b Hit) bool { return l.group[a.Row] == l.group[b.Row] })
	}
	slices.SortFunc(l.hits, bestFirst)
	if len(l.hits) >= l.k {
		l.hits = l.hits[:l.k]
		l.floorBits.Store(math.Float32bits(l.hits[l.k-1].Score))
	}
}

func bestFirst(a, b Hit) int {
	switch {
	case a.Score > b.Score:
		return -1
	case a.Score < b.Score:
		return 1
	}
	return a.Row - b.Row
}

func (l *shortlist) finish() []Hit {
	l.trim()
	return l.hits
}
