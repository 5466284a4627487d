package dataset

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
)

func column(values ...float32) blas.Matrix { return blas.Wrap(len(values), 1, values) }

func newSet(t *testing.T, x blas.Matrix, labels, views string) *Set {
	t.Helper()
	words := func(text string) []string { return append([]string(nil), strings.Fields(text)...) }
	s, err := New(x, words(labels), words(views))
	must(t, err)
	return s
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrderOfClassesAndViews(t *testing.T) {
	s := newSet(t, column(1, 2, 3, 4), "s10 s2 s2 a", "-15 +30 -30 0")
	equal(t, s.Classes, []string{"a", "s2", "s10"})
	equal(t, s.Views, []string{"-30", "-15", "0", "+30"})
	other := newSet(t, column(1, 2), "s10 b", "")
	ShareClasses(s, other)
	equal(t, [][]int{s.Label, other.Label}, [][]int{{3, 2, 2, 0}, {3, 1}})
}

func TestSubsetKeepsNumbersAndSamplesCloseGaps(t *testing.T) {
	s := newSet(t, column(1, 2, 3, 4), "a b c c", "l r l r")
	sub := s.Subset([]int{3, 0, 2})
	equal(t, sub.Label, []int{2, 0, 2})
	samples := sub.Samples()
	equal(t, [][]float32{samples[0].X.Data, samples[1].X.Data}, [][]float32{{1, 3}, {4}})
	equal(t, [][]int{samples[0].Label, samples[1].Label, sub.Pooled().Label}, [][]int{{0, 1}, {1}, {1, 0, 1}})
	equal(t, show(sub.WithFeatures(column(7, 8, 9))), "/c/r 7 | /a/l 8 | /c/l 9")
	equal(t, s.Subset(nil).Len(), 0)

	plain := newSet(t, column(1, 2), "a b", "")
	if &plain.Samples()[0].X.Data[0] != &plain.X[0].Data[0] {
		t.Error("one view was copied")
	}
}

func twoSpaces(t *testing.T, labels string) *Set {
	rows := len(strings.Fields(labels))
	s, err := joinViews([]*Set{newSet(t, randomSet(t, rows, 2).X[0], labels, ""), newSet(t, randomSet(t, rows, 3).X[0], labels, "")}, []string{"../a", "b"})
	must(t, err)
	return s
}

func TestSubsetOfSeparateSpaces(t *testing.T) {
	s := twoSpaces(t, "a b c")
	sub := s.Subset([]int{5, 1, 3})
	must(t, sub.Validate())
	equal(t, [][]float32{sub.Row(0), sub.Row(1), sub.Row(2)}, [][]float32{s.Row(1), s.Row(5), s.Row(3)})
	equal(t, sub.Samples()[1].Label, []int{2, 0})
}

func TestValidate(t *testing.T) {
	for want, damage := range map[string]func(*Set){
		"row 2, column 1: the value is NaN": func(s *Set) { s.X[0].Data[1] = float32(math.NaN()) },
		"1 labels for 2 rows":               func(s *Set) { s.Label = s.Label[:1] },
		"row 2 has view 5":                  func(s *Set) { s.View[1] = 5 },
		"1 names":                           func(s *Set) { s.Name = []string{"a"} },
		"too few for 2 x 1":                 func(s *Set) { s.X[0].Data = nil },
		"no features":                       func(s *Set) { s.X[0].Cols = 0 },
		"no rows":                           func(s *Set) { s.X = nil },
		"2 column names":                    func(s *Set) { s.Columns = []string{"a", "b"} },
		"with several matrices":             func(s *Set) { s.X = []blas.Matrix{column(), column(1, 2)} },
		"both features and images":          func(s *Set) { s.Images = &Images{Paths: []string{"a", "b"}} },
		"image 1 has 1 values":              func(s *Set) { s.X, s.Images = nil, &Images{Pixels: [][]uint8{{1}, {2}}} },
	} {
		s := newSet(t, column(1, 2), "a b", "l r")
		damage(s)
		expect(t, outcome(s, s.Validate()), "!"+want)
	}
	newSet(t, blas.Wrap(1, 64, slices.Repeat([]float32{math.MaxFloat32}, 64)), "", "") // finite, though its sum is not
}

func TestSplits(t *testing.T) {
	s, paired := randomSet(t, 200, 1), twoSpaces(t, "a a a b b b c")
	classesOf := func(rows []int) []int { return slices.Compact(slices.Sorted(slices.Values(lists.Pick(s.Label, rows)))) }
	for seed := range uint64(20) {
		train, test := s.SplitClasses(0.3, seed)
		equal(t, []int{len(train) + len(test), len(classesOf(train)), len(classesOf(test))}, []int{200, 5, 2})
		_, again := s.SplitClasses(0.3, seed)
		equal(t, again, test)

		train, test = s.SplitRows(0.25, seed)
		equal(t, []int{len(train), len(test), len(classesOf(train)), len(classesOf(test))}, []int{150, 50, 7, 7})

		train, _ = paired.SplitRows(0.99, seed)
		equal(t, lists.Pick(paired.Label, train), []int{0, 1, 2, 0, 1, 2})
		equal(t, mapped(train[:3], func(i int) int { return i + 7 }), train[3:])
	}
	_, test := newSet(t, column(1, 2), "a a", "").SplitClasses(0.5, 1)
	equal(t, len(test), 0)
}

func TestSummary(t *testing.T) {
	s := newSet(t, blas.Wrap(4, 3, []float32{0, 1, 1, 0, 1, 1, 0, 0, 0, 0, -2, -2}), "a A b b", "l r l r")
	equal(t, s.Summary(), Summary{
		Rows: 4, Kind: "rows of 3 values", Classes: 3, SmallestClass: 1, LargestClass: 2,
		Views: []ViewSummary{{"l", 2, 2, 3, 0, 1}, {"r", 2, 2, 3, -2, 1}},
		Problems: []string{
			"classes with only one row: 2 of 3", "classes in only one view: 2 of 3", `the labels "A" and "a" look alike, but are two classes`,
			"duplicate rows: 1, of which 1 under another label (row 2 repeats row 1)", "rows that are all zero: 1",
			"constant columns: 1 of 3 (1)", "repeated columns: 1 of 3 (3 as 2)",
		},
	})
	equal(t, randomSet(t, 400, 5).Summary().Problems, []string{})
}
