// Package fit runs the optimisers for the trainers, and keeps the record of a
// training run: its progress, its totals, and what is needed to resume it.
package fit

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
)

// Run follows one training run through its stages. The zero value starts afresh.
type Run struct {
	// Progress, unless nil, is called after each step.
	Progress func(Progress)
	// Stages holds each stage that has started, by name. It may be read during
	// Progress and after training. Training is deterministic, so a run that is
	// given an earlier one's stages, data and settings skips the work they hold.
	Stages map[string]*Stage

	// Evaluations counts the L-BFGS stages' evaluations of their objectives.
	Evaluations int
	// Loss and Stop are those of the latest stage.
	Loss float64
	Stop lbfgs.Stop
}

// Progress describes a step of a stage: an L-BFGS iteration, or a mini-batch.
type Progress struct {
	Stage       string
	Step, Steps int
	Loss        float64
	// Estimate says that Loss is that of a mini-batch, not of all rows.
	Estimate bool
}

// Stage is the state of one optimiser.
type Stage struct {
	// Vectors holds the parameters, then any state of the optimiser's own.
	Vectors           [][]float32 `json:"-"`
	Step, Evaluations int
	Loss              float64
	// Stop is empty until the stage has finished.
	Stop lbfgs.Stop
}

// enter returns the named stage, now referring to the given vectors. If the
// stage had started before, they are first loaded from it.
func (r *Run) enter(name string, vectors ...[]float32) (*Stage, error) {
	stage := r.Stages[name]
	switch {
	case stage == nil:
		if stage = new(Stage); r.Stages == nil {
			r.Stages = map[string]*Stage{}
		}
		r.Stages[name] = stage
	case !slices.EqualFunc(vectors, stage.Vectors, func(a, b []float32) bool { return len(a) == len(b) }):
		return nil, fmt.Errorf("the saved state of %q belongs to another model", name)
	default:
		for i, vector := range vectors {
			copy(vector, stage.Vectors[i])
		}
	}
	stage.Vectors = vectors
	return stage, nil
}

// leave adds the stage to the totals, and lets the trainer reuse its parameters.
func (r *Run) leave(stage *Stage) {
	stage.Vectors[0] = slices.Clone(stage.Vectors[0])
	r.Evaluations += stage.Evaluations
	r.Loss, r.Stop = stage.Loss, stage.Stop
}

func (r *Run) report(progress Progress) {
	if r.Progress != nil {
		r.Progress(progress)
	}
}

// LBFGS minimises f over x as the stage with the given name, which is unique in
// the run. Unlike in package lbfgs, a MaxIterations of 0 takes no step.
// A resumed stage starts with an empty L-BFGS history.
func (r *Run) LBFGS(ctx context.Context, name string, x []float32, f lbfgs.Func, options lbfgs.Options) error {
	stage, err := r.enter(name, x)
	if err != nil {
		return err
	}
	defer r.leave(stage)
	before, steps, observe := *stage, options.MaxIterations, options.Progress
	if stage.Stop == "" && stage.Step >= steps {
		stage.Stop = lbfgs.IterationLimit
		if steps == 0 {
			stage.Loss = f(make([]float32, len(x)), x) + penalty(x, options.L1)
		}
	}
	if stage.Stop != "" {
		return ctx.Err()
	}
	record := func(status lbfgs.Status) {
		stage.Step, stage.Evaluations = before.Step+status.Iterations, before.Evaluations+status.Evaluations
		stage.Loss = status.Loss
	}
	options.MaxIterations -= stage.Step
	options.Progress = func(status lbfgs.Status) {
		if record(status); observe != nil {
			observe(status)
		}
		r.report(Progress{Stage: name, Step: stage.Step, Steps: steps, Loss: status.Loss})
	}
	status, err := lbfgs.Minimize(ctx, x, f, options)
	if record(status); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	stage.Stop = status.Stop
	return nil
}

func penalty(x, l1 []float32) float64 {
	if l1 == nil {
		return 0
	}
	return kernels.L1Norm(x, l1)
}
