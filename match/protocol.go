package match

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crossview-ml/crossview/internal/lists"
)

// ProtocolOptions adjusts a protocol. The zero value gives the usual one.
type ProtocolOptions struct {
	// Fold, unless 0, is the only fold to test, counted from 1. The data may
	// then lack the other folds.
	Fold int
	// Restricted takes identities from the training folds' matched pairs alone,
	// and ignores the names of people.
	Restricted bool
	// MinImages is the fewest images that a person needs to be trained on. The
	// default is 5. It does not apply to the restricted form.
	MinImages int
	// MaxFrames is the most frames of a video to train on. The default is 40.
	MaxFrames int
}

// Protocol is a cross-validated verification, such as LFW's ten folds, laid
// over the rows of a data set.
type Protocol struct {
	// Folds are the folds to test.
	Folds []*Fold
}

// Fold is one round of a protocol. Nobody whom it trains on is in the test, or
// in the pairs that choose the threshold.
type Fold struct {
	// Number counts from 1.
	Number int
	// Train lists the rows to train on, and Label numbers their people from 0.
	// Both are empty if the data has nobody to train on.
	Train, Label []int

	roster *roster
	test   []Pair
	others []Pair // the other folds' pairs, if possible only of people outside the test
	tuning []Pair // those of them that show nobody from training
}

// NewProtocol resolves a list of pairs against the names of a data set's rows.
//
// An image is named Person_0001 or Person/0001, with any folders before it and
// any extension after it. A frame is named Person/video/frame, and a whole video
// Person/video. Labels may be nil; otherwise they name each image's person.
func NewProtocol(list *PairList, names, labels []string, options ProtocolOptions) (*Protocol, error) {
	switch {
	case len(names) == 0:
		return nil, errors.New("the rows have no names, so the pairs cannot be found among them")
	case labels != nil && len(labels) != len(names):
		panic("match: one label is needed for each name")
	case options.Fold < 0 || options.Fold > list.Folds:
		return nil, fmt.Errorf("there is no fold %d: the list has folds 1 to %d", options.Fold, list.Folds)
	case options.MinImages < 0 || options.MaxFrames < 0:
		return nil, errors.New("the numbers of images and frames must not be negative")
	}
	options.MinImages, options.MaxFrames = cmp.Or(options.MinImages, 5), cmp.Or(options.MaxFrames, 40)
	r := newRoster(list, names, labels)
	folds := list.byFold()
	for i, pairs := range folds {
		failed, err := r.check(pairs)
		if untested := options.Fold != 0 && options.Fold != i+1; untested && 2*failed > len(pairs) {
			folds[i] = nil // left out of the data, rather than damaged
		} else if err != nil {
			return nil, err
		}
	}
	var p Protocol
	for i := range folds {
		if options.Fold == 0 || options.Fold == i+1 {
			p.Folds = append(p.Folds, newFold(r, folds, i, options))
		}
	}
	return &p, nil
}

func newFold(r *roster, folds [][]Pair, test int, options ProtocolOptions) *Fold {
	f := &Fold{Number: test + 1, roster: r, test: folds[test]}
	barred := r.peopleOf(f.test)
	var next []Pair
	for step := 1; step < len(folds); step++ {
		pairs := folds[(test+step)%len(folds)]
		if f.others = append(f.others, pairs...); len(next) == 0 {
			next = pairs
		}
	}
	// The published folds share no people, but other lists may share them all.
	if apart := r.without(f.others, barred); atLeastHalf(apart, next) {
		f.others = apart
	}
	f.chooseTraining(barred, options)
	// Where training would take nearly everyone, as it does with video frames
	// or matched pairs, it gives up the people of the next fold.
	if !atLeastHalf(f.tuning, next) {
		maps.Copy(barred, r.peopleOf(next))
		f.chooseTraining(barred, options)
	}
	return f
}

// atLeastHalf reports whether pairs has half as many of each kind as fold.
func atLeastHalf(pairs, fold []Pair) bool {
	matched, mismatched := countKinds(pairs)
	foldMatched, foldMismatched := countKinds(fold)
	return 2*matched >= foldMatched && 2*mismatched >= foldMismatched
}

func (f *Fold) chooseTraining(barred map[string]bool, options ProtocolOptions) {
	r := f.roster
	var identities [][]int
	if options.Restricted {
		identities = r.linkedRows(r.without(f.others, barred))
	} else {
		identities = r.namedRows(barred, options.MinImages)
	}
	f.Train, f.Label = nil, nil
	trained := map[string]bool{}
	for label, rows := range identities {
		for _, row := range r.thinned(rows, options.MaxFrames) {
			trained[r.people[row]] = true
			f.Train, f.Label = append(f.Train, row), append(f.Label, label)
		}
	}
	f.tuning = r.without(f.others, trained)
}

// namedRows returns the rows of each person who has enough and is not barred.
func (r *roster) namedRows(barred map[string]bool, fewest int) [][]int {
	people, _ := groups(r.people)
	return slices.DeleteFunc(people, func(rows []int) bool {
		return len(rows) < fewest || r.people[rows[0]] == "" ||
			slices.ContainsFunc(rows, func(row int) bool { return r.among(row, barred) })
	})
}

// linkedRows returns the rows of each group of items that matched pairs connect.
func (r *roster) linkedRows(pairs []Pair) [][]int {
	links := map[Item][]Item{}
	for _, pair := range pairs {
		if pair.Same {
			links[pair.A], links[pair.B] = append(links[pair.A], pair.B), append(links[pair.B], pair.A)
		}
	}
	var identities [][]int
	for _, pair := range pairs {
		var rows []int
		for queue := []Item{pair.A}; len(queue) > 0; queue = queue[1:] {
			if linked, unvisited := links[queue[0]]; unvisited {
				delete(links, queue[0])
				rows, queue = append(rows, r.rowsOf(queue[0])...), append(queue, linked...)
			}
		}
		if rows != nil {
			identities = append(identities, rows)
		}
	}
	return identities
}

// thinned keeps at most the given number of frames of each video, evenly spread.
func (r *roster) thinned(rows []int, most int) []int {
	if !r.list.Video {
		return rows
	}
	var kept []int
	videos, _ := groups(lists.Pick(r.items, rows))
	for _, video := range videos {
		frames := r.rows[r.items[rows[video[0]]]]
		for i, n := 0, min(most, len(frames)); i < n; i++ {
			kept = append(kept, frames[(2*i+1)*len(frames)/(2*n)])
		}
	}
	return kept
}
