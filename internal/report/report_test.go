package report

import (
	"encoding/base64"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
)

// clusters returns two noisy rows of each class in each view.
func clusters(classes, views int, noise float64) match.Set {
	const width = 16
	random := rand.New(rand.NewPCG(1, 2))
	set := match.Set{X: blas.New(2*classes*views, width)}
	for class := range classes {
		var centre [width]float64
		for i := range centre {
			centre[i] = random.NormFloat64()
		}
		for sample := range 2 * views {
			row := set.X.Row(len(set.Label))
			for i := range row {
				row[i] = float32(centre[i] + noise*random.NormFloat64())
			}
			kernels.Normalize(row, 1)
			set.Label, set.View = append(set.Label, class), append(set.View, sample%views)
		}
	}
	return set
}

// evaluated returns a method with every field filled, and every text set to name.
func evaluated(t *testing.T, name string, set match.Set) Method {
	t.Helper()
	outcomes, err1 := match.Identify(t.Context(), set, set)
	roc, err2 := match.Verify(t.Context(), set, set)
	across, err3 := match.IdentifyAcrossViews(t.Context(), set)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	picture := func(int) Picture { return Picture{Name: name, Image: image.NewGray(image.Rect(0, 0, 8, 8))} }
	return Method{
		Name: name, Outcomes: outcomes, ROC: roc, Across: across,
		Losses: []Loss{{name, []float64{3, 2, 1.5}}}, Layers: []Layer{{name, set}},
		Mistakes: Misidentified(outcomes, picture, picture),
	}
}

var brokenNumber = regexp.MustCompile(`NaN|Inf|ZgotmplZ|%!`)

// render returns the page, and fails if it holds a value that could not be drawn.
func render(t *testing.T, r Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	withoutImages := dataURI.ReplaceAllString(page.String(), "")
	if found := brokenNumber.FindString(withoutImages); found != "" {
		t.Errorf("the page holds %q", found)
	}
	return page.String()
}

var dataURI = regexp.MustCompile(`"data:image/jpeg;base64,[^"]*"`)

func headings(page string) string {
	var titles []string
	for _, found := range regexp.MustCompile(`<h2>(.*)</h2>`).FindAllStringSubmatch(page, -1) {
		titles = append(titles, found[1])
	}
	return strings.Join(titles, ", ")
}

func TestSectionsFollowTheData(t *testing.T) {
	full := evaluated(t, "lda", clusters(12, 3, 1))
	for want, method := range map[string]Method{
		"":                     {Name: "nothing", Losses: []Loss{{}}, Layers: []Layer{{}}, Outcomes: match.Outcomes{{Rank: 0}}},
		"Identification":       {Outcomes: full.Outcomes},
		"Verification, Scores": {ROC: full.ROC},
		"View by view":         {Across: full.Across},
		"Training":             {Losses: full.Losses},
		"Embedding":            {Layers: full.Layers},
		"Worst mistakes":       {Mistakes: full.Mistakes},
	} {
		if got := headings(render(t, Report{Tables: []Table{{Title: "empty"}}, Methods: []Method{method}})); got != want {
			t.Errorf("the sections are %q, want %q", got, want)
		}
	}
}

func TestPageIsSelfContainedAndRepeatable(t *testing.T) {
	r := Report{Methods: []Method{evaluated(t, "a", clusters(12, 3, 1)), evaluated(t, "b", clusters(12, 3, 2))}}
	page := render(t, r)
	if got := strings.Count(page, "<svg"); got != 4+2*4 {
		t.Errorf("%d plots, want 4 shared and 4 for each method", got)
	}
	if found := regexp.MustCompile(`<script|<link|href=|url\(|src="[^d]|<\?xml`).FindString(page); found != "" {
		t.Errorf("the page holds %q", found)
	}
	if render(t, r) != page {
		t.Error("a second page differs")
	}
}

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{"<script>", `"><b x='`, "</svg><i>", "$\\frac{$", "李\x00\xff\n🙂", strings.Repeat("<u>", 500)} {
		plain := strings.NewReplacer("<", "(", ">", ")", `"`, ".", "'", ".").Replace(text)
		tags := func(text string) int {
			page := render(t, Report{
				Title: text, Notes: []string{text}, Views: []string{text, text},
				Tables:  []Table{{text, []string{text}, [][]string{{text}}}},
				Methods: []Method{evaluated(t, text, clusters(6, 2, 2))},
			})
			return strings.Count(page, "<") + strings.Count(page, ">") + strings.Count(page, `"`)
		}
		if got, want := tags(text), tags(plain); got != want {
			t.Errorf("%.20q adds %d characters of markup", text, got-want)
		}
	}
}

func TestDegenerateResults(t *testing.T) {
	roc := func(same, different float32) Method {
		curve, err := match.NewROC([]float32{same, different}, []bool{true, false})
		if err != nil {
			t.Fatal(err)
		}
		return Method{ROC: curve}
	}
	loss := func(values ...float64) Method { return Method{Losses: []Loss{{Values: values}}} }
	layer := func(cols int, values ...float32) Method {
		rows := len(values) / cols
		return Method{Layers: []Layer{{Set: match.Set{X: blas.Wrap(rows, cols, values), Label: make([]int, rows)}}}}
	}
	for name, test := range map[string]struct {
		method Method
		plots  int
	}{
		"perfect separation":    {evaluated(t, "", clusters(3, 2, 0)), 8},
		"many views":            {evaluated(t, "", clusters(2, 40, 1)), 8},
		"one pair of each kind": {roc(1, 0), 3},
		"always wrong":          {roc(-1, 1), 3},
		"tied scores":           {roc(0, 0), 3},
		"adjacent scores":       {roc(1, math.Nextafter32(1, 0)), 3},
		"one probe":             {Method{Outcomes: match.Outcomes{{Rank: 900}}}, 1},
		"cells without mates":   {Method{Across: match.ViewMatrix{Cells: [][]match.Summary{{{}, {}}, {{}, {}}}}}, 1},
		"one loss":              {loss(2), 1},
		"zero loss":             {loss(0, 0), 1},
		"barely falling loss":   {loss(-1e16, -1e16-2), 1},
		"diverging loss":        {loss(1, 1e30, math.Inf(1), math.NaN()), 1},
		"no finite loss":        {loss(math.NaN()), 0},
		"one row":               {layer(2, 1, 0), 0},
		"identical rows":        {layer(2, 1, 0, 1, 0), 0},
		"rows on a line":        {layer(1, 1, -1, 1), 1},
		"rows with NaN":         {layer(2, 1, 0, float32(math.NaN()), 1), 0},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Count(render(t, Report{Methods: []Method{test.method}}), "<svg"); got != test.plots {
				t.Errorf("%d plots, want %d", got, test.plots)
			}
		})
	}
}

func TestLongResultsMakeASmallPage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const n = 100_000
	scores, same, losses := make([]float32, n), make([]bool, n), make([]float64, n)
	for i := range n {
		scores[i], same[i], losses[i] = float32(random.NormFloat64()+float64(i%2)), i%2 == 1, random.Float64()
	}
	roc, err := match.NewROC(scores, same)
	if err != nil {
		t.Fatal(err)
	}
	method := Method{ROC: roc, Losses: []Loss{{Values: losses}}, Layers: []Layer{{Set: clusters(500, 20, 1)}}}
	if size := len(render(t, Report{Methods: []Method{method}})); size > 200_000 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestMistakesShowTheRightRows(t *testing.T) {
	named := func(set string) func(int) Picture {
		return func(row int) Picture { return Picture{Name: set + string(rune('0'+row))} }
	}
	describe := func(mistakes []Mistake) (text string) {
		for _, mistake := range mistakes {
			for _, picture := range mistake.Pictures {
				text += picture.Role + " " + picture.Name + ", "
			}
			text += mistake.Caption
		}
		return text
	}
	outcomes := match.Outcomes{{Rank: 1}, {Probe: 1, Rank: 4, Mate: 2, Rival: 3, MateScore: 0.25, RivalScore: 0.5}}
	got := describe(Misidentified(outcomes, named("p"), named("g")))
	if want := "Probe p1, Taken for g3, Right match g2, Scored 0.500 against 0.250 for the right match, at rank 4."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	pairs := []match.ScoredPair{{Pair: match.Pair{Same: true, Line: 7}, RowA: 1, RowB: 2, Score: 0.125}, {}}
	got = describe(Misverified(&match.Verification{Folds: []match.FoldResult{{Pairs: pairs}}}, named("r")))
	if want := " r1,  r2, False reject with a score of 0.125, on line 7 of the pairs."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThumbnailsAreSmallAndKeepTheirShape(t *testing.T) {
	for source, want := range map[image.Rectangle]image.Point{
		image.Rect(5, 5, 37, 21):  {32, 16},
		image.Rect(0, 0, 320, 80): {160, 40},
		image.Rect(0, 0, 1, 900):  {1, 160},
	} {
		uri, err := thumbnail(image.NewGray(source))
		if err != nil {
			t.Fatal(err)
		}
		_, encoded, _ := strings.Cut(string(uri), ",")
		config, err := jpeg.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
		if got := image.Pt(config.Width, config.Height); err != nil || got != want {
			t.Errorf("%v became %v (%v), want %v", source, got, err, want)
		}
	}
	if uri, err := thumbnail(nil); uri != "" || err != nil {
		t.Errorf("no image gave %q, %v", uri, err)
	}
}
