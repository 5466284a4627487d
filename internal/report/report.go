// Package report writes the results of an evaluation as one HTML file that
// needs no script, font or other file beside it.
//
// Callers fill a Report with whatever they have. A figure without data is left
// out, and so is a section without figures.
package report

import (
	_ "embed" // for the page
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/crossview-ml/crossview/match"
)

// Report is the content of a page. All of its text is shown as it is typed.
type Report struct {
	Title string
	// Notes say what a reader must know first, such as that the data is synthetic.
	Notes  []string
	Tables []Table
	// Views names the views that Methods refer to by number.
	Views   []string
	Methods []Method
}

// Table is a table of results. Its first column names the rows.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

// Method holds the results of one way to compare samples.
type Method struct {
	Name string
	// Outcomes gives the cumulative match curve and rank-1 by probe view.
	Outcomes match.Outcomes
	// ROC gives the ROC and DET curves and the histograms of scores.
	ROC *match.ROC
	// Across gives the view-by-view matrix.
	Across match.ViewMatrix
	// Losses has a curve for each stage of training, such as DCAN's layers.
	Losses []Loss
	// Layers has the same rows at each stage of encoding.
	Layers []Layer
	// Mistakes is for data that has images. See Misidentified and Misverified.
	Mistakes []Mistake
}

// Loss is the loss at each iteration of one stage of training.
type Loss struct {
	Name   string
	Values []float64
}

// Layer is a set of embeddings, of which a few classes are drawn in two dimensions.
type Layer struct {
	Name string
	Set  match.Set
}

//go:embed page.html
var pageTemplate string

// section is a heading and the figures under it.
type section struct {
	Title, Text string
	Figures     []*figure
}

// figure is a plot and the text around it. Legends are HTML, so that they can wrap.
type figure struct {
	Title, Caption string
	SVG            template.HTML
	Legend         []key
}

// key is one entry of a legend: a symbol in a colour, and what it stands for.
type key struct {
	Symbol, Color, Name string
}

// Write writes the page to w.
func (r *Report) Write(w io.Writer) error {
	sections := slices.DeleteFunc(r.sections(), func(s section) bool { return len(s.Figures) == 0 })
	mistaken := slices.DeleteFunc(slices.Clone(r.Methods), func(m Method) bool { return len(m.Mistakes) == 0 })
	// Parsed here, so that commands that write no report do not pay for it at start-up.
	page := template.Must(template.New("page").Funcs(template.FuncMap{"thumbnail": thumbnail}).Parse(pageTemplate))
	return page.Execute(w, map[string]any{"Report": r, "Sections": sections, "Mistaken": mistaken})
}

func (r *Report) sections() []section {
	var scores, matrices, losses, layers []*figure
	for _, method := range r.Methods {
		scores = append(scores, scoreHistograms(method))
		matrices = append(matrices, r.viewMatrix(method))
		losses = append(losses, lossCurves(method))
		for _, layer := range method.Layers {
			layers = append(layers, r.embedding(method.Name, layer))
		}
	}
	return []section{
		{"Identification", "Each probe is searched for in a gallery of known samples.",
			present(r.cumulativeMatches(), r.rank1ByView())},
		{"Verification", "A pair is accepted as a match if its score reaches a threshold. Each curve runs over all thresholds.",
			present(r.rocCurves(), r.detCurves())},
		{"Scores", "The less that pairs of the same class and of different classes overlap, the fewer errors a threshold makes.",
			present(scores...)},
		{"View by view", "Rank-1 accuracy in percent, for each view as the gallery and each as the probes.",
			present(matrices...)},
		{"Training", "Methods minimise different losses, so their values cannot be compared.",
			present(losses...)},
		{"Embedding", "A few classes, one colour each, on their first two principal components. Where views agree, the symbols of one colour lie together.",
			present(layers...)},
	}
}

// present drops the figures that had no data.
func present(figures ...*figure) []*figure {
	return slices.DeleteFunc(figures, func(f *figure) bool { return f == nil })
}

func (r *Report) viewName(view int) string {
	if view < len(r.Views) {
		return r.Views[view]
	}
	return strconv.Itoa(view)
}
