package fit

import (
	"context"
	"fmt"
	"math"

	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
)

// BatchFunc is an lbfgs.Func on the mini-batch of the given step. The batch
// must depend on the step alone, so that a run can be resumed.
type BatchFunc func(step int, grad, x []float32) float64

// AdamOptions control Run.Adam.
type AdamOptions struct {
	Steps int
	// Rate is the peak of the learning rate, which rises from zero over the first
	// fifth of the steps and then falls back along half a cosine.
	Rate float64
	// L1, unless nil, adds L1[i] * |x[i]| to the loss. It is applied as a
	// proximal step, which leaves exact zeros.
	L1 []float32
}

func (o AdamOptions) rate(step int) float64 {
	const rising = 0.2
	done := (float64(step) + 0.5) / float64(o.Steps)
	if done < rising {
		return o.Rate * done / rising
	}
	return o.Rate * (1 + math.Cos(math.Pi*(done-rising)/(1-rising))) / 2
}

// Adam takes mini-batch steps on x as the stage with the given name (Kingma and
// Ba, "Adam: A Method for Stochastic Optimization").
func (r *Run) Adam(ctx context.Context, name string, x []float32, f BatchFunc, options AdamOptions) error {
	const (
		meanRate, squareRate, epsilon = 0.1, 0.01, 1e-8
		chunk                         = 8192
	)
	grad, mean, square := make([]float32, len(x)), make([]float32, len(x)), make([]float32, len(x))
	stage, err := r.enter(name, x, mean, square)
	if err != nil {
		return err
	}
	defer r.leave(stage)
	var stepSize float32
	unpenalised := make([]float32, chunk)
	update := func(task int) {
		defer kernels.FlushDenormals().Restore()
		from, to := task*chunk, min(len(x), (task+1)*chunk)
		l1 := unpenalised[:to-from]
		if options.L1 != nil {
			l1 = options.L1[from:to]
		}
		kernels.AdamStep(x[from:to], grad[from:to], mean[from:to], square[from:to], l1, stepSize, meanRate, squareRate, epsilon)
	}
	for stage.Step < options.Steps {
		if ctx.Err() != nil {
			return fmt.Errorf("%s: %w", name, context.Cause(ctx))
		}
		loss := f(stage.Step, grad, x)
		if !(math.Abs(loss) < math.Inf(1)) {
			return fmt.Errorf("%s: %w", name, lbfgs.ErrNotFinite)
		}
		t := float64(stage.Step + 1)
		stepSize = float32(options.rate(stage.Step) * math.Sqrt(1-math.Pow(1-squareRate, t)) / (1 - math.Pow(1-meanRate, t)))
		pool.Run(ints.CeilDiv(len(x), chunk), update)
		stage.Step, stage.Loss = stage.Step+1, loss
		r.report(Progress{Stage: name, Step: stage.Step, Steps: options.Steps, Loss: loss, Estimate: true})
	}
	stage.Stop = lbfgs.IterationLimit
	return nil
}
