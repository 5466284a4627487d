package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/recipe"
	"github.com/crossview-ml/crossview/match"
)

// column is a method with its options.
type column struct {
	name, title string
	options     crossview.Options
}

// bestLinear is the column that the others are set against.
const bestLinear = "linear"

func columns() []column {
	return []column{
		{"input", "Input alone", crossview.Options{Method: evaluate.Input}},
		{bestLinear, "Best linear", crossview.Options{Method: crossview.BestLinear}},
		{"linear-cohort", "Best linear, with a cohort", crossview.Options{Method: crossview.BestLinear, Adjust: withCohort}},
		{"mvda", "Tuned MvDA", crossview.Options{Method: crossview.MvDA}},
		{"crf-sme-paper", "CRF-SME, paper", crossview.Options{Method: crossview.CRFSME, Preset: crossview.Paper}},
		{"crf-sme", "CRF-SME", crossview.Options{Method: crossview.CRFSME}},
		{"crf-sme-alone", "CRF-SME, no head or fusion", crossview.Options{Method: crossview.CRFSME, Adjust: alone}},
		{"dcan-paper", "DCAN, paper", crossview.Options{Method: crossview.DCAN, Preset: crossview.Paper}},
		{"dcan", "DCAN", crossview.Options{Method: crossview.DCAN}},
		{"dcan-one", "DCAN, one layer", crossview.Options{Method: crossview.DCAN, Adjust: oneLayer}},
		{"dcan-alone", "DCAN, no head or fusion", crossview.Options{Method: crossview.DCAN, Adjust: alone}},
	}
}

// alone leaves a neural method without a linear one before, after or beside it.
func alone(s *crossview.Settings) {
	s.Head, s.Sharpen, s.Join, s.Cohort = recipe.Projection{}, 0, 0, 0
	if s.Feed == recipe.FeedLinear {
		s.Feed = recipe.FeedWhitened
	}
}

// withCohort shows how much of a default's gain needs no learned layer.
func withCohort(s *crossview.Settings) { s.Cohort = 1 }

func oneLayer(s *crossview.Settings) { s.DCAN.Layers = s.DCAN.Layers[:min(1, len(s.DCAN.Layers))] }

// easyError is the error of the best linear method below which a task says
// little about error reduction.
const easyError = 0.03

// table prints scores as they come, and the rest at the end.
type table struct {
	w                  io.Writer
	columns            []column
	differences, times [][]string
	notes              []string
	// reductions has each column's error reduction on each task that is not easy.
	reductions map[string][]float64
}

func newTable(w io.Writer, columns []column) *table {
	t := &table{w: w, columns: columns, reductions: map[string][]float64{}}
	fmt.Fprint(w, "Scores in percent, with one standard error.\n\n")
	t.header("Errors are over")
	return t
}

func (t *table) has(name string) bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name })
}

func (t *table) header(extra ...string) {
	t.row(slices.Concat([]string{"Task"}, names(t.columns, func(c column) string { return c.title }), extra))
	fmt.Fprintf(t.w, "|---|%s\n", strings.Repeat("--:|", len(t.columns)+len(extra)))
}

func (t *table) row(cells []string) { fmt.Fprintf(t.w, "| %s |\n", strings.Join(cells, " | ")) }

func points(format string, e match.Estimate) string {
	return fmt.Sprintf(format+" ± %.1f", 100*e.Mean, 100*e.StandardError)
}

func (t *table) add(task task, c *evaluate.Comparison) {
	standings := map[string]*evaluate.Standing{}
	for _, s := range c.Standings {
		standings[s.Name] = s
	}
	title := fmt.Sprintf("%s (%s)", task.title, c.Metric)
	if task.heldOut {
		title += ", held out"
	}
	scores, differences, times := []string{title}, []string{title}, []string{title}
	linear := standings[bestLinear]
	for _, column := range t.columns {
		score, difference, seconds := "", "", ""
		if s := standings[column.name]; s != nil {
			score, seconds = points("%.1f", s.Score), fmt.Sprintf("%.2f", s.Seconds)
			if linear != nil && s != linear {
				difference = points("%+.1f", c.Difference(s, linear))
				if linearError := 1 - linear.Score.Mean; linearError > easyError {
					t.reductions[s.Name] = append(t.reductions[s.Name], (s.Score.Mean-linear.Score.Mean)/linearError)
				}
			}
		}
		scores, differences, times = append(scores, score), append(differences, difference), append(times, seconds)
	}
	t.row(append(scores, c.Spread))
	t.differences, t.times = append(t.differences, differences), append(t.times, times)
	for _, note := range c.Notes {
		t.notes = append(t.notes, fmt.Sprintf("- %s: %s", task.title, note))
	}
}

func (t *table) finish() {
	if t.has(bestLinear) {
		fmt.Fprint(t.w, "\nPoints above the best linear method, with the paired standard error.\n\n")
		t.header()
		means := []string{fmt.Sprintf("Mean error reduction, where the linear error is above %g%%", 100*easyError)}
		for _, column := range t.columns {
			cell := ""
			if r := t.reductions[column.name]; r != nil {
				cell = fmt.Sprintf("%.1f%% over %d", 100*match.MeanOf(r).Mean, len(r))
			}
			means = append(means, cell)
		}
		for _, row := range append(t.differences, means) {
			t.row(row)
		}
	}
	fmt.Fprint(t.w, "\nSeconds for one training, with its choice of settings.\n\n")
	t.header()
	for _, row := range t.times {
		t.row(row)
	}
	if t.notes != nil {
		fmt.Fprintf(t.w, "\n%s\n", strings.Join(t.notes, "\n"))
	}
}
