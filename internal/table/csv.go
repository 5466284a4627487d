package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"sync"
)

// Dialect settles what a delimited file may leave open. The zero value settles nothing.
type Dialect struct {
	// Header is "yes" or "no".
	Header string
	// Decimal is "point" or "comma".
	Decimal string
	// IsName reports whether a word is a usual name for a column.
	IsName func(word string) bool
	// Note is told what was assumed.
	Note func(format string, args ...any)
}

// csvSource reads delimited text. It is written here because encoding/csv neither
// parses in parallel nor reads numbers without making strings of them.
type csvSource struct {
	textSource
	separator byte // a space stands for any run of spaces and tabs
	point     byte
	// eitherPoint says that the sample had no fractions to tell the decimal mark by.
	eitherPoint bool
}

// OpenCSV works out the separator, header and columns of delimited text. It
// returns io.EOF if there are no rows. Reading stops when ctx ends.
func OpenCSV(ctx context.Context, in Input, d Dialect) (Source, error) {
	s := &csvSource{}
	s.lines, s.parse = newLines(ctx, in, true), s.parseRows
	var top top
	if err := s.sample(func() bool { top = findTop(s.held, d); return top.settled }); err != nil {
		return nil, err
	}
	if top.err != nil {
		return nil, top.err
	}
	if top.titles > 0 {
		d.Note("skipped the text above line %d", s.held[top.titles].Line)
	}
	if top.numbered {
		d.Note("took line %d, which counts the columns, as the header; if it is data, give --header no", s.held[top.titles].Line)
	}
	if top.rowNames {
		d.Note("the header is one cell short, so took the first column as row names, as R writes them")
	}
	if len(top.rows) == 0 {
		return nil, io.EOF
	}
	s.separator, s.held = top.separator, s.held[len(s.held)-len(top.rows):]
	for j, name := range top.names {
		var cells []string
		for _, row := range top.rows {
			if j < len(row) && filledLength(row) <= len(top.names) {
				cells = append(cells, row[j])
			}
		}
		s.columns = append(s.columns, Describe(name, cells))
	}
	s.choosePoint(d.Decimal)
	return s, nil
}

// In a number such as 1,234 or 12.500 the mark could separate thousands.
var thousands = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`) })

func (s *csvSource) choosePoint(decimal string) {
	votes := map[byte]int{}
	for _, column := range s.columns {
		for _, text := range column.Sample {
			cell := []byte(text)
			if i := bytes.IndexAny(cell, ".,"); i >= 0 {
				if _, ok := parseNumber(cell, cell[i]); ok && (len(cell)-i != 4 || !thousands().Match(cell)) {
					votes[cell[i]]++
					break
				}
			}
		}
	}
	s.point, s.eitherPoint = '.', decimal == "" && len(votes) == 0
	if decimal == "comma" || decimal == "" && votes[','] > votes['.'] {
		s.point = ','
	}
}

// unclosed is the position that cutCell returns for a quote that is not closed.
const unclosed = -1

// cutCell returns the cell at a position in a row, without its quotes and the
// spaces around it, and the next cell's position, which is past the row after the last.
func cutCell(row []byte, at int, separator byte) (cell []byte, next int) {
	for at < len(row) && (row[at] == ' ' || row[at] == '\t' && separator != '\t') {
		at++
	}
	if at < len(row) && row[at] == '"' {
		closing := at + 1
		for {
			i := bytes.IndexByte(row[closing:], '"')
			if i < 0 {
				return nil, unclosed
			}
			if closing += i + 1; closing == len(row) || row[closing] != '"' {
				break
			}
			closing++
		}
		cell = row[at+1 : closing-1]
		end := cellEnd(row, closing, separator)
		if len(bytes.TrimSpace(row[closing:end])) == 0 {
			if bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
			return bytes.TrimSpace(cell), end + 1
		}
	}
	end := cellEnd(row, at, separator)
	if cell = row[at:end]; bytes.IndexByte(cell, '\n') >= 0 {
		return nil, unclosed
	}
	return bytes.TrimSpace(cell), end + 1
}

func cellEnd(row []byte, at int, separator byte) int {
	for at < len(row) && row[at] != separator && (separator != ' ' || row[at] != '\t') {
		at++
	}
	return at
}

// splitRow returns a row's cells, up to one more than MaxWidth.
func splitRow(row []byte, separator byte) (cells []string) {
	for at := 0; at != unclosed && at <= len(row) && len(cells) <= MaxWidth; {
		var cell []byte
		cell, at = cutCell(row, at, separator)
		cells = append(cells, string(cell))
	}
	return cells
}

func (s *csvSource) parseRows(b *Batch, plan *Plan, start, end int) {
	for i := start; i < end; i++ {
		row := &b.Rows[i]
		if row.Fault = s.parseRow(b, plan, i); row.Fault == nil {
			continue
		}
		// A cell too many or too few explains whatever else went wrong.
		count := len(splitRow(row.Raw, s.separator))
		if row.Fault.Reason == "" || row.Fault.Column != WholeRow && count != len(s.columns) {
			row.Fault = &Fault{WholeRow, fmt.Sprintf("it has %d cells, where the table has %d columns", count, len(s.columns))}
		}
	}
}

// parseRow returns a fault without a reason for the wrong number of cells.
func (s *csvSource) parseRow(b *Batch, plan *Plan, i int) *Fault {
	row, values, at := b.Rows[i].Raw, b.X.Row(i), 0
	for j, use := range plan.Use {
		column := &s.columns[j]
		if at > len(row) {
			if use == Skip && column.Kind == Empty {
				continue
			}
			return &Fault{Column: WholeRow}
		}
		if use >= 0 && column.Kind == Number && s.point != s.separator { // nearly every cell
			value, n := scanNumber(row[at:], s.point)
			if n > 0 && (at+n == len(row) || row[at+n] == s.separator) {
				values[use], at = value, at+n+1
				continue
			}
		}
		var cell []byte
		if cell, at = cutCell(row, at, s.separator); at == unclosed {
			return &Fault{WholeRow, "it has a quote that is never closed"}
		}
		var reason string
		switch {
		case use == AsText:
			b.Text[j][i] = restore(string(cell))
		case use == Skip:
			if column.Kind == Empty && column.Name == "" && len(cell) > 0 {
				reason = "the column has no name, and is empty in the first rows"
			}
		case column.Kind == List:
			reason = readList(values[use:use+column.Width], cell)
		default:
			values[use], reason = s.number(cell)
		}
		if reason != "" {
			return &Fault{j, reason}
		}
	}
	if at < len(row) && len(bytes.Trim(row[at:], " \t"+string(s.separator))) > 0 {
		return &Fault{Column: WholeRow}
	}
	return nil
}

func (s *csvSource) number(cell []byte) (value float32, reason string) {
	value, ok := parseNumber(cell, s.point)
	// Semicolons between cells are the custom where the decimal mark is a comma.
	if !ok && s.eitherPoint && (s.separator == ';' || !thousands().Match(cell)) {
		value, ok = parseNumber(cell, ',')
	}
	if !ok {
		reason = notNumber(cell)
	}
	return value, reason
}

func readList(dst []float32, cell []byte) (reason string) {
	count, reason := parseList(dst, cell)
	if reason != "" {
		return reason
	}
	return CheckLength(count, len(dst))
}
