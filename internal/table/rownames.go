package table

import (
	"slices"
	"strconv"
	"strings"
)

// findShortHeader returns the place of a header as R's write.table writes it, with
// no cell above the row names, or -1. The rows are the sample, cut into cells.
func findShortHeader(sample []Row, rows [][]string, width int, separator byte, d Dialect) int {
	at := slices.IndexFunc(rows, func(row []string) bool { return filledLength(row) == width }) - 1
	if at < 0 || d.Header == "no" {
		return -1
	}
	header, data := rows[at], rows[at+1:]
	if len(header) != len(data[0])-1 || filledLength(header) != width-1 || header[0] == "" || strings.HasPrefix(header[0], "#") || isHeader(data, d) {
		return -1
	}
	names := make([]string, len(data))
	for i, row := range data {
		names[i] = row[0]
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return -1
	}
	// R quotes both unless it is told not to. Without quotes, one cell may be a
	// title, and numbers may be a short row of data.
	quoted := sample[at].Raw[0] == '"' && sample[at+1].Raw[0] == '"'
	if quoted || width > 2 && !slices.ContainsFunc(header, meantAsNumber) && areRowNames(names, separator) {
		return at
	}
	return -1
}

// areRowNames reports whether the cells are words or row numbers. Before a comma, a
// whole number may be half of a fraction, so there the numbers must count up
// from 0 or 1.
func areRowNames(cells []string, separator byte) bool {
	first := 1
	if cells[0] == "0" { // as pandas writes it with index_label=False
		first = 0
	}
	for i, cell := range cells {
		n, err := strconv.Atoi(cell)
		if meantAsNumber(cell) && (err != nil || n < 0 || separator == ',' && n != first+i) {
			return false
		}
	}
	return true
}
