package match

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/kernels"
)

// album is a generated data set.
type album struct {
	names, labels []string
	x             blas.Matrix
}

// render gives each row its person's centre plus noise.
func (a *album) render(noise float32) {
	rowsOf, _ := groups(a.labels)
	centres := unitRows(1, len(rowsOf), 24)
	a.x = unitRows(2, len(a.names), 24)
	for person, rows := range rowsOf {
		for _, row := range rows {
			kernels.Scale(a.x.Row(row), noise, a.x.Row(row))
			kernels.Axpy(a.x.Row(row), 1, centres.Row(person))
		}
	}
}

func (a *album) encoder(parts int) Encoder {
	return Encoder{Parts: parts, Embed: func(_ context.Context, rows []int) (blas.Matrix, error) { return a.x.Gather(rows), nil }}
}

// photos returns three folds of 60 people, of whom every fifth has six images
// and the others two.
func photos(format string) (*PairList, *album) {
	a, text := &album{}, "3\t60\n"
	for fold := range 3 {
		var matched, mismatched string
		for i := range 60 {
			person := fmt.Sprintf("P.%d_%d", fold, i)
			matched += fmt.Sprintf("%s\t1\t2\n", person)
			mismatched += fmt.Sprintf("%s\t1\tP.%d_%d\t2\n", person, fold, (i+7)%60)
			for n := 1; n <= 2 || i%5 == 0 && n <= 6; n++ {
				a.names, a.labels = append(a.names, fmt.Sprintf(format, person, n)), append(a.labels, person)
			}
		}
		text += matched + mismatched
	}
	a.render(0.5)
	return must(readPairs(text)), a
}

// film returns the given number of frames for each video of a list.
func film(list *PairList, frames func(Item) int) *album {
	a, seen := &album{}, map[Item]bool{}
	for _, pair := range list.Pairs {
		for _, item := range []Item{pair.A, pair.B} {
			for frame := frames(item); frame > 0 && !seen[item]; frame-- {
				a.names = append(a.names, fmt.Sprintf("frames/%s/%d.%d.jpg", list.Name(item), item.Number, frame))
				a.labels = append(a.labels, item.Person)
			}
			seen[item] = true
		}
	}
	a.render(2)
	return a
}

// checkApart fails if anybody who is trained on is in the tuning or test pairs.
func checkApart(t *testing.T, f *Fold) {
	t.Helper()
	trained := map[string]bool{}
	for _, row := range f.Train {
		trained[f.roster.items[row].Person] = true
	}
	for _, pair := range slices.Concat(f.tuning, f.test) {
		if trained[pair.A.canonical().Person] || trained[pair.B.canonical().Person] {
			t.Fatalf("fold %d trains on someone in %+v", f.Number, pair)
		}
	}
}

func TestImageProtocol(t *testing.T) {
	for _, format := range []string{"%s_%04d", "lfw/%[1]s/%[1]s_%04[2]d.jpg", `C:\faces\%s\%d.PNG`} {
		list, a := photos(format)
		for _, labels := range [][]string{a.labels, nil} {
			p := must(NewProtocol(list, a.names, labels, ProtocolOptions{}))
			v := must(p.Run(t.Context(), func(_ context.Context, f *Fold) (Encoder, error) {
				checkApart(t, f)
				if len(f.Train) != 24*6 || slices.Max(f.Label) != 23 {
					t.Errorf("%s: trains on %d rows", format, len(f.Train))
				}
				return Encoder{Embed: func(_ context.Context, rows []int) (blas.Matrix, error) {
					if len(rows) != 2*(60+96) || slices.ContainsFunc(rows, func(row int) bool { return slices.Contains(f.Train, row) }) {
						t.Errorf("%s: asked for %d rows", format, len(rows))
					}
					return a.x.Gather(rows), nil
				}}, nil
			}))
			if v.Accuracy.Mean < 0.97 || v.AUC.Mean < 0.99 || len(v.Folds) != 3 || v.ROC.Genuine != 180 || v.Folds[0].WithinFold {
				t.Errorf("%s: got %+v", format, v)
			}
		}
	}
}

func TestThresholdIgnoresTheTestFold(t *testing.T) {
	list, a := photos("%s_%04d")
	fold := must(NewProtocol(list, a.names, a.labels, ProtocolOptions{Fold: 1})).Folds[0]
	for _, parts := range []int{0, 4} {
		a.render(0.5)
		before := must(fold.Evaluate(t.Context(), a.encoder(parts)))
		rows := a.x.Rows / 3
		a.x.RowRange(0, rows).Copy(unitRows(9, rows, a.x.Cols))
		after := must(fold.Evaluate(t.Context(), a.encoder(parts)))
		if after.Threshold != before.Threshold || before.Accuracy < 0.95 || after.Accuracy > 0.6 {
			t.Errorf("thresholds %v and %v, accuracies %v and %v", before.Threshold, after.Threshold, before.Accuracy, after.Accuracy)
		}
		wrong := must(Summarize([]FoldResult{after})).Mistakes(5)
		if len(wrong) != 5 || wrong[0].Accepted || wrong[0].Score > wrong[4].Score || a.names[wrong[0].RowA] != list.Name(wrong[0].A) {
			t.Errorf("the worst mistakes are %+v", wrong)
		}
	}
}

func TestFusionDiscountsAUselessEncoder(t *testing.T) {
	list, a := photos("%s_%04d")
	noise := a.x.ColRange(12, 24)
	noise.Copy(unitRows(5, a.x.Rows, 12))
	for i := range noise.Rows {
		kernels.Scale(noise.Row(i), 3, noise.Row(i))
	}
	fold := must(NewProtocol(list, a.names, nil, ProtocolOptions{})).Folds[1]
	plain, fused := must(fold.Evaluate(t.Context(), a.encoder(0))), must(fold.Evaluate(t.Context(), a.encoder(2)))
	if plain.Accuracy > 0.7 || fused.Accuracy < 0.9 {
		t.Errorf("cosine gives %v and fusion %v", plain.Accuracy, fused.Accuracy)
	}
}

func TestFoldOnItsOwn(t *testing.T) {
	list, a := photos("%s_%04d")
	names := a.names[:len(a.names)/3]
	p := must(NewProtocol(list, names, nil, ProtocolOptions{Fold: 1}))
	v := must(p.Score(t.Context(), a.x))
	if result := v.Folds[0]; !result.WithinFold || len(result.Pairs) != 120 || result.Accuracy < 0.95 || len(p.Folds[0].Train) != 0 {
		t.Errorf("got %+v", result)
	}
	_, err := NewProtocol(list, names, nil, ProtocolOptions{})
	wantError(t, err, "line 122", `"P.1_0_0001" is not in the data`)
}

func TestFoldsThatSharePeople(t *testing.T) {
	const two = "A 1 2\nA 1 B 1\nA 2 3\nB 1 A 3\n"
	names := []string{"A_1", "A_2", "A_3", "B_1", "C_1", "C_2", "D_1"}
	for text, want := range map[string]int{"2 1\n" + two: 4, "3 1\n" + two + "C 1 2\nC 1 D 1\n": 6} {
		fold := must(NewProtocol(must(readPairs(text)), names, nil, ProtocolOptions{})).Folds[0]
		if len(fold.tuning) != 2 || fold.tuning[0].Line != want {
			t.Errorf("tunes on %+v", fold.tuning)
		}
	}
}

func TestProtocolErrors(t *testing.T) {
	list, a := photos("%s_%04d")
	for want, build := range map[string]struct {
		names   []string
		options ProtocolOptions
	}{
		"no names":                {},
		"no fold 4":               {a.names, ProtocolOptions{Fold: 4}},
		"negative":                {a.names, ProtocolOptions{MinImages: -1}},
		`line 2: "P.0_0_0001" is`: {a.names[1:], ProtocolOptions{Fold: 2}},
		"names two rows":          {append([]string{"copy/P.0_1_0002.png"}, a.names...), ProtocolOptions{}},
	} {
		_, err := NewProtocol(list, build.names, nil, build.options)
		wantError(t, err, want)
	}
	p := must(NewProtocol(list, a.names, nil, ProtocolOptions{}))
	_, err := p.Run(t.Context(), func(context.Context, *Fold) (Encoder, error) { return Encoder{}, errors.New("out of luck") })
	wantError(t, err, "fold 1: out of luck")
	_, err = p.Folds[0].Evaluate(t.Context(), a.encoder(5))
	wantError(t, err, "5 equal parts")
	a.x.Data[0] = float32(math.NaN())
	_, err = p.Score(t.Context(), a.x)
	wantError(t, err, `"P.0_0_0001" holds NaN`)
	p = must(NewProtocol(must(readPairs("1\nJosé 1 2\nJosé 1 B 1")), []string{"Jose\u0301_1", "Jose\u0301_2", "B_1"}, nil, ProtocolOptions{}))
	_, err = p.Score(t.Context(), unitRows(1, 3, 2))
	wantError(t, err, "too few pairs")
}

// runVideo runs both forms of the video protocol and returns their accuracies.
func runVideo(t *testing.T, list *PairList, a *album) (accuracies []float64) {
	t.Helper()
	for _, restricted := range []bool{false, true} {
		p := must(NewProtocol(list, a.names, nil, ProtocolOptions{Restricted: restricted}))
		v := must(p.Run(t.Context(), func(_ context.Context, f *Fold) (Encoder, error) {
			checkApart(t, f)
			videos, _ := groups(lists.Pick(f.roster.items, f.Train))
			if longest := slices.MaxFunc(videos, func(a, b []int) int { return len(a) - len(b) }); len(longest) != 40 {
				t.Errorf("trains on up to %d frames of a video", len(longest))
			}
			return a.encoder(0), nil
		}))
		if slices.ContainsFunc(v.Folds, func(f FoldResult) bool { return f.WithinFold }) {
			t.Error("a threshold came from its own fold")
		}
		accuracies = append(accuracies, v.Accuracy.Mean)
	}
	return accuracies
}

func TestVideoProtocol(t *testing.T) {
	var text strings.Builder
	for i := range 4 * 10 {
		fold := i/10 + 1
		fmt.Fprintf(&text, "%d, 1, P%[2]d/0, P%[2]d/1, 1\n%[1]d, 2, P%[2]d/2, P%[2]d/1, 1\n", fold, i)
		fmt.Fprintf(&text, "%d, 3, P%[2]d/3, P%[2]d/4, 1\n%[1]d, 4, P%[2]d/5, Q%[2]d/0, 0\n", fold, i)
	}
	list := must(readPairs(text.String()))
	a := film(list, func(item Item) int { return 20 + 60*(item.Number%2) })
	// One frame is mostly noise, so this takes pooling.
	if got := runVideo(t, list, a); slices.Min(got) < 0.95 {
		t.Errorf("accuracies are %v", got)
	}

	// Matched pairs link videos 0, 1 and 2, and apart from them 3 and 4.
	fold := must(NewProtocol(list, a.names, nil, ProtocolOptions{Restricted: true, MaxFrames: 2})).Folds[0]
	want := []string{"frames/P20/0/0.6.jpg", "frames/P20/0/0.16.jpg", "frames/P20/1/1.21.jpg", "frames/P20/1/1.61.jpg"}
	if !slices.Equal(lists.Pick(a.names, fold.Train[:4]), want) || !slices.Equal(fold.Label[:11], []int{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2}) || len(fold.Train) != 20*5*2 {
		t.Errorf("trains on %v as %v", lists.Pick(a.names, fold.Train), fold.Label)
	}
}
