package match

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

func TestMetricsEqualScikitLearn(t *testing.T) {
	var cases []struct {
		Scores, Thresholds []float32
		Same               []bool
		FAR, TAR           []float64
		AUC, Precision     float64
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/metrics.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	for _, c := range cases {
		curve := must(NewROC(c.Scores, c.Same))
		if len(curve.Points) != len(c.FAR) {
			t.Fatalf("got %d points, want %d", len(curve.Points), len(c.FAR))
		}
		for i, p := range curve.Points {
			if p.FAR != c.FAR[i] || p.TAR != c.TAR[i] || i > 0 && p.Threshold != c.Thresholds[i-1] || curve.At(p.Threshold) != p {
				t.Errorf("point %d is %+v", i, p)
			}
		}
		near(t, "AUC", curve.AUC(), c.AUC, 1e-12)

		gallery := Set{X: blas.Wrap(len(c.Scores), 1, c.Scores), Label: make([]int, len(c.Same))}
		for i, same := range c.Same {
			if !same {
				gallery.Label[i] = 1 + i
			}
		}
		probe := Set{X: blas.Wrap(1, 1, []float32{1}), Label: []int{0}}
		near(t, "mAP", must(Identify(t.Context(), probe, gallery)).MAP(), c.Precision, 1e-12)
	}
}

func TestEqualErrorRateAndBestThreshold(t *testing.T) {
	same := []bool{true, true, false, false}
	for _, c := range []struct {
		scores []float32
		eer    float64
		best   float32
	}{
		{[]float32{4, 3, 2, 1}, 0, 2.5},
		{[]float32{4, 2, 3, 1}, 0.5, 3.5},
		{[]float32{4, 2, 2, 1}, 0.25, 3},
		{[]float32{1, 1, 1, 1}, 0.5, above(1)},
		{[]float32{1, 2, 3, 4}, 1, above(4)},
		{[]float32{above(1), 2, 1, 0}, 0, above(1)},
	} {
		curve := must(NewROC(c.scores, same))
		if best := curve.Best(); curve.EER() != c.eer || best.Threshold != c.best || curve.At(c.best) != best {
			t.Errorf("%v: EER %v and %+v, want %v and %v", c.scores, curve.EER(), best, c.eer, c.best)
		}
	}
}

func TestRateAtFAR(t *testing.T) {
	scores, same := []float32{200, 90.5, 0}, []bool{true, true, true}
	for i := range 100 {
		scores, same = append(scores, float32(i+1)), append(same, false)
	}
	curve := must(NewROC(scores, same))
	for far, want := range map[float64][2]int{0.01: {1, 1}, 0.099: {1, 9}, 0.1: {2, 10}, 0.29: {2, 29}} {
		if p := must(curve.AtFAR(far)); [2]int{p.TrueAccepts, p.FalseAccepts} != want {
			t.Errorf("at %v got %+v, want %v", far, p, want)
		}
	}
	_, err := must(NewROC(scores[:23], same[:23])).AtFAR(1e-3)
	wantError(t, err, "0.001", "20 impostor pairs", "at least 1000")
	for _, far := range []float64{0, 1, -1, math.NaN()} {
		_, err = curve.AtFAR(far)
		wantError(t, err, "between 0 and 1")
	}
	_, err = NewROC(scores[:3], same[:3])
	wantError(t, err, "has 3 and 0")
	_, err = NewROC([]float32{1, float32(math.NaN())}, same[:2])
	wantError(t, err, "pair 2 is NaN")
}

// accepts counts, straight from the rows, the pairs that a threshold accepts.
func accepts(set Set, threshold float32) (genuine, impostors int) {
	for i := range set.X.Rows {
		for j := range i {
			if float32(kernels.Dot(set.X.Row(i), set.X.Row(j))) < threshold {
				continue
			}
			if set.Label[i] == set.Label[j] {
				genuine++
			} else {
				impostors++
			}
		}
	}
	return genuine, impostors
}

func TestVerifyCountsEachPairOnce(t *testing.T) {
	for _, count := range []int{20, 700} { // kept one by one, and binned over two slabs
		set := people(1, count, 3, 1)
		for i, v := range set.X.Data {
			set.X.Data[i] = float32(math.Round(float64(v)*1024)) / 1024 // makes every score exact
		}
		curve, rows := must(Verify(t.Context(), set, set)), set.X.Rows
		if curve.Genuine != 3*count || curve.Impostors != rows*(rows-3)/2 {
			t.Errorf("counted %d and %d pairs", curve.Genuine, curve.Impostors)
		}
		for _, p := range []Point{curve.Points[0], must(curve.AtFAR(0.01))} {
			if genuine, impostors := accepts(set, p.Threshold); genuine != p.TrueAccepts || impostors != p.FalseAccepts {
				t.Errorf("%+v really accepts %d and %d", p, genuine, impostors)
			}
		}
		pool.SetThreads(1)
		if !reflect.DeepEqual(curve, must(Verify(t.Context(), set, set))) {
			t.Error("the curve depends on the thread count")
		}
		pool.SetThreads(0)
	}
	set := people(1, 4, 2, 1)
	if curve := must(Verify(t.Context(), set.Select([]int{0, 2}), set)); curve.Genuine != 2 || curve.Impostors != 12 {
		t.Errorf("counted %d and %d pairs", curve.Genuine, curve.Impostors)
	}
	across := must(Verify(t.Context(), set.Select([]int{0, 2, 4, 6}), set.Select([]int{1, 3, 5, 7})))
	if got := must(VerifyAcrossViews(t.Context(), set)); !reflect.DeepEqual(got, across) {
		t.Errorf("across views got %+v, want %+v", got, across)
	}
	_, err := VerifyAcrossViews(t.Context(), people(1, 4, 1, 1))
	wantError(t, err, "two views")
	_, err = Verify(t.Context(), set, Set{})
	wantError(t, err, "empty")
}

func TestCalibrationHoldsOnOtherPeople(t *testing.T) {
	known, others := people(1, 400, 2, 0.7), people(2, 400, 2, 0.7)
	var c Calibration
	stored := must(json.Marshal(must(Calibrate(t.Context(), known, known, 0.05))))
	if err := json.Unmarshal(stored, &c); err != nil || c.Validate() != nil || len(stored) > 16<<10 {
		t.Fatalf("%d bytes: %v, %v", len(stored), err, c.Validate())
	}
	if c.People != 400 || c.Impostors != 800*798/2 || c.FAR > 0.05 || must(c.ForGallery(1)) != c.Threshold {
		t.Errorf("got %+v", c)
	}
	near(t, "FAR", must(Verify(t.Context(), others, others)).At(c.Threshold).FAR, 0.05, 0.003)

	enrolled, strangers := people(3, 50, 1, 0.7), people(4, 4000, 1, 0.7)
	for i := range strangers.Label {
		strangers.Label[i] = -1
	}
	outcomes, _ := Identify(t.Context(), strangers, enrolled)
	threshold := must(c.ForGallery(50))
	passed := outcomes.count(func(o Outcome) bool { return o.RivalScore >= threshold })
	near(t, "share of strangers accepted", share(passed, 4000), 0.046, 0.012)

	strictest, err := c.ForGallery(1e6)
	if _, ok := errors.AsType[*TooFewImpostorsError](err); !ok {
		t.Errorf("got %v", err)
	}
	wantError(t, err, "1000000 rows", "at least 20000000")
	if _, impostors := accepts(known, strictest); impostors != 0 {
		t.Errorf("the strictest threshold accepts %d impostors", impostors)
	}
	slices.Reverse(c.Stricter)
	wantError(t, c.Validate(), "damaged")
}

func TestCalibrationRefusals(t *testing.T) {
	few := people(1, 7, 1, 0)
	if c := must(Calibrate(t.Context(), few, few, 0.1)); c.Genuine != 0 || c.FalseAccepts != 2 {
		t.Errorf("one row a person gave %+v", c)
	}
	_, err := Calibrate(t.Context(), few, few, 1e-3)
	wantError(t, err, "21 impostor pairs", "at least 1000")
	_, err = Calibrate(t.Context(), few, few, 2)
	wantError(t, err, "between 0 and 1")
	one := people(1, 1, 1, 0)
	_, err = Calibrate(t.Context(), one, one, 0.1)
	wantError(t, err, "0 impostor pairs")
}

func TestOpenSet(t *testing.T) {
	outcomes := Outcomes{
		{Rank: 1, MateScore: 0.9, RivalScore: 0.1}, {Rank: 1, MateScore: 0.5, RivalScore: 0.2},
		{Rank: 2, MateScore: 0.8, RivalScore: 0.85}, {RivalScore: 0.6}, {RivalScore: 0.3},
	}
	open := must(outcomes.OpenSet())
	if p := open.At(0.55); open.Simulated || p.TAR != 1.0/3 || p.FAR != 0.5 || must(open.AtFAR(0.5)).TAR != 2.0/3 {
		t.Errorf("got %+v", open.ROC)
	}
	if open = must(outcomes[:3].OpenSet()); !open.Simulated || open.At(0.55).FAR != 1.0/3 {
		t.Errorf("got %+v", open.ROC)
	}
	_, err := outcomes[3:].OpenSet()
	wantError(t, err, "enrolled probe")
}
