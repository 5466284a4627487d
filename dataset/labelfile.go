package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/crossview-ml/crossview/internal/lists"
)

// labelFile holds the labels, and any views and names, of rows in another file.
type labelFile struct {
	path   string
	tags   tags
	byName map[string]int // nil unless each row has a name of its own
}

func readLabelFile(o Options) (*labelFile, error) {
	own := Options{Label: o.Label, Encoding: o.Encoding, Formats: o.Formats, Note: o.Note, Stdin: o.Stdin}
	f, err := openFile(context.Background(), own, o.Labels, nil)
	if err != nil {
		return nil, err
	}
	defer f.close()
	l := &labelFile{path: f.title()}
	if f.table != nil {
		l.tags, err = f.tableTags()
	} else {
		l.tags, err = f.arrayTags()
	}
	if err == nil && l.tags[label] == nil {
		err = errors.New("found no labels; choose their column or array with --label-column")
	}
	if err != nil {
		return nil, f.blame(err)
	}
	l.byName = map[string]int{}
	for i, text := range l.tags[name] {
		l.byName[text] = i
	}
	if len(l.byName) < l.rows() {
		l.byName = nil
	}
	return l, nil
}

// tableTags reads a table for its labels, views and names alone.
func (f *file) tableTags() (all tags, err error) {
	rows := &rowReader{file: f}
	if rows.layout, err = f.findTags(); err != nil {
		return all, err
	}
	for {
		_, t, err := rows.next()
		if err == io.EOF { //nolint:errorlint // next returns EOF itself
			return all, nil
		} else if err != nil {
			return all, err
		}
		all.add(t)
	}
}

func (l *labelFile) rows() int { return len(l.tags[label]) }

// joinsByName reports whether rows are matched by name, given whether they have names.
func (l *labelFile) joinsByName(named bool) bool { return named && l.byName != nil }

func (l *labelFile) checkCount(rows int) error {
	if rows+1 == l.rows() {
		return fmt.Errorf("it has %d rows, but %s has %d labels; if the first is a header, change it to \"label\"", rows, l.path, l.rows())
	} else if rows != l.rows() {
		return fmt.Errorf("it has %d rows, but %s has %d labels", rows, l.path, l.rows())
	}
	return nil
}

// attach adds labels to the tags of the rows that have the given indices in their file.
func (l *labelFile) attach(t *tags, indices []int) error {
	chosen := make([]int, len(indices))
	for i, index := range indices {
		if l.joinsByName(t[name] != nil) {
			var found bool
			if index, found = l.byName[t[name][i]]; !found {
				return fmt.Errorf("%s has no label for the name %q", l.path, t[name][i])
			}
		} else if index >= l.rows() {
			return fmt.Errorf("it has more rows than the %d labels in %s", l.rows(), l.path)
		}
		chosen[i] = index
	}
	for r := range roles {
		if r == label || t[r] == nil {
			t[r] = lists.Pick(l.tags[r], chosen)
		}
	}
	return nil
}

// attachToAll labels a whole file. Views in separate spaces share the labels.
func (l *labelFile) attachToAll(s *Set) error {
	parts := [][]int{lists.Span(0, s.Len())}
	if len(s.X) > 1 && s.Len() != l.rows() {
		parts = s.ViewRows()
	}
	var indices []int
	for _, rows := range parts {
		if err := l.checkCount(len(rows)); err != nil && !l.joinsByName(s.Name != nil) {
			return err
		}
		indices = append(indices, lists.Span(0, len(rows))...)
	}
	t := s.tags()
	err := l.attach(&t, indices)
	s.setTags(t)
	return err
}
