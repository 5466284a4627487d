package crossview

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/checkpoint"
	"github.com/crossview-ml/crossview/internal/recipe"
	"github.com/crossview-ml/crossview/lbfgs"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

// Summary is the record of a call to [Train]. Only its Training is saved with the model.
type Summary struct {
	Training
	// FitSeconds is the time that Train took, less that spent on checkpoints.
	FitSeconds float64 `json:"fit_seconds"`
	// Evaluations, Loss and Stop describe L-BFGS in the final fit. The loss includes
	// the L1 penalty. A closed-form method has the stop reason "closed form".
	Evaluations int        `json:"evaluations"`
	Loss        float64    `json:"loss"`
	Stop        lbfgs.Stop `json:"stop_reason"`
	// Trace has the loss after each L-BFGS iteration of the final fit.
	Trace []TracePoint `json:"trace"`
	// Trials has each set of settings that was scored on validation rows.
	Trials []Trial `json:"trials"`
	// Layers has DCAN's model cut after each of its layers.
	Layers []*Model `json:"-"`
}

// TracePoint is the loss on all rows at one time since the start of [Train].
type TracePoint struct {
	Seconds float64 `json:"seconds"`
	Loss    float64 `json:"loss"`
	Stage   string  `json:"stage"`
}

// Train fits a model to a labelled set of rows or images, which it does not change.
// A set that cannot be learned from, or a job that cannot fit in memory, is refused
// before the work starts.
func Train(ctx context.Context, set *dataset.Set, options Options) (*Model, error) {
	t, err := newTrainer(set, options)
	if err != nil {
		return nil, err
	}
	described, err := t.describe(ctx, set)
	if err != nil {
		return nil, err
	}
	return t.train(ctx, described)
}

// TrainDescribed is [Train] for images that have been described already, as when
// several methods share them. Describe them with [face.Options.Training] and, for
// SME, Grey. Options.Features is not used, and the model takes rows, not images.
func TrainDescribed(ctx context.Context, described *face.Result, options Options) (*Model, error) {
	t, err := newTrainer(described.Set, options)
	if err != nil {
		return nil, err
	}
	return t.train(ctx, described)
}

func newTrainer(set *dataset.Set, options Options) (*trainer, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	options.fill()
	t := &trainer{Options: options, start: time.Now(), keeper: new(checkpoint.Keeper)}
	if err := checkLabelled(set); err != nil {
		return nil, err
	}
	if t.Validation != nil {
		if err := checkLabelled(t.Validation); err != nil {
			return nil, fmt.Errorf("the validation set: %w", err)
		}
	}
	if err := t.checkLearnable(set.Label, set.Classes); err != nil {
		return nil, err
	}
	return t, t.findCheckpoint()
}

func (t *trainer) train(ctx context.Context, described *face.Result) (*Model, error) {
	if err := t.prepare(described); err != nil {
		return nil, err
	}
	result, err := t.fit(ctx)
	if err != nil {
		return nil, err
	}
	return t.finish(ctx, result)
}

// trainer is the state of one call to Train.
type trainer struct {
	Options
	start      time.Time
	data       recipe.Data
	validation []model.Samples
	people     []string // the labels that occur
	info       Info
	summary    Summary
	run        fit.Run
	keeper     *checkpoint.Keeper
}

func (t *trainer) seconds() float64 { return (time.Since(t.start) - t.keeper.Spent).Seconds() }

func (t *trainer) findCheckpoint() error {
	if t.Checkpoint == "" {
		return nil
	}
	exists, err := checkpoint.Check(t.Checkpoint)
	switch {
	case err != nil:
		return err
	case t.Resume && !exists:
		t.notef("there is no checkpoint at %s yet, so training starts from the beginning", t.Checkpoint)
	case exists && !t.Resume:
		t.notef("%s holds an unfinished run, which this one will replace; to carry on from it, stop now and resume", t.Checkpoint)
	}
	t.Resume = t.Resume && exists
	return nil
}

// keepCheckpoints ties the checkpoint to all that decides the run, and resumes from it.
func (t *trainer) keepCheckpoints() (err error) {
	// What Adjust makes of no settings shows which ones it fixes.
	fixed := Settings{Method: t.Method}
	if t.Adjust != nil {
		t.Adjust(&fixed)
	}
	data := slices.Concat(t.data.Views, t.validation, []model.Samples{{X: t.data.Frontal}})
	settings := []any{recipe.FirstGuess(t.data, t.recipe()), fixed, t.Preset, t.Seed, t.Split, t.Tune, t.data.Separate}
	if t.keeper, err = checkpoint.NewKeeper(t.Checkpoint, t.CheckpointEvery, &t.run, data, settings); err != nil || !t.Resume {
		return err
	}
	return t.keeper.Resume()
}

func (t *trainer) fit(ctx context.Context) (*recipe.Result, error) {
	if t.Checkpoint != "" {
		if err := t.keepCheckpoints(); err != nil {
			return nil, err
		}
	}
	t.summary.Trace, t.summary.Trials = []TracePoint{}, []Trial{}
	t.run.Progress = func(p Progress) {
		if !p.Estimate {
			t.summary.Trace = append(t.summary.Trace, TracePoint{Seconds: t.seconds(), Loss: p.Loss, Stage: p.Stage})
		}
		t.Progress(p)
		t.checkpointIfDue()
	}
	tried := func(trial Trial) {
		if t.summary.Trials = append(t.summary.Trials, trial); t.Tried != nil {
			t.Tried(trial)
		}
		t.checkpointIfDue()
	}
	options := t.recipe()
	options.Validation, options.Tried = t.validation, tried
	result, err := recipe.Train(ctx, t.data, options, &t.run)
	return result, t.checkpointIfStopped(ctx, err)
}

// checkpointIfDue lets training go on after a failure, which may be a passing one.
func (t *trainer) checkpointIfDue() {
	if t.Checkpoint == "" {
		return
	}
	if err := t.keeper.SaveIfDue(); err != nil {
		t.notef("no checkpoint was saved: %v", err)
	}
}

// checkpointIfStopped saves the run if err came from the end of ctx, and adds to err what happened.
func (t *trainer) checkpointIfStopped(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	if t.Checkpoint == "" || len(t.run.Stages) == 0 {
		return ctx.Err()
	}
	if err := t.keeper.Save(); err != nil {
		return fmt.Errorf("training was stopped (%w), and no checkpoint was saved: %w", ctx.Err(), err)
	}
	return &StoppedError{Checkpoint: t.Checkpoint, Cause: ctx.Err()}
}

// StoppedError says that training ended with its context, and can be resumed.
type StoppedError struct {
	Checkpoint string
	Cause      error
}

func (e *StoppedError) Error() string {
	return "training was stopped, and its state is saved in " + e.Checkpoint
}

// Unwrap returns the context's error.
func (e *StoppedError) Unwrap() error { return e.Cause }

func (t *trainer) finish(ctx context.Context, result *recipe.Result) (*Model, error) {
	network := result.Network
	if len(network.Paths) > 1 && !t.data.Separate && len(network.ViewClassifier) == 0 {
		var err error
		if network.ViewClassifier, err = linear.ViewClassifier(ctx, t.data.Views); err != nil {
			return nil, t.checkpointIfStopped(ctx, err)
		}
	}
	t.info.Training = Training{
		Method: t.Method, Preset: t.Preset, Seed: t.Seed, Settings: result.Settings,
		Rows: model.Rows(t.data.Views), Classes: len(t.people), Components: result.Components, Validation: result.Validation,
	}
	m, err := t.model(network)
	if err != nil {
		return nil, err
	}
	s := t.summary
	for _, cut := range result.Layers {
		if len(cut.Paths) == len(network.Paths) {
			cut.ViewClassifier = network.ViewClassifier
		}
		layer, err := t.model(cut)
		if err != nil {
			return nil, err
		}
		s.Layers = append(s.Layers, layer)
	}
	s.Training, s.Evaluations, s.Loss, s.Stop = t.info.Training, t.run.Evaluations, t.run.Loss, t.run.Stop
	if s.Stop == "" {
		s.Stop = "closed form"
	}
	s.FitSeconds, m.summary = t.seconds(), &s
	return m, nil
}

func (t *trainer) model(network *model.Network) (*Model, error) {
	m, err := newModel(network, t.info)
	if err == nil {
		m.people = hashPeople(t.people)
	}
	return m, err
}
