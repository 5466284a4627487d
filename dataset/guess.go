package dataset

// This file guesses the meaning of the columns that no option names.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/table"
)

// What people call the columns that have no role.
var (
	pathNames    = []string{"path", "file", "filename", "filepath", "imagepath", "image", "img"}
	featureNames = []string{"x", "fea", "features", "feature", "embedding", "embeddings", "vector", "vectors", "data", "inputs", "images"}
	indexNames   = []string{"index", "idx", "row", "rowid", "rownames", "#", "no", "no.", "nr", "level0", "indexlevel0"}
	// Before "id", these tell a word such as userid from one such as lipid.
	identified = []string{"u", "p", "user", "sample", "image", "img", "photo", "face", "item", "patient", "record", "file", "cam", "camera"}
)

func isUsualName(word string) bool {
	key := fold(word)
	return slices.Contains(pathNames, key) || slices.ContainsFunc(usualNames[:], func(names []string) bool { return slices.Contains(names, key) })
}

func (l *layout) takeUsualTags() {
	// Beside x or z, or with fractions in it, y is a coordinate.
	axes := l.free(func(c table.Column) bool { return !isList(c) && (fold(c.Name) == "x" || fold(c.Name) == "z") })
	for r := range roles {
		if l.tag[r] == none {
			l.tag[r] = l.take(usualNames[r], func(c table.Column) bool {
				return !isList(c) && (fold(c.Name) != "y" || axes == nil && !hasFractions(c))
			})
		}
	}
	// pandas numbers the columns from 0, and a Series joined to them is 0 again.
	if last := len(l.columns) - 1; l.tag[label] == none && !l.taken[last] && l.columns[last].Name == "0" &&
		slices.ContainsFunc(l.columns[:last], func(c table.Column) bool { return c.Name == "0" }) {
		l.tag[label], l.taken[last] = last, true
	}
}

func hasFractions(c table.Column) bool {
	return slices.ContainsFunc(c.Sample, func(cell string) bool {
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		return err == nil && v != float64(int64(v))
	})
}

func (l *layout) hasHeader() bool {
	return slices.ContainsFunc(l.columns, func(c table.Column) bool { return c.Name != "" })
}

// takeIndex sets aside the columns that number or identify rows. An index of
// text, as pandas writes one, gives the names.
func (l *layout) takeIndex(f *file) {
	var skipped []int
	header, leading := l.hasHeader(), true
	for j, c := range l.columns {
		key := fold(c.Name)
		unnamed := header && (key == "" || strings.HasPrefix(key, "unnamed:"))
		leading = leading && unnamed
		counter := (j == 0 || unnamed) && len(l.columns) > 1 && countsRows(c)
		if l.taken[j] || !leading && !counter && !isIdentifier(c) {
			continue
		}
		if isText(c) && l.tag[name] == none && (leading || slices.Contains(indexNames, key)) {
			l.tag[name], l.taken[j] = j, true
		} else if c.Kind == table.Number {
			skipped, l.taken[j] = append(skipped, j), true
		}
	}
	if skipped != nil && len(f.Features) == 0 {
		f.note("left out column %s as an index or id; to use it, give --feature-columns", l.titles(skipped))
	}
}

// isIdentifier reports whether a column's name says that it is no measurement.
func isIdentifier(c table.Column) bool {
	key, lower := fold(c.Name), strings.ToLower(c.Name)
	named := slices.Contains(indexNames, key) || key == "fold" || key == "split" || key != "y" && isUsualName(c.Name) ||
		strings.HasSuffix(key, "id") && slices.Contains(identified, strings.TrimSuffix(key, "id")) ||
		strings.HasSuffix(c.Name, "Id") || strings.HasSuffix(c.Name, "ID") && c.Name != strings.ToUpper(c.Name) ||
		slices.ContainsFunc([]string{"_id", " id", "-id", ".id"}, func(end string) bool { return strings.HasSuffix(lower, end) })
	return named && !isList(c) && !hasFractions(c)
}

// countsRows reports whether a column counts up by one from 0 or 1, for long
// enough that chance is no explanation.
func countsRows(c table.Column) bool {
	const enough = 8
	if len(c.Sample) < enough {
		return false
	}
	start := 0
	if v, _ := strconv.ParseFloat(c.Sample[0], 64); v == 1 {
		start = 1
	}
	for i, cell := range c.Sample {
		if v, err := strconv.ParseFloat(cell, 64); err != nil || v != float64(start+i) {
			return false
		}
	}
	return true
}

// takeNumbers finds the features: a list, or else every column of numbers. In a
// manifest it finds the paths and landmarks instead.
func (l *layout) takeNumbers() error {
	header := l.hasHeader()
	plain := l.free(func(c table.Column) bool {
		return c.Kind == table.Number || c.Kind == table.Empty && (c.Name != "" || !header)
	})
	marks := l.landmarkColumns(plain)
	lists := filter(l.free(isList), func(j int) bool { return !slices.Contains(marks, j) })
	// A few numbers beside a path, such as an age, describe the image. Many are its features.
	const fewNumbers = 8
	if lists == nil && len(plain)-len(marks) < fewNumbers {
		l.path = l.findPaths()
	}
	switch {
	case l.path != none:
		l.numbers, l.taken[l.path] = marks, true
	case len(lists) > 1:
		usual := l.take(featureNames, isList)
		if usual == none {
			return fmt.Errorf("several columns hold lists: %s; choose with --feature-columns", l.titles(lists))
		}
		l.numbers = []int{usual}
	case lists != nil:
		l.numbers = lists
	default:
		l.numbers = plain
	}
	for _, j := range l.numbers {
		l.taken[j] = true
	}
	return nil
}

// findPaths returns the column called path, or else the first that names images.
func (l *layout) findPaths() int {
	if j := l.take(pathNames[:1], isText); j != none {
		return j
	}
	namesImages := func(c table.Column) bool { return isText(c) && slices.ContainsFunc(c.Sample, isImage) }
	if j := l.take(pathNames, namesImages); j != none {
		return j
	}
	if found := l.free(namesImages); found != nil && l.free(func(c table.Column) bool { return c.Kind == table.Number && c.Name == "" }) == nil {
		return found[0]
	}
	return none
}

// landmarkColumns returns a list called landmarks, or else three or more pairs of
// columns such as x1 and y1, or nose_x and nose_y, in the order x, y, x, y. Points
// are in the order of their numbers, or else of the file.
func (l *layout) landmarkColumns(plain []int) (marks []int) {
	if list := l.free(func(c table.Column) bool { return isList(c) && fold(c.Name) == "landmarks" }); list != nil {
		return list[:1]
	}
	byName := map[string]int{}
	for _, j := range plain {
		byName[fold(l.columns[j].Name)] = j
	}
	digits := func(j int) string {
		return strings.TrimFunc(l.columns[j].Name, func(c rune) bool { return c < '0' || c > '9' })
	}
	for _, j := range slices.SortedStableFunc(slices.Values(plain), func(a, b int) int { return compareNaturally(digits(a), digits(b)) }) {
		key := fold(l.columns[j].Name)
		for _, x := range []int{strings.LastIndexByte(key, 'x'), strings.IndexByte(key, 'x')} {
			if y, ok := byName[key[:max(x, 0)]+"y"+key[x+1:]]; ok && x >= 0 {
				marks = append(marks, j, y)
				break
			}
		}
	}
	if len(marks) < 2*3 {
		return nil
	}
	return marks
}
