package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/crossview-ml/crossview/internal/table"
)

// groupValues is the size of a row group, which is held in memory until it is full.
const groupValues = 4 << 20

type sink struct {
	out    io.Writer
	writer *parquet.GenericWriter[any]
	// columns has the place in the schema of each column of text.
	columns []int
	row     parquet.Row
	held    int
}

func create(w io.Writer) table.Sink { return &sink{out: w} }

func (s *sink) start(names []string) {
	group := parquet.Group{"x": parquet.List(parquet.Leaf(parquet.FloatType))}
	for _, name := range names {
		group[name] = parquet.Compressed(parquet.String(), &parquet.Snappy)
	}
	schema := parquet.NewSchema("rows", group)
	for _, name := range names {
		leaf, _ := schema.Lookup(name)
		s.columns = append(s.columns, leaf.ColumnIndex)
	}
	s.writer = parquet.NewGenericWriter[any](s.out, schema)
}

func (s *sink) Write(rows table.Output) error {
	if s.writer == nil {
		s.start(rows.Names)
	}
	// A schema sorts its columns by name, which puts x after label, name and view.
	x := len(s.columns)
	for i := range rows.X.Rows {
		s.row = append(s.row[:0], make(parquet.Row, x)...)
		for j, column := range s.columns {
			s.row[column] = parquet.ByteArrayValue([]byte(rows.Text[j][i])).Level(0, 0, column)
		}
		for j, v := range rows.X.Row(i) {
			s.row = append(s.row, parquet.FloatValue(v).Level(min(j, 1), 1, x))
		}
		if _, err := s.writer.WriteRows([]parquet.Row{s.row}); err != nil {
			return err
		}
		if s.held += len(s.row); s.held >= groupValues {
			if err := s.writer.Flush(); err != nil {
				return err
			}
			s.held = 0
		}
	}
	return nil
}

func (s *sink) Close() error {
	if s.writer == nil {
		s.start(nil)
	}
	return s.writer.Close()
}
