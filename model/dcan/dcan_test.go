package dcan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/simdtest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

func mustTrain(t *testing.T, views []model.Samples, c Config, run *fit.Run) *model.Network {
	t.Helper()
	network, err := Train(t.Context(), views, c, run)
	if err == nil {
		err = network.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// split returns the first rows of each view, and the rest.
func split(views []model.Samples, rows int) (first, rest []model.Samples) {
	for _, v := range views {
		first = append(first, model.Samples{X: v.X.RowRange(0, rows), Label: v.Label[:rows]})
		rest = append(rest, model.Samples{X: v.X.RowRange(rows, v.X.Rows), Label: v.Label[rows:]})
	}
	return first, rest
}

// accuracy returns the mAP of the first view's rows against the last view's.
func accuracy(t *testing.T, network *model.Network, views []model.Samples) float64 {
	t.Helper()
	embed := func(v int) match.Set {
		h := network.Paths[v].Trunk.Apply(views[v].X)
		for i := range h.Rows {
			kernels.Normalize(h.Row(i), 1)
		}
		return match.Set{X: h, Label: views[v].Label}
	}
	outcomes, err := match.Identify(t.Context(), embed(0), embed(len(views)-1))
	if err != nil {
		t.Fatal(err)
	}
	return outcomes.MAP()
}

func TestLearnsToMatchUnseenRows(t *testing.T) {
	paper, separate := Paper(), Default(true)
	paper.Layers, paper.Cap, paper.Iterations = []int{10, 8}, 0.05, 30
	separate.Layers = []int{32, 16}
	for name, test := range map[string]struct {
		config Config
		widths []int
	}{
		"paper, one space":      {paper, []int{16, 16}},
		"paper, three spaces":   {paper, []int{16, 9, 23}},
		"default, one space":    {Default(false), []int{16, 16, 16}},
		"default, three spaces": {separate, []int{16, 9, 23}},
	} {
		train, unseen := split(synthetic(20, []int{160, 140, 180}[:len(test.widths)], test.widths), 100)
		if got := accuracy(t, mustTrain(t, train, test.config, nil), unseen); got < 0.8 {
			t.Errorf("%s: mAP is %.2f", name, got)
		}
	}
}

func TestNetworkComputesWhatWasTrained(t *testing.T) {
	views := synthetic(5, []int{30, 20}, []int{11, 11})
	for name, c := range variants() {
		c.Noise, c.Iterations = 0, 3
		tr := &trainer{views: views, config: c}
		network, err := tr.train(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		s, _ := tr.join(t.Context())
		x := s.parameters()
		s.evaluate(make([]float32, len(x)), x)
		cuts := ByLayer(network)
		if len(cuts) != len(c.Layers) || !reflect.DeepEqual(cuts[len(cuts)-1], network) {
			t.Fatalf("%s: the cuts are not the layers", name)
		}
		for depth, cut := range cuts {
			h := blas.Stack(cut.Paths[0].Trunk.Apply(views[0].X), cut.Paths[1].Trunk.Apply(views[1].X))
			if gap := relativeGap(h.Data, s.codes[depth].Clone().Data); !(gap < 1e-4) {
				t.Errorf("%s: layer %d is off by %v", name, depth+1, gap)
			}
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	for _, c := range []Config{variants()["paper"], Default(false)} {
		c.Iterations = 5
		var want float64
		for _, units := range [][2]float32{{1, 0}, {1, 1e4}, {1e6, 0}, {1e-6, 0}} {
			views := synthetic(20, []int{60, 60}, []int{12, 12})
			for _, v := range views {
				for i := range v.X.Data {
					v.X.Data[i] = v.X.Data[i]*units[0] + units[1]
				}
			}
			got := accuracy(t, mustTrain(t, views, c, nil), views)
			if want = cmp.Or(want, got); math.Abs(got-want) > 0.01 {
				t.Errorf("%s: scale and offset %v give mAP %v, want %v", c.Margin, units, got, want)
			}
		}
	}
}

func TestTrainsOnAwkwardClasses(t *testing.T) {
	for name, labels := range map[string][][]int{
		"a row a person in each view": {{0, 1, 2}, {0, 1, 2}},
		"classes of one row":          {{0, 1, 2}, {0, 3}},
		"fewer rivals than k":         {{0, 0, 0, 1}, {0, 0}},
	} {
		views := synthetic(4, []int{len(labels[0]), len(labels[1])}, []int{11, 11})
		views[0].Label, views[1].Label = labels[0], labels[1]
		for variant, c := range variants() {
			c.Iterations, c.JointIterations = 4, 4
			t.Run(name+"/"+variant, func(t *testing.T) { mustTrain(t, views, c, nil) })
		}
	}
}

func TestRefusesBadInput(t *testing.T) {
	type views = []model.Samples
	for reason, spoil := range map[string]func(v *views, c *Config){
		"two views":           func(v *views, _ *Config) { *v = (*v)[:1] },
		"no training rows":    func(v *views, _ *Config) { (*v)[1] = model.Samples{} },
		"label for every":     func(v *views, _ *Config) { (*v)[1].Label = nil },
		"without gaps":        func(v *views, _ *Config) { (*v)[1].Label[0] = 9 },
		"two classes":         func(v *views, _ *Config) { clear((*v)[0].Label); clear((*v)[1].Label) },
		"class with two rows": func(v *views, _ *Config) { (*v)[1].Label = []int{3, 4, 5} },
		"does not vary":       func(v *views, _ *Config) { clear((*v)[0].X.Data); clear((*v)[1].X.Data) },
		"not numbers":         func(v *views, _ *Config) { (*v)[0].X.Data[0] = float32(math.NaN()) },
		"training DCAN":       func(_ *views, c *Config) { c.Layers = []int{maxWidth, maxWidth} },
		"lambda":              func(_ *views, c *Config) { c.Lambda = math.NaN() },
		"iterations":          func(_ *views, c *Config) { c.Iterations = -1 },
		"the margin is":       func(_ *views, c *Config) { c.Margin = "" },
		"the corruption is":   func(_ *views, c *Config) { c.Corruption = "salt" },
		"layers, not 0":       func(_ *views, c *Config) { c.Layers = nil },
		"units":               func(_ *views, c *Config) { c.Layers = []int{-1} },
		"gain":                func(_ *views, c *Config) { c.Gain = 0 },
		"masking":             func(_ *views, c *Config) { c.Corruption, c.Noise = Masking, 1 },
		"one neighbour":       func(_ *views, c *Config) { c.Neighbours = 0 },
		"deep start":          func(_ *views, c *Config) { c.Margin, c.DeepStart = CosineMargin, 0 },
		"temperature":         func(_ *views, c *Config) { c.Temperature = 0.001 },
	} {
		v, c := synthetic(3, []int{3, 3}, []int{4, 4}), Paper()
		spoil(&v, &c)
		if _, err := Train(t.Context(), v, c, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want an error about %q", err, reason)
		}
	}
}

func TestResumesAfterCancellation(t *testing.T) {
	views, c := synthetic(5, []int{30, 20}, []int{11, 11}), variants()["separate"]
	c.Iterations, c.JointIterations = 4, 4
	want := mustTrain(t, views, c, nil)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := &fit.Run{Progress: func(p fit.Progress) {
		if p.Stage == "layer 1" && p.Step == p.Steps {
			cancel()
		}
	}}
	if _, err := Train(ctx, views, c, run); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	var ran []string
	run.Progress = func(p fit.Progress) { ran = append(ran, p.Stage) }
	if got := mustTrain(t, views, c, run); got.Fingerprint() != want.Fingerprint() {
		t.Error("the resumed run gives another network")
	}
	if ran = slices.Compact(ran); !slices.Equal(ran, []string{"layer 2", "all layers"}) {
		t.Errorf("the resumed run went through %q", ran)
	}
}

func TestConfigSurvivesJSON(t *testing.T) {
	for name, c := range variants() {
		var got Config
		if text, _ := json.Marshal(c); json.Unmarshal(text, &got) != nil || !reflect.DeepEqual(got, c) {
			t.Errorf("%s came back as %+v", name, got)
		}
	}
}

func TestCorruption(t *testing.T) {
	x, noisy := blas.Wrap(500, 20, slices.Repeat([]float32{2}, 10_000)), blas.New(500, 20)
	for corruption, want := range map[Corruption]float64{Gaussian: 0.3 * 0.3 * 4, Masking: 0.3 * 4} {
		Config{Corruption: corruption, Noise: 0.3, RMS: 2}.corrupt(noisy, x, 1)
		if got := kernels.SquaredDistance(noisy.Data, x.Data) / 10_000; math.Abs(got-want) > 0.05*want {
			t.Errorf("%s: the mean squared change is %v, want %v", corruption, got, want)
		}
	}
}

func TestNearestEqualsBruteForce(t *testing.T) {
	for _, size := range []struct{ rows, classes, k int }{{270, 3, 10}, {490, 100, 1}, {4, 2, 10}} {
		views := synthetic(size.classes, []int{size.rows, 5}, []int{13, 13})
		x, label := blas.Stack(views[0].X, views[1].X), slices.Concat(views[0].Label, views[1].Label)
		simdtest.EachTier(t, func(t *testing.T) {
			found, err := nearest(t.Context(), []blas.Matrix{views[0].X, views[1].X}, label, size.k)
			if err != nil {
				t.Fatal(err)
			}
			for i, near := range found {
				var want []float64
				for j := range label {
					if label[j] != label[i] {
						want = append(want, kernels.SquaredDistance(x.Row(i), x.Row(j)))
					}
				}
				if slices.Sort(want); len(near) != min(size.k, len(want)) {
					t.Fatalf("row %d has %d neighbours", i, len(near))
				}
				for n, j := range near {
					if got := kernels.SquaredDistance(x.Row(i), x.Row(int(j))); label[j] == label[i] || math.Abs(got-want[n]) > 1e-4*got {
						t.Fatalf("neighbour %d of row %d is at %v, want %v", n, i, got, want[n])
					}
				}
			}
		})
	}
}
