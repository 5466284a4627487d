package recipe

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/linear"
)

// crowd returns a row for each class. Every fourth lies in a crowd along the first axis.
func crowd(seed uint64, classes int) []model.Samples {
	x := modeltest.Gaussian(rand.New(rand.NewPCG(seed, 0)), classes, 64, 0, 1)
	for row := 0; row < classes; row += 4 {
		x.Row(row)[0] += 8
	}
	return []model.Samples{{X: x, Label: lists.Span(0, classes)}}
}

func mustEmbed(t *testing.T, network *model.Network, views []model.Samples) match.Set {
	t.Helper()
	set, err := embed(network, views)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// crowdExcess is how far the scores within the crowd lie above those outside it,
// as a share of the latter's distance from 1.
func crowdExcess(x blas.Matrix) float64 {
	var inside, outside []float64
	for row := 0; row+5 < x.Rows; row += 4 {
		inside, outside = append(inside, kernels.Dot(x.Row(row), x.Row(row+4))), append(outside, kernels.Dot(x.Row(row+1), x.Row(row+5)))
	}
	return (mean(inside) - mean(outside)) / (1 - mean(outside))
}

func TestCohortMarksDownNewRowsInACrowd(t *testing.T) {
	training, strangers := crowd(1, 600), crowd(2, 400)
	network := linear.Network(training)
	last := crowdExcess(mustEmbed(t, network, strangers).X)
	for _, strength := range []float64{0.5, 1} {
		network.Lift = nil
		if err := liftByCohort(t.Context(), network, training, strength); err != nil {
			t.Fatal(err)
		}
		excess := crowdExcess(mustEmbed(t, network, strangers).X)
		if excess > last-0.02 {
			t.Errorf("at strength %g the crowd's excess is %.3f, after %.3f", strength, excess, last)
		}
		last = excess
	}
}

func TestCohortHoldsNoTrainingRow(t *testing.T) {
	training := crowd(1, 100)
	pool := mustEmbed(t, linear.Network(training), training)
	members, _, err := blend(t.Context(), pool)
	if err != nil {
		t.Fatal(err)
	}
	if nearest := slices.Max(model.Stack{{Weights: pool.X}}.Apply(members).Data); nearest > 0.95 {
		t.Errorf("a member has a cosine of %.2f with a training row", nearest)
	}
}

func TestCohortSurvivesEqualRows(t *testing.T) {
	training := crowd(1, 20)
	for row := range training[0].X.Rows {
		copy(training[0].X.Row(row), training[0].X.Row(0))
	}
	network := linear.Network(training)
	if err := liftByCohort(t.Context(), network, training, 1); err != nil {
		t.Fatal(err)
	}
	if row := mustEmbed(t, network, crowd(2, 1)).X.Row(0); math.Abs(kernels.Dot(row, row)-1) > 1e-5 {
		t.Errorf("got %v", row)
	}
}

func TestCohortIsTheDefaultForFewNewClasses(t *testing.T) {
	for _, c := range []struct {
		method  Method
		split   Split
		classes int
		want    bool
	}{
		{CRFSME, SplitAuto, 8, true}, {DCAN, SplitAuto, 8, true}, {SME, SplitNone, 8, true},
		{CRFSME, SplitRows, 8, false}, {DCAN, SplitClasses, 7, false}, {BestLinear, SplitAuto, 8, false},
	} {
		result := mustTrain(t, people(1, c.classes, 8), Options{Method: c.method, Split: c.split})
		if got := len(result.Network.Lift) > 0; got != c.want || got != (result.Settings.Cohort > 0) {
			t.Errorf("%+v: the network has a lift: %v; the setting is %g", c, got, result.Settings.Cohort)
		}
	}
}

func TestCohortMustEarnItsPlaceAmongManyClasses(t *testing.T) {
	var strengths []float64
	mustTrain(t, people(1, fewClasses, 4), Options{Tried: func(trial Trial) { strengths = append(strengths, trial.Settings.Cohort) }})
	if strengths = slices.Compact(strengths); !slices.Equal(strengths, []float64{0, 0.5, 1}) {
		t.Errorf("tried %v", strengths)
	}
}

func TestCohortRefusesTooFewClasses(t *testing.T) {
	options := Options{Method: LDA, Split: SplitNone, Adjust: func(s *Settings) { s.Cohort = 1 }}
	_, err := Train(t.Context(), people(1, blendedClasses, 8), options, new(fit.Run))
	if err == nil || !strings.Contains(err.Error(), "a cohort needs more than") {
		t.Errorf("got %v", err)
	}
}
