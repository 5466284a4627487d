// Package recipe turns labelled rows and a method's name into a network. It
// prepares the input, chooses settings on validation rows, and fits on all rows.
package recipe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

// Split says how validation rows are taken from the training set.
type Split string

const (
	// SplitAuto keeps identities apart where there are enough of them. The
	// paper's preset, which chooses nothing, is then not validated.
	SplitAuto Split = ""
	// SplitClasses holds out whole classes.
	SplitClasses Split = "classes"
	// SplitRows holds out some rows of each class.
	SplitRows Split = "rows"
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
	// Change says how the settings differ from those they were compared with.
	// It is empty for a method's first guess.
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
	// Linear is the best closed-form method. It is zero if the model is itself one
	// named method of that kind, or if none could be fitted.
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

// finish applies the seed and Adjust to a recipe's proposal.
func (o Options) finish(s Settings) Settings {
	method := s.Method
	s.SME.Seed, s.DCAN.Seed = o.Seed, o.Seed
	if o.Adjust != nil {
		s.DCAN.Layers = slices.Clone(s.DCAN.Layers)
		o.Adjust(&s)
	}
	s.Method = method
	s.tidy()
	return s
}

// FirstGuess returns the settings that Train uses when it has no validation rows.
func FirstGuess(data Data, options Options) Settings {
	method, paper, p := cmp.Or(options.Method, CRFSME), options.Preset == Paper, profileOf(data)
	baseline := p.guessBaseline(p.linearMethods()[0])
	switch {
	case method == BestLinear:
		return options.finish(baseline)
	case !method.neural():
		return options.finish(p.guessLinear(method))
	case method == DCAN:
		return options.finish(p.guessDCAN(paper))
	case paper:
		return options.finish(p.paperSME(method))
	}
	return options.finish(p.onAllRows(p.smeStarts(method, baseline, p.autoSplit())[0]))
}

// Train fits a method to the data. run receives the progress and totals of the
// final fit, and holds what is needed to resume it and the search before it.
func Train(ctx context.Context, data Data, options Options, run *fit.Run) (*Result, error) {
	options.Method = cmp.Or(options.Method, CRFSME)
	settings := FirstGuess(data, options)
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	s, err := newSearch(ctx, data, options, run)
	if err != nil {
		return nil, err
	}
	var validation *Validation
	if s != nil {
		if settings, validation, err = s.choose(); err != nil {
			return nil, err
		}
	}
	result, err := (&fitter{data: data}).fitWhole(ctx, settings, run)
	if err != nil {
		return nil, err
	}
	result.Validation = validation
	return result, nil
}
