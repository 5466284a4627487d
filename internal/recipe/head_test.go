package recipe

import (
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

func sharpened(s *Settings) {
	small(s)
	s.Sharpen, s.Join = 8, 0
}

func TestSharpenGivesEachClassAnOutput(t *testing.T) {
	const classes = 6
	data := people(1, classes, 12)
	for _, method := range []Method{CRFSME, SME, DCAN} {
		network := mustTrain(t, data, Options{Method: method, Split: SplitNone, Adjust: sharpened}).Network
		if network.Width() != classes {
			t.Fatalf("%s: %d outputs", method, network.Width())
		}
		right := 0
		for v, view := range data.Views {
			path := network.Paths[min(v, len(network.Paths)-1)]
			out := slices.Concat(path.Trunk, path.Branches[0]).Apply(view.X)
			for i, class := range view.Label {
				if out.Row(i)[class] == slices.Max(out.Row(i)) {
					right++
				}
			}
		}
		if rows := model.Rows(data.Views); right < rows*9/10 {
			t.Errorf("%s: %d of %d rows peak at their own class", method, right, rows)
		}
	}
}

func TestSharpenIsTriedOnlyForKnownClasses(t *testing.T) {
	for split, want := range map[Split]bool{SplitRows: true, SplitClasses: false} {
		tried := false
		mustTrain(t, people(1, fewClasses, 4), Options{Split: split, Tried: func(trial Trial) { tried = tried || trial.Settings.Sharpen > 0 }})
		if tried != want {
			t.Errorf("holding out %s: tried is %v", split, tried)
		}
	}
}

func TestSharpenRefusesTooManyClasses(t *testing.T) {
	_, err := Train(t.Context(), people(1, leastHead+1, 1), Options{Split: SplitNone, Adjust: sharpened}, new(fit.Run))
	if err == nil || !strings.Contains(err.Error(), "sharpen takes up to") {
		t.Errorf("got %v", err)
	}
}
