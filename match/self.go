package match

import (
	"context"
	"errors"
	"slices"

	"github.com/crossview-ml/crossview/internal/lists"
)

// SelfMatch is the result of matching a set against itself.
type SelfMatch struct {
	// Against has the outcomes of all rows against each gallery: the whole set, or
	// else each view, with nil for one that has no rows. They refer to the set's rows.
	Against []Outcomes

	set    Set
	byView bool
	curve  *ROC // nil unless it came with the outcomes
}

// AgainstSelf gives what [Identify] and [Verify] give for a set against itself or,
// by view, what Identify gives against each view and [VerifyAcrossViews]. In a large
// set it scores each pair once for all of them. A probe without a mate is no error.
func AgainstSelf(ctx context.Context, set Set, byView bool) (*SelfMatch, error) {
	if err := set.check("data"); err != nil {
		return nil, err
	}
	galleries := [][]int{lists.Span(0, set.X.Rows)}
	if byView {
		rowsOf, place := groups(set.View)
		if len(rowsOf) < 2 {
			return nil, errOneView
		}
		galleries = make([][]int, slices.Max(set.View)+1)
		for view, g := range place {
			galleries[view] = rowsOf[g]
		}
	}
	m := &SelfMatch{Against: make([]Outcomes, len(galleries)), set: set, byView: byView}
	if people, _ := groups(set.Label); suitsOnePass(people, set.X.Rows) {
		return m, m.inOnePass(ctx, people)
	}
	for g, rows := range galleries {
		if rows == nil {
			continue
		}
		gallery := set
		if byView {
			gallery = set.Select(rows)
		}
		outcomes, err := Identify(ctx, set, gallery)
		if err != nil && !errors.Is(err, ErrNoMates) {
			return nil, err
		}
		outcomes.renumber(lists.Span(0, set.X.Rows), rows)
		m.Against[g] = outcomes
	}
	return m, nil
}

// Curve returns the ROC of the set's pairs or, by view, of those that differ in view.
func (m *SelfMatch) Curve(ctx context.Context) (*ROC, error) {
	if m.curve == nil {
		return verify(ctx, m.set, m.set, m.byView)
	}
	return m.curve.checked()
}
