// Package dataset holds labelled rows in views, and reads, splits and writes them.
package dataset

import "github.com/crossview-ml/crossview/blas"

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
