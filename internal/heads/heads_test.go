package heads

import (
	"reflect"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/pool"
)

func TestLayout(t *testing.T) {
	set := Render(Options{Identities: 3, Yaws: []int{-30, 0, 30}, Size: 20})
	if !slices.Equal(set.Views, []string{"-30", "0", "+30"}) || len(set.Images.Pixels) != 18 || len(set.Images.Pixels[17]) != 400 {
		t.Errorf("got views %q and %d images", set.Views, len(set.Images.Pixels))
	}
	if set.Name[11] != "head0002_+30_2" || set.Label[11] != 1 || set.View[11] != 2 {
		t.Errorf("row 11 is %s, label %d, view %d", set.Name[11], set.Label[11], set.View[11])
	}
}

func TestImagesDependOnTheSeedAlone(t *testing.T) {
	many := Render(Options{Identities: 6, Seed: 1}).Images.Pixels
	pool.SetThreads(1)
	defer pool.SetThreads(0)
	few := Render(Options{Identities: 2, Seed: 1}).Images.Pixels
	if !reflect.DeepEqual(few, many[:len(few)]) {
		t.Error("the images changed with the number of identities or threads")
	}
	if reflect.DeepEqual(few, Render(Options{Identities: 2, Seed: 2}).Images.Pixels) {
		t.Error("the seed changed nothing")
	}
}

// rankOne matches a view's second images against the first images of view 0.
func rankOne(set *dataset.Set, view int) float64 {
	perIdentity, right := 2*len(set.Views), 0
	for probe := range set.Classes {
		distances := make([]int, len(set.Classes))
		for other := range distances {
			for i, level := range set.Images.Pixels[other*perIdentity] {
				difference := int(level) - int(set.Images.Pixels[probe*perIdentity+2*view+1][i])
				distances[other] += difference * difference
			}
		}
		if distances[probe] == slices.Min(distances) {
			right++
		}
	}
	return float64(right) / float64(len(set.Classes))
}

func TestPoseHidesIdentityFromPixels(t *testing.T) {
	set := Render(Options{Identities: 50, Yaws: []int{0, 60}})
	if frontal, turned := rankOne(set, 0), rankOne(set, 1); frontal < 0.25 || turned > frontal/2 {
		t.Errorf("pixels identify %.2f of frontal heads and %.2f of turned ones", frontal, turned)
	}
}

func BenchmarkRender(b *testing.B) {
	for b.Loop() {
		Render(Options{})
	}
}
