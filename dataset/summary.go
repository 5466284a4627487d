package dataset

import (
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/lists"
)

// Summary says what a set holds and what is wrong with it.
type Summary struct {
	Rows int `json:"rows"`
	// Kind is, for example, "rows of 128 values" or "image files with landmarks".
	Kind  string `json:"kind"`
	Named bool   `json:"named"`
	// Classes counts the classes that have rows, and the next two are the least
	// and most rows of one.
	Classes       int `json:"classes"`
	SmallestClass int `json:"smallest_class"`
	LargestClass  int `json:"largest_class"`
	// Views has an entry without a name if the set has no views.
	Views []ViewSummary `json:"views"`
	// Problems has a sentence for each thing that may harm training or testing.
	Problems []string `json:"problems"`
}

// ViewSummary describes one view. Width, Min and Max are 0 for images.
type ViewSummary struct {
	Name    string  `json:"name"`
	Rows    int     `json:"rows"`
	Classes int     `json:"classes"`
	Width   int     `json:"width"`
	Min     float32 `json:"min"`
	Max     float32 `json:"max"`
}

// Summary examines a valid set, in time proportional to its size.
func (s *Set) Summary() Summary {
	sum := Summary{Rows: s.Len(), Kind: s.describeRows(), Named: s.Name != nil, Problems: []string{}}
	problem := func(format string, args ...any) { sum.Problems = append(sum.Problems, fmt.Sprintf(format, args...)) }
	viewsOfClass := make([]int, len(s.Classes))
	for v, rows := range s.ViewRows() {
		one := s.summarizeView(rows, viewsOfClass)
		if s.View != nil {
			one.Name = s.Views[v]
		}
		sum.Views = append(sum.Views, one)
	}
	sizes := filter(tally(s.Label, len(s.Classes)), func(rows int) bool { return rows > 0 })
	if sum.Classes = len(sizes); sizes != nil {
		sum.SmallestClass, sum.LargestClass = slices.Min(sizes), slices.Max(sizes)
	}
	switch ones := countOf(sizes, 1); {
	case s.Label == nil:
		problem("the rows have no labels, which training needs; give --label-column or --labels")
	case sum.Classes == 1:
		problem("there is only one class, and training needs two")
	case ones == sum.Classes:
		problem("no class has two rows, and training needs some that do")
	case ones > 0:
		problem("classes with only one row: %d of %d", ones, sum.Classes)
	}
	if ones := countOf(viewsOfClass, 1); len(s.Views) > 1 && ones > 0 {
		problem("classes in only one view: %d of %d", ones, sum.Classes)
	}
	if pair := lookAlikes(s.Classes); pair != nil {
		problem("the labels %q and %q look alike, but are two classes", pair[0], pair[1])
	}
	s.findRepeatedRows(problem)
	for m, x := range s.X {
		where := ""
		if len(s.X) > 1 {
			where = fmt.Sprintf("view %q: ", s.Views[m])
		}
		for _, found := range s.columnProblems(x) {
			problem("%s%s", where, found)
		}
	}
	return sum
}

func countOf(numbers []int, value int) int {
	return len(filter(numbers, func(n int) bool { return n == value }))
}

// summarizeView also counts the view in viewsOfClass for each class that it has.
func (s *Set) summarizeView(rows, viewsOfClass []int) ViewSummary {
	one := ViewSummary{Rows: len(rows)}
	for _, class := range slices.Compact(slices.Sorted(slices.Values(lists.Pick(s.Label, rows)))) {
		viewsOfClass[class]++
		one.Classes++
	}
	if s.Images != nil || len(rows) == 0 {
		return one
	}
	low, high := s.Row(rows[0])[0], s.Row(rows[0])[0]
	for _, i := range rows {
		for _, v := range s.Row(i) {
			if v < low {
				low = v
			} else if v > high {
				high = v
			}
		}
	}
	one.Width, one.Min, one.Max = len(s.Row(rows[0])), low, high
	return one
}

func (s *Set) findRepeatedRows(problem func(format string, args ...any)) {
	seed, first := maphash.MakeSeed(), make(map[uint64]int, s.Len())
	var repeats, conflicts, zeros int
	var example string
	for i := range s.Len() {
		var hash uint64
		switch {
		case s.Images == nil:
			matrix, _ := s.locate(i)
			hash = maphash.Bytes(seed, array.Raw(s.Row(i))) + uint64(matrix)
			if !slices.ContainsFunc(s.Row(i), func(v float32) bool { return v != 0 }) {
				zeros++
			}
		case s.Images.Paths != nil:
			hash = maphash.String(seed, s.Images.Paths[i])
		default:
			hash = maphash.Bytes(seed, s.Images.Pixels[i])
		}
		earlier, repeated := first[hash]
		if !repeated {
			first[hash] = i
			continue
		}
		if repeats++; example == "" {
			example = fmt.Sprintf("row %d repeats row %d", i+1, earlier+1)
		}
		if s.Label != nil && s.Label[i] != s.Label[earlier] {
			conflicts++
		}
	}
	if repeats > 0 {
		problem("duplicate rows: %d, of which %d under another label (%s)", repeats, conflicts, example)
	}
	if zeros > 0 {
		problem("rows that are all zero: %d", zeros)
	}
}

func (s *Set) columnProblems(x blas.Matrix) (problems []string) {
	if x.Rows < 2 {
		return nil
	}
	hashes, changes, top := make([]uint64, x.Cols), make([]uint32, x.Cols), x.Row(0)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			const odd = 0x9e3779b97f4a7c15
			hash := (hashes[j] ^ uint64(math.Float32bits(v))) * odd
			hashes[j], changes[j] = hash^hash>>32, changes[j]|math.Float32bits(v-top[j])<<1
		}
	}
	var constant, repeated []string
	first := map[uint64]int{}
	for j, hash := range hashes {
		if earlier, ok := first[hash]; changes[j] == 0 {
			constant = append(constant, s.columnName(j))
		} else if ok {
			repeated = append(repeated, s.columnName(j)+" as "+s.columnName(earlier))
		} else {
			first[hash] = j
		}
	}
	if constant != nil {
		problems = append(problems, fmt.Sprintf("constant columns: %d of %d (%s)", len(constant), x.Cols, listed(constant)))
	}
	if repeated != nil {
		problems = append(problems, fmt.Sprintf("repeated columns: %d of %d (%s)", len(repeated), x.Cols, listed(repeated)))
	}
	if ids := s.idColumns(x); ids != nil {
		problems = append(problems, describeIDs(ids))
	}
	return problems
}

// idColumns returns the columns that have another whole number in each row, unless
// so many do that this is just how the features are.
func (s *Set) idColumns(x blas.Matrix) (names []string) {
	const leastRows, mostColumns = 20, 3
	if x.Rows < leastRows {
		return nil
	}
	seen := map[float32]bool{}
	for j := range x.Cols {
		clear(seen)
		for i := range x.Rows {
			v := x.Row(i)[j]
			if seen[v] || float64(v) != math.Trunc(float64(v)) {
				break
			}
			seen[v] = true
		}
		if len(seen) < x.Rows {
			continue
		}
		if names = append(names, s.columnName(j)); len(names) > mostColumns {
			return nil
		}
	}
	return names
}

func describeIDs(columns []string) string {
	return fmt.Sprintf("feature %s has another whole number in each row, and may be an id", listed(columns))
}
