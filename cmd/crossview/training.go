package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
)

// trainingFlags are the flags of every command that trains.
type trainingFlags struct {
	data       *dataFlags
	command    *cobra.Command
	base       crossview.Options
	validation []string
	given      []givenSetting
}

// givenSetting is a row of settingFlags with the value from the command line.
type givenSetting struct {
	setting
	apply func(*settings)
}

// addTrainingFlags adds the flags for the preset, validation, images and every setting.
func addTrainingFlags(data *dataFlags, command *cobra.Command) *trainingFlags {
	t := &trainingFlags{data: data, command: command, base: crossview.Options{Preset: crossview.Default}}
	flags, o := command.Flags(), &t.base
	addChoice(command, &o.Preset, "preset", "settings to start from", crossview.Default, crossview.Paper)
	flags.DurationVar(&o.Tune, "tune", 0, "`TIME` to spend on a wider search for settings, such as 60s")
	flags.StringArrayVar(&t.validation, "validate", nil, "validation rows: `classes|rows|none|FILE`; repeat it for a file per view")
	flags.Uint64Var(&o.Seed, "seed", 0, "`N` that decides every random choice")
	flags.BoolVar(&o.SharedSpace, "shared-space", false, "views in separate files or arrays have the same features")
	flags.StringVar(&o.ReferenceView, "reference-view", "", "`VIEW` whose faces sme learns to produce (default 0 or frontal)")
	addFeatureFlags(command, &o.Features)
	flags.BoolVar(&o.Features.Mirror, "mirror", false, "add each training image's mirror image")
	flags.StringToStringVar(&o.Features.MirrorViews, "mirror-views", nil, "`PAIRS` of views that mirror each other, such as 2=3")
	data.addSkipFaceless(command)
	table := settingFlags()
	for _, first := range table {
		if flags.Lookup(first.name) == nil {
			t.addSetting(command, slices.DeleteFunc(slices.Clone(table), func(s setting) bool { return s.name != first.name }))
		}
	}
	return t
}

// addSetting adds the flag that the rows share.
func (t *trainingFlags) addSetting(command *cobra.Command, rows []setting) {
	first, served := rows[0], methods{}
	for _, row := range rows {
		served = append(served, row.methods...)
	}
	if len(served) < len(crossview.Methods()) {
		first.usage += " [" + strings.Join(texts(served), " ") + "]"
	}
	flag := command.Flags().VarPF(&textFlag{kind: first.kind, set: func(text string) error {
		for _, row := range rows {
			apply, err := row.parse(text)
			if err != nil {
				return err
			}
			t.given = append(t.given, givenSetting{row, apply})
		}
		return nil
	}}, first.name, "", first.usage)
	if first.kind == "bool" {
		flag.NoOptDefVal = "true"
	}
}

// check makes it a wrong call to give a flag that none of the methods has, or a
// value that one of them cannot take.
func (t *trainingFlags) check(wanted ...crossview.Method) error {
	used := map[string]bool{}
	for _, method := range wanted {
		for _, given := range t.given {
			used[given.name] = used[given.name] || slices.Contains(given.methods, method)
		}
	}
	for _, given := range t.given {
		if !used[given.name] {
			return usagef("--%s does not apply to %s", given.name, strings.Join(texts(wanted), ", "))
		}
	}
	if t.base.ReferenceView != "" && !slices.Contains(wanted, crossview.SME) {
		return usagef("--reference-view applies only to %s", crossview.SME)
	}
	for _, method := range wanted {
		if err := t.options(method).Validate(); err != nil {
			return usageError{err}
		}
	}
	return nil
}

// split returns the split that --validate names, or "" for files or no flag.
func (t *trainingFlags) split() crossview.Split {
	split, _ := choose(strings.Join(t.validation, " "), []crossview.Split{crossview.SplitClasses, crossview.SplitRows, crossview.SplitNone})
	return split
}

// inputs lists the files that the flags name, for checkOutput.
func (t *trainingFlags) inputs() []string {
	if t.split() != "" {
		return networkFiles(&t.base.Features)
	}
	return slices.Concat(t.validation, networkFiles(&t.base.Features))
}

// readValidation reads any files that --validate names. Call it before options.
func (t *trainingFlags) readValidation(ctx context.Context) (err error) {
	if t.validation != nil && t.split() == "" {
		own := *t.data
		own.options.Labels = "" // that file labels the training rows
		t.base.Validation, err = own.read(ctx, t.validation...)
	}
	return err
}

// options returns the options for one method, with the flags that apply to it.
func (t *trainingFlags) options(method crossview.Method) crossview.Options {
	o := t.base
	o.Method, o.Split, o.SkipFaceless = method, t.split(), t.data.skipFaceless
	o.Progress, o.Note = t.data.progress, t.data.warn
	o.NoMirrorAverage = t.command.Flags().Changed("mirror-average") && !o.Features.MirrorAverage
	if method != crossview.SME {
		o.ReferenceView = ""
	}
	o.Adjust = func(s *settings) {
		for _, given := range t.given {
			if slices.Contains(given.methods, method) {
				given.apply(s)
			}
		}
	}
	return o
}
