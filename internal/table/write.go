package table

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
)

// Harmless returns a user's text as it goes into a CSV cell: behind an apostrophe
// if a spreadsheet would run it as a formula. Numbers stay numbers. OpenCSV takes
// the apostrophe off again.
func Harmless(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func restore(cell string) string {
	if text, guarded := strings.CutPrefix(cell, "'"); guarded && needsGuard(text) {
		return text
	}
	return cell
}

// needsGuard looks past apostrophes too, so that text which starts with one survives restore.
func needsGuard(text string) bool {
	rest := strings.TrimLeftFunc(text, func(c rune) bool { return c == '\'' || unicode.IsSpace(c) || unicode.IsControl(c) })
	if strings.IndexAny(rest, "=+-@＝＋－＠") != 0 {
		return false
	}
	_, isNumber := parseNumber([]byte(text), '.')
	return !isNumber
}

// AppendCell appends a user's text as a harmless CSV cell. It also quotes the
// separators of other locales, where a spreadsheet would start a new cell.
func AppendCell(dst []byte, text string) []byte {
	if text = Harmless(text); strings.ContainsAny(text, ",;|\"\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(dst, text...)
}

// NewCSV returns a sink that writes a header, and calls the numbers x0, x1 and so on.
func NewCSV(w io.Writer, separator byte) Sink {
	end := func(line []byte) []byte { return append(line[:max(0, len(line)-1)], '\n') }
	return &textSink{
		w: w,
		header: func(rows *Output) (line []byte) {
			for _, name := range rows.Names {
				line = append(AppendCell(line, name), separator)
			}
			for j := range rows.X.Cols {
				line = append(strconv.AppendInt(append(line, 'x'), int64(j), 10), separator)
			}
			return end(line)
		},
		appendRow: func(line []byte, rows *Output, i int) []byte {
			for _, column := range rows.Text {
				line = append(AppendCell(line, column[i]), separator)
			}
			return end(append(appendNumbers(line, rows.X.Row(i), separator), separator))
		},
	}
}

// NewJSONLines returns a sink that writes an object for each row, with the numbers in "x".
func NewJSONLines(w io.Writer) Sink {
	return &textSink{w: w, appendRow: func(line []byte, rows *Output, i int) []byte {
		line = append(line, '{')
		for j, column := range rows.Text {
			text, _ := json.Marshal(column[i]) // a string always can be
			line = append(strconv.AppendQuote(line, rows.Names[j]), ':')
			line = append(append(line, text...), ',')
		}
		return append(appendNumbers(append(line, `"x":[`...), rows.X.Row(i), ','), "]}\n"...)
	}}
}

func appendNumbers(line []byte, values []float32, separator byte) []byte {
	for j, v := range values {
		if j > 0 {
			line = append(line, separator)
		}
		line = strconv.AppendFloat(line, float64(v), 'g', -1, 32)
	}
	return line
}

// textSink formats rows in parallel, and has written them when Write returns.
type textSink struct {
	w         io.Writer
	header    func(rows *Output) []byte // nil once it is written
	appendRow func(line []byte, rows *Output, i int) []byte
	pieces    [64][]byte
}

func (s *textSink) Write(rows Output) error {
	if s.header != nil {
		if _, err := s.w.Write(s.header(&rows)); err != nil {
			return err
		}
		s.header = nil
	}
	size := rowsPerTask(rows.X.Cols)
	for first := 0; first < rows.X.Rows; first += size * len(s.pieces) {
		count := min(size*len(s.pieces), rows.X.Rows-first)
		pool.Ranges(count, size, func(start, end int) {
			piece := s.pieces[start/size][:0]
			for i := start; i < end; i++ {
				piece = s.appendRow(piece, &rows, first+i)
			}
			s.pieces[start/size] = piece
		})
		for _, piece := range s.pieces[:ints.CeilDiv(count, size)] {
			if _, err := s.w.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *textSink) Close() error { return nil }
