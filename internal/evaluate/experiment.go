package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/match"
)

// Defaults of an Experiment.
const (
	DefaultSplits    = 5
	DefaultTestShare = 0.3
)

// Experiment is the protocol under which methods are compared. It tests on Test,
// or on the folds of Pairs, or else on random splits of Data.
type Experiment struct {
	Data, Test *Data
	// Pairs comes from Data.Protocol.
	Pairs *match.Protocol
	// Fuse scores pairs encoder by encoder, for the methods that have several.
	Fuse bool

	// Splits is the number of random splits, or with Test the number of seeds.
	Splits    int
	TestShare float64
	// ClosedSet splits the rows of each class, instead of the classes.
	ClosedSet bool
	Gallery   Gallery
	// Metric is Rank1, the default, or MAP. Pairs are always ranked by Accuracy.
	Metric Metric
	Seed   uint64

	// Detailed keeps what a report shows in each Standing.
	Detailed bool
	// Progress, unless nil, follows each training.
	Progress func(crossview.Progress)
}

// round is one training set with its test: a fold of pairs, or rows to identify.
type round struct {
	name  string
	train *face.Result
	fold  *match.Fold
	// test has the test's features, and source the same rows as they were read.
	test, source *dataset.Set
}

func (e *Experiment) rounds() int {
	switch {
	case e.Pairs != nil:
		return len(e.Pairs.Folds)
	case e.Test != nil:
		return cmp.Or(e.Splits, 1)
	}
	return cmp.Or(e.Splits, DefaultSplits)
}

// round makes one round at a time, since each holds a copy of most rows.
func (e *Experiment) round(i int) (round, error) {
	switch {
	case e.Pairs != nil:
		fold := e.Pairs.Folds[i]
		r := round{name: fmt.Sprintf("fold %d", fold.Number), fold: fold}
		if i == 0 {
			r.source = e.Data.AsRead()
		}
		if len(fold.Train) > 0 {
			r.train = e.Data.training(fold.Train, fold.Label)
		}
		return r, nil
	case e.Test != nil:
		return round{name: fmt.Sprintf("run %d", i+1), train: e.Data.Result, test: e.Test.Set, source: e.Test.AsRead()}, nil
	}
	originals := e.Data.Originals()
	split := originals.SplitClasses
	if e.ClosedSet {
		split = originals.SplitRows
	}
	train, test := split(cmp.Or(e.TestShare, DefaultTestShare), e.Seed+uint64(i))
	r := round{name: fmt.Sprintf("split %d", i+1), train: e.Data.training(train, nil), test: originals.Subset(test), source: e.Data.AsRead().Subset(test)}
	if classes := len(ClassesOf(r.test)); classes < 2 {
		return r, fmt.Errorf("the test would have rows of %d of the %d classes, and needs two; raise --test-share, or split the rows of each class with --closed-set",
			classes, len(ClassesOf(originals)))
	}
	return r, nil
}

// ClassesOf returns the names of the classes that have rows.
func ClassesOf(set *dataset.Set) []string {
	return lists.Pick(set.Classes, slices.Compact(slices.Sorted(slices.Values(set.Label))))
}

// describe checks the experiment, and starts its comparison.
func (e *Experiment) describe() (*Comparison, error) {
	c := &Comparison{Metric: cmp.Or(e.Metric, Rank1), Rounds: e.rounds(), ClosedSet: e.ClosedSet}
	switch {
	case e.Pairs != nil && len(e.Data.Set.X) > 1:
		return nil, errors.New("pairs need rows that share one feature space")
	case e.Pairs != nil:
		c.Metric, c.Protocol = Accuracy, counted(c.Rounds, "fold")+" of pairs, with nobody in both training and test"
		c.Spread = counted(c.Rounds, "fold")
	case e.Data.Set.Label == nil || e.Test != nil && e.Test.Set.Label == nil:
		return nil, errors.New("the data has no labels, so no match can be judged")
	case e.Test != nil:
		c.Protocol = "a separate test set"
		e.checkTest(c)
	case e.ClosedSet:
		c.Protocol, c.Spread = counted(c.Rounds, "random split")+" of each class's rows", counted(c.Rounds, "split")
	default:
		c.Protocol, c.Spread = counted(c.Rounds, "random split")+", with no class in both training and test", counted(c.Rounds, "split")
	}
	if c.oneTest = e.Test != nil || c.Rounds == 1; c.oneTest {
		parts := "groups of the test's classes"
		if e.Pairs != nil {
			parts = "groups of the pairs"
		} else if c.ClosedSet {
			parts = "groups of the test's rows"
		}
		if c.Rounds > 1 {
			parts += " and over " + counted(c.Rounds, "seed")
		}
		c.Spread = parts
	}
	return c, nil
}

// checkTest finds what a separate test set has in common with the training set.
func (e *Experiment) checkTest(c *Comparison) {
	classes := ClassesOf(e.Test.Set)
	shared := countIn(classes, ClassesOf(e.Data.Set))
	if c.ClosedSet = shared == len(classes); c.ClosedSet {
		c.Protocol += " with the training set's classes (a closed set)"
	} else if shared > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%d of the test's %d classes are also in the training set, so the scores overstate those on unseen classes.", shared, len(classes)))
	} else {
		c.Protocol += ", with no class in both training and test"
	}
	if repeated := countIn(sampleIDs(e.Test.Set), sampleIDs(e.Data.Originals())); repeated > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%d of the test's %d rows have an exact copy in the training set.", repeated, e.Test.Set.Len()))
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
