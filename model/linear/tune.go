package linear

import (
	"context"
	"slices"

	"github.com/crossview-ml/crossview/model"
)

// Defaults returns a method's settings for when there is nothing to tune them on.
func Defaults(method Method) Settings {
	s := Settings{Method: method}
	switch method {
	case MethodPCA, MethodPLS:
		s.Whitening = 0.5
	case MethodWCCN:
		s.Ridge = 0.3
	case MethodLDA, MethodMvDA, MethodCCA:
		s.Ridge, s.Emphasis = 0.3, 0.5
	}
	return s
}

// Score rates embeddings of the validation rows, view by view; higher is better.
type Score func(embedded []model.Samples) (float64, error)

// Tune returns the best settings that it finds from the given start, and their
// score. It changes one setting at a time until none gains, which takes a few
// dozen fits. A tie goes to the earlier settings, and the start's Outputs, unless
// 0, is never exceeded.
//
// The validation rows have one Samples for each training view, and reach score
// at unit length.
func (b *Baselines) Tune(ctx context.Context, start Settings, validation []model.Samples, score Score) (Settings, float64, error) {
	plain := Apply(b.Preparation.Stacks(Shape{}), validation)
	rate := func(s Settings) (float64, error) {
		head, err := b.Head(ctx, s)
		if err != nil {
			return 0, err
		}
		embedded := Apply(head, b.Preparation.Reshape(plain, s.Shape()))
		for _, view := range embedded {
			normalizeRows(view.X)
		}
		return score(embedded)
	}
	best := start
	top, err := rate(best)
	if err != nil {
		return best, 0, err
	}
	tried := map[Settings]bool{best: true}
	for previous := (Settings{}); previous != best; {
		previous = best
		for _, alternatives := range b.choices(start) {
			for _, s := range alternatives(best) {
				if tried[s] {
					continue
				}
				tried[s] = true
				value, err := rate(s)
				if err != nil {
					return best, top, err
				}
				if value > top {
					best, top = s, value
				}
			}
		}
	}
	return best, top, nil
}

// A choice returns the settings that differ from s in one field.
type choice func(s Settings) []Settings

func vary[T any](field func(*Settings) *T, values ...T) choice {
	return func(s Settings) []Settings {
		varied := slices.Repeat([]Settings{s}, len(values))
		for i, value := range values {
			*field(&varied[i]) = value
		}
		return varied
	}
}

// choices returns what there is to choose for a method, most important first.
func (b *Baselines) choices(start Settings) []choice {
	var choices []choice
	offer := func(c choice, methods ...Method) {
		if methods == nil || slices.Contains(methods, start.Method) {
			choices = append(choices, c)
		}
	}
	width := 0
	for _, s := range b.Preparation.spaces {
		width = max(width, len(s.factors(Shape{})))
	}
	if Paired(b.views) && b.views[0].Label != nil {
		offer(vary(func(s *Settings) *bool { return &s.ByClass }, false, true), MethodCCA, MethodPLS)
	}
	offer(vary(func(s *Settings) *float64 { return &s.Ridge }, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
		MethodLDA, MethodMvDA, MethodCCA, MethodWCCN)
	if start.Tie > 0 {
		offer(vary(func(s *Settings) *float64 { return &s.Tie }, 0.03, 0.1, 0.3, 1, 3, 10, 100), MethodMvDA)
	}
	if b.options.Components > 0 {
		offer(vary(func(s *Settings) *float64 { return &s.Whitening }, 0, 0.25, 0.5, 0.75, 1))
		offer(vary(func(s *Settings) *int { return &s.Components }, 0, width*3/4, width/2, width/4))
	}
	projections := []Method{MethodLDA, MethodMvDA, MethodCCA, MethodPLS}
	offer(vary(func(s *Settings) *float64 { return &s.Emphasis }, 0, 0.25, 0.5, 1, 2), projections...)
	if classes := model.Classes(b.views); classes > 1 && (start.Method == MethodLDA || start.Method == MethodMvDA) {
		width = min(width, classes-1)
	}
	width = atMost(start.Outputs, width)
	outputs := []int{start.Outputs, (3*width + 3) / 4, (width + 1) / 2, (width + 3) / 4, (width + 7) / 8}
	offer(vary(func(s *Settings) *int { return &s.Outputs }, outputs...), projections...)
	return choices
}
