package recipe

import (
	"cmp"
	"slices"
)

// mostComponents leaves room in an embedding for the lift.
const mostComponents = 500

// jointWidth bounds the views' components together in a multi-view method,
// whose cost is its cube.
const jointWidth = 2000

// linearMethods lists the closed-form methods that suit the data, likeliest first.
func (p profile) linearMethods() []Method {
	// LDA has one direction fewer than there are classes, too few to tell many
	// new people apart unless the classes are many too.
	methods := []Method{WCCN, LDA}
	switch {
	case p.separate:
		methods = nil
	case p.classes >= 100:
		methods = []Method{LDA, WCCN}
	}
	if p.views > 1 && (p.separate || p.views <= 32) {
		methods = append(methods, MvDA)
	}
	if p.views > 1 && p.views <= 3 {
		methods = append(methods, CCA, PLS)
	}
	if !p.separate {
		methods = append(methods, PCA)
	}
	return methods
}

// mostComponents is the largest PCA that is worth trying for a method.
func (p profile) mostComponents(method Method) int {
	most := min(mostComponents, p.width)
	if method == MvDA || method == CCA || method == PLS || p.separate {
		most = min(most, max(16, jointWidth/p.views))
	}
	return most
}

func (p profile) guessLinear(method Method) Settings {
	s := Settings{
		Method: method, PCA: min(200, p.mostComponents(method)), Standardize: p.separate,
		// A mean of a few rows would take away more than the view.
		CenterViews: p.views > 1 && p.thinnest >= 8,
		Projection:  Projection{Method: method, Ridge: 0.3, Outputs: mostComponents, Emphasis: 0.5, ByClass: true},
	}
	if !p.separate {
		s.Projection.Tie = 1
	}
	if method == PCA || method == PLS {
		s.Whitening = 0.5
	}
	return s
}

// guessBaseline is guessLinear with a lift. A method that is asked for by name
// has none, so that it gives just the outputs that its definition does.
func (p profile) guessBaseline(method Method) Settings {
	s := p.guessLinear(method)
	s.Lift = 0.5
	return s
}

var liftAxis = along(func(s *Settings) *float64 { return &s.Lift }, 0, 0.5, 1, 2)

func ridge(s *Settings) *float64 { return &s.Projection.Ridge }

var ridgeAxis = along(ridge, 0.003, 0.03, 0.3, 3)

func (p profile) componentAxis(method Method) axis {
	most := p.mostComponents(method)
	counts := slices.DeleteFunc([]int{25, 50, 100, 200, 300}, func(n int) bool { return n >= min(most, p.rows) })
	return along(func(s *Settings) *int { return &s.PCA }, append(counts, most)...)
}

var whiteningAxis = along(func(s *Settings) *float64 { return &s.Whitening }, 0, 0.5, 1)

// cheapWidth is the most features on which a search affords another PCA.
const cheapWidth = 256

func flipRoot(s *Settings) { s.Root = !s.Root }

// rootAxis is empty unless a root may help, and is cheap to try.
func (s *search) rootAxis() axis {
	if s.counts && s.width <= cheapWidth {
		return axis{flipRoot}
	}
	return nil
}

// linearAxes are in the order of how much they matter.
func (s *search) linearAxes(method Method) []axis {
	axes := []axis{ridgeAxis, along(func(s *Settings) *float64 { return &s.Projection.Emphasis }, 0, 0.5, 1)}
	if !s.separate {
		axes = append(axes, along(func(s *Settings) *float64 { return &s.Projection.Tie }, 0, 0.1, 1, 10))
	}
	if s.paired {
		axes = append(axes, along(func(s *Settings) *bool { return &s.Projection.ByClass }, true, false))
	}
	if s.width <= cheapWidth { // a table's columns may each have their own unit
		axes = append(axes, along(func(s *Settings) *bool { return &s.Standardize }, false, true))
	}
	return append(axes, s.rootAxis(), s.componentAxis(method), whiteningAxis, times(ridge, 1.0/3, 3),
		along(func(s *Settings) *int { return &s.Projection.Outputs }, 32, 100))
}

// bestLinear finds each method's ridge, and then tunes the two best fully.
func (s *search) bestLinear() candidate {
	methods, score := s.linearMethods(), map[Method]float64{}
	for _, method := range methods {
		if c := s.climb(s.try(s.guessBaseline(method), candidate{}), ridgeAxis); c.err == nil {
			score[method] = c.tally.merit()
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(methods), func(a, b Method) int { return cmp.Compare(score[b], score[a]) })
	var best candidate
	for _, method := range methods {
		if method == methods[0] || slices.Index(ranked, method) < 2 {
			axes := slices.Insert(s.linearAxes(method), 1, liftAxis)
			c := s.climb(s.try(s.guessBaseline(method), candidate{}), axes...)
			// With many classes, the order of the methods is no better a guide than their scores.
			if best = better(best, c); s.classes >= fewClasses && c.err == nil && c.tally.merit() > best.tally.merit() {
				best = c
			}
		}
	}
	return best
}
