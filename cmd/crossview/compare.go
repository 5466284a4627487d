package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/evaluate"
)

type compareCall struct {
	*dataFlags
	training   *trainingFlags
	protocol   *protocolFlags
	experiment evaluate.Experiment
	testPaths  []string
	methods    []crossview.Method // nil for the usual ones
}

var usualMethods = []crossview.Method{
	crossview.PCA, crossview.WCCN, crossview.LDA, crossview.MvDA, crossview.CCA, crossview.PLS, crossview.CRFSME, crossview.DCAN,
}

func compareCommand(a *app) *cobra.Command {
	c := &compareCall{}
	command := &cobra.Command{
		Use:   "compare DATA...",
		Short: "Train several methods under one protocol, and say which matches best",
		Long: `Train several methods on the same rows, test them on the same others, and set each
beside the best of the input alone and the linear methods. Several DATA files are
one view each.

By default the classes are split at random, so that the test has only people whom
training has not seen. A flag for a setting goes to the methods that have it.`,
		Example: "  crossview compare photos --features hog --methods lda,crf-sme --report report.html",
		Args:    arguments(1, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	flags, e := command.Flags(), &c.experiment
	flags.Var(&textFlag{kind: "LIST", set: c.addMethods}, "methods",
		fmt.Sprintf("methods to train, of %s (default %s)", strings.Join(texts(crossview.Methods()), ", "), strings.Join(texts(usualMethods), ",")))
	flags.StringArrayVar(&c.testPaths, "test", nil, "`DATA` to test on; repeat it for a file per view")
	flags.IntVar(&e.Splits, "splits", 0, fmt.Sprintf("`N` random splits (default %d), or with --test N seeds (default 1)", evaluate.DefaultSplits))
	flags.Float64Var(&e.TestShare, "test-share", evaluate.DefaultTestShare, "`SHARE` of the classes, or of a closed set's rows, to test on")
	flags.BoolVar(&e.ClosedSet, "closed-set", false, "split each class's rows, so that the test has the classes of training")
	flags.Var(&textFlag{kind: "WORD", set: func(text string) error {
		word, err := choose(text, []string{"rank-1", "map"})
		e.Metric = map[string]evaluate.Metric{"rank-1": evaluate.Rank1, "map": evaluate.MAP}[word]
		return err
	}}, "metric", "what ranks the methods in identification: rank-1 (the default), map")
	c.protocol = addProtocolFlags(command)
	flags.BoolVar(&c.protocol.options.Restricted, "restricted", false, "take identities from the other folds' matched pairs alone")
	flags.IntVar(&c.protocol.options.MinImages, "min-images", 0, "with pairs, train on the people who have `N` images or more (default 5)")
	command.MarkFlagsMutuallyExclusive("gallery-view", "random-galleries")
	for _, name := range []string{"test", "splits", "test-share", "closed-set", "metric", "gallery-view", "random-galleries"} {
		command.MarkFlagsMutuallyExclusive("pairs", name)
	}
	command.MarkFlagsMutuallyExclusive("test", "test-share")
	command.MarkFlagsMutuallyExclusive("test", "closed-set")
	c.dataFlags = addDataFlags(a, command)
	c.training = addTrainingFlags(c.dataFlags, command)
	return command
}

func (c *compareCall) addMethods(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		method, err := choose(strings.TrimSpace(name), append(crossview.Methods(), evaluate.Input))
		if err != nil {
			return err
		}
		if !slices.Contains(c.methods, method) {
			c.methods = append(c.methods, method)
		}
	}
	return nil
}

// trainedMethods returns the methods that were asked for, or else the usual ones.
func (c *compareCall) trainedMethods() []crossview.Method {
	if c.methods == nil {
		return usualMethods
	}
	return slices.DeleteFunc(slices.Clone(c.methods), func(m crossview.Method) bool { return m == evaluate.Input })
}

func (c *compareCall) run(ctx context.Context, paths []string) error {
	if share := c.experiment.TestShare; !(share > 0 && share < 1) {
		return usagef("--test-share must be above 0 and below 1")
	}
	if err := errors.Join(c.protocol.check(), c.training.check(c.trainedMethods()...)); err != nil {
		return err
	}
	if isStdout(c.protocol.report) {
		return usagef("the report cannot go to stdout, which has the result")
	}
	if err := c.checkOutput(c.protocol.report, slices.Concat(paths, c.testPaths, c.training.inputs(), []string{c.protocol.pairs})...); err != nil {
		return err
	}
	defer collectEagerly()()
	if err := c.prepare(ctx, paths); err != nil {
		return err
	}
	contenders, leftOut := c.contenders()
	comparison, err := evaluate.Compare(ctx, &c.experiment, contenders)
	if err != nil {
		return err
	}
	comparison.Notes = append(leftOut, comparison.Notes...)
	tables, notes := comparisonTables(comparison), comparisonNotes(comparison)
	if c.protocol.report != "" {
		err = writeComparison(ctx, c.protocol.report, "Comparison on "+baseNames(paths), comparison, tables, notes)
	}
	return errors.Join(err, c.result(comparison, func() {
		c.printTables(tables)
		c.printf("")
		for _, note := range notes {
			c.printf("%s", note)
		}
	}))
}

// prepare reads and describes the data, and completes the experiment.
func (c *compareCall) prepare(ctx context.Context, paths []string) error {
	list, err := c.protocol.readPairs()
	if err != nil {
		return err
	}
	set, err := c.read(ctx, paths...)
	if err != nil {
		return err
	}
	test, err := c.readSecond(ctx, c.testPaths, paths, set)
	if err != nil {
		return err
	}
	if err := c.training.readValidation(ctx); err != nil {
		return err
	}
	base, e := &c.training.base, &c.experiment
	options := face.Options{Training: true, Grey: slices.Contains(c.methods, crossview.SME)}
	described, err := c.describeOnce(ctx, c.training.options(evaluate.Input), options, set, test, base.Validation)
	if err != nil {
		return err
	}
	if base.Validation != nil {
		base.Validation = described[2].Set
	}
	e.Data, e.Test, e.Seed, e.Fuse, e.Detailed = described[0], described[1], base.Seed, c.protocol.fuse, c.protocol.report != ""
	e.Gallery, e.Progress = c.protocol.gallery, c.progress
	e.Gallery.Seed = base.Seed
	if list != nil {
		e.Pairs, err = e.Data.Protocol(list, c.protocol.options)
	}
	return blame(err, c.protocol.pairs)
}

// contenders returns the input alone and the methods. Of those that were not asked
// for by name, it leaves out the ones that do not apply, and says why.
func (c *compareCall) contenders() (contenders []evaluate.Contender, notes []string) {
	var leftOut []string
	var reason error // data that lacks views cannot also have views that differ
	for _, method := range append([]crossview.Method{evaluate.Input}, c.trainedMethods()...) {
		contender := evaluate.Contender{Name: string(method), Options: c.training.options(method)}
		if err := contender.Applies(c.experiment.Data); err != nil && !slices.Contains(c.methods, method) {
			leftOut, reason = append(leftOut, contender.Name), err
		} else {
			contenders = append(contenders, contender)
		}
	}
	if leftOut != nil {
		notes = []string{fmt.Sprintf("Left out, since %v: %s.", reason, strings.Join(leftOut, ", "))}
	}
	return contenders, notes
}
