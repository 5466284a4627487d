package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/table"
)

// What people call the columns that have no role.
var (
	pathNames    = []string{"path", "file", "filename", "filepath", "imagepath", "image", "img"}
	featureNames = []string{"x", "fea", "features", "feature", "embedding", "embeddings", "vector", "vectors", "data", "inputs", "images"}
	indexNames   = []string{"index", "idx", "row", "rowid", "rownames", "#", "no", "no.", "nr", "level0", "indexlevel0", "fold", "split"}
)

func isUsualName(word string) bool {
	return slices.Contains(slices.Concat(pathNames, usualNames[label], usualNames[view], usualNames[name]), fold(word))
}

const none = -1

// layout says what each column of a table means.
type layout struct {
	columns []table.Column
	plan    table.Plan
	tag     [roles]int // the column of each role, or none
	path    int        // the column of image files, or none
	numbers []int      // the columns of features or, beside paths, of landmarks
	taken   []bool     // whether each column's meaning is settled
}

// findLayout works out a table of features or a manifest of images.
func (f *file) findLayout() (*layout, error) {
	l, err := f.chosenLayout()
	if err != nil {
		return nil, err
	}
	l.takeUsualTags()
	l.takeIndex(f)
	if l.numbers == nil {
		if err := l.takeNumbers(); err != nil {
			return nil, err
		}
	}
	if l.tag[name] == none && l.path == none {
		l.tag[name] = l.take(pathNames, isText)
	}
	texts := l.free(isText)
	if l.tag[label] == none && len(texts) == 1 && f.labels == nil {
		l.tag[label], l.taken[texts[0]] = texts[0], true
		f.note("took column %s as the label", l.title(texts[0]))
	}
	if rest := l.free(func(c table.Column) bool { return c.Kind != table.Empty }); rest != nil && len(f.Features) == 0 {
		f.note("left out column %s", l.titles(rest))
	}
	if l.numbers == nil && l.path == none {
		return nil, fmt.Errorf("found neither features nor image paths among the columns: %s", l.titles(span(0, len(l.columns), 1)))
	}
	return l, l.makePlan(f.Shard)
}

// findTags works out a table that holds only labels, views and names.
func (f *file) findTags() (*layout, error) {
	l, err := f.chosenLayout()
	if err != nil {
		return nil, err
	}
	l.takeUsualTags()
	if len(l.columns) > 1 {
		l.takeIndex(f)
	}
	if l.tag[name] == none {
		l.tag[name] = l.take(pathNames, isText)
	}
	rest := l.free(func(c table.Column) bool { return c.Kind != table.Empty })
	if l.tag[label] == none && len(rest) == 1 {
		l.tag[label] = rest[0]
	} else if l.tag[label] == none && len(l.columns) == 1 {
		l.tag = [roles]int{label: 0, view: none, name: none}
	}
	return l, l.makePlan(Shard{})
}

// chosenLayout settles the columns that the options name.
func (f *file) chosenLayout() (*layout, error) {
	columns := f.table.Columns()
	l := &layout{columns: columns, tag: [roles]int{none, none, none}, path: none, taken: make([]bool, len(columns))}
	if f.Samples == "columns" {
		return nil, errors.New("--samples columns is for arrays; a table needs a row for each sample")
	}
	for r := range roles {
		if f.column(r) == "" {
			continue
		}
		chosen, err := l.choose(r.flag(), f.column(r))
		if err != nil {
			return nil, err
		} else if len(chosen) != 1 {
			return nil, fmt.Errorf("%s %q must choose one column that has no other use, but chooses %d", r.flag(), f.column(r), len(chosen))
		}
		l.tag[r] = chosen[0]
	}
	_, err := l.choose("--ignore-columns", f.Ignore...)
	if err == nil {
		l.numbers, err = l.choose("--feature-columns", f.Features...)
	}
	return l, err
}

// choose takes the free columns that the selectors stand for, in their order.
func (l *layout) choose(flag string, selectors ...string) (chosen []int, err error) {
	for _, selector := range selectors {
		matches := l.match(strings.TrimSpace(selector))
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s: there is no column %q among %s", flag, selector, l.titles(span(0, len(l.columns), 1)))
		}
		for _, j := range matches {
			if !l.taken[j] {
				chosen, l.taken[j] = append(chosen, j), true
			}
		}
	}
	return chosen, nil
}

func (l *layout) match(selector string) []int {
	n := len(l.columns)
	if named := filter(span(0, n, 1), func(j int) bool { return matchesName(selector, l.columns[j].Name) }); named != nil {
		return named
	}
	position := func(text string) int {
		number, _ := strconv.Atoi(strings.NewReplacer("first", "1", "last", strconv.Itoa(n)).Replace(text))
		return number
	}
	from, to, isRange := strings.Cut(selector, "-")
	if !isRange {
		to = from
	}
	if position(from) < 1 || position(to) > n {
		return nil
	}
	return span(position(from)-1, position(to), 1)
}

// matchesName reports whether a name is the selector, or fits it as a pattern.
func matchesName(selector, name string) bool {
	if strings.EqualFold(selector, name) {
		return true
	}
	fits, _ := path.Match(strings.ToLower(selector), strings.ToLower(name))
	return fits
}

// free returns the columns that pass the test and have no meaning yet.
func (l *layout) free(test func(table.Column) bool) []int {
	return filter(span(0, len(l.columns), 1), func(j int) bool { return !l.taken[j] && test(l.columns[j]) })
}

// take takes the free column that passes the test and has the best of the names.
func (l *layout) take(names []string, test func(table.Column) bool) int {
	best, bestRank := none, len(names)
	for _, j := range l.free(test) {
		if rank := slices.Index(names, fold(l.columns[j].Name)); rank >= 0 && rank < bestRank {
			best, bestRank = j, rank
		}
	}
	if best != none {
		l.taken[best] = true
	}
	return best
}

func isText(c table.Column) bool { return c.Kind == table.Text }
func isList(c table.Column) bool { return c.Kind == table.List }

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
	leading := l.hasHeader()
	for j, c := range l.columns {
		key := fold(c.Name)
		leading = leading && (key == "" || strings.HasPrefix(key, "unnamed:"))
		if l.taken[j] || !leading && !isIdentifier(c) && (j > 0 || !countsRows(c) || len(l.columns) == 1) {
			continue
		}
		if isText(c) && l.tag[name] == none && (leading || slices.Contains(indexNames[:5], key) || key == "indexlevel0") {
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
	named := slices.Contains(indexNames, key) || key != "y" && isUsualName(c.Name) ||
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
// columns such as x1 and y1, or nose_x and nose_y, in the order x, y, x, y.
func (l *layout) landmarkColumns(plain []int) (marks []int) {
	if list := l.free(func(c table.Column) bool { return isList(c) && fold(c.Name) == "landmarks" }); list != nil {
		return list[:1]
	}
	byName := map[string]int{}
	for _, j := range plain {
		byName[fold(l.columns[j].Name)] = j
	}
	for _, j := range plain {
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

func (l *layout) makePlan(shard Shard) error {
	l.plan = table.Plan{Use: slices.Repeat([]int{table.Skip}, len(l.columns)), Shard: shard.Index, Shards: shard.step()}
	for _, j := range append(l.tag[:], l.path) {
		if j != none {
			l.plan.Use[j] = table.AsText
		}
	}
	for _, j := range l.numbers {
		l.plan.Use[j] = l.plan.Width
		l.plan.Width += l.columns[j].Width
	}
	if l.plan.Width > table.MaxWidth {
		return fmt.Errorf("a row has %d values, past the limit of %d", l.plan.Width, table.MaxWidth)
	}
	return nil
}

// featureColumns returns the name of each feature, or nil if any has none of its own.
func (l *layout) featureColumns() (names []string) {
	for _, j := range l.numbers {
		if l.columns[j].Name == "" || isList(l.columns[j]) {
			return nil
		}
		names = append(names, l.columns[j].Name)
	}
	return names
}

// title identifies a column in a message.
func (l *layout) title(j int) string {
	if l.columns[j].Name == "" {
		return strconv.Itoa(j + 1)
	}
	return fmt.Sprintf("%d %.40q", j+1, l.columns[j].Name)
}

func (l *layout) titles(columns []int) string {
	titles := make([]string, len(columns))
	for i, j := range columns {
		titles[i] = l.title(j)
	}
	return listed(titles)
}
