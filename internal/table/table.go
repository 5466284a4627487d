// Package table reads and writes rows in batches: delimited text, JSON Lines, and
// other formats that plug in. It finds a file's columns and leaves their meaning
// to its caller.
package table

import (
	"io"

	"github.com/crossview-ml/crossview/blas"
)

// Limits on a table.
const (
	// MaxWidth is the most columns, or values in a list, in a row.
	MaxWidth = 1 << 20
	// MaxLine is the most bytes in a row of text.
	MaxLine = 64 << 20
	// SampleRows is the most rows from which the columns are worked out.
	SampleRows = 64
)

// Kind is what a column holds.
type Kind int

// The kinds of column. A column with any number in it is of numbers, so that a
// bad cell is an error and never a reason to drop the column.
const (
	Empty Kind = iota
	Text
	Number
	List
)

// Column describes a column, as seen in the first rows.
type Column struct {
	// Name is empty if the file gives none.
	Name string
	Kind Kind
	// Width is the number of values in a List, and otherwise 1.
	Width int
	// Sample has the first cells, unless they are lists.
	Sample []string
}

// Source is an open table.
type Source interface {
	Columns() []Column
	// Next returns the next rows of the plan's shard, which may be none, or io.EOF.
	Next(plan *Plan) (*Batch, error)
}

// What a plan can do with a column, besides giving it an offset.
const (
	Skip   = -1
	AsText = -2
)

// Plan says what to take from a source.
type Plan struct {
	// Use has, for each column, Skip, AsText or the offset of its numbers in a row.
	Use []int
	// Width is the number of values in a row.
	Width int
	// Only the rows whose index leaves the remainder Shard when divided by Shards are read.
	Shard, Shards int
}

// BatchRows returns the most rows in a batch, which keeps it to a few megabytes.
func (p *Plan) BatchRows() int {
	const maxRows, maxValues = 1024, 1 << 20
	return max(1, min(maxRows, maxValues/max(1, p.Width)))
}

// Wants reports whether the row with this index, from 0, is in the shard.
func (p *Plan) Wants(index int) bool { return index%p.Shards == p.Shard }

// NewBatch returns a batch with room for the rows.
func (p *Plan) NewBatch(rows []Row, seen int) *Batch {
	b := &Batch{Rows: rows, Seen: seen, X: blas.New(len(rows), p.Width), Text: map[int][]string{}}
	for column, use := range p.Use {
		if use == AsText {
			b.Text[column] = make([]string, len(rows))
		}
	}
	return b
}

// Batch is a run of rows.
type Batch struct {
	Rows []Row
	X    blas.Matrix
	// Finite says that X is known to hold no NaN or infinity.
	Finite bool
	// Text has the cells of each column that the plan takes AsText.
	Text map[int][]string
	// Seen counts the table's rows so far, in all shards.
	Seen int
}

// Row says where a row came from and what, if anything, is wrong with it.
type Row struct {
	// Index counts the rows of data from 0. Line counts lines from 1, and is 0 if
	// the file has none.
	Index, Line int
	// Raw is a row of text as it was read. It is valid until the next batch.
	Raw   []byte
	Fault *Fault
}

// Fault is the reason that a row cannot be used.
type Fault struct {
	// Column is an index, or WholeRow.
	Column int
	Reason string
}

// WholeRow is the Column of a fault that lies in no one cell.
const WholeRow = -1

// Output is a run of rows to write: columns of text, and then the numbers.
type Output struct {
	// Names has the name of each column in Text.
	Names []string
	Text  [][]string
	X     blas.Matrix
}

// Sink writes a table. Every Output has the columns of the first.
type Sink interface {
	Write(rows Output) error
	// Close ends the table, and leaves the underlying writer open.
	Close() error
}

// Format is a binary format that plugs in.
type Format struct {
	// Name is also the extension of its files, which start with Magic.
	Name, Magic string
	Open        func(r io.ReaderAt, size int64) (Source, error)
	Create      func(w io.Writer) Sink
}
