// Command accuracy compares the default methods with the input alone, the linear
// methods and the papers' presets on public data, and prints Markdown tables. It
// runs what "crossview compare" runs, and sets nothing but the descriptor.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/match"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, w io.Writer) error {
	flags := flag.NewFlagSet("accuracy", flag.ExitOnError)
	taskName, columnName := func(t task) string { return t.name }, func(c column) string { return c.name }
	folder := flags.String("data", os.Getenv("CROSSVIEW_DATA"), "folder with the data sets")
	taskList := flags.String("tasks", "", "tasks to run (default all): "+strings.Join(names(tasks(), taskName), ","))
	columnList := flags.String("columns", "", "methods to run (default all): "+strings.Join(names(columns(), columnName), ","))
	open := flags.Bool("open", false, "leave out the held-out tasks, as any work on a recipe must")
	rounds := flags.Int("splits", 0, "folds, splits or seeds for every task (default each task's own)")
	seed := flags.Uint64("seed", 0, "seed of the first split and training")
	_ = flags.Parse(args) // it exits on an error

	chosenTasks, taskErr := choose(tasks(), taskName, *taskList)
	chosenColumns, columnErr := choose(columns(), columnName, *columnList)
	if err := errors.Join(taskErr, columnErr); err != nil {
		return err
	}
	if *rounds < 0 || flags.NArg() > 0 {
		return errors.New("-splits must not be negative, and there are no other arguments")
	}
	t := newTable(w, chosenColumns)
	var failures []error
	for _, task := range chosenTasks {
		if *open && task.heldOut {
			continue
		}
		if *rounds > 0 {
			task.rounds = *rounds
		}
		comparison, err := task.run(ctx, *folder, chosenColumns, *seed)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", task.name, err))
			fmt.Fprintf(w, "| %s | failed |\n", task.title)
			continue
		}
		t.add(task, comparison)
	}
	t.finish()
	return errors.Join(append(failures, ctx.Err())...)
}

func names[T any](items []T, name func(T) string) (list []string) {
	for _, item := range items {
		list = append(list, name(item))
	}
	return list
}

// choose returns the items that a list with commas names, or all for an empty one.
func choose[T any](all []T, name func(T) string, list string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	wanted, known := strings.Split(list, ","), names(all, name)
	for _, word := range wanted {
		if !slices.Contains(known, word) {
			return nil, fmt.Errorf("%q is none of %s", word, strings.Join(known, ","))
		}
	}
	return slices.DeleteFunc(all, func(item T) bool { return !slices.Contains(wanted, name(item)) }), nil
}

// run compares the columns that apply to the task.
func (t task) run(ctx context.Context, folder string, columns []column, seed uint64) (*evaluate.Comparison, error) {
	e, err := t.experiment(ctx, folder)
	if err != nil {
		if folder == "" {
			err = fmt.Errorf("%w; set CROSSVIEW_DATA to the folder with the data sets", err)
		}
		return nil, err
	}
	e.Seed = seed
	var contenders []evaluate.Contender
	for _, c := range columns {
		contender := evaluate.Contender{Name: c.name, Options: c.options}
		if contender.Options.Seed = seed; contender.Applies(e.Data) == nil {
			contenders = append(contenders, contender)
		}
	}
	return evaluate.Compare(ctx, e, contenders)
}

func (t task) experiment(ctx context.Context, folder string) (*evaluate.Experiment, error) {
	set, err := t.load(folder)
	if err != nil {
		return nil, err
	}
	var test *dataset.Set
	if t.test != "" {
		if test, err = file(t.test)(folder); err != nil {
			return nil, err
		}
	}
	var training crossview.Options
	if t.features != "" {
		if training.Features, err = face.Parse(t.features); err != nil {
			return nil, err
		}
	}
	data, err := evaluate.Describe(ctx, training, face.Options{Training: true}, set, test)
	if err != nil {
		return nil, err
	}
	e := &evaluate.Experiment{Data: data[0], Test: data[1], Splits: t.rounds, TestShare: t.testShare, Metric: t.metric}
	if t.pairs == "" {
		return e, nil
	}
	list, err := evaluate.ReadPairs(filepath.Join(folder, t.pairs))
	if err != nil {
		return nil, err
	}
	if e.Pairs, err = e.Data.Protocol(list, match.ProtocolOptions{}); err != nil {
		return nil, err
	}
	e.Pairs.Folds = e.Pairs.Folds[:min(t.rounds, len(e.Pairs.Folds))]
	return e, nil
}
