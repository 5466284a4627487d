package fit

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/lbfgs"
)

// bowl has its minimum at 1, 1, ...
func bowl(grad, x []float32) (loss float64) {
	for i, v := range x {
		grad[i] = float32(1+i*i) * (v - 1)
		loss += float64(grad[i]*(v-1)) / 2
	}
	return loss
}

func train(ctx context.Context, run *Run) (x []float32, calls int, err error) {
	x = make([]float32, 40)
	counted := func(grad, x []float32) float64 { calls++; return bowl(grad, x) }
	batch := func(_ int, grad, x []float32) float64 { return counted(grad, x) }
	if err = run.Adam(ctx, "first", x, batch, AdamOptions{Steps: 30, Rate: 0.03}); err == nil {
		err = run.LBFGS(ctx, "second", x, counted, lbfgs.Options{MaxIterations: 20})
	}
	return x, calls, err
}

func TestResumingSkipsTheWorkDone(t *testing.T) {
	var whole Run
	want, allCalls, err := train(t.Context(), &whole)
	if err != nil {
		t.Fatal(err)
	}
	for _, stage := range []string{"first", "second"} {
		ctx, cancel := context.WithCancel(t.Context())
		interrupted := Run{Progress: func(p Progress) {
			if p.Stage == stage && p.Step == 15 {
				cancel()
			}
		}}
		_, callsBefore, err := train(ctx, &interrupted)
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		resumed := Run{Stages: interrupted.Stages}
		got, callsAfter, err := train(t.Context(), &resumed)
		if err != nil || callsBefore+callsAfter > allCalls+5 || resumed.Stages["second"].Step != 20 || resumed.Loss > 2*whole.Loss {
			t.Errorf("from %s: %d+%d calls against %d, loss %g against %g, %v", stage, callsBefore, callsAfter, allCalls, resumed.Loss, whole.Loss, err)
		}
		if stage == "first" && !slices.Equal(got, want) {
			t.Error("Adam did not resume exactly")
		}
	}
	if got, calls, _ := train(t.Context(), &Run{Stages: whole.Stages}); calls != 0 || !slices.Equal(got, want) {
		t.Errorf("a finished run made %d calls", calls)
	}
}

func TestAnotherModelsStagesAreRefused(t *testing.T) {
	run := Run{Stages: map[string]*Stage{"first": {Vectors: [][]float32{{1}}}}}
	if _, _, err := train(t.Context(), &run); err == nil {
		t.Error("no error")
	}
}

func TestAdamFindsTheLassoSolution(t *testing.T) {
	x := []float32{3, 3}
	batch := func(_ int, grad, x []float32) float64 { return bowl(grad, x) }
	err := new(Run).Adam(t.Context(), "adam", x, batch, AdamOptions{Steps: 500, Rate: 0.1, L1: []float32{2, 1}})
	if err != nil || x[0] != 0 || math.Abs(float64(x[1])-0.5) > 1e-3 {
		t.Errorf("x = %v, %v", x, err)
	}
}

func TestNoIterationsStillGivesTheLoss(t *testing.T) {
	var run Run
	x := []float32{3}
	if err := run.LBFGS(t.Context(), "none", x, bowl, lbfgs.Options{L1: []float32{1}}); err != nil || x[0] != 3 || run.Loss != 5 {
		t.Errorf("x = %v, loss %g, %v", x, run.Loss, err)
	}
}
