package match

import (
	"context"
	"errors"
	"math/rand/v2"
)

var errOneView = errors.New("matching across views needs rows in at least two views")

// IdentifyAgainstView takes one view of the set as the gallery and the others
// as probes. The outcomes refer to the set's own rows.
func IdentifyAgainstView(ctx context.Context, set Set, galleryView int) (Outcomes, error) {
	if err := set.check("data"); err != nil {
		return nil, err
	}
	var probes, gallery []int
	for row, view := range set.View {
		if view == galleryView {
			gallery = append(gallery, row)
		} else {
			probes = append(probes, row)
		}
	}
	if len(probes) == 0 {
		return nil, errOneView
	}
	return identifyRows(ctx, set, probes, gallery)
}

// identifyRows is Identify on two lists of rows of one set.
func identifyRows(ctx context.Context, set Set, probes, gallery []int) (Outcomes, error) {
	outcomes, err := Identify(ctx, set.Select(probes), set.Select(gallery))
	outcomes.renumber(probes, gallery)
	return outcomes, err
}

// renumber makes the outcomes of two selections refer to the rows that were selected.
func (outcomes Outcomes) renumber(probes, gallery []int) {
	for i := range outcomes {
		o := &outcomes[i]
		o.Probe = probes[o.Probe]
		if o.Mate >= 0 {
			o.Mate = gallery[o.Mate]
		}
		if o.Rival >= 0 {
			o.Rival = gallery[o.Rival]
		}
	}
}

// ViewMatrix holds an identification for each gallery view and probe view.
type ViewMatrix struct {
	// Cells is indexed by gallery view, then probe view. On the diagonal each
	// row is matched against the rest of its view. A cell in which every probe
	// lacks a mate has no rates.
	Cells [][]Summary `json:"cells"`
	// Rank1 and MAP are the means of the cells off the diagonal that have rates.
	Rank1 float64 `json:"rank1"`
	MAP   float64 `json:"map"`
}

// IdentifyAcrossViews matches each view of the set against each.
func IdentifyAcrossViews(ctx context.Context, set Set) (ViewMatrix, error) {
	m, err := AgainstSelf(ctx, set, true)
	if err != nil {
		return ViewMatrix{}, err
	}
	return m.Matrix()
}

// Matrix sums up a match by view.
func (m *SelfMatch) Matrix() (ViewMatrix, error) {
	if !m.byView {
		return ViewMatrix{}, errOneView
	}
	cells := make([][]Summary, len(m.Against))
	var rank1, precision []float64
	for galleryView, outcomes := range m.Against {
		cells[galleryView] = make([]Summary, len(cells))
		for probeView, part := range outcomes.ByView() {
			cell := part.Summary()
			cells[galleryView][probeView] = cell
			if probeView != galleryView && cell.NoMate < cell.Probes {
				rank1, precision = append(rank1, cell.Rank1), append(precision, cell.MAP)
			}
		}
	}
	if len(rank1) == 0 {
		return ViewMatrix{}, errors.New("no label appears in two views")
	}
	return ViewMatrix{Cells: cells, Rank1: MeanOf(rank1).Mean, MAP: MeanOf(precision).Mean}, nil
}

// PaperTrials is the number of random galleries in the CRF-SME paper's Setting-2.
const PaperTrials = 20

// Trials is the result of [IdentifyRandomGalleries].
type Trials struct {
	// Rank1 and MAP are means over the trials. Their standard errors reflect
	// the choice of gallery rows only, since all trials share their people.
	Rank1 Estimate `json:"rank1"`
	MAP   Estimate `json:"map"`
	// Outcomes has the probes of every trial, and refers to the set's own rows.
	Outcomes Outcomes `json:"-"`
}

// IdentifyRandomGalleries enrols one random row of each person and takes the
// other rows as probes, the given number of times.
func IdentifyRandomGalleries(ctx context.Context, set Set, trials int, seed uint64) (Trials, error) {
	if trials < 1 {
		return Trials{}, errors.New("the number of trials must be at least 1")
	}
	if err := set.check("data"); err != nil {
		return Trials{}, err
	}
	rowsOf, _ := groups(set.Label)
	if len(rowsOf) == set.X.Rows {
		return Trials{}, ErrNoMates
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var all Outcomes
	var rank1, precision []float64
	for range trials {
		var probes, gallery []int
		for _, rows := range rowsOf {
			chosen := random.IntN(len(rows))
			gallery = append(gallery, rows[chosen])
			probes = append(append(probes, rows[:chosen]...), rows[chosen+1:]...)
		}
		outcomes, err := identifyRows(ctx, set, probes, gallery)
		if err != nil {
			return Trials{}, err
		}
		all = append(all, outcomes...)
		rank1, precision = append(rank1, outcomes.Rank1()), append(precision, outcomes.MAP())
	}
	return Trials{Rank1: MeanOf(rank1), MAP: MeanOf(precision), Outcomes: all}, nil
}
