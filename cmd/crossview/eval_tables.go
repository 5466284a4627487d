package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/report"
	"github.com/crossview-ml/crossview/match"
)

// printTables prints the tables that a report would show.
func (a *app) printTables(tables []report.Table) {
	for i, t := range tables {
		if i > 0 {
			a.printf("")
		}
		a.printf("%s", t.Title)
		var rows [][]string
		for _, row := range slices.Concat([][]string{t.Header}, t.Rows) {
			for len(row) > 0 && row[len(row)-1] == "" {
				row = row[:len(row)-1]
			}
			if len(row) > 0 {
				rows = append(rows, append([]string{"  " + row[0]}, row[1:]...))
			}
		}
		a.table(rows)
	}
}

func withError(e match.Estimate) string {
	return fmt.Sprintf("%.1f%% ± %.1f", 100*e.Mean, 100*e.StandardError)
}

func (r *evalResult) tables() (tables []report.Table) {
	if r.Pairs != nil {
		tables = append(tables, foldTable(r.Pairs))
	} else {
		tables = identificationTables(r.Identification)
	}
	if v := r.Verification; v != nil {
		tables = append(tables, report.Table{
			Title: fmt.Sprintf("Verification of %d genuine and %d impostor pairs", v.Genuine, v.Impostors),
			Rows:  append([][]string{{"AUC", fmt.Sprintf("%.4f", v.AUC)}, {"EER", finePercent(v.EER)}}, rateRows("TAR", "impostor pairs", v.Rates)...),
		})
	}
	if o := r.OpenSet; o != nil {
		strangers := "and " + count(o.Impostors, "stranger")
		if o.Simulated {
			strangers = "that also serve as strangers, with their class left out of the gallery"
		}
		tables = append(tables, report.Table{
			Title: fmt.Sprintf("Open-set identification of %s %s", count(o.Genuine, "enrolled probe"), strangers),
			Rows:  rateRows("identified", "strangers", o.Rates),
		})
	}
	return tables
}

func finePercent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func rateRows(name, impostors string, rates evaluate.Rates) (rows [][]string) {
	for _, rate := range rates.AtFAR {
		value := fmt.Sprintf("not measurable: needs %.0f %s", rate.Needs, impostors)
		if rate.Point != nil {
			value = fmt.Sprintf("%s, at a threshold of %.4f", percent(rate.TAR), rate.Threshold)
		}
		rows = append(rows, []string{fmt.Sprintf("%s at FAR %g", name, rate.Target), value})
	}
	return rows
}

func foldTable(v *match.Verification) report.Table {
	t := report.Table{Title: "Pairs by fold", Header: []string{"fold", "accuracy", "AUC", "EER", "threshold"}}
	for _, f := range v.Folds {
		t.Rows = append(t.Rows, []string{strconv.Itoa(f.Fold), finePercent(f.Accuracy), fmt.Sprintf("%.4f", f.AUC), finePercent(f.EER), fmt.Sprintf("%.4f", f.Threshold)})
	}
	if len(v.Folds) > 1 {
		t.Rows = append(t.Rows,
			[]string{"mean", finePercent(v.Accuracy.Mean), fmt.Sprintf("%.4f", v.AUC.Mean), finePercent(v.EER.Mean), ""},
			[]string{"standard error", finePercent(v.Accuracy.StandardError), fmt.Sprintf("%.4f", v.AUC.StandardError), finePercent(v.EER.StandardError), ""})
	}
	return t
}

func identificationTables(id *evaluate.Identification) []report.Table {
	rank1, precision := percent(id.Rank1), percent(id.MAP)
	if id.Trials != nil {
		rank1, precision = withError(id.Trials.Rank1), withError(id.Trials.MAP)
	}
	tables := []report.Table{{
		Title:  "Identification: " + id.Protocol,
		Header: []string{"probes", "with no mate", "rank-1", "rank-5", "rank-10", "rank-20", "mAP"},
		Rows: [][]string{{
			strconv.Itoa(id.Probes), strconv.Itoa(id.NoMate), rank1,
			percent(id.CMC[5-1]), percent(id.CMC[10-1]), percent(id.CMC[20-1]), precision,
		}},
	}}
	if len(id.ByView) > 1 {
		t := report.Table{Title: "By the probes' view", Header: []string{"view", "probes", "with no mate", "rank-1", "mAP"}}
		for _, v := range id.ByView {
			t.Rows = append(t.Rows, []string{v.View, strconv.Itoa(v.Probes), strconv.Itoa(v.NoMate), rateOf(v.Summary, v.Rank1), rateOf(v.Summary, v.MAP)})
		}
		tables = append(tables, t)
	}
	const mostViews = 16 // a wider matrix is only in the JSON and the report's picture
	if id.Across != nil && len(id.Views) <= mostViews {
		t := report.Table{Title: "Rank-1 for each gallery view (row) and probe view (column)", Header: append([]string{"gallery"}, id.Views...)}
		for view, cells := range id.Across.Cells {
			row := []string{id.Views[view]}
			for _, cell := range cells {
				row = append(row, rateOf(cell, cell.Rank1))
			}
			t.Rows = append(t.Rows, row)
		}
		tables = append(tables, t)
	}
	return tables
}

// rateOf writes a rate of the summary, or a dash if none of its probes has a mate.
func rateOf(s match.Summary, rate float64) string {
	if s.NoMate == s.Probes {
		return "-"
	}
	return percent(rate)
}
