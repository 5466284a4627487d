package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// RowError says why a row cannot be used.
type RowError struct {
	// File is empty for a set that was not read from one.
	File string
	// View is set where each view has its own matrix. Row then counts within it.
	View string
	// Row counts rows of data from 1. Line counts a text file's lines, or is 0.
	Row, Line int
	// Column is a number from 1 with any name, or empty if no one cell is at fault.
	Column string
	Reason string
	// Text is the row as it stood in a text file.
	Text string
}

func (e *RowError) Error() string {
	place := "row " + strconv.Itoa(e.Row)
	if e.View != "" {
		place = fmt.Sprintf("view %q, %s", e.View, place)
	}
	if e.File != "" {
		place = e.File + ": " + place
	}
	if e.Line > 0 {
		place += fmt.Sprintf(" (line %d)", e.Line)
	}
	if e.Column != "" {
		place += ", column " + e.Column
	}
	return place + ": " + e.Reason
}

var errNoRows = errors.New("there are no rows of data")

// Validate checks a set that was built by hand: that its parts agree in length,
// and that every feature is finite. A feature that is not gives a *RowError.
func (s *Set) Validate() error {
	if err := s.checkShape(); err != nil {
		return err
	}
	const rowsPerTask = 4096
	found := make([]*RowError, s.Len()/rowsPerTask+1)
	pool.Ranges(s.Len(), rowsPerTask, func(start, end int) {
		for i := start; i < end; i++ {
			if bad := s.checkRow(i); bad != nil {
				found[start/rowsPerTask] = bad
				return
			}
		}
	})
	if first := cmp.Or(found...); first != nil {
		return first
	}
	return nil
}

func (s *Set) checkShape() error {
	rows := s.Len()
	if rows <= 0 {
		return errNoRows
	}
	if err := errors.Join(checkIndex(s.Label, s.Classes, rows, label), checkIndex(s.View, s.Views, rows, view),
		checkLength(s.Name, rows, "names")); err != nil {
		return err
	}
	if s.Images != nil {
		if len(s.X) > 0 {
			return errors.New("the set has both features and images")
		}
		return s.Images.check(rows)
	}
	for m, x := range s.X {
		if x.Cols <= 0 {
			return errors.New("the rows have no features")
		}
		if x.Rows < 0 || x.Rows > 0 && (x.Stride < x.Cols || len(x.Data) < (x.Rows-1)*x.Stride+x.Cols) {
			return fmt.Errorf("the matrix X[%d] has %d values, too few for %d x %d with a stride of %d", m, len(x.Data), x.Rows, x.Cols, x.Stride)
		}
	}
	if s.Columns != nil && (len(s.X) > 1 || len(s.Columns) != s.X[0].Cols) {
		return fmt.Errorf("there are %d column names, which do not fit the features", len(s.Columns))
	}
	if len(s.X) > 1 && (len(s.Views) != len(s.X) || !slices.Equal(s.View, s.matrixOfEachRow())) {
		return errors.New("with several matrices, Views must name each and View must say which one each row is in")
	}
	return nil
}

func (s *Set) matrixOfEachRow() []int {
	matrices := make([]int, 0, s.Len())
	for m, x := range s.X {
		for range x.Rows {
			matrices = append(matrices, m)
		}
	}
	return matrices
}

func checkLength[T any](items []T, rows int, what string) error {
	if items != nil && len(items) != rows {
		return fmt.Errorf("there are %d %s for %d rows", len(items), what, rows)
	}
	return nil
}

func checkIndex(index []int, texts []string, rows int, r role) error {
	if i := slices.IndexFunc(index, func(n int) bool { return n < 0 || n >= len(texts) }); i >= 0 {
		return fmt.Errorf("row %d has %s %d, but only %d are named", i+1, r, index[i], len(texts))
	}
	return checkLength(index, rows, r.String()+"s")
}

func (im *Images) check(rows int) error {
	if im.Paths != nil && im.Pixels != nil {
		return errors.New("the images are both files and an array")
	}
	for i, pixels := range im.Pixels {
		if len(pixels) == 0 || len(pixels) != im.Height*im.Width*im.Channels {
			return fmt.Errorf("image %d has %d values, not %d x %d x %d", i+1, len(pixels), im.Height, im.Width, im.Channels)
		}
	}
	return checkLength(im.Landmarks, rows, "sets of landmarks")
}

// checkRow returns what is wrong with the features of row i, or nil.
func (s *Set) checkRow(i int) *RowError {
	if s.Images != nil {
		return nil
	}
	matrix, row := s.locate(i)
	j, reason := findNonFinite(s.X[matrix].Row(row))
	if j < 0 {
		return nil
	}
	bad := &RowError{Row: row + 1, Column: s.columnName(j), Reason: reason}
	if len(s.X) > 1 {
		bad.View = s.Views[matrix]
	}
	return bad
}

func (s *Set) columnName(j int) string {
	if s.Columns != nil {
		return strconv.Quote(s.Columns[j])
	}
	return strconv.Itoa(j + 1)
}

// findNonFinite returns the index of the first NaN or infinity and what it is, or -1.
func findNonFinite(values []float32) (index int, reason string) {
	if sum := kernels.Sum(values); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
		return -1, ""
	}
	for j, v := range values {
		if math.IsNaN(float64(v)) {
			return j, "the value is NaN"
		} else if math.IsInf(float64(v), 0) {
			return j, "the value is infinite, or too large for float32"
		}
	}
	return -1, "" // only the sum overflowed
}
