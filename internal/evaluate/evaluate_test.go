package evaluate

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/match"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-6) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

// people gives each person three rows in each of two views. Half of the columns
// tell the person, and loud noise in the others drowns them until it is learned.
func people(first, count int) *dataset.Set {
	const width = 8
	var values []float32
	var labels, views, names []string
	for person := first; person < first+count; person++ {
		random := rand.New(rand.NewPCG(uint64(person), 0))
		identity := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		for i := range 6 {
			for _, value := range identity {
				values = append(values, float32(value+0.03*random.NormFloat64()), float32(3*random.NormFloat64()))
			}
			labels, views = append(labels, fmt.Sprint("p", person)), append(views, []string{"a", "b"}[i%2])
			names = append(names, fmt.Sprintf("p%d_%04d", person, i+1))
		}
	}
	set := must(dataset.New(blas.Wrap(len(labels), width, values), labels, views))
	set.Name = names
	return set
}

func described(set *dataset.Set) *Data {
	return must(Describe(context.Background(), crossview.Options{}, face.Options{}, set))[0]
}

// atAngles returns embedded rows, each given as "label view degrees".
func atAngles(rows ...string) *Embedded {
	x := blas.New(len(rows), 2)
	labels, views := make([]string, len(rows)), make([]string, len(rows))
	for i, row := range rows {
		var degrees float64
		must(fmt.Sscan(row, &labels[i], &views[i], &degrees))
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		copy(x.Row(i), []float32{float32(i+1) * float32(cos), float32(i+1) * float32(sin)})
	}
	return must(Embed(context.Background(), nil, described(must(dataset.New(x, labels, views)))))
}

func TestProtocolsOnKnownAngles(t *testing.T) {
	// From b to a, y is taken for x and z has no mate. From a to b, both are right.
	set := atAngles("x a 0", "y a 60", "x b 5", "y b 20", "z b 180").Embeddings
	across := must(Identify(t.Context(), set, Gallery{}))
	near(t, "rank-1 across views", across.Rank1, (0.5+1)/2)
	near(t, "CMC at 1", across.CMC[0], across.Rank1)
	near(t, "mAP", across.MAP, (0.75+1)/2)
	if curve := must(across.Curve(t.Context())); across.NoMate != 1 || curve.Genuine != 2 || curve.Impostors != 4 {
		t.Errorf("%d with no mate, %d genuine and %d impostor pairs", across.NoMate, curve.Genuine, curve.Impostors)
	}
	one := must(Identify(t.Context(), set, Gallery{View: "a"}))
	near(t, "rank-1 against a", one.Rank1, 0.5)
	rates := RatesOf(must(one.Curve(t.Context())), []float64{0.25, 1e-3})
	if rates.Impostors != 4 || rates.AtFAR[0].TAR != 1 || rates.AtFAR[1].Point != nil || rates.AtFAR[1].Needs != 1000 {
		t.Errorf("got %+v", rates)
	}
	if trials := must(Identify(t.Context(), set, Gallery{Trials: 7})); trials.Probes != 7*2 {
		t.Errorf("%d probes in 7 trials", trials.Probes)
	}
	_, err := Identify(t.Context(), set, Gallery{View: "c"})
	wantError(t, err, `["a" "b"]`)
}

func TestViewsThatShareNoClassFallBackToAllRows(t *testing.T) {
	id := must(Identify(t.Context(), atAngles("x a 0", "x a 5", "y b 90", "y b 95").Embeddings, Gallery{}))
	if id.Across != nil || id.Rank1 != 1 || id.Probes != 4 {
		t.Errorf("got %+v", id)
	}
}

func TestASampleInTheGalleryIsNotItsOwnMate(t *testing.T) {
	rows := []string{"x a 0", "y a 10", "x a 90", "z a 180"}
	id := must(IdentifyIn(t.Context(), atAngles(rows...), atAngles(append(rows, "a a 270")...)))
	if id.Rank1 != 0 || id.NoMate != 2 {
		t.Errorf("got %+v", id.Summary)
	}
}

func TestScoresKeepTextHarmless(t *testing.T) {
	var file bytes.Buffer
	id := must(Identify(t.Context(), atAngles("=1+1 a 0", "=1+1 b 60", `@x,"y b 90`).Embeddings, Gallery{View: "a"}))
	if err := id.WriteScores(&file); err != nil {
		t.Fatal(err)
	}
	rows := must(csv.NewReader(&file).ReadAll())
	if got, want := rows[1][:8], []string{"2", "'=1+1", "b", "1", "1", "1", "'=1+1", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := rows[2][:6], []string{"3", `'@x,"y`, "b", "", "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPairedErrorsCancelWhatMethodsShare(t *testing.T) {
	a := series{{0.5, []float64{0.2, 0.8}}, {0.9, []float64{0.8, 1}}}
	b := series{{0.4, []float64{0.1, 0.7}}, {0.8, []float64{0.7, 0.9}}}
	near(t, "error over rounds", a.estimate(false).StandardError, 0.2)
	near(t, "error over groups and seeds", a.estimate(true).StandardError, math.Hypot(0.2, 0.2))
	near(t, "difference", a.minus(b).estimate(true).Mean, 0.1)
	near(t, "its error", a.minus(b).estimate(true).StandardError, 0)
}

func TestNoTestImageOrItsMirrorIsTrainedOn(t *testing.T) {
	set := heads.Render(heads.Options{Identities: 9, Yaws: []int{-20, 20}, Size: 12})
	data := must(Describe(t.Context(), crossview.Options{Features: face.Settings{Mirror: true}}, face.Options{Training: true, Grey: true}, set))[0]
	for seed := range uint64(6) {
		e := Experiment{Data: data, Seed: seed, ClosedSet: seed%2 == 0}
		r := must(e.round(0))
		trained := r.train.Set
		if r.train.Mirrored+r.test.Len() != set.Len() || trained.Len() != 2*r.train.Mirrored || r.train.Grey.Rows != trained.Len() {
			t.Fatalf("%d training rows, %d of them mirrored, and %d to test", trained.Len(), r.train.Mirrored, r.test.Len())
		}
		if countIn(r.test.Name, trained.Name) > 0 || !slices.Equal(trained.Name[:r.train.Mirrored], trained.Name[r.train.Mirrored:]) {
			t.Errorf("trained on %q, tested on %q", trained.Name, r.test.Name)
		}
		if shared := countIn(ClassesOf(r.test), ClassesOf(trained)); e.ClosedSet != (shared > 0) {
			t.Errorf("%d classes on both sides, with ClosedSet %t", shared, e.ClosedSet)
		}
	}
}

func contenders(methods ...crossview.Method) (list []Contender) {
	for _, method := range methods {
		list = append(list, Contender{string(method), crossview.Options{Method: method, Split: crossview.SplitNone}})
	}
	return list
}

func TestCompareOnSplits(t *testing.T) {
	steps := 0
	e := &Experiment{Data: described(people(0, 30)), Splits: 3, Detailed: true, Progress: func(crossview.Progress) { steps++ }}
	c := must(Compare(t.Context(), e, contenders(Input, crossview.LDA, crossview.DCAN)))
	input, lda, dcan := c.Standings[0], c.Standings[1], c.Standings[2]
	if c.Baseline != "lda" || lda.Score.Mean < input.Score.Mean+0.3 || lda.Difference != nil || len(lda.Rounds) != 3 {
		t.Errorf("input %+v\nlda %+v", input, lda)
	}
	near(t, "difference", input.Difference.Mean, input.Score.Mean-lda.Score.Mean)
	if len(dcan.Layers) == 0 || len(dcan.Embeddings) < len(dcan.Layers) || len(dcan.Losses) == 0 || steps == 0 {
		t.Errorf("%d layers, %d embeddings, %d loss curves and %d steps", len(dcan.Layers), len(dcan.Embeddings), len(dcan.Losses), steps)
	}
	if again := must(Compare(t.Context(), e, contenders(crossview.LDA))); !reflect.DeepEqual(again.Standings[0].Rounds, lda.Rounds) {
		t.Error("a method's scores depend on the others in the list")
	}
}

func TestCompareSaysWhatATestSetShares(t *testing.T) {
	for first, words := range map[int]string{100: "no class in both", 15: "5 of the test's 10 classes", 0: "60 of the test's 60 rows"} {
		e := &Experiment{Data: described(people(0, 20)), Test: described(people(first, 10)), Metric: MAP}
		c := must(Compare(t.Context(), e, contenders(Input)))
		s := c.Standings[0]
		if text := fmt.Sprint(c.Protocol, c.Notes); !strings.Contains(text, words) || c.ClosedSet != (first == 0) || s.Score.StandardError == 0 {
			t.Errorf("from person %d: %s, %+v", first, text, s.Score)
		}
		near(t, "score", s.Score.Mean, s.Means[MAP])
	}
}

// pairList has three folds of four people each.
func pairList(t *testing.T) *match.PairList {
	text := "3\t4\n"
	for first := 0; first < 12; first += 4 {
		for p := first; p < first+4; p++ {
			text += fmt.Sprintf("p%d\t1\t2\n", p)
		}
		for p := first; p < first+4; p++ {
			text += fmt.Sprintf("p%d\t3\tp%d\t4\n", p, first+(p+1)%4)
		}
	}
	path := filepath.Join(t.TempDir(), "pairs.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(ReadPairs(path))
}

func TestCompareOnPairs(t *testing.T) {
	data, list := described(people(0, 40)), pairList(t)
	e := &Experiment{Data: data, Pairs: must(data.Protocol(list, match.ProtocolOptions{}))}
	for i := range e.Pairs.Folds {
		for _, name := range must(e.round(i)).train.Set.Name {
			var person int
			if must(fmt.Sscanf(name, "p%d_", &person)); person/4 == i {
				t.Fatalf("fold %d trains on %s", i+1, name)
			}
		}
	}
	c := must(Compare(t.Context(), e, contenders(Input, crossview.LDA)))
	lda := c.Standings[1]
	if c.Rounds != 3 || c.Metric != Accuracy || lda.Means[AUC] <= c.Standings[0].Means[AUC] || len(PeopleOf(lda.Verification)) != 12 {
		t.Errorf("got %+v and %v", c, lda.Means)
	}
	near(t, "standard error", lda.Score.StandardError, lda.Verification.Accuracy.StandardError)
	var file bytes.Buffer
	if err := WritePairScores(&file, list, must(ScorePairs(t.Context(), e.Pairs, must(Embed(t.Context(), nil, data)), 2))); err != nil {
		t.Fatal(err)
	}
	if rows := must(csv.NewReader(&file).ReadAll()); len(rows) != 25 || !slices.Equal(rows[1][:5], []string{"1", "2", "p0_0001", "p0_0002", "true"}) {
		t.Errorf("got %q", rows)
	}
	e.Pairs = must(data.Protocol(list, match.ProtocolOptions{MinImages: 7}))
	_, err := Compare(t.Context(), e, contenders(crossview.LDA))
	wantError(t, err, "--min-images")
}

func TestRefusals(t *testing.T) {
	compare := func(set *dataset.Set, method crossview.Method) error {
		_, err := Compare(t.Context(), &Experiment{Data: described(set)}, contenders(method))
		return err
	}
	wantError(t, compare(people(0, 3), Input), "needs two")
	set := people(0, 10)
	set.View, set.Views = nil, nil
	wantError(t, compare(set, crossview.DCAN), "no two views")
	set.Label = nil
	wantError(t, compare(set, Input), "no labels")
	separate := &dataset.Set{X: []blas.Matrix{blas.New(1, 2), blas.New(1, 3)}, Label: []int{0, 0}, Classes: []string{"x"}, View: []int{0, 1}, Views: []string{"a", "b"}}
	wantError(t, compare(separate, Input), "different features")
	_, err := Embed(t.Context(), nil, described(separate))
	wantError(t, err, "only a model")
	_, err = Describe(t.Context(), crossview.Options{Features: face.Settings{Mirror: true}}, face.Options{}, set)
	wantError(t, err, "not images")
	_, err = Describe(t.Context(), crossview.Options{}, face.Options{}, set, heads.Render(heads.Options{Identities: 1, Size: 8}))
	wantError(t, err, "holds images")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Compare(ctx, &Experiment{Data: described(people(0, 10))}, contenders(Input)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
}
