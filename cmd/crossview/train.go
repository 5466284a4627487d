package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
)

type trainCall struct {
	*dataFlags
	training           *trainingFlags
	method             crossview.Method
	output, checkpoint string
	checkpointEvery    time.Duration
	resume             bool
}

func trainCommand(a *app) *cobra.Command {
	c := &trainCall{method: crossview.CRFSME}
	command := &cobra.Command{
		Use:   "train DATA... -o MODEL",
		Short: "Train a model on labelled rows or images",
		Long: `Train a model on labelled rows or images. Several DATA files are one view each.

The default preset chooses its sensitive settings on validation rows, and then
fits on all rows. A flag for a setting overrides the preset, and is not searched.
Ctrl-C saves a checkpoint, from which --resume carries on.`,
		Example: "  crossview train photos --features hog -o model.safetensors",
		Args:    arguments(1, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	flags := command.Flags()
	addOutput(command, &c.output, "model to write")
	addChoice(command, &c.method, "method", "what to train", crossview.Methods()...)
	flags.BoolVar(&c.resume, "resume", false, "carry on from the checkpoint, if there is one")
	flags.StringVar(&c.checkpoint, "checkpoint", "", "`FILE` for the checkpoint (default MODEL.checkpoint)")
	flags.DurationVar(&c.checkpointEvery, "checkpoint-every", 5*time.Minute, "`TIME` between checkpoints")
	c.dataFlags = addDataFlags(a, command)
	c.training = addTrainingFlags(c.dataFlags, command)
	return command
}

func (c *trainCall) run(ctx context.Context, paths []string) error {
	if err := c.check(paths); err != nil {
		return err
	}
	defer collectEagerly()()
	set, err := c.read(ctx, paths...)
	if err != nil {
		return err
	}
	if err := c.training.readValidation(ctx); err != nil {
		return err
	}
	options := c.training.options(c.method)
	options.Checkpoint, options.CheckpointEvery, options.Resume = c.checkpoint, c.checkpointEvery, c.resume
	tried := 0
	options.Tried = func(trial crossview.Trial) {
		if tried++; options.Tune > 0 {
			c.note(fmt.Sprintf("tried %s: rank-1 %s, mAP %s", describeTrial(trial), percent(trial.Rank1), percent(trial.MAP)))
		}
		c.progress(crossview.Progress{Stage: "settings tried:", Step: tried})
	}
	model, err := crossview.Train(ctx, set, options)
	if err != nil {
		return err
	}
	if err := model.Save(c.output); err != nil {
		return err
	}
	if err := os.Remove(c.checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.warn(err.Error())
	}
	return c.print(model)
}

func (c *trainCall) check(paths []string) error {
	if err := c.training.check(c.method); err != nil {
		return err
	}
	if isStdout(c.output) {
		return usagef("the model cannot go to stdout, which has the result of training")
	}
	if c.checkpointEvery <= 0 {
		return usagef("--checkpoint-every must be positive")
	}
	if info, err := os.Stat(c.output); err != nil || info.Mode().IsRegular() { // a device has no place beside it
		c.checkpoint = cmp.Or(c.checkpoint, c.output+".checkpoint")
	}
	inputs := slices.Concat(paths, c.training.inputs())
	if err := c.checkOutput(c.output, inputs...); err != nil {
		return err
	}
	return c.checkOutput(c.checkpoint, inputs...)
}

func (c *trainCall) print(model *crossview.Model) error {
	s := model.Summary()
	result := struct {
		Model       string `json:"model"`
		Fingerprint string `json:"fingerprint"`
		Width       int    `json:"width"`
		*crossview.Summary
	}{c.output, model.Fingerprint(), model.Width(), s}
	return c.result(result, func() {
		c.printf("Trained %s on %s of %s in %.2f s.", describeMethod(s.Training), count(s.Rows, "row"), count(s.Classes, "class"), s.FitSeconds)
		if s.Settings.PCA > 0 && len(s.Components) > 0 {
			c.printf("Principal components kept: %s.", describeByView(s.Components))
		}
		if s.Evaluations > 0 {
			c.printf("Loss %.6g after %s (%s).", s.Loss, count(s.Evaluations, "evaluation"), s.Stop)
		}
		c.printf("Wrote %s, which gives embeddings of %s.", c.output, count(model.Width(), "value"))
		c.printValidation(s.Training)
	})
}

func (a *app) printValidation(t crossview.Training) {
	v := t.Validation
	if v == nil {
		return
	}
	source := map[crossview.Split]string{crossview.SplitClasses: "of held-out classes", crossview.SplitRows: "held out of each class"}[v.Split]
	row := func(name string, s crossview.Score) []string {
		return []string{"  " + name, percent(s.Rank1), percent(s.MAP)}
	}
	rows := [][]string{{fmt.Sprintf("Validation on %s %s", count(v.Rows, "row"), cmp.Or(source, "given")), "rank-1", "mAP"}}
	if v.Input != nil {
		rows = append(rows, row("input alone", *v.Input))
	}
	if method := v.Linear.Settings.Method; method != "" {
		rows = append(rows, row(fmt.Sprintf("best linear (%s)", method), v.Linear.Score))
	}
	a.printf("")
	a.table(append(rows, row("this model", v.Model)))
	a.printf("These rows also chose the settings, so expect a little less on new data.")
}

func describeMethod(t crossview.Training) string {
	if t.Method == crossview.BestLinear {
		return fmt.Sprintf("%s (the best linear method)", t.Settings.Method)
	}
	return fmt.Sprintf("%s (%s preset)", t.Method, t.Preset)
}

// describeByView lists a number for each view, or one if they are all alike.
func describeByView(numbers []int) string {
	if slices.Min(numbers) == slices.Max(numbers) {
		numbers = numbers[:1]
	}
	return strings.Join(texts(numbers), ", ")
}

func describeTrial(trial crossview.Trial) string {
	return fmt.Sprintf("%s, %s", trial.Settings.Method, cmp.Or(trial.Change, "first guess"))
}
