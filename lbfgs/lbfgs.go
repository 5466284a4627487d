// Package lbfgs minimises a function of a float32 vector with L-BFGS, or with
// OWL-QN when the loss has an L1 term.
//
// Sums are carried in float64, long vectors are processed in parallel with a
// result that does not depend on the thread count, and an iteration allocates
// nothing. See Nocedal and Wright, "Numerical Optimization", and Andrew and
// Gao, "Scalable Training of L1-Regularized Log-Linear Models".
package lbfgs

import (
	"cmp"
	"context"
	"errors"
	"math"
)

// Func returns the smooth part of the loss at x, and writes its gradient to
// grad. It must not change x or keep either slice.
type Func func(grad, x []float32) float64

// Options control Minimize. The zero value runs to the precision limit.
type Options struct {
	// MaxIterations is the most steps to take; 0 sets no limit.
	MaxIterations int
	// History is the number of steps that shape the next one; 0 means 10.
	History int
	// Tolerance stops the run once the last five iterations have lowered the
	// loss by less than this fraction of it each, on average; 0 is off.
	Tolerance float64
	// L1, unless nil, adds L1[i] * |x[i]| to the loss. No weight is negative.
	L1 []float32
	// Progress, unless nil, is called after each iteration, with x at its result.
	Progress func(Status)
}

// Stop is the reason why a run ended.
type Stop string

// The reasons to stop.
const (
	IterationLimit Stop = "iteration limit"
	// Converged means that the tolerance was met, or the gradient is zero.
	Converged Stop = "converged"
	// PrecisionLimit means that no step, however short, lowers the loss.
	PrecisionLimit Stop = "precision limit"
	// NotFinite means that the loss or gradient is NaN or infinite at the start,
	// or at even the shortest step.
	NotFinite Stop = "not finite"
	Canceled  Stop = "canceled"
)

// Status describes a run.
type Status struct {
	Iterations, Evaluations int
	// Loss includes the L1 term.
	Loss float64
	// Stop is empty while the run goes on.
	Stop Stop
}

// ErrNotFinite accompanies the stop reason NotFinite.
var ErrNotFinite = errors.New("lbfgs: the loss or its gradient is not finite")

// Minimize moves x towards a minimum of f plus the L1 term. However the run
// ends, x is left at the last accepted point, whose loss the status gives.
// The error is the context's, or ErrNotFinite.
func Minimize(ctx context.Context, x []float32, f Func, options Options) (Status, error) {
	if options.L1 != nil && len(options.L1) != len(x) || options.History < 0 {
		panic("lbfgs: bad options")
	}
	s := &solver{ctx: ctx, f: f, state: newState(x, options.L1, cmp.Or(options.History, 10))}
	s.status.Stop = s.run(options)
	copy(x, s.start)
	switch s.status.Stop {
	case Canceled:
		return s.status, context.Cause(ctx)
	case NotFinite:
		return s.status, ErrNotFinite
	default:
		return s.status, nil
	}
}

type solver struct {
	*state
	ctx    context.Context
	f      Func
	status Status
}

func (s *solver) run(options Options) Stop {
	first := s.try(0)
	if s.status.Loss = first.loss; !first.finite() {
		return NotFinite
	}
	s.accept()
	var recent [5]float64
	for {
		done := s.status.Iterations
		before := recent[done%len(recent)]
		recent[done%len(recent)] = s.status.Loss
		allowance := options.Tolerance * float64(len(recent)) * math.Abs(s.status.Loss)
		switch {
		case s.pseudoNorm == 0, done >= len(recent) && before-s.status.Loss < allowance:
			return Converged
		case done > 0 && done == options.MaxIterations:
			return IterationLimit
		}
		if stop := s.iterate(); stop != "" {
			return stop
		}
		s.status.Iterations++
		if options.Progress != nil {
			options.Progress(s.status)
		}
	}
}

// iterate takes one step. If the history gives no useful direction, it forgets
// it and goes straight down the gradient.
func (s *solver) iterate() Stop {
	for {
		step := 1.0
		if s.history.empty() {
			step = 1 / s.pseudoNorm
		}
		found, stop := s.search(step, s.aim())
		if stop == "" {
			s.status.Loss = found.loss
			s.accept()
			return ""
		}
		if stop == Canceled || s.history.empty() {
			return stop
		}
		s.history.forget()
	}
}

// try evaluates the loss at the given step along the direction.
func (s *solver) try(step float64) trial {
	penalty := s.moveTo(step)
	loss := s.f(s.grad, s.x) + penalty
	s.status.Evaluations++
	return trial{step: step, loss: loss, slope: s.slope()}
}
