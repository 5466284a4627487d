package crossview_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/heads"
	"github.com/crossview-ml/crossview/kernels"
)

func TestEveryMethodTrainsSavesAndEncodes(t *testing.T) {
	training, test := people(0, 30), people(100, 10)
	for _, method := range crossview.Methods() {
		t.Run(string(method), func(t *testing.T) {
			options := tiny(method)
			options.Preset, options.Split = crossview.Default, ""
			m := train(t, training, options)
			path, _ := save(t, m)
			loaded := must(crossview.Load(path))
			if loaded.Fingerprint() != m.Fingerprint() || loaded.Summary() != nil || loaded.Info().Method != method {
				t.Errorf("loading gave another model: %+v", loaded.Info())
			}
			batch := embed(t, m, test)
			wantClose(t, embed(t, loaded, test).Data, batch.Data)
			for i := range test.Len() {
				row := must(loaded.EncodeRow(nil, test.Row(i), test.Views[test.View[i]]))
				wantClose(t, row, batch.Row(i))
				wantClose(t, []float32{float32(kernels.Dot(row, row))}, []float32{1})
			}
			if got := rank1(t, m, test); got < 0.8 && method != crossview.PCA {
				t.Errorf("rank-1 on unseen people is %g", got)
			}
			if s := m.Summary(); s.Validation == nil || s.Validation.Input == nil || s.Rows != 120 || s.Classes != 30 || s.Stop == "" {
				t.Errorf("the summary is %s", must(json.Marshal(s)))
			}
		})
	}
}

func TestSummaryTracesTheFit(t *testing.T) {
	s := train(t, people(0, 30), tiny(crossview.CRFSME)).Summary()
	if len(s.Trace) != 20 || s.Evaluations < 20 || s.Stop != "iteration limit" || !slices.Equal(s.Components[:1], []int{12}) {
		t.Fatalf("the summary is %s", must(json.Marshal(s)))
	}
	for i, point := range s.Trace[1:] {
		if before := s.Trace[i]; point.Loss > before.Loss || point.Seconds < before.Seconds {
			t.Errorf("%+v follows %+v", point, before)
		}
	}
	if last := s.Trace[19]; last.Loss != s.Loss || last.Seconds > s.FitSeconds {
		t.Errorf("the trace ends at %+v, and the fit at %g after %g s", last, s.Loss, s.FitSeconds)
	}
}

func TestDCANHasAModelForEachLayer(t *testing.T) {
	set := people(0, 30)
	m := train(t, set, tiny(crossview.DCAN))
	layers := m.Summary().Layers
	if len(layers) != 3 {
		t.Fatalf("%d layers", len(layers))
	}
	wantClose(t, embed(t, layers[2], set).Data, embed(t, m, set).Data)
}

func TestSameSeedGivesSameFileOnAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	defer crossview.SetThreads(0)
	set := heads.Render(heads.Options{Identities: 16, Yaws: []int{-30, 0, 30}, Size: 8})
	held := heads.Render(heads.Options{Identities: 4, Yaws: []int{-30, 0}, Size: 8, Seed: 1})
	for _, method := range []crossview.Method{crossview.CRFSME, crossview.DCAN, crossview.MvDA} {
		file := func(threads int, seed uint64) string {
			crossview.SetThreads(threads)
			_, content := save(t, train(t, set, crossview.Options{Method: method, Seed: seed, Adjust: shrink, Validation: held}))
			return content
		}
		if one := file(1, 1); one != file(3, 1) {
			t.Errorf("%s depends on the thread count", method)
		} else if one == file(1, 2) {
			t.Errorf("%s ignores the seed", method)
		}
	}
}

func TestTrainingLeavesTheSetAlone(t *testing.T) {
	set := people(0, 20)
	train(t, set, tiny(crossview.SME))
	if fresh := people(0, 20); !slices.Equal(set.X[0].Data, fresh.X[0].Data) || !slices.Equal(set.Label, fresh.Label) {
		t.Error("the set has changed")
	}
}

func TestOffsetAndScaleDoNotChangeMatches(t *testing.T) {
	for _, change := range [][2]float32{{10_000, 1}, {0, 1e6}, {0, 1e-6}} {
		training, test := people(0, 30), people(100, 10)
		for _, values := range [][]float32{training.X[0].Data, test.X[0].Data} {
			for i := range values {
				values[i] = change[0] + change[1]*values[i]
			}
		}
		if got := rank1(t, train(t, training, crossview.Options{Adjust: shrink}), test); got != 1 {
			t.Errorf("with the offset and scale %v, rank-1 is %g", change, got)
		}
	}
}

func TestSmallAndUnevenSetsTrain(t *testing.T) {
	set := people(0, 12)
	for name, rows := range map[string][]int{
		"five rows":                     {0, 2, 4, 6, 7},
		"a class of one row":            {0, 1, 2, 3, 4, 5, 6, 7, 8},
		"one row a person in each view": {0, 2, 4, 6, 8, 10, 12, 14, 16, 18},
		"a view without rows":           {0, 1, 4, 5, 8, 9},
	} {
		for _, method := range []crossview.Method{crossview.CRFSME, crossview.SME, crossview.DCAN, crossview.LDA} {
			if method == crossview.DCAN && name == "a view without rows" {
				continue
			}
			m, err := crossview.Train(t.Context(), set.Subset(rows), crossview.Options{Method: method, Adjust: shrink})
			if err != nil {
				t.Errorf("%s, %s: %v", name, method, err)
			} else if kept := m.Info().Components; len(kept) == 0 || kept[0] >= len(rows) {
				t.Errorf("%s, %s: kept %v components", name, method, kept)
			}
		}
	}
}

func TestTrainRefuses(t *testing.T) {
	set := people(0, 10)
	unlabelled, withNaN, renamed, noViews := *set, people(0, 10), *set, *set
	unlabelled.Label, renamed.Views, noViews.View = nil, []string{"left", "right"}, nil
	withNaN.Row(4)[2] = float32(math.NaN())
	images := heads.Render(heads.Options{Identities: 2, Size: 8})
	for want, c := range map[string]struct {
		set     *dataset.Set
		options crossview.Options
	}{
		"no data":                 {},
		"no labels":               {set: &unlabelled},
		"at least two classes":    {set: set.Subset([]int{0, 1, 2})},
		"no class has two rows":   {set: set.Subset([]int{0, 4, 8})},
		"row 5, column 3":         {set: withNaN},
		`method "svm"`:            {set, crossview.Options{Method: "svm"}},
		`preset "fast"`:           {set, crossview.Options{Preset: "fast"}},
		`split "half"`:            {set, crossview.Options{Split: "half"}},
		"not both":                {set, crossview.Options{Split: crossview.SplitRows, Validation: set}},
		"negative":                {set, crossview.Options{Tune: -1}},
		"needs a checkpoint":      {set, crossview.Options{Resume: true}},
		"only sme":                {set, crossview.Options{ReferenceView: "front"}},
		"hidden":                  {set, crossview.Options{Adjust: func(s *crossview.Settings) { s.SME.Hidden = 0 }}},
		"not images":              {set, crossview.Options{Features: must(face.Parse("hog"))}},
		`views are "front"`:       {set, crossview.Options{Method: crossview.SME, ReferenceView: "top"}},
		`among "left", "right"`:   {&renamed, crossview.Options{Method: crossview.SME}},
		"cannot share":            {apart(set, 5), crossview.Options{SharedSpace: true}},
		`has the view "left"`:     {set, crossview.Options{Validation: &renamed}},
		"it has no views":         {set, crossview.Options{Validation: &noViews}},
		"its rows have 5 values":  {set, crossview.Options{Validation: apart(set, 5)}},
		"it holds images":         {set, crossview.Options{Validation: images}},
		"validation set: the row": {set, crossview.Options{Validation: &unlabelled}},
	} {
		_, err := crossview.Train(t.Context(), c.set, c.options)
		wantError(t, err, want)
	}
}

func TestJobThatCannotFitIsRefusedAtTheStart(t *testing.T) {
	wide := must(dataset.New(blas.New(4, 500_000), []string{"a", "a", "b", "b"}, nil))
	options := tiny(crossview.CRFSME)
	options.Adjust = func(s *crossview.Settings) { s.PCA, s.SME.Encoders, s.SME.Hidden = 0, 1000, 1000 }
	_, err := crossview.Train(t.Context(), wide, options)
	wantError(t, err, "4 rows of 500000 values needs", "is available", "lower the encoders")
}

func TestValidationRowsAreMatchedByView(t *testing.T) {
	options := crossview.Options{Method: crossview.MvDA, Validation: people(100, 10)}
	want := train(t, people(0, 30), options).Info().Validation
	reversed := people(100, 10)
	slices.Reverse(reversed.Views)
	for i := range reversed.View {
		reversed.View[i] = 1 - reversed.View[i]
	}
	options.Validation = reversed
	if got := train(t, people(0, 30), options).Info().Validation; got.Model != want.Model || got.Rows != 40 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// stopAt returns a context that ends at a step of the run, and options that keep a checkpoint.
func stopAt(t *testing.T, options crossview.Options, steps int) (context.Context, crossview.Options) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	options.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	options.Progress = func(crossview.Progress) {
		if steps--; steps == 0 {
			cancel()
		}
	}
	return ctx, options
}

func TestStoppedRunResumes(t *testing.T) {
	set := people(0, 30)
	whole := train(t, set, tiny(crossview.CRFSME)).Summary()
	ctx, options := stopAt(t, tiny(crossview.CRFSME), 12)
	_, err := crossview.Train(ctx, set, options)
	if stopped, ok := errors.AsType[*crossview.StoppedError](err); !ok || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	} else {
		wantError(t, stopped, options.Checkpoint)
	}

	options.Resume = true
	_, err = crossview.Train(t.Context(), people(1, 30), options)
	wantError(t, err, "other data")
	other := options
	other.Seed++
	_, err = crossview.Train(t.Context(), set, other)
	wantError(t, err, "other settings")

	resumed := train(t, set, options).Summary()
	if len(resumed.Trace) != 8 || resumed.Trace[0].Loss > whole.Trace[11].Loss {
		t.Errorf("after 12 of 20 steps and a loss of %g, the run went on with %+v", whole.Trace[11].Loss, resumed.Trace)
	}
}

func TestEveryRecipeResumes(t *testing.T) {
	set := people(0, 30)
	for _, method := range []crossview.Method{crossview.CRFSME, crossview.DCAN} {
		ctx, options := stopAt(t, crossview.Options{Method: method, Adjust: shrink}, 2)
		if _, err := crossview.Train(ctx, set, options); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: got %v", method, err)
		}
		options.Resume = true
		if got := rank1(t, train(t, set, options), people(100, 10)); got < 0.8 {
			t.Errorf("%s: rank-1 is %g", method, got)
		}
	}
}

func TestTimerSavesCheckpoints(t *testing.T) {
	set, options := people(0, 10), tiny(crossview.CRFSME)
	var notes []string
	options.Checkpoint, options.CheckpointEvery, options.Resume = filepath.Join(t.TempDir(), "c"), time.Nanosecond, true
	options.Note = func(message string) { notes = append(notes, message) }
	first := train(t, set, options)
	if again := train(t, set, options); again.Fingerprint() != first.Fingerprint() || len(again.Summary().Trace) != 0 {
		t.Error("the last checkpoint did not hold the finished run")
	}
	options.Resume = false
	train(t, set, options)
	if len(notes) != 2 || !strings.Contains(notes[0], "no checkpoint") || !strings.Contains(notes[1], "unfinished run") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestCheckpointNeverReplacesAnotherFile(t *testing.T) {
	set, options := people(0, 10), tiny(crossview.LDA)
	path, content := save(t, train(t, set, options))
	options.Checkpoint, options.CheckpointEvery = path, time.Nanosecond
	_, err := crossview.Train(t.Context(), set, options)
	if wantError(t, err, "not a checkpoint"); string(must(os.ReadFile(path))) != content {
		t.Error("the file has changed")
	}
}

func TestImportPullsInNothingHeavy(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	packages := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	for _, heavy := range []string{"gonum.org/v1/plot", "parquet", "onnxruntime", "cobra"} {
		if strings.Contains(packages, heavy) {
			t.Errorf("the package depends on %s", heavy)
		}
	}
}

func TestLBPWithoutViewsIsMirrorAveraged(t *testing.T) {
	withViews := heads.Render(heads.Options{Identities: 2, Size: 8})
	plain := *withViews
	plain.View, plain.Views = nil, nil
	lbp := must(face.Parse("lbp"))
	if !(crossview.Options{Features: lbp}).FeaturesFor(&plain).MirrorAverage {
		t.Error("it is not")
	}
	for i, f := range []face.Settings{
		crossview.Options{Features: lbp}.FeaturesFor(withViews),
		crossview.Options{Features: lbp, Preset: crossview.Paper}.FeaturesFor(&plain),
		crossview.Options{Features: lbp, NoMirrorAverage: true}.FeaturesFor(&plain),
		crossview.Options{}.FeaturesFor(&plain),
	} {
		if f.MirrorAverage {
			t.Errorf("so is case %d", i)
		}
	}
}
