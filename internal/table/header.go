package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// top is a reading of the first rows of delimited text.
type top struct {
	separator byte
	titles    int      // rows above the table
	names     []string // one for each column, empty without a header
	numbered  bool     // whether the header is 0, 1, 2 and so on
	rowNames  bool     // whether the header lacks a cell for the first column
	rows      [][]string
	settled   bool // whether the data has surely begun
	err       error
}

func findTop(sample []Row, d Dialect) (t top) {
	if bytes.IndexByte(sample[0].Raw, 0) >= 0 {
		return top{settled: true, err: errors.New("it is not text, nor any other format that can be read; " +
			"if it is UTF-16 without a byte-order mark, give --encoding utf-16")}
	}
	var width int
	t.separator, t.rows, width = chooseSeparator(sample)
	if width > MaxWidth {
		return top{settled: true, err: fmt.Errorf("it is past the limit of %d columns", MaxWidth)}
	}
	if at := findShortHeader(sample, t.rows, width, t.separator, d); at >= 0 {
		t.titles, t.rowNames, d.Header = at, true, "yes"
		t.rows[at] = slices.Insert(t.rows[at], 0, "")
	} else {
		t.titles = countTitles(t.rows, width, d)
	}
	t.rows = t.rows[t.titles:]
	first := t.rows[0]
	hasHeader := d.Header == "yes"
	if d.Header == "" {
		if hasHeader = isHeader(t.rows, d); !hasHeader {
			t.numbered, t.err = isNumbering(t.rows)
			hasHeader = t.numbered
		}
	}
	if t.names = make([]string, width); hasHeader {
		t.names, t.rows = headerNames(first, width), t.rows[1:]
	}
	t.settled = t.err == nil && len(t.rows) > 0 && (hasHeader || slices.ContainsFunc(t.rows[0], meantAsNumber))
	return t
}

// chooseSeparator returns the separator that cuts the most rows into one number of
// cells, with those rows and that number, which leaves out empty cells at the end.
func chooseSeparator(sample []Row) (separator byte, rows [][]string, width int) {
	best := -1
	for _, candidate := range []byte("\t;,| ") {
		if candidate != ',' && !slices.ContainsFunc(sample, func(r Row) bool { return bytes.IndexByte(r.Raw, candidate) >= 0 }) {
			continue
		}
		var cut [][]string
		agree, cells := map[int]int{}, map[int]int{} // rows by their cells, with and without empty ones
		score, usual := 0, 1
		for _, row := range sample {
			all := splitRow(row.Raw, candidate)
			cut = append(cut, all)
			if len(all) > 1 {
				agree[len(all)]++
				score = max(score, agree[len(all)])
			}
			n := filledLength(all)
			if cells[n]++; cells[n]*n > cells[usual]*usual {
				usual = n
			}
		}
		// Spaces also lie between words, so they count only where nothing else does.
		if candidate == ' ' && (2*best > score || count(cut[len(cut)-1], meantAsNumber) < 2) && !spacesFollowQuotes(sample) {
			continue
		}
		if (score > best || candidate == ' ') && (score > 0 || candidate == ',') {
			best, separator, rows, width = score, candidate, cut, usual
		}
	}
	return separator, rows, width
}

// spacesFollowQuotes reports whether every row starts as R starts it: with a quoted
// cell, which only a space parts from any next one.
func spacesFollowQuotes(sample []Row) bool {
	return !slices.ContainsFunc(sample, func(r Row) bool {
		inside, opened := bytes.CutPrefix(r.Raw, []byte(`"`))
		_, rest, _ := bytes.Cut(inside, []byte(`"`))
		next := bytes.TrimLeft(rest, " ")
		return !opened || len(next) > 0 && (len(next) == len(rest) || bytes.ContainsAny(next[:1], "\t;,|"))
	})
}

// filledLength returns the length of a row without the empty cells at its end.
func filledLength(row []string) int {
	n := len(row)
	for n > 0 && row[n-1] == "" {
		n--
	}
	return n
}

func count(cells []string, test func(string) bool) (n int) {
	for _, cell := range cells {
		if test(cell) {
			n++
		}
	}
	return n
}

// countTitles returns how many rows lie above the table. Anything narrow may lie
// above a header, but above bare data only a comment or a lone cell of text, so
// that a short first row of data is never passed over.
func countTitles(rows [][]string, width int, d Dialect) int {
	isComment := func(row []string) bool { return strings.HasPrefix(row[0], "#") && !meantAsNumber(row[0]) }
	hasNumbers := func(row []string) bool { return slices.ContainsFunc(row, meantAsNumber) }
	for i, row := range rows {
		// A comment is the header if it fits the columns and data follows at once.
		fits := len(row) == width || row[0] == "#" && len(row) == width+1
		if isComment(row) && (!fits || i+1 < len(rows) && !hasNumbers(rows[i+1])) || filledLength(row) < width {
			continue
		}
		if d.Header == "yes" || d.Header == "" && isHeader(rows[i:], d) {
			return i
		}
		break
	}
	titles := 0
	for titles < len(rows)-1 {
		row := rows[titles]
		lone := width > 1 && filledLength(row) == 1 && !meantAsNumber(row[0])
		if !lone && (!isComment(row) || len(row) == width && hasNumbers(row)) {
			break
		}
		titles++
	}
	return titles
}

// isHeader reports whether the first row consists of names, by its words.
func isHeader(rows [][]string, d Dialect) bool {
	first := rows[0]
	overNumbers := 0 // words at the head of a column of numbers
	for j, cell := range first {
		if cell != "" && !meantAsNumber(cell) && slices.ContainsFunc(rows[1:], func(row []string) bool {
			return j < len(row) && (meantAsNumber(row[j]) || strings.HasPrefix(row[j], "["))
		}) {
			overNumbers++
		}
	}
	if slices.ContainsFunc(first, func(cell string) bool {
		return meantAsNumber(cell) || strings.HasPrefix(cell, "[") && startsWithNumber(cell)
	}) {
		// Beside numbers, one word may be a slip, and "person" may be a class.
		return overNumbers > 1 || slices.ContainsFunc(first, func(cell string) bool {
			return slices.Contains([]string{"label", "class", "name", "id", "view", "path", "file", "filename", "sample"}, strings.ToLower(cell))
		})
	}
	lone := len(rows) == 1 && len(first) > 1 && !strings.Contains(strings.Join(first, ""), ".") // words, not files
	return overNumbers > 0 || lone || slices.ContainsFunc(first, d.IsName) ||
		len(rows) > 1 && slices.ContainsFunc(rows[1], meantAsNumber)
}

// countsFromZero returns n if a row's numbers are 0 to n-1, as pandas names columns.
// One more 0 may follow, where a column of labels was joined on. Otherwise it returns 0.
func countsFromZero(row []string) (n int) {
	for j, cell := range row {
		if cell == strconv.Itoa(n) {
			n++
		} else if meantAsNumber(cell) && (cell != "0" || j != filledLength(row)-1) {
			return 0
		}
	}
	return n
}

// isNumbering reports whether the first row numbers the columns. A short count
// above other whole numbers could as well be data, and is an error.
func isNumbering(rows [][]string) (bool, error) {
	const sure = 5
	n := countsFromZero(rows[0])
	if n == 0 || n == 1 && !slices.Equal(rows[0], []string{"", "0"}) {
		return false, nil
	}
	if n >= sure || rows[0][0] == "" || slices.ContainsFunc(rows[1:], func(row []string) bool {
		return slices.ContainsFunc(row, func(cell string) bool { return strings.ContainsAny(cell, ".,") && meantAsNumber(cell) })
	}) {
		return true, nil
	}
	return false, fmt.Errorf("the first row, %s, could be a header or data; give --header yes or --header no", strings.Join(rows[0], " "))
}

// headerNames returns a name for each column.
func headerNames(header []string, width int) []string {
	// NumPy writes its header as a comment.
	if header[0] == "#" && len(header) == width+1 {
		header = header[1:]
	}
	header[0] = strings.TrimPrefix(header[0], "# ")
	for j, name := range header {
		header[j] = restore(name)
	}
	return header
}
