package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
)

type featuresCall struct {
	*dataFlags
	settings              face.Settings
	output, format, model string
}

func featuresCommand(a *app) *cobra.Command {
	c := &featuresCall{settings: face.Settings{Descriptors: []face.Descriptor{{Kind: face.Pixels}}}}
	command := &cobra.Command{
		Use:   "features DATA... -o OUT",
		Short: "Turn images into rows of descriptors",
		Long: `Write each image's descriptors as a row, with its name, label and view.

Unless given, the working size comes from these images. Rows of two sets can be
compared only if they were made with the same --size, or with the same --model.`,
		Example: "  crossview features photos --features hog+lbp -o rows.npz",
		Args:    arguments(1, 0),
		RunE:    func(command *cobra.Command, args []string) error { return c.run(command.Context(), args) },
	}
	addOutput(command, &c.output, "where to write the rows; - is stdout")
	addOutputFormat(command, &c.format)
	addFeatureFlags(command, &c.settings)
	command.Flags().StringVar(&c.model, "model", "", "treat the images as this `MODEL` does")
	for _, name := range []string{"features", "size", "detector", "mirror-average", "yaw-bins"} {
		command.MarkFlagsMutuallyExclusive("model", name)
	}
	c.dataFlags = addDataFlags(a, command)
	c.addSkipFaceless(command)
	return command
}

func (c *featuresCall) run(ctx context.Context, paths []string) error {
	if c.model != "" {
		model, err := crossview.Load(c.model)
		if err != nil {
			return err
		}
		if model.Info().Features == nil {
			return fmt.Errorf("%s was not trained on images", c.model)
		}
		c.settings = *model.Info().Features
	}
	if err := c.checkOutput(c.output, slices.Concat(paths, []string{c.model}, networkFiles(&c.settings))...); err != nil {
		return err
	}
	writer, err := c.createRows(c.output, c.format)
	if err != nil {
		return err
	}
	defer writer.Discard()
	set, err := c.read(ctx, paths...)
	if err != nil {
		return err
	}
	if set.Images == nil {
		return blame(errors.New("the data holds rows of numbers, not images"), paths...)
	}
	var extractor *face.Extractor
	if c.model != "" {
		extractor, err = face.Open(c.settings, filepath.Dir(c.model))
	} else {
		extractor, err = face.New(ctx, c.settings, set)
	}
	if err != nil {
		return err
	}
	defer extractor.Close()
	return c.writeRows(ctx, extractor, set, writer)
}

func (c *featuresCall) writeRows(ctx context.Context, extractor *face.Extractor, set *dataset.Set, writer *dataset.Writer) error {
	const batchImages = 256
	result := struct {
		Output   string        `json:"output"`
		Rows     int           `json:"rows"`
		Width    int           `json:"width"`
		Skipped  []string      `json:"skipped"`
		Settings face.Settings `json:"settings"`
	}{Output: c.output, Width: extractor.Width(), Skipped: []string{}, Settings: extractor.Settings()}
	options := face.Options{SkipFaceless: c.skipFaceless, Progress: c.counter("describing images")}
	for batch, err := range extractor.Batches(ctx, set, batchImages, options) {
		if err != nil {
			return err
		}
		crossview.NoteFaces(batch, c.warn)
		result.Rows, result.Skipped = result.Rows+batch.Set.Len(), append(result.Skipped, batch.Skipped...)
		if err := writer.Write(c.shownOn(c.output, batch.Set)); err != nil {
			return err
		}
	}
	if result.Rows == 0 {
		return errors.New("no image has a face")
	}
	if err := writer.Commit(); err != nil || isStdout(c.output) {
		return err
	}
	return c.result(result, func() {
		c.printf("Wrote %s of %s to %s: %s.", count(result.Rows, "row"), count(result.Width, "value"), c.output, result.Settings)
	})
}
