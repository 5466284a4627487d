package recipe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

// Data is a training set.
type Data struct {
	Views []model.Samples
	// Separate says that each view has its own feature space.
	Separate bool
	// Mirrored, unless nil, counts the rows at the end of each view that are
	// mirror images of other rows. They never serve for validation.
	Mirrored []int
	// Frontal has SME's target for each class, with values from 0 to 1.
	Frontal blas.Matrix
}

// profile is what the recipes adapt to.
type profile struct {
	rows, classes, views int
	// width is that of the widest view, and thinnest the rows of the smallest.
	width, thinnest  int
	separate, paired bool
}

func profileOf(d Data) profile {
	p := profile{classes: model.Classes(d.Views), views: len(d.Views), thinnest: math.MaxInt}
	p.separate, p.paired = d.Separate && p.views > 1, linear.Paired(d.Views)
	for _, view := range d.Views {
		p.rows, p.width, p.thinnest = p.rows+view.X.Rows, max(p.width, view.X.Cols), min(p.thinnest, view.X.Rows)
	}
	return p
}

func (d Data) hasNegative() bool {
	for _, view := range d.Views {
		for row := range view.X.Rows {
			if slices.Min(view.X.Row(row)) < 0 {
				return true
			}
		}
	}
	return false
}

// pick returns copies of the rows that keep accepts. Every view stays in its
// place, though it may be empty, and every class keeps its number.
func pick(views []model.Samples, keep func(view, row int) bool) []model.Samples {
	picked := make([]model.Samples, len(views))
	for v, view := range views {
		var rows []int
		for row, label := range view.Label {
			if keep(v, row) {
				rows, picked[v].Label = append(rows, row), append(picked[v].Label, label)
			}
		}
		picked[v].X = view.X.Gather(rows)
	}
	return picked
}

// subset returns the rows that keep accepts as a training set of their own.
// A view that would be empty keeps its first row, since it needs a path.
func (d Data) subset(keep func(view, row int) bool) Data {
	part := Data{Views: pick(d.Views, keep), Separate: d.Separate}
	if d.Mirrored != nil {
		part.Mirrored = make([]int, len(d.Views))
	}
	var classes []int
	for v, view := range d.Views {
		if part.Views[v].X.Rows == 0 {
			part.Views[v] = model.Samples{X: view.X.RowRange(0, 1), Label: []int{view.Label[0]}}
		}
		for row := range view.Label {
			if d.mirrored(v, row) && keep(v, row) {
				part.Mirrored[v]++
			}
		}
		classes = append(classes, part.Views[v].Label...)
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	for _, view := range part.Views {
		for i, label := range view.Label {
			view.Label[i], _ = slices.BinarySearch(classes, label)
		}
	}
	if d.Frontal.Rows > 0 {
		part.Frontal = d.Frontal.Gather(classes)
	}
	return part
}

func (d Data) mirrored(view, row int) bool {
	return d.Mirrored != nil && row >= d.Views[view].X.Rows-d.Mirrored[view]
}

// ranks returns each row's place in a seeded order of the rows of its class and
// view. Mirror images come last.
func (d Data) ranks(seed uint64) [][]int {
	ranks := make([][]int, len(d.Views))
	for v, view := range d.Views {
		// One order for all views keeps rows that are paired by position together.
		order := rand.New(rand.NewPCG(seed, 1)).Perm(view.X.Rows)
		seen := make([]int, model.Classes(d.Views))
		ranks[v] = make([]int, len(order))
		for _, mirrored := range []bool{false, true} {
			for _, row := range order {
				if d.mirrored(v, row) == mirrored {
					ranks[v][row] = seen[view.Label[row]]
					seen[view.Label[row]]++
				}
			}
		}
	}
	return ranks
}

// sample returns the data itself if it has at most limit rows, and otherwise
// about that many. It thins out large classes before it drops any.
func (d Data) sample(limit int, seed uint64) Data {
	p := profileOf(d)
	if p.rows <= limit {
		return d
	}
	ranks, atRank := d.ranks(seed), make([]int, p.rows)
	for _, view := range ranks {
		for _, rank := range view {
			atRank[rank]++
		}
	}
	depth, kept := 0, 0
	for ; depth < ints.CeilDiv(10, p.views) || kept < limit; depth++ {
		kept += atRank[depth]
	}
	classes := max(2, p.classes*limit/kept)
	if kept < limit*5/4 {
		classes = p.classes
	}
	order := rand.New(rand.NewPCG(seed, 2)).Perm(p.classes)
	return d.subset(func(v, row int) bool { return ranks[v][row] < depth && order[d.Views[v].Label[row]] < classes })
}
