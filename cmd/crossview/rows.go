package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview/dataset"
)

// addOutputFormat adds the flag that createRows takes.
func addOutputFormat(command *cobra.Command, format *string) {
	addChoice(command, format, "output-format", "the output's format, if not its extension", "npy", "npz", "csv", "tsv", "jsonl", "parquet")
}

// createRows starts an output of rows. On stdout it is CSV, or JSON Lines under --json.
func (a *app) createRows(output, format string) (*dataset.Writer, error) {
	if isStdout(output) && a.json {
		if format = cmp.Or(format, "jsonl"); format != "jsonl" {
			return nil, usagef("--json and --output-format disagree about stdout")
		}
	}
	return dataset.Create(dataset.WriteOptions{Format: format, Formats: formats()}, output)
}

// isTerminal reports whether an output goes to a screen.
func (a *app) isTerminal(output string) bool { return isStdout(output) && terminalWidth(a.stdout) > 0 }

// shownOn returns the rows for an output: as they are, or for a screen with printable texts.
func (a *app) shownOn(output string, rows *dataset.Set) *dataset.Set {
	if !a.isTerminal(output) {
		return rows
	}
	a.clearProgress()
	shown := *rows
	for _, names := range []*[]string{&shown.Name, &shown.Classes, &shown.Views} {
		*names = slices.Clone(*names)
		for i, name := range *names {
			(*names)[i] = printable(name)
		}
	}
	return &shown
}
