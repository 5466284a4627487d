package sme

import (
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/lbfgs"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

func mustTrain(t *testing.T, views []model.Samples, config Config) (*model.Network, *fit.Run) {
	t.Helper()
	run := new(fit.Run)
	network, err := Train(t.Context(), views, config, run)
	if err != nil {
		t.Fatal(err)
	}
	return network, run
}

// The second view rolls the coordinates, so the rows as they are do not match.
func TestEveryFormLearnsToMatchAcrossViews(t *testing.T) {
	views := clusters(2, 60, 30, 6)
	for _, first := range []FirstLayer{Shared, PerView, Residual} {
		config := Config{Encoders: 3, Hidden: 8, Outputs: 10, FirstLayer: first, Omega1: 0.05, Omega2: 1e-3, Decay: 1e-3, Tie: 1e-4, Iterations: 200}
		network, _ := mustTrain(t, views, config)
		gallery := network.Paths[0].Trunk.Apply(views[0].X)
		probes := network.Paths[config.path(1)].Trunk.Apply(views[1].X)
		for i := range probes.Rows {
			nearest := 0
			for j := range gallery.Rows {
				if kernels.SquaredDistance(probes.Row(i), gallery.Row(j)) < kernels.SquaredDistance(probes.Row(i), gallery.Row(nearest)) {
					nearest = j
				}
			}
			if views[0].Label[nearest] != views[1].Label[i] {
				t.Fatalf("%s: probe %d is nearest to class %d", first, i, views[0].Label[nearest])
			}
		}
	}
}

func TestTheDecoderGivesTheFrontalTarget(t *testing.T) {
	views, frontal := clusters(1, 40, 12, 4), randomFaces(4, Config{Encoders: 1, Outputs: 9})
	for _, linear := range []bool{false, true} {
		config := Config{Hidden: 10, FirstLayer: Shared, LinearEmbedding: linear, Iterations: 150}
		network, err := TrainFrontal(t.Context(), views, frontal, config, new(fit.Run))
		if err != nil {
			t.Fatal(err)
		}
		faces := network.Decoder.Apply(network.Paths[0].Trunk.Apply(views[0].X))
		for i, class := range views[0].Label {
			if gap := math.Sqrt(kernels.SquaredDistance(faces.Row(i), frontal.Row(class))); gap > 0.1 {
				t.Fatalf("row %d is %g from its target", i, gap)
			}
		}
	}
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	defer blas.SetThreads(0)
	views, config := clusters(2, 330, 33, 9), smallConfig(Residual)
	config.Warmup, config.Rate, config.Noise, config.Iterations = 1, 0.01, 0.3, 2
	five, _ := mustTrain(t, views, config)
	blas.SetThreads(1)
	if one, _ := mustTrain(t, views, config); !reflect.DeepEqual(one, five) {
		t.Error("one thread and five differ")
	}
}

func TestWarmUpLowersTheLossAndL1GivesZeros(t *testing.T) {
	views, config := clusters(1, 300, 10, 9), smallConfig(Shared)
	config.Hidden, config.Iterations, config.Lambda1, config.Decay, config.Rate = 10, 3, 3e-3, 0, 0.03
	_, cold := mustTrain(t, views, config)
	config.Warmup = AutoWarmup
	network, warm := mustTrain(t, views, config)
	zeros := 0
	for _, w := range network.Paths[0].Trunk[0].Weights.Data {
		if w == 0 {
			zeros++
		}
	}
	if warm.Loss > 0.8*cold.Loss || zeros == 0 {
		t.Errorf("loss %g with a warm-up and %g without; %d zero weights", warm.Loss, cold.Loss, zeros)
	}
}

func TestInt16HandsOverToFloat32AtItsLimit(t *testing.T) {
	config := Config{Encoders: 1, Hidden: 3, Outputs: 2, FirstLayer: Shared, Decay: 0.01, Iterations: 2000}
	_, run := mustTrain(t, clusters(1, 128, 32, 3), config)
	if exact := run.Stages["L-BFGS in float32"]; exact == nil || run.Stop != lbfgs.PrecisionLimit || exact.Loss > run.Stages["L-BFGS"].Loss*(1+1e-4) {
		t.Errorf("stopped at %q with %+v", run.Stop, exact)
	}
}

func TestEachEpochDealsEveryRowOnce(t *testing.T) {
	views := append(clusters(1, 700, 2, 700), clusters(1, 3, 2, 3)...)
	s, seen := newSampler(views, 1, 0), map[[2]int]int{}
	for step := range 2 * s.batches {
		for v, view := range s.batch(step) {
			for _, label := range view.Label {
				seen[[2]int{v, label}]++
			}
		}
	}
	for row, count := range seen {
		if count != 2 || len(seen) != 703 {
			t.Fatalf("row %v was dealt %d times, and %d rows in all", row, count, len(seen))
		}
	}
}

func TestBadSettingsAndDataAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Config, *[]model.Samples){
		"at least 1":      func(c *Config, _ *[]model.Samples) { c.Hidden = 0 },
		"at most":         func(c *Config, _ *[]model.Samples) { c.Encoders = 1 << 40 },
		"first layer is":  func(c *Config, _ *[]model.Samples) { c.FirstLayer = "both" },
		"negative":        func(c *Config, _ *[]model.Samples) { c.Iterations = -1 },
		"omega2 is NaN":   func(c *Config, _ *[]model.Samples) { c.Omega2 = math.NaN() },
		"needs a rate":    func(c *Config, _ *[]model.Samples) { c.Warmup, c.Rate = 1, 0 },
		"two classes":     func(_ *Config, v *[]model.Samples) { *v = clusters(1, 5, 3, 1) },
		"differ in width": func(_ *Config, v *[]model.Samples) { *v = append(*v, clusters(1, 5, 4, 2)...) },
		"all pairs":       func(c *Config, v *[]model.Samples) { c.AllPairs, *v = true, clusters(1, maxAllPairsRows+1, 1, 2) },
	} {
		config, views := Paper(), clusters(1, 5, 3, 2)
		spoil(&config, &views)
		if _, err := Train(t.Context(), views, config, new(fit.Run)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
