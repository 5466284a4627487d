package recipe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

// search chooses settings on validation rows.
type search struct {
	Options
	profile
	ctx   context.Context
	run   *fit.Run
	first Settings
	// The default search scores on the first few of the folds, and Tune on more.
	folds []*fold
	few   int
	// counts says that no value is negative, as in counts and histograms.
	counts bool
	// reported has the settings that Tried has been told of.
	reported map[string]bool
}

// candidate is a recipe's proposal, and how it scored after Adjust.
type candidate struct {
	proposal Settings
	tally    tally
	// err says why these settings cannot be fitted to these rows.
	err error
}

func (c candidate) beats(other candidate) bool {
	return c.err == nil && (other.tally == nil || c.tally.beats(other.tally))
}

// axis lists the values that one setting may take, each as the change to make.
type axis []func(*Settings)

func along[T any](field func(*Settings) *T, values ...T) axis {
	changes := make(axis, len(values))
	for i, value := range values {
		changes[i] = func(s *Settings) { *field(s) = value }
	}
	return changes
}

// times is an axis relative to the setting's present value.
func times(field func(*Settings) *float64, factors ...float64) axis {
	changes := make(axis, len(factors))
	for i, factor := range factors {
		changes[i] = func(s *Settings) { *field(s) *= factor }
	}
	return changes
}

// newSearch returns nil if there is to be no validation.
func newSearch(ctx context.Context, data Data, options Options, run *fit.Run) (*search, error) {
	asked := options.Split != SplitAuto || options.Validation != nil || options.Tune > 0
	if options.Split == SplitNone || options.Preset == Paper && !asked {
		return nil, nil
	}
	s := &search{Options: options, profile: profileOf(data), ctx: ctx, run: run, first: FirstGuess(data, options), reported: map[string]bool{}}
	wanted := s.profile.folds()
	if s.few = wanted; s.Tune > 0 {
		wanted = maxFolds
	}
	switch {
	case s.Validation == nil:
		s.Split = cmp.Or(s.Split, s.autoSplit())
		s.folds = makeFolds(data, s.Split, wanted, s.Seed)
	case testable(s.Validation):
		s.Split = ""
		s.folds = []*fold{{fitter: fitter{data: data.sample(searchRows, s.Seed)}, heldOut: Data{Views: s.Validation}.thin()}}
	}
	if len(s.folds) == 0 {
		if asked {
			return nil, errNoMates
		}
		return nil, nil
	}
	s.few, s.counts = min(s.few, len(s.folds)), !s.folds[0].data.hasNegative()
	for _, f := range s.folds {
		f.components = mostComponents
	}
	if run.Stages == nil {
		run.Stages = map[string]*fit.Stage{}
	}
	return s, nil
}

// choose returns the best settings found, and how they compare.
func (s *search) choose() (Settings, *Validation, error) {
	var baseline, best candidate
	if s.Method.neural() || s.Method == BestLinear {
		baseline = s.bestLinear()
	}
	switch {
	case s.Preset == Paper:
		best = s.try(s.first, candidate{})
	case s.Method == BestLinear:
		best = baseline
	case !s.Method.neural():
		best = s.climb(s.try(s.guessLinear(s.Method), candidate{}), s.linearAxes(s.Method)...)
	case s.Method == DCAN:
		best = s.chooseDCAN(baseline)
	default:
		best = s.chooseSME(baseline)
	}
	if best.err == nil && s.Preset != Paper && s.Method.neural() {
		// The root is tried again: it often helps layers where it did nothing for a linear map.
		best = s.climb(best, s.cohortAxis(best.proposal), s.rootAxis())
	}
	if best.err == nil && s.Tune > 0 {
		best = s.tune(best)
	}
	if err := cmp.Or(context.Cause(s.ctx), best.err); err != nil {
		return Settings{}, nil, err
	}
	v := &Validation{Split: s.Split, Model: best.tally.score()}
	if baseline.tally != nil {
		v.Linear = Trial{Settings: s.finish(baseline.proposal), Score: baseline.tally.score()}
	}
	input := newTally()
	for _, f := range s.folds[:s.few] {
		v.Rows += model.Rows(f.heldOut)
		if !s.separate {
			t, err := identify(s.ctx, linear.Network(f.heldOut), f.heldOut)
			if err != nil {
				return Settings{}, nil, err
			}
			kernels.Add(input, input, t)
			v.Input = new(input.score())
		}
	}
	if s.Preset != Paper {
		best.proposal = s.onAllRows(best.proposal)
	}
	return s.finish(best.proposal), v, nil
}

// climb tries each axis in turn, and moves along it to the best value that is a real gain.
func (s *search) climb(best candidate, axes ...axis) candidate {
	for _, changes := range axes {
		from := best
		for _, change := range changes {
			proposal := from.proposal
			change(&proposal)
			if c := s.try(proposal, from); c.beats(from) && (best.tally == nil || c.tally.merit() > best.tally.merit()) {
				best = c
			}
		}
	}
	return best
}

// better returns the challenger if it is a real gain on the holder.
func better(holder, challenger candidate) candidate {
	if challenger.beats(holder) || holder.tally == nil && holder.err == nil {
		return challenger
	}
	return holder
}

// try scores a proposal, and reports it as a change from another.
func (s *search) try(proposal Settings, from candidate) candidate {
	c := s.scoreOn(s.ctx, proposal, s.few)
	s.report(c, from, "")
	return c
}

func (s *search) report(c, from candidate, note string) {
	settings := s.finish(c.proposal)
	if c.err != nil || s.Tried == nil || s.reported[note+settings.key()] {
		return
	}
	s.reported[note+settings.key()] = true
	trial := Trial{Settings: settings, Score: c.tally.score()}
	if from.proposal.Method == settings.Method {
		trial.Change = settings.changesFrom(s.finish(from.proposal)) + note
	}
	s.Tried(trial)
}

// scoreOn adds up a proposal's tallies on the first few folds. Each is kept as a
// finished stage of the run, so neither a search nor its resumption repeats one.
func (s *search) scoreOn(ctx context.Context, proposal Settings, folds int) candidate {
	settings, total := s.finish(proposal), newTally()
	if err := settings.Validate(); err != nil {
		return candidate{proposal: proposal, err: err}
	}
	for i, f := range s.folds[:folds] {
		name := fmt.Sprintf("fold %d, settings %.10x", i+1, sha256.Sum256([]byte(settings.key())))
		stage := s.run.Stages[name]
		if stage == nil || len(stage.Vectors) != 1 || len(stage.Vectors[0]) != len(total) {
			t, err := f.score(ctx, settings, s.sideRun(settings.Method))
			if err != nil {
				return candidate{proposal: proposal, err: err}
			}
			stage = &fit.Stage{Vectors: [][]float32{t}, Stop: lbfgs.Converged}
			s.run.Stages[name] = stage
		}
		kernels.Add(total, total, stage.Vectors[0])
	}
	return candidate{proposal: proposal, tally: total}
}

// sideRun shows a trial's progress, and keeps it out of the run's totals.
func (s *search) sideRun(method Method) *fit.Run {
	return &fit.Run{Progress: func(p fit.Progress) {
		if p.Stage, p.Estimate = fmt.Sprintf("trying %s: %s", method, p.Stage), true; s.run.Progress != nil {
			s.run.Progress(p)
		}
	}}
}

func (f *fold) score(ctx context.Context, s Settings, run *fit.Run) (tally, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	sp, err := f.space(ctx, s)
	if err != nil {
		return nil, err
	}
	inputs := sp.prepared(s, &sp.heldOut, func() []model.Samples { return f.heldOut })
	network, err := f.fit(ctx, s, sp, inputs, nil, run)
	if err == nil && s.Cohort > 0 {
		err = liftByCohort(ctx, network, sp.prepared(s, &sp.cohort, f.data.cohortRows), s.Cohort)
	}
	if err != nil {
		return nil, err
	}
	return identify(ctx, network, inputs)
}
