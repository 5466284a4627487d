package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/memory"
)

// Read reads and checks a whole data set. A path is a .npz, .npy or .mat file, a
// table, an image, a folder with a folder of images for each person, or "-".
//
// Several paths are one view each, named by what differs between the paths, or as
// in "sketch=a.csv". Single images, and files that name their rows' views, are
// instead read one after another.
func Read(o Options, paths ...string) (*Set, error) {
	if len(paths) == 0 {
		return nil, errors.New("no data was named")
	}
	labels, err := o.prepare()
	if err != nil {
		return nil, err
	}
	paths = slices.Clone(paths)
	sets, views := make([]*Set, len(paths)), make([]string, len(paths))
	for i := range paths {
		views[i], paths[i] = splitViewName(paths[i])
		f, err := openFile(context.Background(), o, paths[i], labels)
		if err != nil {
			return nil, err
		}
		sets[i], err = f.readAll()
		if f.close(); err != nil {
			return nil, f.blame(err)
		}
	}
	return joinFiles(sets, paths, views)
}

// prepare checks the options, and reads the file of labels if there is one. The
// options that choose a label then belong to that file alone.
func (o *Options) prepare() (*labelFile, error) {
	if err := o.check(); err != nil || o.Labels == "" {
		return nil, err
	}
	labels, err := readLabelFile(*o)
	o.Label = ""
	return labels, err
}

// splitViewName takes apart "view=path", unless a file has that very name.
func splitViewName(argument string) (viewName, path string) {
	viewName, path, ok := strings.Cut(argument, "=")
	if _, err := os.Lstat(argument); !ok || err == nil || strings.Contains(viewName, "/") {
		return "", argument
	}
	return tidy(viewName), path
}

func (f *file) readAll() (s *Set, err error) {
	switch {
	case f.table != nil:
		return f.readTable()
	case f.format == "folder":
		s, err = f.readFolder()
	case f.format == "image":
		s = &Set{Images: &Images{Paths: []string{f.path}}, Name: []string{tidy(f.path)}}
	default:
		s, err = f.readArrays()
	}
	if err == nil && f.labels != nil {
		err = f.labels.attachToAll(s)
	}
	if err != nil {
		return nil, err
	}
	return f.screen(s)
}

// screen returns the good rows of the shard.
func (f *file) screen(s *Set) (*Set, error) {
	if !f.numbersRows() {
		return s, s.Validate()
	}
	if err := s.checkShape(); err != nil {
		return nil, err
	}
	rows := lists.Every(f.Shard.step(), f.Shard.Index, s.Len())
	good := rows[:0]
	for _, i := range rows {
		if bad := s.checkRow(i); bad == nil {
			good = append(good, i)
		} else if err := f.reject(bad); err != nil {
			return nil, err
		}
	}
	if s.origins = f.originsOf(s); s.Name == nil {
		s.Name = rowNumbers(lists.Span(0, s.Len()))
	}
	if len(good) == 0 {
		return nil, errNoRows
	} else if len(good) < s.Len() {
		s = s.Subset(good)
	}
	return s, nil
}

func rowNumbers(indices []int) []string {
	return mapped(indices, func(index int) string { return strconv.Itoa(index + 1) })
}

// readTable gathers the batches of a stream, and then checks what only the whole
// table can show.
func (f *file) readTable() (*Set, error) {
	rows, err := f.newRowReader()
	if err != nil {
		return nil, err
	}
	var batches []*Set
	var batchTags [roles][][]string
	var values, checked int64
	for {
		batch, t, err := rows.next()
		if err == io.EOF && len(batches) > 0 { //nolint:errorlint // next returns EOF itself
			break
		} else if err != nil {
			return nil, err
		}
		// Joining the batches takes their size once more.
		if values += int64(batch.Len() * rows.plan.Width); values > checked+checked/8 {
			if err := memory.Check(4*values, "the table so far"); err != nil {
				return nil, err
			}
			checked = values
		}
		batches = append(batches, batch)
		for r, texts := range t {
			batchTags[r] = append(batchTags[r], texts)
		}
	}
	s, err := concatenate(batches)
	if err != nil {
		return nil, err
	}
	var all tags
	for r, parts := range batchTags {
		all[r] = slices.Concat(parts...)
	}
	s.setTags(all)
	return s, f.checkTyping(s, all)
}

// checkTyping looks for the slips that a table gets from being edited by hand.
func (f *file) checkTyping(s *Set, t tags) error {
	if pair := lookAlikes(s.Views); pair != nil {
		return fmt.Errorf("the views %q and %q look like one; spell them alike, or rename one", pair[0], pair[1])
	}
	if pair := lookAlikes(s.Classes); pair != nil {
		f.note("the labels %q and %q look alike, but are read as two classes", pair[0], pair[1])
	}
	for _, missing := range []string{"NA", "N/A", "#N/A", "NULL", "?"} {
		if slices.Contains(s.Classes, missing) {
			f.note("the label %q is read as a class; if it marks rows without a label, delete them", missing)
		}
	}
	last := s.Len() - 1
	for _, texts := range t {
		if texts != nil && last > 0 && slices.Index(texts, texts[last]) == last &&
			slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, strings.TrimRight(fold(texts[last]), ":")) {
			return fmt.Errorf("the last row, %q, looks like a row of totals; delete it", texts[last])
		}
	}
	if s.Images == nil && len(f.Features) == 0 {
		if columns := s.idColumns(s.X[0]); columns != nil {
			f.note("%s; leave it out with --ignore-columns", describeIDs(columns))
		}
	}
	return nil
}
