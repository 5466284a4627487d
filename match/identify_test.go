package match

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not mention %q", err, part)
		}
	}
}

func unitRows(seed uint64, rows, cols int) blas.Matrix {
	random := rand.New(rand.NewPCG(seed, 1))
	x := blas.New(rows, cols)
	for i := range rows {
		for j := range cols {
			x.Row(i)[j] = float32(random.NormFloat64())
		}
		kernels.Normalize(x.Row(i), 1)
	}
	return x
}

// people returns a noisy row of each person in each view.
func people(seed uint64, count, views int, noise float32) Set {
	const width = 24
	centres := unitRows(seed, count, width)
	set := Set{X: unitRows(seed+1000, count*views, width)}
	for i := range set.X.Rows {
		row := set.X.Row(i)
		kernels.Scale(row, noise, row)
		kernels.Axpy(row, 1, centres.Row(i/views))
		kernels.Normalize(row, 1)
		set.Label, set.View = append(set.Label, i/views), append(set.View, i%views)
	}
	return set
}

// coarse returns rows of small whole numbers, whose scores are exact and often tie.
func coarse(random *rand.Rand, rows, labels int) Set {
	set := Set{X: blas.New(rows, 3)}
	for i := range set.X.Data {
		set.X.Data[i] = float32(random.IntN(5) - 2)
	}
	for range rows {
		set.Label = append(set.Label, 7*random.IntN(labels)-9)
	}
	return set
}

// byDefinition returns the rank and average precision of one probe.
func byDefinition(probe []float32, label int, gallery Set) (rank int, precision float64) {
	score := func(row int) float64 { return kernels.Dot(probe, gallery.X.Row(row)) }
	mates, best := 0, math.Inf(-1)
	for mate, l := range gallery.Label {
		if l != label {
			continue
		}
		right, all := 0, 0
		for row, l := range gallery.Label {
			if score(row) >= score(mate) {
				all++
				if l == label {
					right++
				}
			}
		}
		mates, best, precision = mates+1, max(best, score(mate)), precision+share(right, all)
	}
	if mates == 0 {
		return 0, 0
	}
	ahead := map[int]bool{}
	for row, l := range gallery.Label {
		if score(row) >= best {
			ahead[l] = true
		}
	}
	return len(ahead), precision / float64(mates)
}

func TestIdentifyFollowsTheDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		probes, gallery := coarse(random, 30+random.IntN(150), 8), coarse(random, 1+random.IntN(60), 6)
		for i, o := range must(Identify(t.Context(), probes, gallery)) {
			rank, precision := byDefinition(probes.X.Row(i), probes.Label[i], gallery)
			if o.Probe != i || o.Rank != rank || math.Abs(o.AveragePrecision-precision) > 1e-12 {
				t.Fatalf("got %+v, want rank %d and precision %v", o, rank, precision)
			}
		}
	}
}

func TestCollapsedEmbeddingsNeverMatch(t *testing.T) {
	set := people(1, 67, 2, 0)
	for i := range set.X.Rows {
		copy(set.X.Row(i), set.X.Row(0))
	}
	outcomes := must(IdentifyAgainstView(t.Context(), set, 0))
	if cmc := outcomes.CMC(67); cmc[65] != 0 || cmc[66] != 1 {
		t.Errorf("ties must put the mate last; CMC is %v", cmc)
	}
	near(t, "mAP", outcomes.MAP(), 1.0/67, 1e-12)
}

func TestSelfMatchesAreLeftOut(t *testing.T) {
	set := Set{X: blas.Wrap(4, 2, []float32{1, 0, 0, 1, 0.8, 0.6, -1, 0}), Label: []int{0, 0, 1, 2}}
	reread := Set{X: set.X.Clone(), Label: set.Label, ID: ContentIDs(set.X)}
	withID := set
	withID.ID = ContentIDs(set.X)
	for name, sets := range map[string][2]Set{
		"one set": {set, set}, "selection": {set.Select([]int{0, 1, 2, 3}), set.Select([]int{3, 2, 1, 0})}, "read twice": {withID, reread},
	} {
		got := must(Identify(t.Context(), sets[0], sets[1])).Summary()
		if got.Probes != 4 || got.NoMate != 2 || got.Rank1 != 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestIdentifyRefusesBadSets(t *testing.T) {
	good, broken := people(1, 3, 2, 0), people(1, 3, 2, 0)
	broken.X.Row(4)[1] = float32(math.NaN())
	for want, gallery := range map[string]Set{
		"gallery is empty":     {},
		"no labels":            {X: good.X},
		"row 5 of the gallery": broken,
		"the gallery has 2":    {X: good.X.ColRange(0, 2), Label: good.Label},
		"no probe has":         {X: good.X, Label: []int{9, 9, 9, 9, 9, 9}},
	} {
		_, err := Identify(t.Context(), good, gallery)
		wantError(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Identify(ctx, good, good); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
}

func TestViewMatrix(t *testing.T) {
	set := people(2, 40, 3, 1.2)
	matrix := must(IdentifyAcrossViews(t.Context(), set))
	sum := 0.0
	for g := range 3 {
		outcomes := must(IdentifyAgainstView(t.Context(), set, g))
		for p, part := range outcomes.ByView() {
			if p != g && matrix.Cells[g][p] != part.Summary() {
				t.Errorf("cell %d, %d is %+v, want %+v", g, p, matrix.Cells[g][p], part.Summary())
			}
			sum += part.Rank1()
		}
		if diagonal := matrix.Cells[g][g]; diagonal.NoMate != 40 {
			t.Errorf("a row matched itself: %+v", diagonal)
		}
		mistakes := outcomes.Mistakes(3)
		for i, o := range mistakes {
			if set.Label[o.Mate] != set.Label[o.Probe] || set.Label[o.Rival] == set.Label[o.Probe] || set.View[o.Rival] != g ||
				o.RivalScore < o.MateScore || i > 0 && o.RivalScore-o.MateScore > mistakes[i-1].RivalScore-mistakes[i-1].MateScore {
				t.Errorf("mistake %d is %+v", i, o)
			}
		}
		if len(mistakes) != 3 {
			t.Errorf("got %d mistakes", len(mistakes))
		}
	}
	near(t, "off-diagonal mean", matrix.Rank1, sum/6, 1e-12)

	set.View = set.Label
	_, err := IdentifyAcrossViews(t.Context(), set)
	wantError(t, err, "no label appears in two views")
	set.View = nil
	_, err = IdentifyAcrossViews(t.Context(), set)
	wantError(t, err, "two views")
	_, err = IdentifyAgainstView(t.Context(), set, 0)
	wantError(t, err, "two views")
}

func TestRandomGalleries(t *testing.T) {
	set := people(3, 60, 4, 1.2)
	trials := must(IdentifyRandomGalleries(t.Context(), set, PaperTrials, 1))
	if len(trials.Outcomes) != 20*60*3 || trials.Rank1.StandardError == 0 {
		t.Errorf("got %d outcomes and %+v", len(trials.Outcomes), trials.Rank1)
	}
	near(t, "rank-1", trials.Rank1.Mean, must(IdentifyAcrossViews(t.Context(), set)).Rank1, 0.05)
	pool.SetThreads(1)
	defer pool.SetThreads(0)
	if !reflect.DeepEqual(trials, must(IdentifyRandomGalleries(t.Context(), set, PaperTrials, 1))) {
		t.Error("the result depends on the thread count")
	}
	_, err := IdentifyRandomGalleries(t.Context(), people(1, 5, 1, 0), 1, 1)
	wantError(t, err, "no probe has")
	_, err = IdentifyRandomGalleries(t.Context(), set, 0, 1)
	wantError(t, err, "at least 1")
}

func TestMeanOf(t *testing.T) {
	if got := MeanOf([]float64{1, 3}); got != (Estimate{2, 1}) {
		t.Errorf("got %+v", got)
	}
}
