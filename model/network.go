// Package model holds the network that every training method returns, its
// encoder and its file.
package model

import "github.com/crossview-ml/crossview/blas"

// Activation is the function that a dense step applies to each output.
type Activation string

// The activations.
const (
	Linear  Activation = ""
	Sigmoid Activation = "sigmoid"
	Tanh    Activation = "tanh"
	// Root is the square root of the magnitude, with the sign kept.
	Root Activation = "root"
)

// Step is one stage of a network. It applies those of its parts that are set,
// in the order of the fields. Steps may share their slices and matrices.
type Step struct {
	// Shift is subtracted from the input. It stands apart from Bias so that a
	// large offset cancels before a float32 product can round it.
	Shift []float32
	// Scale multiplies the input, value by value.
	Scale []float32
	// Weights (outputs x inputs), Bias and Activation form a dense layer.
	Weights    blas.Matrix
	Bias       []float32
	Activation Activation
	// Length, unless 0, is the Euclidean length to which the row is then
	// scaled. A row of zeros stays zero.
	Length float32
}

// Stack is a series of steps. An empty stack returns its input.
type Stack []Step

// Path embeds the rows of one view. The trunk feeds each branch, and the
// branches' outputs are concatenated and scaled to unit length. With no
// branches the trunk's output is scaled.
type Path struct {
	// Width is the number of values in an input row.
	Width    int
	Trunk    Stack
	Branches []Stack
}

// Network maps rows from one or more views into one embedding space.
type Network struct {
	// Paths has one path for each view, or a single one that serves any view.
	Paths []Path
	// Lift, unless empty, maps a path's embedding to one more value. That is
	// appended, and the whole is scaled to unit length again.
	Lift Stack
	// Parts, when above 1, says that the embedding consists of this many
	// equally wide encoders, which can be scored one by one.
	Parts int
	// Decoder maps the output of a path's trunk to a virtual frontal image.
	// Only SME has one.
	Decoder Stack
	// ViewClassifier maps an input row to one score for each path. It chooses
	// the path of a row that comes without a view.
	ViewClassifier Stack
}

// Samples are the training rows of one view. Trainers take one Samples for
// each view, and change none of them.
type Samples struct {
	X blas.Matrix
	// Label is each row's class. Classes are numbered from 0, without gaps,
	// across all views together; a view may lack some.
	Label []int
}

// Rows returns the number of rows in the views.
func Rows(views []Samples) int {
	rows := 0
	for _, view := range views {
		rows += view.X.Rows
	}
	return rows
}

// Classes returns the number of classes in the views.
func Classes(views []Samples) int {
	classes := 0
	for _, view := range views {
		for _, label := range view.Label {
			classes = max(classes, label+1)
		}
	}
	return classes
}
