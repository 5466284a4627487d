package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/table"
)

// rowReader turns a table's batches into sets of good rows.
type rowReader struct {
	*layout
	file     *file
	features []string
	seen     int
	err      error // kept until the rows before it have been handed over
}

func (f *file) newRowReader() (*rowReader, error) {
	l, err := f.findLayout()
	if err != nil {
		return nil, err
	}
	return &rowReader{layout: l, file: f, features: l.featureColumns()}, nil
}

// next returns one or more rows, or an error such as io.EOF. Their tags come apart,
// so that a whole table's are numbered only once.
func (r *rowReader) next() (*Set, tags, error) {
	for r.err == nil {
		var b *table.Batch
		if b, r.err = r.file.table.Next(&r.plan); r.err != nil {
			break
		}
		r.seen = b.Seen
		good := make([]int, 0, len(b.Rows))
		for i := 0; i < len(b.Rows) && r.err == nil; i++ {
			if bad := r.check(b, i); bad != nil {
				r.err = r.file.reject(bad)
			} else {
				good = append(good, i)
			}
		}
		if len(good) > 0 {
			return r.makeSet(b, good)
		}
	}
	if labels := r.file.labels; r.err == io.EOF && labels != nil && !labels.joinsByName(r.tag[name] != none || r.path != none) { //nolint:errorlint // a Source returns EOF itself
		if err := labels.checkCount(r.seen); err != nil {
			r.err = err
		}
	}
	return nil, tags{}, r.err
}

// check cleans the text in row i, and returns what is wrong with the row, or nil.
func (r *rowReader) check(b *table.Batch, i int) *RowError {
	row := b.Rows[i]
	bad := func(column, reason string) *RowError {
		return &RowError{Row: row.Index + 1, Line: row.Line, Column: column, Reason: reason, Text: string(row.Raw)}
	}
	if fault := row.Fault; fault != nil && fault.Column == table.WholeRow {
		return bad("", fault.Reason)
	} else if fault != nil {
		if row.Line > 0 && row.Index == 0 && !r.hasHeader() {
			fault.Reason += "; if this row is a header, give --header yes"
		}
		return bad(r.title(fault.Column), fault.Reason)
	}
	if !b.Finite {
		if offset, reason := findNonFinite(b.X.Row(i)); offset >= 0 {
			return bad(r.locate(offset), reason)
		}
	}
	for kind, j := range r.tag {
		var reason string
		if j == none {
			continue
		} else if b.Text[j][i], reason = role(kind).clean(b.Text[j][i]); reason != "" {
			return bad(r.title(j), reason)
		}
	}
	if r.path != none {
		image := r.imagePath(b.Text[r.path][i])
		if info, err := os.Stat(image); err != nil {
			return bad(r.title(r.path), fmt.Sprintf("%q: %v", image, errors.Unwrap(err)))
		} else if info.IsDir() {
			return bad(r.title(r.path), "it names no file")
		}
	}
	return nil
}

// locate names the column of the value at an offset in a row.
func (r *rowReader) locate(offset int) string {
	j := r.numbers[0]
	for _, next := range r.numbers {
		if r.plan.Use[next] <= offset {
			j = next
		}
	}
	switch {
	case !isList(r.columns[j]):
		return r.title(j)
	case r.columns[j].Name == "":
		return strconv.Itoa(offset + 1)
	}
	return fmt.Sprintf("%s, value %d", r.title(j), offset-r.plan.Use[j]+1)
}

// imagePath resolves a path in a manifest, which may have been written on Windows.
func (r *rowReader) imagePath(cell string) string {
	if cell = strings.ReplaceAll(cell, `\`, "/"); filepath.IsAbs(cell) {
		return cell
	}
	return filepath.Join(filepath.Dir(r.file.path), cell)
}

func (r *rowReader) makeSet(b *table.Batch, good []int) (s *Set, t tags, err error) {
	for kind, j := range r.tag {
		t[kind] = lists.Pick(b.Text[j], good)
	}
	s = &Set{X: []blas.Matrix{gather(b.X, good)}, Columns: r.features}
	if r.path != none {
		cells := lists.Pick(b.Text[r.path], good)
		s = &Set{Images: &Images{Paths: mapped(cells, r.imagePath)}}
		if r.numbers != nil {
			s.Images.Landmarks = mapped(good, b.X.Row)
		}
		if t[name] == nil {
			t[name] = mapped(cells, tidy)
		}
	}
	indices := mapped(good, func(i int) int { return b.Rows[i].Index })
	if r.file.labels != nil {
		err = r.file.labels.attach(&t, indices)
	}
	if r.file.numbersRows() {
		s.origins = mapped(good, func(i int) origin {
			return origin{file: r.file.title(), row: b.Rows[i].Index + 1, line: b.Rows[i].Line}
		})
		if t[name] == nil {
			t[name] = rowNumbers(indices)
		}
	}
	return s, t, err
}
