package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/checkpoint"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/match/gallery"
)

func inspectCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect FILE...",
		Short:   "Say what a data set, model, gallery or checkpoint holds, and what is wrong with it",
		Example: "  crossview inspect photos\n  crossview inspect model.safetensors",
		Args:    arguments(1, 0),
	}
	data := addDataFlags(a, command)
	command.RunE = func(command *cobra.Command, args []string) error {
		kind, err := kindOf(args[0])
		if err != nil {
			return err
		}
		inspect := map[tensorfile.Kind]func(path string) error{
			tensorfile.Model: a.inspectModel, tensorfile.Gallery: a.inspectGallery, checkpoint.Kind: a.inspectCheckpoint,
		}[kind]
		if inspect != nil && len(args) > 1 {
			return usagef("inspect takes one %s at a time", kind)
		} else if inspect != nil {
			return inspect(args[0])
		}
		set, err := data.read(command.Context(), args...)
		if err != nil {
			return err
		}
		return a.inspectData(set)
	}
	return command
}

// kindOf returns the kind of one of our own files, and "" for anything else.
func kindOf(path string) (tensorfile.Kind, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil // whoever reads it as data says what is wrong
	}
	kind, err := tensorfile.KindOf(path)
	if errors.Is(err, tensorfile.ErrForeign) {
		return "", nil
	}
	return kind, err
}

func (a *app) inspectData(set *dataset.Set) error {
	s := set.Summary()
	return a.result(struct {
		Type string `json:"type"`
		dataset.Summary
	}{"data", s}, func() {
		classes := "none; the rows have no labels"
		if s.Classes > 0 {
			classes = fmt.Sprintf("%d, of %d to %d rows", s.Classes, s.SmallestClass, s.LargestClass)
		}
		a.table([][]string{{"Data", s.Kind}, {"Rows", fmt.Sprint(s.Rows)}, {"Classes", classes}})
		views := [][]string{{"View", "rows", "classes", "width", "min", "max"}}
		for _, v := range s.Views {
			views = append(views, texts([]any{cmp.Or(v.Name, "(none)"), v.Rows, v.Classes, v.Width, v.Min, v.Max}))
		}
		for i := 0; set.Images != nil && i < len(views); i++ {
			views[i] = views[i][:3]
		}
		a.printf("")
		a.table(views)
		a.printf("")
		if len(s.Problems) == 0 {
			a.printf("No problems found.")
		}
		for _, problem := range s.Problems {
			a.printf("Problem: %s", problem)
		}
	})
}

func (a *app) inspectModel(path string) error {
	model, err := crossview.Load(path)
	if err != nil {
		return err
	}
	info, calibration := model.Info(), model.Calibration()
	var inputs []int
	for _, p := range model.Network().Paths {
		inputs = append(inputs, p.Width)
	}
	return a.result(struct {
		Type        string `json:"type"`
		Fingerprint string `json:"fingerprint"`
		InputWidths []int  `json:"input_widths"`
		Width       int    `json:"width"`
		crossview.Info
		Calibration *match.Calibration `json:"calibration"`
	}{"model", model.Fingerprint(), inputs, model.Width(), info, calibration}, func() {
		rows := [][]string{
			{"Model", describeMethod(info.Training)},
			{"Fingerprint", model.Fingerprint()},
			{"Trained on", fmt.Sprintf("%s of %s, with the seed %d", count(info.Rows, "row"), count(info.Classes, "class"), info.Seed)},
			{"Input", describeByView(inputs) + " values"},
		}
		if info.Features != nil {
			rows = append(rows, []string{"Images", info.Features.String()})
		}
		if info.Settings.PCA > 0 && len(info.Components) > 0 {
			rows = append(rows, []string{"Components", describeByView(info.Components)})
		}
		a.table(append(rows,
			[]string{"Views", describeViews(model)},
			[]string{"Embedding", count(model.Width(), "value")},
			[]string{"Threshold", describeCalibration(calibration)},
			[]string{"Settings", describeSettings(info.Settings)},
		))
		a.printValidation(info.Training)
	})
}

func describeViews(model *crossview.Model) string {
	network, views := model.Network(), strings.Join(model.Info().Views, ", ")
	switch {
	case len(network.Paths) == 1:
		return cmp.Or(views, "none") + "; a row may have any view, or none"
	case len(network.ViewClassifier) > 0:
		return views + "; a row without a view is given the likeliest"
	}
	return views + "; each is encoded in its own way"
}

// describeSettings writes the settings as name=value, with dots for those in groups.
func describeSettings(s crossview.Settings) string {
	var tree map[string]any
	text, _ := json.Marshal(s) // the settings came from JSON
	_ = json.Unmarshal(text, &tree)
	return strings.Join(flatten("", tree), " ")
}

func flatten(prefix string, tree map[string]any) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if group, ok := tree[name].(map[string]any); ok {
			pairs = append(pairs, flatten(prefix+name+".", group)...)
		} else {
			pairs = append(pairs, fmt.Sprintf("%s%s=%v", prefix, name, tree[name]))
		}
	}
	return pairs
}

func (a *app) inspectGallery(path string) error {
	g, err := gallery.Open(path, gallery.AnyModel)
	if err != nil {
		return err
	}
	totals := totalsOf(g)
	return a.result(struct {
		Type string `json:"type"`
		galleryTotals
	}{"gallery", totals}, func() {
		a.table([][]string{{"Gallery", totals.String()}, {"Embedding", count(totals.Width, "value")}, {"Model", totals.Model}})
	})
}

func (a *app) inspectCheckpoint(path string) error {
	state, err := checkpoint.Read(path)
	if err != nil {
		return err
	}
	type stageResult struct {
		Name  string  `json:"name"`
		Steps int     `json:"steps"`
		Loss  float64 `json:"loss"`
		Stop  string  `json:"stop_reason"`
	}
	stages, rows := []stageResult{}, [][]string{{"Stage", "steps", "loss", "state"}}
	for _, name := range slices.Sorted(maps.Keys(state.Stages)) {
		s := state.Stages[name]
		stages = append(stages, stageResult{name, s.Step, s.Loss, string(s.Stop)})
		rows = append(rows, []string{name, fmt.Sprint(s.Step), fmt.Sprintf("%.6g", s.Loss), cmp.Or(string(s.Stop), "unfinished")})
	}
	return a.result(map[string]any{"type": "checkpoint", "stages": stages}, func() {
		a.printf("A checkpoint of training; repeat its command with --resume to carry on.")
		a.table(rows)
	})
}
