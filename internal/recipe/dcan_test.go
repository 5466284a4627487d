package recipe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
)

// rings returns three views in separate spaces. A class is a radius, which no
// linear map can see, and one layer only poorly.
func rings(seed uint64) Data {
	const classes, rows = 3, 120
	rng := rand.New(rand.NewPCG(seed, 0))
	d := Data{Views: make([]model.Samples, 3), Separate: true}
	for v := range d.Views {
		view := &d.Views[v]
		view.X = blas.New(rows, 2)
		for i := range rows {
			radius := float64(1+(i+v)%classes) + 0.1*rng.NormFloat64()
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			copy(view.X.Row(i), []float32{float32(radius * sin), float32(radius * cos)})
			view.Label = append(view.Label, i%classes)
		}
	}
	return d
}

func TestDefaultDCANLearnsWhatLinearMethodsCannot(t *testing.T) {
	narrow := func(s *Settings) {
		for depth, width := range s.DCAN.Layers {
			s.DCAN.Layers[depth] = width / 16
		}
		s.DCAN.JointIterations = min(s.DCAN.JointIterations, 40)
	}
	result := mustTrain(t, rings(1), Options{Method: DCAN, Adjust: narrow})
	if got := rank1(t, result.Network, rings(2)); got < 0.9 || result.Validation.Linear.Rank1 > 0.7 {
		t.Errorf("rank-1 is %.2f, and on validation rows %.2f for a linear method", got, result.Validation.Linear.Rank1)
	}
}

func TestDefaultDCANNarrowsOnManyRows(t *testing.T) {
	for _, p := range []profile{{rows: 2000, width: 5000}, {rows: 200_000, width: 128}, {rows: 5_000_000, width: 128}} {
		p.classes, p.views = 1000, 2
		for _, s := range p.dcanStarts(p.guessLinear(WCCN), "") {
			inputs := min(s.PCA, p.width)
			bytes, bound := s.DCAN.Bytes(p.rows, inputs, p.views), int64(2*4*p.rows*p.width+1<<30)
			if bytes > bound || slices.Max(s.DCAN.Layers) > maxWidth {
				t.Errorf("%d rows: %d inputs and layers %v take %d bytes", p.rows, inputs, s.DCAN.Layers, bytes)
			}
		}
	}
}
