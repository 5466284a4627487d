package linear

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 3)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func usual(method Method) Settings {
	return Settings{Method: method, Whitening: 0.5, Ridge: 0.1, Emphasis: 0.5}
}

func fromRows(rows [][]float32) blas.Matrix {
	return blas.Wrap(len(rows), len(rows[0]), slices.Concat(rows...))
}

// checkParallel fails unless each row of got lies along that row of want.
func checkParallel(t *testing.T, name string, got, want blas.Matrix) {
	t.Helper()
	if got.Rows != want.Rows {
		t.Fatalf("%s: %d directions, want %d", name, got.Rows, want.Rows)
	}
	for i := range want.Rows {
		a, b := got.Row(i), want.Row(i)
		if cosine := kernels.Dot(a, b) / math.Sqrt(kernels.Dot(a, a)*kernels.Dot(b, b)); !(math.Abs(cosine) > 1-1e-5) {
			t.Errorf("%s: direction %d has cosine %g", name, i, cosine)
		}
	}
}

func checkClose(t *testing.T, name string, got, want blas.Matrix, tolerance float64) {
	t.Helper()
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance }
	if !slices.EqualFunc(got.Clone().Data, want.Clone().Data, near) {
		t.Errorf("%s: got %.4g, want %.4g", name, got.Row(0), want.Row(0))
	}
}

// people returns synthetic training rows, and test rows of other classes. A class
// is a point in 6 dimensions; each view sees it in its own way, under 3 stronger
// dimensions of nuisance.
func people(shared bool, widths ...int) (train, test []model.Samples) {
	const classes, trained, each = 90, 60, 3
	r := seeded(1)
	identities := modeltest.Gaussian(r, classes, 6, 0, 1)
	common := modeltest.Gaussian(r, 9, widths[0], 0, 1)
	for _, width := range widths {
		mixing := modeltest.Gaussian(r, 9, width, 0, 0.1)
		if shared {
			addScaled(mixing, 1, common)
		}
		hidden, label := modeltest.Gaussian(r, classes*each, 9, 0, 4), make([]int, classes*each)
		for i := range label {
			label[i] = i / each
			copy(hidden.Row(i), identities.Row(label[i]))
		}
		x := mul(hidden, mixing)
		addScaled(x, 1, modeltest.Gaussian(r, x.Rows, width, r.Float64()*5, 0.03))
		train = append(train, model.Samples{X: x.RowRange(0, trained*each), Label: label[:trained*each]})
		test = append(test, model.Samples{X: x.RowRange(trained*each, x.Rows), Label: label[trained*each:]})
	}
	return train, test
}

func embed(n *model.Network, views []model.Samples) []model.Samples {
	e, out := must(model.NewEncoder(n)), slices.Clone(views)
	for v, view := range views {
		out[v].X = blas.New(view.X.Rows, n.Width())
		if err := e.Encode(out[v].X, view.X, v); err != nil {
			panic(err)
		}
	}
	return out
}

// rank1 scores the last view's rows against the first's.
func rank1(embedded []model.Samples) float64 {
	gallery, probes := embedded[0], embedded[len(embedded)-1]
	outcomes := must(match.Identify(context.Background(),
		match.Set{X: probes.X, Label: probes.Label}, match.Set{X: gallery.X, Label: gallery.Label}))
	return outcomes.Rank1()
}

func TestDirectionsAreScikitLearns(t *testing.T) {
	var fixture struct {
		Label      []int
		Views      [][][]float32
		Directions map[string][][][]float32
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/sklearn.json")), &fixture); err != nil {
		t.Fatal(err)
	}
	ctx, a := t.Context(), fromRows(fixture.Views[0])
	views := []model.Samples{{X: a, Label: fixture.Label}, {X: fromRows(fixture.Views[1]), Label: fixture.Label}}
	correlation := must(NewCorrelation(ctx, views, false))
	got := map[string][]model.Stack{
		"pca":              must(Prepare(ctx, views[:1], Options{Components: 3})).Stacks(Shape{}),
		"pca of five rows": must(Prepare(ctx, []model.Samples{{X: a.RowRange(0, 5)}}, Options{Components: 3})).Stacks(Shape{}),
		"lda":              must(must(ScatterOf(ctx, views[0])).LDA(0, 3)).Stacks(0, 0),
		"cca":              must(correlation.CCA(0, 0)).Stacks(3, 1),
		"pls":              must(correlation.PLS(3)).Stacks(0, 0),
	}
	for name, stacks := range got {
		for v, stack := range stacks {
			checkParallel(t, name, stack[0].Weights, fromRows(fixture.Directions[name][v]))
		}
	}
}

func TestLDAWhitensClassesAndOrdersTheirMeans(t *testing.T) {
	for _, classes := range []int{4, 50} { // fewer and more than there are features
		r := seeded(2)
		means, x, label := modeltest.Gaussian(r, classes, 10, 1e4, 3), modeltest.Gaussian(r, 400, 10, 0, 1), make([]int, 400)
		for i := range label {
			label[i] = r.IntN(classes)
			kernels.Add(x.Row(i), x.Row(i), means.Row(label[i]))
		}
		s := NewScatter(10, classes)
		for _, cut := range [][2]int{{0, 1}, {1, 150}, {150, 400}} {
			s.Add(x.RowRange(cut[0], cut[1]), label[cut[0]:cut[1]])
		}
		p := must(s.LDA(0, 0))
		k := min(classes-1, 10)
		identity, total := blas.New(k, k), blas.New(k, k)
		for i, strength := range p.Strength {
			identity.Row(i)[i], total.Row(i)[i] = 1, float32(400/(1-strength))
		}
		y := Apply(p.Stacks(0, 0), []model.Samples{{X: x, Label: label}})[0]
		checkClose(t, "within", must(ScatterOf(t.Context(), y)).covariance(), identity, 1e-3)
		checkClose(t, "total", gram(y.X), total, 2)

		white := must(ScatterOf(t.Context(), model.Samples{X: must(s.Whitening(0)).Apply(x), Label: label})).covariance()
		checkClose(t, "whitened", white.RowRange(0, k).ColRange(0, k), identity, 2e-3)
	}
}

func TestMvDAIsLDAOnRowsPaddedWithZeros(t *testing.T) {
	for _, rows := range []int{15, 180} {
		views, _ := people(false, 4, 5, 3)
		padded, left := make([]model.Samples, 3), 0
		for v := range views {
			views[v] = model.Samples{X: views[v].X.RowRange(v*2, rows), Label: views[v].Label[v*2 : rows]}
			x := must(Prepare(t.Context(), views[v:v+1], Options{})).Stacks(Shape{})[0].Apply(views[v].X)
			padded[v] = model.Samples{X: blas.New(x.Rows, 12), Label: views[v].Label}
			padded[v].X.ColRange(left, left+x.Cols).Copy(x)
			left += x.Cols
		}
		got := must(must(NewMvDA(t.Context(), views)).Solve(0.1, 0, 3))
		checkParallel(t, "mvda", got.directions, must(must(ScatterOf(t.Context(), padded...)).LDA(0.1, 3)).directions)
	}
}

func TestAStrongTieGivesPlainLDA(t *testing.T) {
	views, _ := people(true, 9, 9)
	views = Apply(must(Prepare(t.Context(), views, Options{Components: 9})).Stacks(Shape{Whitening: 1}), views)
	want := must(must(ScatterOf(t.Context(), views...)).LDA(0.5, 1)).directions
	for _, stack := range must(must(NewMvDA(t.Context(), views)).Solve(0.5, 5e3, 1)).Stacks(0, 0) {
		checkParallel(t, "tied", stack[0].Weights, want)
	}
}

func TestMethodsMatchUnseenClasses(t *testing.T) {
	for _, c := range []struct {
		options Options
		widths  []int
		methods []Method
	}{
		{Options{Components: 12}, []int{30, 30}, methods[1:]},
		{Options{}, []int{30, 30, 30}, methods[1:5]},
		{Options{Components: 12, Separate: true, Standardize: true}, []int{30, 20, 25}, []Method{MethodLDA, MethodMvDA, MethodCCA, MethodPLS}},
	} {
		train, test := people(!c.options.Separate, c.widths...)
		b := must(NewBaselines(t.Context(), train, c.options))
		for _, method := range c.methods {
			s := Settings{Method: method, Whitening: 1, Ridge: 0.003, Outputs: 6}
			// Each differs from the last in one stage that is kept.
			for _, change := range []func(){
				func() {},
				func() { s.ByClass = true },
				func() { s.Ridge = 0.001 },
				func() { s.Emphasis = 0.1 },
				func() { s.Components = 9 },
			} {
				change()
				n := must(b.Fit(t.Context(), s))
				if n.Fingerprint() != must(must(NewBaselines(t.Context(), train, c.options)).Fit(t.Context(), s)).Fingerprint() {
					t.Errorf("%+v: a fresh fit differs", s)
				}
			}
			if got := rank1(embed(must(b.Fit(t.Context(), s)), test)); got < 0.8 {
				t.Errorf("%+v on %v: rank-1 %.2f", s, c.widths, got)
			}
		}
	}
}

func TestOffsetAndScaleChangeNoScore(t *testing.T) {
	scores := func(method Method, o Options, scale, offset float32) blas.Matrix {
		train, test := people(true, 30, 30)
		for _, view := range slices.Concat(train, test) {
			for i, v := range view.X.Data {
				view.X.Data[i] = v*scale + offset
			}
		}
		embedded := embed(must(must(NewBaselines(t.Context(), train, o)).Fit(t.Context(), usual(method))), test)
		return mulT(embedded[0].X, embedded[1].X)
	}
	for _, method := range methods {
		for _, o := range []Options{{Components: 9}, {Standardize: true}, {CommonMean: true}} {
			want := scores(method, o, 1, 0)
			for _, c := range [][2]float32{{1, 1e4}, {1e6, 0}, {1e-6, 0}, {1e25, 0}} {
				checkClose(t, fmt.Sprint(method, o, c), scores(method, o, c[0], c[1]), want, 5e-3)
			}
		}
	}
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer blas.SetThreads(0)
	train, _ := people(true, 300, 300)
	for _, method := range methods {
		fit := func(threads int) string {
			blas.SetThreads(threads)
			return must(must(NewBaselines(t.Context(), train, Options{Components: 40})).Fit(t.Context(), usual(method))).Fingerprint()
		}
		if fit(1) != fit(0) {
			t.Errorf("%s differs", method)
		}
	}
}

func TestOneRowForEachClassAndViewIsEnough(t *testing.T) {
	train, test := people(true, 30, 30)
	for v, view := range train {
		var rows, label []int
		for class := range 60 {
			rows, label = append(rows, 3*class), append(label, class)
		}
		train[v] = model.Samples{X: view.X.Gather(rows), Label: label}
	}
	b := must(NewBaselines(t.Context(), train, Options{Components: 400}))
	for _, method := range methods[1:5] {
		if got := rank1(embed(must(b.Fit(t.Context(), Settings{Method: method, Ridge: 0.01, Emphasis: 2})), test)); got < 0.8 {
			t.Errorf("%s: rank-1 %.2f", method, got)
		}
	}
}

func TestBadTrainingSetsAreRefusedWithTheReason(t *testing.T) {
	x, nan := modeltest.Gaussian(seeded(3), 4, 3, 0, 1), blas.New(4, 3)
	nan.Row(2)[1] = float32(math.NaN())
	view := func(labels ...int) model.Samples { return model.Samples{X: x, Label: labels} }
	narrow, lda := model.Samples{X: x.ColRange(0, 2), Label: []int{0, 0, 1, 1}}, usual(MethodLDA)
	for _, c := range []struct {
		want     string
		views    []model.Samples
		separate bool
		settings Settings
	}{
		{"no training rows", nil, false, lda},
		{"view 2 of 2 has no", []model.Samples{narrow, {}}, false, lda},
		{"row 3 of a view holds NaN in column 2", []model.Samples{{X: nan}}, false, lda},
		{"no feature varies", []model.Samples{{X: blas.New(4, 3)}}, false, lda},
		{"cannot share", []model.Samples{view(), narrow}, false, lda},
		{"needs a label", []model.Samples{view()}, false, lda},
		{"classes do not differ", []model.Samples{view(0, 0, 0, 0)}, false, lda},
		{"classes do not differ", []model.Samples{view(0, 0, 0, 0), view(0, 0, 0, 0)}, false, usual(MethodMvDA)},
		{"class with two", []model.Samples{view(0, 1, 2, 3)}, false, lda},
		{"class with two", []model.Samples{view(0, 1, 2, 3), view(4, 5, 6, 7)}, true, lda},
		{"two views", []model.Samples{narrow}, false, usual(MethodCCA)},
		{"not correlated", []model.Samples{view(2, 2, 3, 3), narrow}, true, usual(MethodPLS)},
		{"share a feature space", []model.Samples{view(), narrow}, true, usual(MethodPCA)},
		{"negative", []model.Samples{narrow}, false, Settings{Method: MethodLDA, Ridge: math.NaN()}},
		{"unknown", []model.Samples{narrow}, false, Settings{Method: "svm"}},
		{"unknown", []model.Samples{narrow}, false, Settings{}},
	} {
		b, err := NewBaselines(t.Context(), c.views, Options{Components: 3, Separate: c.separate})
		if err == nil {
			_, err = b.Fit(t.Context(), c.settings)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancellationStopsAFit(t *testing.T) {
	train, _ := people(true, 30, 30)
	b := must(NewBaselines(t.Context(), train, Options{Components: 9}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prepare(ctx, train, Options{Components: 9}); !errors.Is(err, context.Canceled) {
		t.Errorf("PCA: got %v", err)
	}
	for _, method := range methods {
		if _, err := b.Fit(ctx, usual(method)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestViewClassifierFindsTheView(t *testing.T) {
	train, test := people(true, 30, 30, 30)
	classifier := must(ViewClassifier(t.Context(), train))
	for v, view := range test {
		scores, right := classifier.Apply(view.X), 0
		for i := range scores.Rows {
			if scores.Row(i)[v] == slices.Max(scores.Row(i)) {
				right++
			}
		}
		if right < scores.Rows*9/10 {
			t.Errorf("view %d: %d of %d right", v, right, scores.Rows)
		}
	}
}

// BenchmarkHead times an LDA head on the hidden layer of the paper's CRF-SME.
func BenchmarkHead(b *testing.B) {
	view := model.Samples{X: modeltest.Gaussian(seeded(1), 5384, 2000, 0.5, 0.1), Label: make([]int, 5384)}
	for i := range view.Label {
		view.Label[i] = i % 377
	}
	s := must(ScatterOf(b.Context(), view))
	b.Run("scatter", func(b *testing.B) {
		for b.Loop() {
			must(ScatterOf(b.Context(), view))
		}
	})
	b.Run("ridge", func(b *testing.B) {
		for b.Loop() {
			must(s.LDA(0.1, 0))
		}
	})
}
