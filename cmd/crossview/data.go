package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/dataset/parquet"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/atomicfile"
)

// formats are the file formats that only the command links.
func formats() []dataset.Format { return []dataset.Format{parquet.Format()} }

// dataFlags say how to read the data of a command.
type dataFlags struct {
	*app
	options      dataset.Options
	skipFaceless bool
	outputs      []string
}

// addDataFlags adds the flags that settle what a file leaves open.
func addDataFlags(a *app, command *cobra.Command) *dataFlags {
	d := &dataFlags{app: a, options: dataset.Options{Formats: formats(), Note: a.warn, Stdin: a.stdin}}
	flags, o := command.Flags(), &d.options
	flags.StringVar(&o.Labels, "labels", "", "`FILE` with each row's label")
	flags.StringVar(&o.Label, "label-column", "", "`COLUMN` or array of labels: a name, a number from 1, first or last")
	flags.StringVar(&o.View, "view-column", "", "`COLUMN` or array of views; \"subfolder\" reads PERSON/VIEW/IMAGE")
	flags.StringVar(&o.Name, "name-column", "", "`COLUMN` or array of row names")
	flags.StringSliceVar(&o.Features, "feature-columns", nil, "`COLUMNS` or arrays that are features, such as 3-10 or f*")
	flags.StringSliceVar(&o.Ignore, "ignore-columns", nil, "`COLUMNS` or arrays to leave out")
	addChoice(command, &o.Samples, "samples", "how samples lie in an array", "rows", "columns")
	addChoice(command, &o.Header, "header", "whether a table has a header", "yes", "no")
	addChoice(command, &o.Decimal, "decimal", "a table's decimal mark", "point", "comma")
	flags.StringVar(&o.Encoding, "encoding", "", "`NAME` of a table's encoding, if not UTF-8")
	addChoice(command, &o.Format, "input-format", "the data's format, if its name and content do not tell", "csv", "jsonl", "npy", "npz", "mat", "parquet")
	return d
}

// addSkipFaceless adds the flag that describe and embed obey.
func (d *dataFlags) addSkipFaceless(command *cobra.Command) {
	command.Flags().BoolVar(&d.skipFaceless, "skip-faceless", false, "leave out, and name, the images in which the detector finds no face")
}

// checkOutput makes sure, before the work starts, that output can be written and is
// no input and no other output. The inputs are arguments as typed; read later checks
// the images that they list. An empty output is none.
func (d *dataFlags) checkOutput(output string, inputs ...string) error {
	if output == "" {
		return nil
	}
	if slices.ContainsFunc(d.outputs, func(other string) bool { return samePath(output, other) }) {
		return usagef("two outputs would go to %s", output)
	}
	d.outputs = append(d.outputs, output)
	paths := append(slices.Clone(inputs), d.options.Labels)
	for _, input := range inputs {
		if _, path, named := strings.Cut(input, "="); named { // as in sketch=a.csv
			paths = append(paths, path)
		}
	}
	return atomicfile.Check(output, paths...)
}

// load reads a model, whose columns later tables are then read by.
func (d *dataFlags) load(path string) (*crossview.Model, error) {
	model, err := crossview.Load(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load the model: %w", err)
	}
	d.options.Expected = model.Info().Columns
	return model, nil
}

// accept makes sure that no output is one of the set's image files. It also lets
// columns that the user chose in place of the model's go by their order.
func (d *dataFlags) accept(set *dataset.Set) (err error) {
	if o := d.options; o.Features != nil && o.Expected != nil && !sameNames(set.Columns, o.Expected) {
		set.Columns = nil
	}
	if set.Images != nil && set.Images.Paths != nil {
		for _, output := range d.outputs {
			err = errors.Join(err, atomicfile.Check(output, set.Images.Paths...))
		}
	}
	return err
}

// sameNames reports whether two lists differ only in order and letter case.
func sameNames(a, b []string) bool {
	sorted := func(names []string) []string {
		return slices.Sorted(strings.SplitSeq(strings.ToLower(strings.Join(names, "\n")), "\n"))
	}
	return slices.Equal(sorted(a), sorted(b))
}

// read reads a whole data set. It does not wait for the reading once ctx has ended.
func (d *dataFlags) read(ctx context.Context, paths ...string) (*dataset.Set, error) {
	var set *dataset.Set
	done := make(chan error, 1)
	go func() {
		var err error
		set, err = dataset.Read(d.options, paths...)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return set, d.accept(set)
	}
}

// describe returns a set as the rows that the model takes, showing progress on images.
func (d *dataFlags) describe(ctx context.Context, model *crossview.Model, set *dataset.Set) (*face.Result, error) {
	described, err := model.Describe(ctx, set, face.Options{SkipFaceless: d.skipFaceless, Progress: d.counter("describing images")})
	if err == nil {
		crossview.NoteFaces(described, d.warn)
	}
	return described, err
}

// embed reads a data set and returns its embeddings.
func (d *dataFlags) embed(ctx context.Context, model *crossview.Model, paths ...string) (*dataset.Set, error) {
	set, err := d.read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	described, err := d.describe(ctx, model, set)
	if err == nil {
		set, err = model.EncodeSet(ctx, described.Set)
	}
	return set, blame(err, paths...)
}

// blame puts the data's name before an error about it.
func blame(err error, paths ...string) error {
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), paths[0]) {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
}

// networkFiles lists the ONNX files that features depend on, which are inputs too.
func networkFiles(features *face.Settings) (paths []string) {
	if features == nil {
		return nil
	}
	for _, descriptor := range features.Descriptors {
		paths = append(paths, descriptor.CNN.Path)
	}
	return append(paths, features.Detector.Path)
}
