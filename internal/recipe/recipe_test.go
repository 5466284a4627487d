package recipe

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

// people returns two views of each person, in which strong noise on half of the
// features hides who it is. Each seed has other people.
func people(seed uint64, classes, each int) Data {
	const width = 12
	rng := rand.New(rand.NewPCG(seed, 0))
	d := Data{Views: make([]model.Samples, 2), Frontal: blas.New(classes, 3)}
	for v := range d.Views {
		d.Views[v].X = blas.New(classes*each, width)
	}
	for class := range classes {
		for j := range width {
			who := rng.NormFloat64()
			d.Frontal.Row(class)[j%3] = float32(1 / (1 + math.Exp(-who)))
			for v := range d.Views {
				for i := range each {
					d.Views[v].X.Row(class*each + i)[j] = float32(who + float64(3*v) + rng.NormFloat64()*(0.1+float64(j%2)*4))
				}
			}
		}
		for v := range d.Views {
			d.Views[v].Label = append(d.Views[v].Label, slices.Repeat([]int{class}, each)...)
		}
	}
	return d
}

// small keeps the tests quick, and leaves the search its choices.
func small(s *Settings) {
	s.SME.Encoders, s.SME.Hidden, s.SME.Outputs = 2, 16, 8
	s.SME.Warmup, s.SME.Iterations = min(s.SME.Warmup, 30), min(s.SME.Iterations, 10)
	s.DCAN.Iterations, s.DCAN.JointIterations = min(s.DCAN.Iterations, 10), min(s.DCAN.JointIterations, 5)
}

func mustTrain(t *testing.T, data Data, options Options) *Result {
	t.Helper()
	if options.Adjust == nil {
		options.Adjust = small
	}
	result, err := Train(t.Context(), data, options, new(fit.Run))
	if err != nil {
		t.Fatalf("%s, %s: %v", options.Method, options.Preset, err)
	}
	if err := result.Network.Validate(); err != nil {
		t.Fatalf("%s: %v", options.Method, err)
	}
	return result
}

func rank1(t *testing.T, network *model.Network, data Data) float64 {
	t.Helper()
	scores, err := identify(t.Context(), network, data.Views)
	if err != nil {
		t.Fatal(err)
	}
	return scores.score().Rank1
}

func TestDefaultsBeatTheInputOnUnseenPeople(t *testing.T) {
	train, test := people(1, 30, 3), people(2, 30, 3)
	for _, method := range Methods {
		result := mustTrain(t, train, Options{Method: method})
		v, got := result.Validation, rank1(t, result.Network, test)
		if v == nil || v.Split != SplitClasses || method.neural() && v.Linear.Rank1 < 0.9 || v.Input.Rank1 > 0.6 {
			t.Fatalf("%s: validation %+v", method, v)
		}
		if unsupervised := method == PCA || method == PLS; !unsupervised && got < 0.85 {
			t.Errorf("%s: rank-1 %.2f", method, got)
		}
		if (len(result.Network.Decoder) > 0) != (method == SME) || (len(result.Layers) > 0) != (method == DCAN) {
			t.Errorf("%s: wrong extra stacks", method)
		}
	}
}

func TestPaperPresetsChooseNothing(t *testing.T) {
	data := people(1, 10, 2)
	for _, method := range Methods {
		options := Options{Method: method, Preset: Paper, Adjust: small}
		result := mustTrain(t, data, options)
		if result.Validation != nil || result.Settings.key() != FirstGuess(data, options).key() || result.Components[0] != 12 {
			t.Errorf("%s: %+v", method, result)
		}
	}
	if result := mustTrain(t, data, Options{Preset: Paper, Split: SplitRows}); result.Validation.Split != SplitRows || result.Network.Parts != 2 {
		t.Errorf("asked to validate: %+v", result)
	}
}

func TestSeparateSpacesAndOneRowPerView(t *testing.T) {
	for _, each := range []int{1, 8} {
		data := people(1, 24, each)
		data.Separate, data.Views[1].X = true, data.Views[1].X.ColRange(0, 9)
		for _, method := range []Method{CRFSME, DCAN, BestLinear} {
			result := mustTrain(t, data, Options{Method: method})
			if got := rank1(t, result.Network, data); got < 0.7 || result.Validation.Input != nil {
				t.Errorf("%s with %d rows each: rank-1 %.2f on its own rows", method, each, got)
			}
		}
	}
	data := people(1, 24, 2)
	data.Separate = true
	if _, err := Train(t.Context(), data, Options{Method: PCA}, new(fit.Run)); err == nil {
		t.Error("PCA across feature spaces gave no error")
	}
}

func TestOffsetAndScaleChangeNoMatch(t *testing.T) {
	want := rank1(t, mustTrain(t, people(1, 20, 3), Options{}).Network, people(2, 20, 3))
	for _, change := range [][2]float32{{1, 1e4}, {1e6, 0}, {1e-6, 0}} {
		train, test := people(1, 20, 3), people(2, 20, 3)
		for _, view := range append(train.Views, test.Views...) {
			for i, v := range view.X.Data {
				view.X.Data[i] = v*change[0] + change[1]
			}
		}
		if got := rank1(t, mustTrain(t, train, Options{}).Network, test); math.Abs(got-want) > 0.02 {
			t.Errorf("times %g plus %g: rank-1 %.3f, want %.3f", change[0], change[1], got, want)
		}
	}
}

func TestTooFewRowsTrainWithoutValidation(t *testing.T) {
	data := people(1, 2, 1)
	if result := mustTrain(t, data, Options{}); result.Validation != nil {
		t.Errorf("validation %+v", result.Validation)
	}
	if _, err := Train(t.Context(), data, Options{Split: SplitClasses}, new(fit.Run)); !errors.Is(err, errNoMates) {
		t.Errorf("got %v", err)
	}
}

func TestFoldsHoldOutWhatTheySay(t *testing.T) {
	data := people(1, 12, 9)
	data.Mirrored = []int{20, 0}
	type place struct{ class, view, row int }
	origin := map[float32]place{}
	for v, view := range data.Views {
		for row, class := range view.Label {
			origin[view.X.Row(row)[0]] = place{class, v, row}
		}
	}
	for _, split := range []Split{SplitClasses, SplitRows} {
		folds := makeFolds(data, split, maxFolds, 0)
		if len(folds) != maxFolds {
			t.Fatalf("%s: %d folds", split, len(folds))
		}
		for _, f := range folds {
			rows, classes := map[place]bool{}, map[int]bool{}
			for _, view := range f.data.Views {
				for i, label := range view.Label {
					p := origin[view.X.Row(i)[0]]
					rows[p], classes[p.class] = true, true
					if split == SplitRows && data.mirrored(p.view, p.row) || f.data.Frontal.Row(label)[0] != data.Frontal.Row(p.class)[0] {
						t.Fatalf("%s: trains on %+v", split, p)
					}
				}
			}
			for _, view := range f.heldOut {
				for i := range view.Label {
					if p := origin[view.X.Row(i)[0]]; rows[p] || data.mirrored(p.view, p.row) || split == SplitClasses && classes[p.class] {
						t.Fatalf("%s: holds out %+v", split, p)
					}
				}
			}
		}
	}
}

func TestSampleKeepsClassesWorthLearningFrom(t *testing.T) {
	for _, shape := range [][2]int{{3, 500}, {300, 5}, {60, 25}} {
		got := profileOf(people(1, shape[0], shape[1]).sample(500, 0))
		if got.rows < 400 || got.rows > 625 || got.rows < 10*got.classes || got.classes < min(shape[0], 40) {
			t.Errorf("%d classes of %d rows became %+v", shape[0], 2*shape[1], got)
		}
	}
}

func TestOnlyAGainAboveItsErrorCounts(t *testing.T) {
	base, steady, lucky := newTally(), newTally(), newTally()
	for g := range tallyGroups {
		base.probes()[g], steady.probes()[g], lucky.probes()[g] = 10, 10, 10
		base.precision()[g], steady.precision()[g], lucky.precision()[g] = 5, 5.1, float32(3.3+4*float64(g%2))
	}
	if !steady.beats(base) || lucky.beats(base) || lucky.score().MAP < steady.score().MAP || base.beats(base) {
		t.Error("wrong verdict")
	}
}

func TestAResumedSearchRepeatsNothing(t *testing.T) {
	data, options := people(1, 16, 2), Options{Adjust: small, Validation: people(2, 10, 2).Views}
	want := mustTrain(t, data, options)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := &fit.Run{Progress: func(p fit.Progress) {
		if p.Stage == "warm-up" && p.Step == 3 {
			cancel()
		}
	}}
	if _, err := Train(ctx, data, options, run); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	run.Progress = func(p fit.Progress) {
		if strings.HasPrefix(p.Stage, "trying") {
			t.Fatalf("repeated %q", p.Stage)
		}
	}
	if got, err := Train(t.Context(), data, options, run); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the resumed run differs (%v)", err)
	}
}

func TestTuneTriesMoreAndKeepsWhatIsFixed(t *testing.T) {
	for _, method := range []Method{CRFSME, DCAN, LDA} {
		var plain, tuned []Trial
		options := Options{Method: method, Adjust: func(s *Settings) { small(s); s.Whitening = 0.25 }}
		options.Tried = func(trial Trial) { plain = append(plain, trial) }
		mustTrain(t, people(1, 16, 2), options)
		options.Tune, options.Tried = 400*time.Millisecond, func(trial Trial) { tuned = append(tuned, trial) }
		result := mustTrain(t, people(1, 16, 2), options)
		if len(tuned) < len(plain) || result.Settings.Whitening != 0.25 {
			t.Errorf("%s: %d trials against %d, whitening %g", method, len(tuned), len(plain), result.Settings.Whitening)
		}
		for _, trial := range tuned[len(plain):] {
			if !strings.Contains(trial.Change, "=") || !strings.Contains(trial.Change, "folds") || trial.Settings.Whitening != 0.25 {
				t.Errorf("%s tried %q", method, trial.Change)
			}
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Settings){
		"pca":       func(s *Settings) { s.PCA = -1 },
		"whitening": func(s *Settings) { s.Whitening = math.NaN() },
		"join":      func(s *Settings) { s.Join = 1 },
		"feed":      func(s *Settings) { s.Feed = "raw" },
		"head":      func(s *Settings) { s.Head.Method = CCA },
		"ridge":     func(s *Settings) { s.Projection.Ridge = math.Inf(1) },
		"hidden":    func(s *Settings) { s.SME.Hidden = 0 },
	} {
		if _, err := Train(t.Context(), people(1, 4, 2), Options{Adjust: spoil}, new(fit.Run)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFinishingAxesReuseTheLearnedLayers(t *testing.T) {
	options, fits := Options{Adjust: small}, 0
	f, first := &fitter{data: people(1, 10, 2)}, FirstGuess(people(1, 10, 2), options)
	for _, change := range slices.Concat(new(search).finishingAxes(CRFSME)...) {
		s, run := first, new(fit.Run)
		change(&s)
		if _, err := f.fitWhole(t.Context(), options.finish(s), run); err != nil {
			t.Fatal(err)
		}
		if run.Evaluations > 0 {
			fits++
		}
	}
	if fits != 1 {
		t.Errorf("the encoders were trained %d times", fits)
	}
}

func TestRootIsChosenForSquaredFeatures(t *testing.T) {
	// Noise that is shared by two features cancels only on their own scale.
	squares := func(seed uint64) Data {
		d, rng := people(seed, 60, 3), rand.New(rand.NewPCG(seed, 1))
		for _, view := range d.Views {
			for i := range view.X.Rows {
				row := view.X.Row(i)
				for j := 0; j < len(row); j += 2 {
					noise := 8 + 50*rng.Float32()
					row[j], row[j+1] = (noise+row[j])*(noise+row[j]), noise*noise
				}
			}
		}
		return d
	}
	for _, method := range []Method{BestLinear, CRFSME, DCAN} {
		result := mustTrain(t, squares(1), Options{Method: method})
		plain := mustTrain(t, squares(1), Options{Method: method, Adjust: func(s *Settings) { small(s); s.Root = false }})
		if got, without := rank1(t, result.Network, squares(2)), rank1(t, plain.Network, squares(2)); !result.Settings.Root || got < without+0.2 {
			t.Errorf("%s: root %v, rank-1 %.2f, and %.2f without it", method, result.Settings.Root, got, without)
		}
	}
	mustTrain(t, people(1, 20, 3), Options{Method: BestLinear, Tried: func(trial Trial) {
		if trial.Settings.Root {
			t.Error("a root was tried on negative values")
		}
	}})
}
