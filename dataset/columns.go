package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/table"
)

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
	var lacking []string
	if l.numbers == nil {
		lacking = l.takeExpected(f.Expected)
	}
	l.takeUsualTags()
	l.takeIndex(f)
	if l.numbers == nil {
		if err := l.takeNumbers(); err != nil {
			return nil, err
		}
	}
	// Names that are all different may be another program's for the same columns.
	if lacking != nil && len(lacking) < len(f.Expected) && l.featureColumns() != nil {
		return nil, fmt.Errorf("it lacks the column %s, which training had; to use others instead, give --feature-columns", listed(lacking))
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
		return nil, fmt.Errorf("found neither features nor image paths among the columns: %s", l.titles(lists.Span(0, len(l.columns))))
	}
	return l, l.makePlan(f.Shard)
}

// takeExpected takes the named columns as features, or else returns those that are not there.
func (l *layout) takeExpected(names []string) (lacking []string) {
	byName := map[string]int{}
	for _, j := range l.free(func(c table.Column) bool { return !isList(c) }) {
		byName[strings.ToLower(l.columns[j].Name)] = j
	}
	var found []int
	for _, expected := range names {
		if j, ok := byName[strings.ToLower(expected)]; ok {
			found = append(found, j)
			delete(byName, strings.ToLower(expected))
		} else {
			lacking = append(lacking, expected)
		}
	}
	if lacking == nil {
		for _, j := range found {
			l.numbers, l.taken[j] = append(l.numbers, j), true
		}
	}
	return lacking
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
			return nil, fmt.Errorf("%s: there is no column %q among %s", flag, selector, l.titles(lists.Span(0, len(l.columns))))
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
	if named := filter(lists.Span(0, n), func(j int) bool { return matchesName(selector, l.columns[j].Name) }); named != nil {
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
	return lists.Span(position(from)-1, position(to))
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
	return filter(lists.Span(0, len(l.columns)), func(j int) bool { return !l.taken[j] && test(l.columns[j]) })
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
	if len(slices.Compact(slices.Sorted(slices.Values(mapped(names, strings.ToLower))))) < len(names) {
		return nil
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
	return listed(mapped(columns, l.title))
}
