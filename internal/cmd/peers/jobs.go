package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/crossview-ml/crossview/kernels"
)

// job measures one round of one or more rows.
type job struct {
	name    string
	measure measurement
}

type measurement func(context.Context, *bench) ([]reading, error)

func jobs() []job {
	all := []job{
		{"crf-sme", randomFaces("crf-sme", "2x")},
		{"rf-sme", randomFaces("rf-sme", "1.5x")},
		{"dcan", dcan},
	}
	for _, tier := range kernels.Available()[1:] {
		all = append(all, job{"peak-" + tier.String(), shareOfPeak(tier)})
	}
	for _, s := range shapes() {
		all = append(all, job{"shape-" + s.method + "-" + s.name, s.measure})
	}
	all = append(all, job{"model-2", model2}, job{"threads", threads}, job{"no-cgo", withoutCgo})
	return append(all,
		job{"search-1", search(1, "3x")}, job{"search-1000", search(1000, "4x with VNNI")},
		job{"encode-1", encode(1, "1.2x")}, job{"encode-64", encode(64, "1.1x")}, job{"encode-4096", encode(4096, "1.1x")})
}

// onRealData returns a method's training at the size of its paper.
func (b *bench) onRealData(method string) (training, error) {
	name := "lfw400.npz"
	if method == "dcan" {
		name = "twoview100.npz"
	}
	if b.data == "" {
		return training{}, errors.New("set CROSSVIEW_DATA to the folder that holds bench/" + name)
	}
	return training{method, filepath.Join(b.data, "bench", name), min(100, b.mostIterations)}, nil
}

func (t training) String() string {
	iterations := strconv.Itoa(t.iterations)
	if t.method == "dcan" {
		iterations = "3 x " + iterations
	}
	return fmt.Sprintf("%s, %s iterations", strings.ToUpper(t.method), iterations)
}

func trainingReading(work, target string, ours, theirs result) reading {
	return reading{work: work, target: target, measured: ours.FitSeconds, against: theirs.FitSeconds, ourLoss: ours.firstLoss(), peerLoss: theirs.firstLoss()}
}

// randomFaces times the paper's iterations, and the quickest way to the peer's loss.
func randomFaces(method, target string) measurement {
	return func(ctx context.Context, b *bench) ([]reading, error) {
		t, err := b.onRealData(method)
		if err != nil {
			return nil, err
		}
		var ours, theirs, warm result
		err = b.inTurn(b.train(ctx, &ours, t, true), t.peer(ctx, &theirs), b.train(ctx, &warm, t, true, "--warmup", "auto"))
		return []reading{
			trainingReading(t.String()+" on lfw400, against PyTorch", target, ours, theirs),
			{work: strings.ToUpper(method) + ", time to PyTorch's final loss with `--warmup auto`", target: "5x",
				measured: warm.secondsTo(theirs.Loss), against: theirs.FitSeconds},
		}, err
	}
}

func dcan(ctx context.Context, b *bench) ([]reading, error) {
	t, err := b.onRealData("dcan")
	if err != nil {
		return nil, err
	}
	var ours, theirs result
	err = b.inTurn(b.train(ctx, &ours, t, true), t.peer(ctx, &theirs))
	return []reading{trainingReading(t.String()+" on twoview100, against PyTorch (first layer's loss)", "6x", ours, theirs)}, err
}

func shareOfPeak(tier kernels.Tier) measurement {
	return func(ctx context.Context, b *bench) ([]reading, error) {
		env := []string{"CROSSVIEW_SIMD=" + tier.String()}
		if tier == kernels.AVX2 {
			env = append(env, "OPENBLAS_CORETYPE=Haswell")
		}
		var ours metrics
		var peak float64
		err := b.inTurn(
			b.benchmark(ctx, &ours, "./model/sme", "BenchmarkObjective/crf-sme-float32", env...),
			func() error { peak = peakGFLOPs(tier); return nil })
		return []reading{{work: fmt.Sprintf("One float32 CRF-SME evaluation on %s, as a share of the FMA peak", tier),
			target: "75%", measured: ours["GFLOP/s"], against: peak, kind: share}}, err
	}
}

func model2(ctx context.Context, b *bench) ([]reading, error) {
	var shared, independent, residual metrics
	err := b.inTurn(
		b.benchmark(ctx, &independent, "./model/sme", "BenchmarkObjective/model-2"),
		b.benchmark(ctx, &shared, "./model/sme", "BenchmarkObjective/crf-sme"),
		b.benchmark(ctx, &residual, "./model/sme", "BenchmarkObjective/model-2-residual"))
	row := func(form string, m metrics) reading {
		return reading{work: "Cost of one evaluation of Model-2 with 7 " + form + " first layers, against Model-1 (synthetic)",
			target: "at most 1.3x", measured: m.seconds(), against: shared.seconds(), kind: cost}
	}
	return []reading{row("independent", independent), row("residual", residual)}, err
}

func threads(ctx context.Context, b *bench) ([]reading, error) {
	t, err := b.onRealData("crf-sme")
	if err != nil {
		return nil, err
	}
	var two, one result
	err = b.inTurn(b.train(ctx, &two, t, true, "--threads", "2"), b.train(ctx, &one, t, true, "--threads", "1"))
	return []reading{{work: t.String() + " on lfw400, two threads against one", target: "1.8x", measured: two.FitSeconds, against: one.FitSeconds}}, err
}

func withoutCgo(ctx context.Context, b *bench) (readings []reading, err error) {
	for _, method := range []string{"crf-sme", "dcan"} {
		t, err := b.onRealData(method)
		if err != nil {
			return nil, err
		}
		var without, with result
		if err := b.inTurn(b.train(ctx, &without, t, false), b.train(ctx, &with, t, true)); err != nil {
			return nil, err
		}
		readings = append(readings, reading{work: "Cost of the build without cgo: " + t.String(),
			target: "at most 1.25x", measured: without.FitSeconds, against: with.FitSeconds, kind: cost})
	}
	return readings, nil
}

func search(probes int, target string) measurement {
	return func(ctx context.Context, b *bench) ([]reading, error) {
		var ours metrics
		var theirs result
		count := strconv.Itoa(probes)
		err := b.inTurn(b.benchmark(ctx, &ours, "./match", "BenchmarkSearch/probes="+count), peer(ctx, &theirs, "search", "--probes", count))
		return []reading{{work: "Exact top 10 in 1,000,000 x 128 (synthetic), batch of " + count + ", against faiss",
			target: target, measured: ours.seconds(), against: theirs.Seconds}}, err
	}
}

func encode(rows int, target string) measurement {
	return func(ctx context.Context, b *bench) ([]reading, error) {
		var ours metrics
		var theirs result
		count := strconv.Itoa(rows)
		err := b.inTurn(b.benchmark(ctx, &ours, "./model", "BenchmarkEncode/rows="+count), peer(ctx, &theirs, "encode", "--batch", count))
		// The peer reports a median too.
		return []reading{{work: "Encoding 400 to 2,000 (synthetic), batch of " + count + ", against PyTorch",
			target: target, measured: ours["p50-µs"] / 1e6, against: theirs.Seconds}}, err
	}
}
