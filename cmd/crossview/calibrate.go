package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/match"
)

type calibrateCall struct {
	*dataFlags
	calibration crossview.CalibrateOptions
	output      string
}

func calibrateCommand(a *app) *cobra.Command {
	c := &calibrateCall{calibration: crossview.CalibrateOptions{Note: a.warn}}
	command := &cobra.Command{
		Use:   "calibrate MODEL DATA... [--far RATE]",
		Short: "Store in a model the threshold for a false accept rate",
		Long: `Measure a threshold on people whom training did not see, and store it in the model.
verify then decides, and identify can answer "unknown". Galleries stay valid.`,
		Example: "  crossview calibrate model.safetensors others --far 1e-3",
		Args:    arguments(2, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args[0], args[1:]) },
	}
	flags, o := command.Flags(), &c.calibration
	flags.Float64Var(&o.FAR, "far", 1e-3, "false accept `RATE`: the share of pairs of different people that may pass")
	flags.StringVar(&o.GalleryView, "gallery-view", "", "use only pairs of a row in this `VIEW` and a row in another")
	flags.BoolVar(&o.NewPeople, "new-people", false, "labels that training also had name other people here")
	flags.StringVarP(&c.output, "output", "o", "", "`FILE` for the calibrated model (default MODEL itself)")
	c.dataFlags = addDataFlags(a, command)
	c.addSkipFaceless(command)
	return command
}

func (c *calibrateCall) run(ctx context.Context, modelPath string, paths []string) error {
	if far := c.calibration.FAR; !(far > 0 && far < 1) {
		return usagef("--far must lie between 0 and 1, such as 1e-3")
	}
	if isStdout(c.output) {
		return usagef("the model cannot go to stdout, which has the result of calibration")
	}
	model, err := c.load(modelPath)
	if err != nil {
		return err
	}
	defer model.Close()
	output := cmp.Or(c.output, modelPath)
	if err := c.checkOutput(output, slices.Concat(paths, networkFiles(model.Info().Features))...); err != nil {
		return err
	}
	set, err := c.read(ctx, paths...)
	if err != nil {
		return err
	}
	described, err := c.describe(ctx, model, set)
	if err != nil {
		return blame(err, paths...)
	}
	calibration, err := model.Calibrate(ctx, described.Set, c.calibration)
	if errors.Is(err, crossview.ErrTrainingPeople) {
		err = fmt.Errorf("%w; if these labels name other people, add --new-people", err)
	}
	if err != nil {
		return blame(err, paths...)
	}
	if err := model.Save(output); err != nil {
		return err
	}
	return c.result(struct {
		Model string `json:"model"`
		*match.Calibration
	}{output, calibration}, func() {
		c.printf("Stored in %s the threshold %s.", output, describeCalibration(calibration))
		c.printf("It accepts %d of %s of different people (%.3g).", calibration.FalseAccepts, count(calibration.Impostors, "pair"), calibration.FAR)
		if calibration.Genuine > 0 {
			c.printf("It accepts %d of %s of one person (%s).", calibration.TrueAccepts, count(calibration.Genuine, "pair"), percent(calibration.TAR))
		}
	})
}

func describeCalibration(c *match.Calibration) string {
	if c == nil {
		return "none; see crossview calibrate"
	}
	return fmt.Sprintf("%.4f, for a false accept rate of %g, measured on %s", c.Threshold, c.TargetFAR, count(c.People, "person"))
}

// uncalibrated explains why a command gives scores alone.
const uncalibrated = "the model has no threshold, so there are scores but no decision; see crossview calibrate"
