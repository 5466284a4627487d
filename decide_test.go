package crossview_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/match/gallery"
)

func enrol(m *crossview.Model, embeddings *dataset.Set) *gallery.Gallery {
	g := gallery.New(m.Fingerprint())
	for i, label := range embeddings.Label {
		if err := g.Add(embeddings.X[0].RowRange(i, i+1), embeddings.Classes[label:label+1], nil); err != nil {
			panic(err)
		}
	}
	return g
}

func TestCalibrationLeavesOutTrainingPeople(t *testing.T) {
	m := train(t, people(0, 30), tiny(crossview.LDA))
	fingerprint, options := m.Fingerprint(), crossview.CalibrateOptions{FAR: 0.01}
	if _, err := m.Calibrate(t.Context(), people(0, 30), options); !errors.Is(err, crossview.ErrTrainingPeople) || m.Calibration() != nil {
		t.Errorf("got %v", err)
	}
	options.NewPeople = true
	if c := must(m.Calibrate(t.Context(), people(0, 30), options)); c.People != 30 {
		t.Errorf("calibrated on %d people", c.People)
	}
	var note string
	options.NewPeople, options.Note = false, func(message string) { note = message }
	want := must(m.Calibrate(t.Context(), people(20, 50), options))
	if want.People != 40 || !strings.Contains(note, "40 rows of 10 people") {
		t.Errorf("calibrated on %d people, with the note %q", want.People, note)
	}

	path, content := save(t, m)
	loaded := must(crossview.Load(path))
	if loaded.Calibration().Point != want.Point || loaded.Fingerprint() != fingerprint || !loaded.TrainedOn("p29") || loaded.TrainedOn("p30") {
		t.Error("the file lost the threshold, the fingerprint or the people")
	}
	if strings.Contains(content, `"p29`) {
		t.Error("the file names the people of training")
	}
}

func TestCalibratedRateHoldsOnOtherPeople(t *testing.T) {
	m, others := train(t, people(0, 30), tiny(crossview.LDA)), people(1000, 200)
	c := must(m.Calibrate(t.Context(), people(100, 200), crossview.CalibrateOptions{FAR: 0.01}))
	set := match.Set{X: embed(t, m, others), Label: others.Label}
	if far := must(match.Verify(t.Context(), set, set)).At(c.Threshold).FAR; math.Abs(far-0.01) > 0.003 {
		t.Errorf("the false accept rate is %g", far)
	}
}

func TestCalibrationAgainstAView(t *testing.T) {
	m, options := train(t, people(0, 30), tiny(crossview.LDA)), crossview.CalibrateOptions{FAR: 0.1, GalleryView: "front"}
	if c := must(m.Calibrate(t.Context(), people(100, 10), options)); c.Genuine != 40 || c.Impostors != 360 {
		t.Errorf("%d and %d pairs", c.Genuine, c.Impostors)
	}
	options.GalleryView = "top"
	_, err := m.Calibrate(t.Context(), people(100, 10), options)
	wantError(t, err, `"top"`, `"front", "side"`)
	_, err = m.Calibrate(t.Context(), people(100, 2), crossview.CalibrateOptions{FAR: 1e-3})
	wantError(t, err, "1000")
}

func TestOnlyACalibratedModelDecides(t *testing.T) {
	m := train(t, people(0, 30), tiny(crossview.LDA))
	g := enrol(m, must(m.EncodeSet(t.Context(), people(100, 3).Subset([]int{0, 4}))))
	probes := embed(t, m, people(100, 3).Subset([]int{5, 9})) // p101, and a stranger
	check := func(known, unknown, same, different crossview.Decision, person string) {
		t.Helper()
		answers := must(m.Identify(t.Context(), g, probes, 10))
		if a := answers[0]; a.Decision != known || a.Person != person || len(a.Candidates) != 2 || a.Candidates[0].Person != "p101" {
			t.Errorf("an enrolled person got %+v", a)
		}
		if a := answers[1]; a.Decision != unknown || a.Person != "" {
			t.Errorf("a stranger got %+v", a)
		}
		if a, b := m.Verify(probes.Row(0), probes.Row(0)), m.Verify(probes.Row(0), probes.Row(1)); a.Decision != same || b.Decision != different || b.Score >= a.Score {
			t.Errorf("the verdicts are %+v and %+v", a, b)
		}
	}
	check("", "", "", "", "")
	must(m.Calibrate(t.Context(), people(200, 100), crossview.CalibrateOptions{FAR: 1e-3}))
	check(crossview.Known, crossview.Unknown, crossview.Same, crossview.Different, "p101")

	other := train(t, people(1, 30), tiny(crossview.LDA))
	_, err := other.Identify(t.Context(), g, probes, 1)
	wantError(t, err, m.Fingerprint(), other.Fingerprint())
	_, err = m.Identify(t.Context(), gallery.New(m.Fingerprint()), probes, 1)
	wantError(t, err, "empty")
	_, err = m.Identify(t.Context(), g, probes, 0)
	wantError(t, err, "at least 1")
}
