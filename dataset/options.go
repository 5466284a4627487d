package dataset

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/internal/table"
)

// Format is a file format that plugs in, such as parquet.Format().
type Format = table.Format

// Options settles what a file leaves open. The zero value reads any file that has
// one sensible reading. Errors call an option by its flag, given here in brackets.
//
// A column is chosen by its name in any letter case, by its number from 1, or as
// "first" or "last". An array is chosen by its name.
type Options struct {
	// Features (--feature-columns) lists the columns that are features, in order,
	// or the arrays that are views. A range, 3-10, or a pattern, f*, chooses many.
	Features []string
	// Expected is the Columns of the set that a model was trained on. A table that has
	// them all is read by them, whatever their order and whatever else it has.
	Expected []string
	// Ignore (--ignore-columns) lists columns or arrays to leave out, likewise.
	Ignore []string
	// Label, View and Name (--label-column, --view-column, --name-column) each choose
	// a column or array. In a folder, the View "subfolder" reads PERSON/VIEW/IMAGE.
	Label, View, Name string
	// Labels (--labels) is a file with each row's label, and any views and names.
	// Rows are matched by name if both files have names, and otherwise by order.
	Labels string
	// Samples (--samples) is "rows" or "columns": how samples lie in an array.
	Samples string
	// Header (--header) is "yes" or "no": whether delimited text has one.
	Header string
	// Decimal (--decimal) is "point" or "comma".
	Decimal string
	// Encoding (--encoding) is that of text without a byte-order mark, if not UTF-8.
	Encoding string
	// Format (--input-format) is "csv" for any delimited text, "jsonl", "npy", "npz",
	// "mat" or one of Formats. By default the content and extension decide.
	Format  string
	Formats []Format
	// Shard (--shard) reads only a part of the rows.
	Shard Shard
	// Reject, unless nil, receives each bad row, which is then left out. Otherwise
	// the first bad row is the error. With Reject or a Shard, rows that have no name
	// are named by their number.
	Reject func(*RowError) error
	// Note, unless nil, is told of each guess, such as a column that was left out.
	Note func(message string)
	// Stdin is what the path "-" reads. Nil is os.Stdin.
	Stdin io.Reader
}

func (o *Options) column(r role) string { return [roles]string{o.Label, o.View, o.Name}[r] }

func (o *Options) check() error {
	formats := []string{"csv", "tsv", "jsonl", "npy", "npz", "mat"}
	for _, format := range o.Formats {
		formats = append(formats, format.Name)
	}
	for _, option := range []struct {
		flag, value string
		choices     []string
	}{
		{"--samples", o.Samples, []string{"rows", "columns"}},
		{"--header", o.Header, []string{"yes", "no"}},
		{"--decimal", o.Decimal, []string{"point", "comma"}},
		{"--input-format", o.Format, formats},
	} {
		if option.value != "" && !slices.Contains(option.choices, option.value) {
			return fmt.Errorf("%s is %q, but must be one of %s", option.flag, option.value, strings.Join(option.choices, ", "))
		}
	}
	return new(Shard).Set(o.Shard.String())
}

// numbersRows reports whether rows may be left out, so that the rest need names.
func (o *Options) numbersRows() bool { return o.Reject != nil || o.Shard.Count > 1 }
