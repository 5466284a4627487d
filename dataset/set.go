// Package dataset holds labelled rows in views, and reads, splits and writes them.
package dataset

import (
	"cmp"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/model"
)

// Set is a list of rows, each with an optional label, view and name.
type Set struct {
	// X holds the features. With one matrix, all rows share a feature space.
	// With several, X[v] holds the rows of view v, and the set's rows are those
	// of X[0], then those of X[1], and so on. X is empty while Images is set.
	X []blas.Matrix
	// Images is set while the rows are images that have not been described yet.
	Images *Images
	// Label indexes Classes for each row. It is nil if the rows have no labels.
	Label   []int
	Classes []string
	// View indexes Views for each row. It is nil if the rows have no views.
	View  []int
	Views []string
	// Name is each row's name, or nil.
	Name []string
	// Columns names the features of a table with a header, and is otherwise nil.
	Columns []string

	origins []origin // of each row, or nil
}

// Images says where each row's image is: in a file, or in an array.
type Images struct {
	// Paths has a file for each row. It is nil for an array.
	Paths []string
	// Landmarks, unless nil, has x0, y0, x1, y1, ... in pixels for each row.
	Landmarks [][]float32
	// Height, Width and Channels are the shape of each image in an array.
	Height, Width, Channels int
	// Pixels has an array's images, one slice for each row, in row-major order
	// with the channel last.
	Pixels [][]uint8
}

// New returns a checked set that shares x. Labels and views have an entry for
// each row, or are nil. Classes and views are numbered in natural order.
func New(x blas.Matrix, labels, views []string) (*Set, error) {
	s := &Set{X: []blas.Matrix{x}}
	s.setTags(tags{label: labels, view: views})
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s, nil
}

// Len returns the number of rows.
func (s *Set) Len() (rows int) {
	if s.Images != nil {
		return max(len(s.Images.Paths), len(s.Images.Pixels))
	}
	for _, x := range s.X {
		rows += x.Rows
	}
	return rows
}

// Row returns the features of row i, without copying.
func (s *Set) Row(i int) []float32 {
	matrix, row := s.locate(i)
	return s.X[matrix].Row(row)
}

// locate returns the matrix that holds row i, and the row's place in it.
func (s *Set) locate(i int) (matrix, row int) {
	for row = i; row >= s.X[matrix].Rows; matrix++ {
		row -= s.X[matrix].Rows
	}
	return matrix, row
}

// WithFeatures returns a set with the labels, views and names of s and with x,
// such as their embeddings, as its rows. It copies nothing.
func (s *Set) WithFeatures(x blas.Matrix) *Set {
	if x.Rows != s.Len() {
		panic("dataset: the features have another number of rows")
	}
	with := *s
	with.X, with.Images, with.Columns = []blas.Matrix{x}, nil, nil
	return &with
}

// Subset returns the given rows in the given order, except that a set of several
// matrices keeps its views in order. Classes and views keep their numbers, so
// subsets can be compared. Consecutive rows share their features with s.
func (s *Set) Subset(rows []int) *Set {
	if len(s.X) > 1 {
		rows = slices.Clone(rows)
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.View[a], s.View[b]) })
	}
	sub := *s
	sub.Label, sub.View, sub.Name = lists.Pick(s.Label, rows), lists.Pick(s.View, rows), lists.Pick(s.Name, rows)
	sub.origins = lists.Pick(s.knownOrigins(), rows)
	if s.Images != nil {
		images := *s.Images
		images.Paths, images.Pixels, images.Landmarks = lists.Pick(images.Paths, rows), lists.Pick(images.Pixels, rows), lists.Pick(images.Landmarks, rows)
		sub.Images = &images
		return &sub
	}
	own := make([][]int, len(s.X))
	for _, i := range rows {
		matrix, row := s.locate(i)
		own[matrix] = append(own[matrix], row)
	}
	sub.X = make([]blas.Matrix, len(s.X))
	for m, x := range s.X {
		sub.X[m] = gather(x, own[m])
	}
	return &sub
}

// gather returns the rows of x, as a window if they are consecutive.
func gather(x blas.Matrix, rows []int) blas.Matrix {
	for i, row := range rows {
		if row != rows[0]+i {
			return x.Gather(rows)
		}
	}
	if len(rows) == 0 {
		return x.RowRange(0, 0)
	}
	return x.RowRange(rows[0], rows[0]+len(rows))
}

// ViewRows returns the rows of each view. A set without views has one.
func (s *Set) ViewRows() [][]int {
	if s.View == nil {
		return [][]int{lists.Span(0, s.Len())}
	}
	rows := make([][]int, len(s.Views))
	for i, view := range s.View {
		rows[view] = append(rows[view], i)
	}
	return rows
}

// Samples returns the features of each view for training. The classes that occur
// are numbered without gaps. Only views whose rows are interleaved are copied.
func (s *Set) Samples() []model.Samples {
	labels, views := s.denseLabels(), s.ViewRows()
	samples := make([]model.Samples, len(views))
	for v, rows := range views {
		if samples[v].Label = lists.Pick(labels, rows); len(s.X) > 1 {
			samples[v].X = s.X[v]
		} else {
			samples[v].X = gather(s.X[0], rows)
		}
	}
	return samples
}

// Pooled is Samples for a method that ignores views: all rows in their order.
// It copies only if there are several matrices, and panics if they differ in width.
func (s *Set) Pooled() model.Samples {
	if len(s.X) > 1 {
		return model.Samples{X: blas.Stack(s.X...), Label: s.denseLabels()}
	}
	return model.Samples{X: s.X[0], Label: s.denseLabels()}
}

func (s *Set) denseLabels() []int {
	if s.Label == nil {
		return nil
	}
	dense, next := tally(s.Label, len(s.Classes)), 0
	for class, rows := range dense {
		if dense[class] = next; rows > 0 {
			next++
		}
	}
	return lists.Pick(dense, s.Label)
}
