// Package heads renders synthetic heads, so that the demo and tests have many
// identities in several poses without any download or any real person's face.
package heads

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/pool"
)

// Options says what to render. Every zero field but Seed has a default.
type Options struct {
	Identities int   // default 200
	Yaws       []int // degrees, positive to the image's right; default -60 to 60 in steps of 20
	Repeats    int   // images of an identity at each yaw; default 2
	Size       int   // pixels a side; default 32
	Seed       uint64
}

// Render returns grey images, in order of identity, yaw and repeat. Views are
// named by angle, such as "-20", "0" and "+20". An identity's images depend on the
// seed and its number, not on how many others there are.
func Render(options Options) *dataset.Set {
	identities, repeats, size := cmp.Or(options.Identities, 200), cmp.Or(options.Repeats, 2), cmp.Or(options.Size, 32)
	yaws := options.Yaws
	if len(yaws) == 0 {
		yaws = []int{-60, -40, -20, 0, 20, 40, 60}
	}
	rows := identities * len(yaws) * repeats
	set := &dataset.Set{
		Images:  &dataset.Images{Height: size, Width: size, Channels: 1, Pixels: make([][]uint8, rows)},
		Label:   make([]int, rows),
		Classes: make([]string, identities),
		View:    make([]int, rows),
		Name:    make([]string, rows),
	}
	for _, yaw := range yaws {
		name := "0"
		if yaw != 0 {
			name = fmt.Sprintf("%+d", yaw)
		}
		set.Views = append(set.Views, name)
	}
	pool.Run(identities, func(identity int) {
		random := rand.New(rand.NewPCG(options.Seed, uint64(identity)))
		surface := newHead(random).surface()
		set.Classes[identity] = fmt.Sprintf("head%04d", identity+1)
		for i := range len(yaws) * repeats {
			row, view := identity*len(yaws)*repeats+i, i/repeats
			set.Label[row], set.View[row] = identity, view
			set.Name[row] = fmt.Sprintf("%s_%s_%d", set.Classes[identity], set.Views[view], i%repeats+1)
			set.Images.Pixels[row] = surface.photograph(size, float64(yaws[view]), random)
		}
	})
	return set
}

// about returns a number drawn evenly from within spread of middle.
func about(random *rand.Rand, middle, spread float64) float64 {
	return middle + spread*(2*random.Float64()-1)
}
