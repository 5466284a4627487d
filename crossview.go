// Package crossview learns embeddings in which the same person or object matches
// across views, such as poses, or photographs and sketches.
//
// [Train] fits a [Model] to a data set, and [Load] reads one that was saved. A
// model turns rows or images into embeddings of unit length, so that the dot
// product of two is their score. Package dataset reads the data, package match
// measures accuracy, and package match/gallery stores enrolled people.
package crossview

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/recipe"
	"github.com/crossview-ml/crossview/model/fit"
)

// Method names a way to learn an embedding.
type Method = recipe.Method

// The methods. The first four are the papers'; the rest are closed-form baselines.
const (
	CRFSME = recipe.CRFSME
	RFSME  = recipe.RFSME
	SME    = recipe.SME
	DCAN   = recipe.DCAN
	LDA    = recipe.LDA
	MvDA   = recipe.MvDA
	CCA    = recipe.CCA
	PLS    = recipe.PLS
	WCCN   = recipe.WCCN
	PCA    = recipe.PCA
	// BestLinear is whichever closed-form method does best on validation rows.
	BestLinear = recipe.BestLinear
)

// Methods lists every method.
func Methods() []Method { return append([]Method(nil), recipe.Methods...) }

// Preset names the settings that training starts from.
type Preset = recipe.Preset

const (
	// Default adapts to the data, and chooses the sensitive settings on validation rows.
	Default = recipe.Default
	// Paper is faithful to the method's paper, and chooses nothing.
	Paper = recipe.Paper
)

// Split says how validation rows are taken from the training set. The zero value
// keeps identities apart where there are enough of them, and does not validate
// the [Paper] preset.
type Split = recipe.Split

const (
	// SplitClasses holds out whole classes.
	SplitClasses = recipe.SplitClasses
	// SplitRows holds out some rows of each class.
	SplitRows = recipe.SplitRows
	// SplitNone takes the preset's first guess, without validation.
	SplitNone = recipe.SplitNone
)

// Feed says what a neural method takes as its input.
type Feed = recipe.Feed

const (
	// FeedPrepared is the rows after centring and PCA.
	FeedPrepared = recipe.FeedPrepared
	// FeedWhitened is those, evened out within classes.
	FeedWhitened = recipe.FeedWhitened
	// FeedLinear is the embedding of a closed-form method.
	FeedLinear = recipe.FeedLinear
)

type (
	// Settings are all that decides a fit, apart from the rows.
	Settings = recipe.Settings
	// Projection holds the settings of a closed-form map: a method, or a neural one's head.
	Projection = recipe.Projection
	// Score is the rank-1 rate and mean average precision on validation rows.
	Score = recipe.Score
	// Trial is a set of settings and its score.
	Trial = recipe.Trial
	// Validation sets a model's score beside those of the input alone and of the
	// best linear baseline.
	Validation = recipe.Validation
	// Progress describes a step of training.
	Progress = fit.Progress
)

// SetThreads limits all later work in this process to n threads. The default, 0,
// follows GOMAXPROCS. No result depends on the number.
func SetThreads(n int) { blas.SetThreads(n) }
