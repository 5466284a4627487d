package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/report"
)

func comparisonTables(c *evaluate.Comparison) []report.Table {
	other := map[evaluate.Metric]evaluate.Metric{evaluate.Rank1: evaluate.MAP, evaluate.MAP: evaluate.Rank1, evaluate.Accuracy: evaluate.EER}[c.Metric]
	t := report.Table{Title: "Tested on " + c.Protocol, Header: []string{"method", string(c.Metric), "against " + c.Baseline, string(other), "training"}}
	layers := report.Table{Title: fmt.Sprintf("%s after each layer", c.Metric)}
	for _, s := range c.Standings {
		difference := ""
		if d := s.Difference; d != nil {
			difference = fmt.Sprintf("%+.1f ± %.1f", 100*d.Mean, 100*d.StandardError)
		}
		t.Rows = append(t.Rows, []string{s.Name, withError(s.Score), difference, percent(s.Means[other]), trainingTime(s)})
		for i, score := range s.Layers {
			layers.Rows = append(layers.Rows, []string{fmt.Sprintf("%s, layer %d", s.Name, i+1), withError(score)})
		}
	}
	if c.Baseline == "" {
		t.Header = slices.Delete(t.Header, 2, 3)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, 2, 3)
		}
	}
	if layers.Rows == nil {
		return []report.Table{t}
	}
	return []report.Table{t, layers}
}

func trainingTime(s *evaluate.Standing) string {
	if s.Seconds == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f s", s.Seconds)
}

func comparisonNotes(c *evaluate.Comparison) (notes []string) {
	if c.Matching != "" {
		notes = append(notes, "Matching: "+c.Matching+".")
	}
	spread := "± is one standard error, over " + c.Spread + "."
	if c.Baseline != "" {
		spread += " Differences are paired; trust those beyond twice their error."
	}
	return append(append(notes, spread), c.Notes...)
}

// writeComparison writes the report of a detailed experiment.
func writeComparison(ctx context.Context, path, title string, c *evaluate.Comparison, tables []report.Table, notes []string) error {
	page := report.Report{Title: title, Notes: notes, Tables: tables, Views: c.Tested.Views}
	if c.Rounds > 1 && c.Metric != evaluate.Accuracy {
		page.Notes = append(slices.Clip(notes), fmt.Sprintf("The pictures show the first of the %d rounds.", c.Rounds))
	}
	for _, s := range c.Standings {
		method := report.Method{Name: s.Name}
		for _, loss := range s.Losses {
			method.Losses = append(method.Losses, report.Loss(loss))
		}
		for i, set := range s.Embeddings {
			method.Layers = append(method.Layers, report.Layer{Name: fmt.Sprintf("layer %d", i+1), Set: set})
		}
		if s.Verification != nil {
			method.ROC = s.Verification.ROC
		} else {
			method.ROC, _ = s.Identification.Curve(ctx) // a test without impostor pairs has no curve to draw
		}
		addEvidence(&method, s.Identification, s.Verification, c.Tested, c.Tested)
		page.Methods = append(page.Methods, method)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return atomicfile.Write(path, page.Write)
}
