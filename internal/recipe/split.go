package recipe

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/model"
)

const (
	// searchRows bounds the rows that settings are chosen on, so that a search
	// costs the same on any larger set.
	searchRows = 8000
	// maxFolds is the number of parts; one at a time is held out.
	maxFolds = 4
	// heldOutPerClass keeps a few much-photographed people from deciding the score.
	heldOutPerClass = 12
)

// fold is a fitter on some rows, and other rows to score its networks on.
type fold struct {
	fitter
	heldOut []model.Samples
}

// autoSplit holds out identities, unless they are so few that the task can only
// be to tell these classes apart. Views in different spaces need far more of them
// before anything carries over to a new one.
func (p profile) autoSplit() Split {
	enough := 8
	if p.separate {
		enough = 150
	}
	if p.classes >= enough || p.rows < maxFolds*p.classes*p.views {
		return SplitClasses
	}
	return SplitRows
}

// folds returns how many parts to hold out in turn. Small sets need several for
// a steady score, and can afford them.
func (p profile) folds() int { return max(1, min(maxFolds, 3600/p.rows)) }

var errNoMates = errors.New("the validation rows hold no two of one class, or leave too few to train on")

// makeFolds returns up to count folds that can be scored.
func makeFolds(data Data, split Split, count int, seed uint64) []*fold {
	data = data.sample(searchRows, seed)
	ranks := data.ranks(seed)
	order := rand.New(rand.NewPCG(seed, 3)).Perm(model.Classes(data.Views))
	var folds []*fold
	for part := 0; part < maxFolds && len(folds) < count; part++ {
		held := func(v, row int) bool {
			place := order[data.Views[v].Label[row]]
			if split == SplitRows {
				place += ranks[v][row] / 2 // in twos, so that a held-out row has a mate
			}
			return place%maxFolds == part
		}
		f := &fold{}
		f.heldOut = pick(data.Views, func(v, row int) bool {
			return held(v, row) && !data.mirrored(v, row) && (split == SplitRows || ranks[v][row] < heldOutPerClass)
		})
		// Split by rows, a mirror image could be that of a held-out row.
		f.data = data.subset(func(v, row int) bool { return !held(v, row) && (split != SplitRows || !data.mirrored(v, row)) })
		if testable(f.heldOut) && testable(f.data.Views) {
			folds = append(folds, f)
		}
	}
	return folds
}

// testable reports whether there are two classes, and a class with two rows.
func testable(views []model.Samples) bool {
	classes, rows := map[int]bool{}, 0
	for _, view := range views {
		for _, label := range view.Label {
			classes[label] = true
			rows++
		}
	}
	return len(classes) >= 2 && rows > len(classes)
}

// thin bounds a user's validation rows, whose scoring costs their number squared.
func (d Data) thin() []model.Samples {
	sample := d
	sample.Views = slices.DeleteFunc(slices.Clone(d.Views), func(v model.Samples) bool { return v.X.Rows == 0 })
	kept, views := sample.sample(searchRows/2, 0).Views, slices.Clone(d.Views)
	for v := range views {
		if views[v].X.Rows > 0 {
			views[v], kept = kept[0], kept[1:]
		}
	}
	return views
}
