// Package parquet adds Apache Parquet to the formats that dataset reads and
// writes. It stands apart so that only the programs that want it link it.
//
// Features are read from a list column or from plain columns, and written as a
// list column called x.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/internal/table"
)

// Format returns the format, for the Formats in dataset's options.
func Format() dataset.Format {
	return dataset.Format{Name: "parquet", Magic: "PAR1\x15", Open: open, Create: create}
}

// source reads the columns that a plan wants, one page of each at a time.
type source struct {
	columns     []table.Column
	cursors     []*cursor
	seen, total int
}

func open(r io.ReaderAt, size int64) (_ table.Source, err error) {
	defer catch(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	s := &source{}
	for _, group := range file.RowGroups() {
		s.total += int(group.NumRows())
	}
	isHalf := halfColumns(file)
	for j, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		column, err := describe(newCursor(file, leaf, isHalf[j]), min(s.total, table.SampleRows))
		if err != nil {
			return nil, err
		}
		s.columns, s.cursors = append(s.columns, column), append(s.cursors, newCursor(file, leaf, isHalf[j]))
	}
	if s.total <= 0 || s.columns == nil {
		return nil, io.EOF
	}
	return s, nil
}

func damaged(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the Parquet file is truncated or damaged: %w", err)
}

// catch turns the panics that parquet-go raises on some damaged files into errors.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

// describe works out a column from its type and its first rows.
func describe(c *cursor, rows int) (table.Column, error) {
	// Writers add their own levels to the path of a list.
	path := slices.Concat(c.leaf.Path[:1], slices.DeleteFunc(slices.Clone(c.leaf.Path[1:]), func(level string) bool {
		return level == "list" || level == "element" || level == "item" || level == "array" || level == "bag"
	}))
	column := table.Column{Name: strings.Join(path, "."), Kind: table.Text, Width: 1}
	if c.number != nil {
		column.Kind = table.Number
	}
	var widths []int
	for range rows {
		values, err := c.next()
		if err != nil {
			return column, err
		}
		if c.number != nil && c.leaf.MaxRepetitionLevel > 0 {
			widths = append(widths, len(values))
		} else {
			column.Sample = append(column.Sample, c.text(values[0]))
		}
	}
	if widths != nil {
		column.Kind, column.Width = table.List, table.Commonest(widths)
	}
	c.closePages()
	return column, nil
}

func (s *source) Columns() []table.Column { return s.columns }

func (s *source) Next(plan *table.Plan) (*table.Batch, error) {
	if s.seen == s.total {
		return nil, io.EOF
	}
	first := s.seen
	s.seen = min(s.total, first+plan.BatchRows())
	var rows []table.Row
	for index := first; index < s.seen; index++ {
		if plan.Wants(index) {
			rows = append(rows, table.Row{Index: index})
		}
	}
	b := plan.NewBatch(rows, s.seen)
	faults, errs := make([]map[int]string, len(s.columns)), make([]error, len(s.columns))
	const columnsPerTask = 32 // so that threads seldom write to one cache line
	pool.Ranges(len(s.columns), columnsPerTask, func(start, end int) {
		for j := start; j < end; j++ {
			if plan.Use[j] != table.Skip {
				faults[j], errs[j] = s.readColumn(b, plan, j, first)
			}
		}
	})
	for j, reasons := range faults {
		if errs[j] != nil {
			return nil, errs[j]
		}
		for i, reason := range reasons {
			if rows[i].Fault == nil {
				rows[i].Fault = &table.Fault{Column: j, Reason: reason}
			}
		}
	}
	return b, nil
}

// readColumn fills in column j of a batch, and returns what is wrong in each bad row.
func (s *source) readColumn(b *table.Batch, plan *table.Plan, j, first int) (faults map[int]string, err error) {
	defer catch(&err)
	c, use, i := s.cursors[j], plan.Use[j], 0
	for index := first; index < s.seen; index++ {
		values, err := c.next()
		if err != nil {
			return nil, err
		} else if i == len(b.Rows) || b.Rows[i].Index != index {
			continue
		}
		if use == table.AsText {
			b.Text[j][i] = c.text(values[0])
		} else if reason := c.numbers(b.X.Row(i)[use:use+s.columns[j].Width], values); reason != "" {
			if faults == nil {
				faults = map[int]string{}
			}
			faults[i] = reason
		}
		i++
	}
	return faults, nil
}
