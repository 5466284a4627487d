package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/memory"
)

// rowOverhead is the bytes that a row takes while it is read, besides its values.
const rowOverhead = 64

// readArrays reads a .npy, .npz or .mat file.
func (f *file) readArrays() (*Set, error) {
	if isSciPySparse(f.arrays) {
		return nil, errors.New("it is a sparse matrix from scipy.sparse.save_npz; save it with numpy.savez(FILE, x=matrix.toarray()), or with scipy.io.savemat")
	}
	c := &catalog{file: f, arrays: f.arrays}
	if _, err := c.choose("--ignore-columns", f.Ignore...); err != nil {
		return nil, err
	}
	views, err := c.choose("--feature-columns", f.Features...)
	if err != nil {
		return nil, err
	}
	shared, err := c.takeTags()
	if err == nil && views == nil {
		views, err = c.takeViews()
	}
	if err != nil {
		return nil, err
	}
	sets, names := make([]*Set, len(views)), make([]string, len(views))
	for v, features := range views {
		var own [roles][]array.Array
		for r := range roles {
			if own[r] = shared[r]; len(own[r]) == len(views) {
				own[r] = own[r][v : v+1]
			} else if own[r] == nil {
				own[r] = c.takeOwn(r, features)
			}
		}
		if sets[v], err = c.readView(features, own, views); err != nil {
			return nil, err
		}
		if names[v] = viewName(features); f.format == "mat" && len(views) > 1 {
			sets[v] = f.dropAbsent(sets[v], names[v])
		}
	}
	if rest := filter(c.arrays, func(a array.Array) bool { return isMatrix(a) && slices.Contains(a.Shape, sets[0].Len()) }); rest != nil && len(f.Features) == 0 {
		f.note("left out the array %s; to use it, give --feature-columns", describeArrays(rest))
	}
	if len(views) == 1 && (sets[0].View != nil || names[0] == views[0].Name || isSplit(views[0])) {
		return sets[0], nil
	}
	return joinViews(sets, names)
}

// dropAbsent leaves out the samples that are NaN throughout, which is how MATLAB
// files of several views mark a sample that one view lacks.
func (f *file) dropAbsent(s *Set, viewName string) *Set {
	present := filter(lists.Span(0, s.Len()), func(i int) bool {
		return s.Images != nil || slices.ContainsFunc(s.Row(i), func(v float32) bool { return !math.IsNaN(float64(v)) })
	})
	if len(present) == s.Len() || len(present) == 0 {
		return s
	}
	f.note("view %q lacks %d of the %d samples, which are all NaN in it", viewName, s.Len()-len(present), s.Len())
	return s.Subset(present)
}

// readView reads one array of features with the arrays of its tags.
func (c *catalog) readView(features array.Array, own [roles][]array.Array, views []array.Array) (*Set, error) {
	f := c.file
	if own[label] == nil && f.labels == nil {
		// With no usual name to go by, one vector of whole numbers or text that fits is the labels.
		fitting := filter(c.arrays, func(a array.Array) bool {
			return a.IsVector() && a.Len() > 1 && a.Unusable == nil && a.Type.Kind != array.Float && slices.Contains(features.Shape, a.Len())
		})
		if len(fitting) == 1 {
			own[label] = fitting
			f.note("took the array %q as the labels", fitting[0].Name)
		}
	}
	t, err := readTags(own)
	if err != nil {
		return nil, err
	}
	rows := max(len(t[label]), len(t[view]), len(t[name]))
	if rows == 0 && f.labels != nil {
		rows = f.labels.rows()
	}
	s, err := c.readFeatures(features, rows, views)
	if err != nil {
		return nil, fmt.Errorf("array %s: %w", features, err)
	}
	for r, texts := range t {
		if texts != nil && len(texts) != s.Len() {
			return nil, fmt.Errorf("the array %s does not fit the %d rows of %s", own[r][0], s.Len(), features)
		}
	}
	s.setTags(t)
	return s, nil
}

// arrayTags reads a file of arrays for its labels, views and names alone.
func (f *file) arrayTags() (tags, error) {
	found, err := (&catalog{file: f, arrays: f.arrays}).takeTags()
	if err != nil {
		return tags{}, err
	}
	if len(f.arrays) == 1 {
		found = [roles][]array.Array{label: f.arrays}
	}
	t, err := readTags(found)
	if err != nil {
		return t, err
	}
	return t, errors.Join(checkLength(t[view], len(t[label]), "views"), checkLength(t[name], len(t[label]), "names"))
}

// readTags reads the array of each role. Where there are several, they must agree.
func readTags(found [roles][]array.Array) (t tags, err error) {
	for r := range roles {
		for i, a := range found[r] {
			texts, err := readTexts(a, r)
			if err != nil {
				return t, fmt.Errorf("array %s: %w", a, err)
			} else if i > 0 && !slices.Equal(texts, t[r]) {
				return t, fmt.Errorf("there are several arrays of %ss: %s; choose with %s", r, describeArrays(found[r]), r.flag())
			}
			t[r] = texts
		}
	}
	return t, nil
}

func readTexts(a array.Array, r role) ([]string, error) {
	if !a.IsVector() {
		if classes := oneHot(a); classes != nil {
			return classes, nil
		}
		return nil, fmt.Errorf("it must have one %s for each row", r)
	}
	if err := memory.Check(rowOverhead*int64(a.Len()), "the list"); err != nil {
		return nil, err
	}
	raw, err := a.Strings()
	texts := make([]string, len(raw))
	for i, text := range raw {
		var reason string
		if texts[i], reason = r.clean(text); reason != "" {
			return nil, fmt.Errorf("row %d: %s", i+1, reason)
		}
	}
	return texts, err
}

func isOneHot(a array.Array) bool { return oneHot(a) != nil }

// oneHot returns the place of the only 1 among zeros in each row of a matrix, or
// else in each column, or nil.
func oneHot(a array.Array) []string {
	if len(a.Shape) != 2 || a.IsText() || a.Len() == 0 {
		return nil
	}
	if a.Shape[0] < a.Shape[1] {
		a = a.Permute(1, 0)
	}
	values, _ := a.Floats() // what cannot be read is not one-hot
	var classes []string
	isSet := func(v float32) bool { return v != 0 }
	for row := range slices.Chunk(values, a.Shape[1]) {
		class := slices.IndexFunc(row, isSet)
		if class < 0 || row[class] != 1 || slices.ContainsFunc(row[class+1:], isSet) {
			return nil
		}
		classes = append(classes, strconv.Itoa(class))
	}
	return classes
}

// readFeatures reads a matrix or images, of which rows are expected, unless it is 0.
func (c *catalog) readFeatures(a array.Array, rows int, views []array.Array) (*Set, error) {
	switch {
	case a.Unusable != nil:
		return nil, a.Unusable
	case a.Len() == 0:
		return nil, errors.New("it is empty")
	case len(a.Shape) == 1 && rows == a.Len():
		a.Shape, a.Order = []int{rows, 1}, nil
	case len(a.Shape) < 2:
		a.Shape, a.Order = []int{1, a.Len()}, nil
	default:
		last, err := c.file.samplesAreLast(a, rows, views)
		if err != nil {
			return nil, err
		} else if end := len(a.Shape) - 1; last {
			a = a.Permute(append([]int{end}, lists.Span(0, end)...)...)
		}
	}
	if err := memory.Check(rowOverhead*int64(a.Shape[0]), "keeping track of its rows"); err != nil {
		return nil, err
	} else if len(a.Shape) > 2 {
		return c.readImages(a)
	}
	values, err := a.Floats()
	if err != nil {
		return nil, err
	}
	return &Set{X: []blas.Matrix{blas.Wrap(a.Shape[0], a.Shape[1], values)}}, nil
}

// samplesAreLast reports whether samples lie along an array's last axis, as is
// common in MATLAB, rather than its first, as is the rule in NumPy.
func (f *file) samplesAreLast(a array.Array, rows int, views []array.Array) (bool, error) {
	if f.Samples != "" {
		return f.Samples == "columns", nil
	}
	ends := func(a array.Array) (first, last int) { return a.Shape[0], a.Shape[len(a.Shape)-1] }
	first, last := ends(a)
	if rows > 0 && first != last || f.format != "mat" {
		return last == rows && first != rows, nil
	}
	// Views have the same samples, so the axis on which they agree holds them.
	firstAgree, lastAgree := true, true
	for _, other := range filter(views, func(a array.Array) bool { return len(a.Shape) > 0 }) {
		otherFirst, otherLast := ends(other)
		firstAgree, lastAgree = firstAgree && otherFirst == first, lastAgree && otherLast == last
	}
	if firstAgree != lastAgree {
		return lastAgree, nil
	} else if a.IsVector() {
		return first != 1 && rows == 0, nil
	}
	return false, errors.New("nothing shows whether its samples are rows or columns; give --samples rows or --samples columns")
}
