// Package recipe turns labelled rows and a method's name into a network. It
// prepares the input, chooses settings on validation rows, and fits on all rows.
package recipe

import (
	"context"
	"time"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
	"github.com/crossview-ml/crossview/model/sme"
)

// Data is a training set.
type Data struct {
	Views []model.Samples
	// Separate says that each view has its own feature space.
	Separate bool
	// Mirrored, unless nil, counts the rows at the end of each view that are
	// mirror images of other rows. They never serve for validation.
	Mirrored []int
	// Frontal has SME's target for each class, with values from 0 to 1.
	Frontal blas.Matrix
}

// Split says how validation rows are taken from the training set.
type Split string

const (
	// SplitAuto keeps identities apart where there are enough of them. The
	// paper's preset, which chooses nothing, is then not validated.
	SplitAuto    Split = ""
	SplitClasses Split = "classes"
	SplitRows    Split = "rows"
	// SplitNone takes the recipe's first guess, without validation.
	SplitNone Split = "none"
)

// Options control Train. The zero value trains the default CRF-SME.
type Options struct {
	Method Method
	Preset Preset
	Seed   uint64
	// Adjust, unless nil, has the last word on every set of settings that is
	// tried. What it fixes is therefore not searched.
	Adjust func(*Settings)
	Split  Split
	// Validation, unless nil, has the validation rows of each view, with classes
	// numbered in any way. They are not trained on.
	Validation []model.Samples
	// Tune is the time to spend on a wider search.
	Tune time.Duration
	// Tried, unless nil, is called after each set of settings has been scored.
	Tried func(Trial)
}

// Score is an identification of validation rows, across views if there are several.
type Score struct {
	Rank1 float64 `json:"rank1"`
	MAP   float64 `json:"map"`
}

// Trial is a set of settings and its score.
type Trial struct {
	Settings Settings `json:"settings"`
	// Change says how the settings differ from the first guess.
	Change string `json:"change"`
	Score
}

// Validation shows what training bought. The scores were used to choose the
// settings, so they are a little optimistic.
type Validation struct {
	// Split is empty if the rows came in Options.Validation.
	Split Split `json:"split"`
	Rows  int   `json:"rows"`
	Model Score `json:"model"`
	// Input is nil if the views share no feature space.
	Input *Score `json:"input"`
	// Linear is the best closed-form method.
	Linear Trial `json:"linear"`
}

// Result is a trained network and how it came about.
type Result struct {
	Network  *model.Network
	Settings Settings
	// Components has the number of principal components kept for each view.
	Components []int
	// Layers has DCAN's network cut after each of its layers.
	Layers []*model.Network
	// Validation is nil if there was none.
	Validation *Validation
}

// Train fits a method to the data. run receives the progress and totals of the
// final fit, and holds what is needed to resume it and the search before it.
func Train(ctx context.Context, data Data, options Options, run *fit.Run) (*Result, error) {
	s := Settings{Method: options.Method, PCA: 400, Whitening: 1, SME: sme.Paper(), Projection: Projection{Ridge: 0.1}}
	if options.Adjust != nil {
		options.Adjust(&s)
	}
	b, err := linear.NewBaselines(ctx, data.Views, linear.Options{Components: s.PCA, Separate: data.Separate})
	if err != nil {
		return nil, err
	}
	if s.Method != "" && s.Method != CRFSME {
		network, err := b.Fit(ctx, s.linear())
		return &Result{Network: network, Settings: s}, err
	}
	stacks := b.Preparation.Stacks(s.linear().Shape())
	if data.Separate {
		s.SME.FirstLayer = sme.PerView
	}
	network, err := sme.Train(ctx, linear.Apply(stacks, data.Views), s.SME, run)
	if err != nil {
		return nil, err
	}
	var learned []model.Stack
	for _, path := range network.Paths {
		learned = append(learned, path.Trunk)
	}
	return &Result{Network: linear.Network(data.Views, stacks, learned), Settings: s}, nil
}
