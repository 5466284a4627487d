package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// SplitClasses holds out a random share of the classes, at least one and never
// all, so that no class is on both sides. It returns rows in their order, for
// Subset. With fewer than two classes, test is empty.
func (s *Set) SplitClasses(share float64, seed uint64) (train, test []int) {
	labels := s.denseLabels()
	classes := 0
	for _, class := range labels {
		classes = max(classes, class+1)
	}
	held := min(classes-1, max(1, int(math.Round(share*float64(classes)))))
	rank := newRandom(seed).Perm(classes)
	return s.partition(func(i int) bool { return classes > 0 && rank[labels[i]] < held })
}

// SplitRows holds out a random share of each class's rows, and leaves at least one
// for training. Where each view has its own matrix, a class's k-th rows in all
// views are taken to show one object, and stay together.
func (s *Set) SplitRows(share float64, seed uint64) (train, test []int) {
	class, object := s.Label, make([]int, s.Len())
	if class == nil {
		class = make([]int, s.Len())
	}
	objects, seen := make([]int, len(s.Classes)+1), make([]int, len(s.Classes)+1)
	for i, c := range class {
		if len(s.X) > 1 && i > 0 && s.View[i] != s.View[i-1] {
			clear(seen)
		}
		object[i] = seen[c]
		seen[c]++
		objects[c] = max(objects[c], seen[c])
	}
	random := newRandom(seed)
	rank, held := make([][]int, len(objects)), make([]int, len(objects))
	owed := 0.5 // what rounding has left over, so that small classes add up to the share
	for _, c := range random.Perm(len(objects)) {
		if objects[c] > 1 {
			owed += share * float64(objects[c])
			held[c] = min(int(owed), objects[c]-1)
			owed -= math.Floor(owed)
		}
		rank[c] = random.Perm(objects[c])
	}
	return s.partition(func(i int) bool { return rank[class[i]][object[i]] < held[class[i]] })
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func (s *Set) partition(isTest func(row int) bool) (train, test []int) {
	for i := range s.Len() {
		if isTest(i) {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	return train, test
}

// Shard is one of Count parts of a job: rows Index, Index+Count and so on, counted
// from 0. The zero value is the whole job. A *Shard is a flag.Value.
type Shard struct{ Index, Count int }

// Set reads a shard written as "i/n".
func (s *Shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 0 || index >= count || count > math.MaxInt32 {
		return fmt.Errorf("the shard %q is not i/n with i from 0 to n-1, such as 0/4", text)
	}
	*s = Shard{index, count}
	return nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.step()) }

func (s Shard) step() int { return max(1, s.Count) }
