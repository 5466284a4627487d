package match

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
)

// crowd has exact scores that often tie, people of one row and more, a person with
// the given number of rows, repeated samples, and no rows in view 1.
func crowd(rows, largest int) Set {
	random := rand.New(rand.NewPCG(3, 4))
	set := coarse(random, rows, rows/4)
	kernels.Scale(set.X.Data, 0.25, set.X.Data)
	for _, row := range random.Perm(rows)[:largest] {
		set.Label[row] = 1
	}
	for range rows {
		set.View = append(set.View, []int{0, 2, 3}[random.IntN(3)])
	}
	set.ID = ContentIDs(set.X)
	return set
}

func TestAgainstSelfAgreesWithIdentifyAndVerify(t *testing.T) {
	for _, c := range []struct {
		rows, largest int
		onePass       bool
	}{{100, 5, false}, {1500, 5, true}, {2000, 500, true}, {1500, 1100, false}} {
		set := crowd(c.rows, c.largest)
		whole, byView := must(AgainstSelf(t.Context(), set, false)), must(AgainstSelf(t.Context(), set, true))
		if onePass := whole.curve != nil; onePass != c.onePass {
			t.Errorf("%+v: one pass is %v", c, onePass)
		}
		if !slices.Equal(whole.Against[0], must(Identify(t.Context(), set, set))) || byView.Against[1] != nil {
			t.Errorf("%+v: the outcomes differ", c)
		}
		all := lists.Span(0, c.rows)
		for _, view := range []int{0, 2, 3} {
			gallery := slices.DeleteFunc(slices.Clone(all), func(row int) bool { return set.View[row] != view })
			if !slices.Equal(byView.Against[view], must(identifyRows(t.Context(), set, all, gallery))) {
				t.Errorf("%+v: the outcomes against view %d differ", c, view)
			}
		}
		if !reflect.DeepEqual(must(whole.Curve(t.Context())), must(Verify(t.Context(), set, set))) ||
			!reflect.DeepEqual(must(byView.Curve(t.Context())), must(VerifyAcrossViews(t.Context(), set))) {
			t.Errorf("%+v: the curves differ", c)
		}
	}
}

func TestAgainstSelfStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := AgainstSelf(ctx, crowd(1500, 5), false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEqualRowsTieWhereverTheyLie(t *testing.T) {
	simdtest.EachTier(t, func(t *testing.T) {
		x := unitRows(1, 131, 300)
		twins := []int{0, 17, 64, 129, 130}
		for _, row := range twins {
			copy(x.Row(row), x.Row(0))
		}
		var gallery packed
		gallery.set(newOperand(x))
		scores := new(scorer).score(newOperand(x), &gallery)
		want := blas.New(x.Rows, x.Rows)
		blas.MulT(want, x, x)
		for i := range x.Rows {
			for j := range x.Rows {
				near(t, "score", float64(scores.Row(i)[j]), float64(want.Row(i)[j]), 1e-5)
			}
			for _, twin := range twins {
				if tied := scores.Row(i)[0]; scores.Row(i)[twin] != tied || scores.Row(twin)[i] != tied {
					t.Fatalf("row %d scores its twin %d otherwise than row 0", i, twin)
				}
			}
		}
	})
}

func TestCalibrationAgreesWithTheWholeCurve(t *testing.T) {
	set := people(1, 1000, 3, 1)
	curve := must(Verify(t.Context(), set, set))
	for _, far := range []float64{1e-5, 1e-2, 0.9} {
		c := must(Calibrate(t.Context(), set, set, far))
		if want := must(curve.AtFAR(far)); c.Point != want || c.Genuine != curve.Genuine || c.Impostors != curve.Impostors {
			t.Errorf("got %+v of %d and %d pairs, want %+v", c.Point, c.Genuine, c.Impostors, want)
		}
		for _, p := range c.Stricter {
			if p != curve.At(p.Threshold) {
				t.Errorf("%+v is not on the curve", p)
			}
		}
	}
}
