package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match"
)

// ranks is the length of a cumulative match curve.
const ranks = 20

// Gallery says what each row of a set is matched against. At most one of View
// and Trials is set. The zero value takes each view in turn if some class has
// rows in two views, and otherwise all other rows.
type Gallery struct {
	// View names the view that the others are matched against.
	View string
	// Trials is the number of galleries of one random row of each class.
	Trials int
	Seed   uint64
}

// Identification is the result of matching probes against galleries.
type Identification struct {
	// Protocol says in words what was matched against what.
	Protocol string `json:"protocol"`
	// Summary counts a row once for each gallery that it was a probe for. Across
	// views, its rates and CMC are means over the pairs of views.
	match.Summary
	CMC    []float64     `json:"cmc"`
	ByView []ViewSummary `json:"by_view,omitempty"`
	// Views names the rows and columns of Across.
	Views  []string          `json:"views,omitempty"`
	Across *match.ViewMatrix `json:"view_matrix,omitempty"`
	Trials *match.Trials     `json:"random_galleries,omitempty"`

	// Outcomes refer to the rows of the probes and the gallery, which may be one set.
	Outcomes match.Outcomes `json:"-"`

	probes, gallery *dataset.Set
	curve           func(context.Context) (*match.ROC, error)
}

// ViewSummary is the result of the probes of one view.
type ViewSummary struct {
	View string `json:"view"`
	match.Summary
}

// Curve returns the ROC of all pairs of rows that the protocol may compare.
func (id *Identification) Curve(ctx context.Context) (*match.ROC, error) { return id.curve(ctx) }

// Embeddings returns the set of the probes.
func (id *Identification) Embeddings() match.Set { return matchSet(id.probes) }

// Identify matches the rows of an embedded set among themselves.
func Identify(ctx context.Context, embedded *dataset.Set, gallery Gallery) (*Identification, error) {
	if embedded.Label == nil {
		return nil, errors.New("the data has no labels, so no match can be judged")
	}
	set := matchSet(embedded)
	id := &Identification{probes: embedded, gallery: embedded}
	id.curve = func(ctx context.Context) (*match.ROC, error) { return match.Verify(ctx, set, set) }
	var err error
	switch {
	case gallery.View != "":
		err = id.againstView(ctx, gallery.View)
	case gallery.Trials > 0:
		var trials match.Trials
		trials, err = match.IdentifyRandomGalleries(ctx, set, gallery.Trials, gallery.Seed)
		id.Protocol = fmt.Sprintf("against one random row of each class, in %d trials", gallery.Trials)
		id.Trials, id.Outcomes = &trials, trials.Outcomes
	case spansViews(embedded):
		return id, id.acrossViews(ctx)
	default:
		err = id.againstAll(ctx)
	}
	id.summarize()
	return id, err
}

// IdentifyIn matches probes against a gallery that was read apart from them.
// A sample that is in both does not match itself.
func IdentifyIn(ctx context.Context, probeData, galleryData *Embedded) (*Identification, error) {
	probes, gallery := probeData.Embeddings, galleryData.Embeddings
	if probes.Label == nil || gallery.Label == nil {
		return nil, errors.New("the probes and the gallery both need labels, or no match can be judged")
	}
	dataset.ShareClasses(probes, gallery)
	p, g := matchSet(probes), matchSet(gallery)
	p.ID, g.ID = sampleIDs(probeData.Originals()), sampleIDs(galleryData.Originals())
	outcomes, err := match.Identify(ctx, p, g)
	id := &Identification{Protocol: fmt.Sprintf("against a gallery of %d rows", gallery.Len()), Outcomes: outcomes, probes: probes, gallery: gallery}
	id.curve = func(ctx context.Context) (*match.ROC, error) { return match.Verify(ctx, p, g) }
	id.summarize()
	return id, err
}

func (id *Identification) againstAll(ctx context.Context) error {
	all, err := match.AgainstSelf(ctx, matchSet(id.probes), false)
	if err != nil {
		return err
	}
	id.Protocol, id.Outcomes, id.curve = "each row against all the others", all.Against[0], all.Curve
	if s := id.Outcomes.Summary(); s.NoMate == s.Probes {
		return match.ErrNoMates
	}
	return nil
}

func (id *Identification) againstView(ctx context.Context, name string) (err error) {
	set, views := matchSet(id.probes), id.probes.Views
	view := slices.Index(views, name)
	if view < 0 {
		return fmt.Errorf("the data has no view %q to take as the gallery; its views are %q", name, views)
	}
	id.Protocol = fmt.Sprintf("the other views against view %q", name)
	id.curve = func(ctx context.Context) (*match.ROC, error) {
		rows := id.probes.ViewRows()
		gallery := set.Select(rows[view])
		return match.Verify(ctx, set.Select(slices.Concat(slices.Delete(rows, view, view+1)...)), gallery)
	}
	id.Outcomes, err = match.IdentifyAgainstView(ctx, set, view)
	return err
}

func (id *Identification) acrossViews(ctx context.Context) error {
	all, err := match.AgainstSelf(ctx, matchSet(id.probes), true)
	if err != nil {
		return err
	}
	matrix, err := all.Matrix()
	if err != nil {
		return err
	}
	var curves [][]float64
	for view, outcomes := range all.Against {
		outcomes = slices.DeleteFunc(outcomes, func(o match.Outcome) bool { return o.View == view })
		id.Outcomes = append(id.Outcomes, outcomes...)
		for _, cell := range outcomes.ByView() {
			if s := cell.Summary(); s.NoMate < s.Probes {
				curves = append(curves, cell.CMC(ranks))
			}
		}
	}
	id.summarize()
	id.Rank1, id.MAP, id.CMC = matrix.Rank1, matrix.MAP, columnMeans(curves)
	id.Protocol, id.Across, id.Views = "each view against each other view", &matrix, id.probes.Views[:len(matrix.Cells)]
	id.curve = all.Curve
	return nil
}

func (id *Identification) summarize() {
	id.Summary, id.CMC = id.Outcomes.Summary(), id.Outcomes.CMC(ranks)
	if id.probes.View == nil {
		return
	}
	for view, outcomes := range id.Outcomes.ByView() {
		if len(outcomes) > 0 {
			id.ByView = append(id.ByView, ViewSummary{id.probes.Views[view], outcomes.Summary()})
		}
	}
}

// columnMeans returns the mean of equally long lists.
func columnMeans(lists [][]float64) []float64 {
	means := make([]float64, len(lists[0]))
	for _, list := range lists {
		for i, value := range list {
			means[i] += value
		}
	}
	for i := range means {
		means[i] /= float64(len(lists))
	}
	return means
}

// Rates sums up a verification or an open-set identification.
type Rates struct {
	Genuine   int         `json:"genuine"`
	Impostors int         `json:"impostors"`
	AtFAR     []RateAtFAR `json:"at_far"`
}

// RateAtFAR is what a curve gives at a false accept rate.
type RateAtFAR struct {
	Target float64 `json:"target_far"`
	// Point is nil if there are too few impostors, and Needs then says how many it takes.
	*match.Point
	Needs float64 `json:"impostors_needed,omitempty"`
}

// RatesOf reads a curve at each false accept rate, which is above 0 and below 1.
func RatesOf(curve *match.ROC, fars []float64) Rates {
	rates := Rates{Genuine: curve.Genuine, Impostors: curve.Impostors}
	for _, far := range fars {
		rate := RateAtFAR{Target: far}
		point, err := curve.AtFAR(far)
		if few, ok := errors.AsType[*match.TooFewImpostorsError](err); ok {
			rate.Needs = few.Need
		} else {
			rate.Point = &point
		}
		rates.AtFAR = append(rates.AtFAR, rate)
	}
	return rates
}
