package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// bench builds and runs the programs that are timed.
type bench struct {
	tags, data     string
	mostIterations int
	// folder holds the programs and the synthetic data, each made on first use.
	folder string
	round  int
}

// inTurn runs the sides in their order in one round, and backwards in the next.
func (b *bench) inTurn(sides ...func() error) error {
	if b.round%2 == 1 {
		slices.Reverse(sides)
	}
	for _, side := range sides {
		if err := side(); err != nil {
			return err
		}
	}
	return nil
}

// output runs a program with OpenBLAS free to pick its kernels, unless env says otherwise.
func output(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "OPENBLAS_CORETYPE=") || strings.HasPrefix(setting, "OPENBLAS_L2_SIZE=")
	}), env...)
	var messages bytes.Buffer
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &messages)
	}
	return out, nil
}

// file returns the path of a file in the folder, and creates it if it is not there.
func (b *bench) file(name string, create func(path string) error) (string, error) {
	file := filepath.Join(b.folder, name)
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	return file, create(file)
}

// result is what "crossview train --json" and the peer print.
type result struct {
	Seconds    float64 `json:"seconds"`
	FitSeconds float64 `json:"fit_seconds"`
	Loss       float64 `json:"loss"`
	// Layers is the peer's, for DCAN.
	Layers []struct{ Loss float64 } `json:"layers"`
	// Trace is ours.
	Trace []struct {
		Stage         string
		Seconds, Loss float64
	} `json:"trace"`
}

// firstLoss returns the final loss of the first layer, or of the only one.
func (r result) firstLoss() float64 {
	if len(r.Layers) > 0 {
		return r.Layers[0].Loss
	}
	for i := 1; i < len(r.Trace); i++ {
		if r.Trace[i].Stage != r.Trace[0].Stage {
			return r.Trace[i-1].Loss
		}
	}
	return r.Loss
}

// secondsTo returns when the loss first fell to the goal, or infinity.
func (r result) secondsTo(goal float64) float64 {
	for _, step := range r.Trace {
		if step.Loss <= goal {
			return step.Seconds
		}
	}
	return math.Inf(1)
}

// training is a run of a paper's preset, which both sides can do.
type training struct {
	method, file string
	iterations   int
}

// train returns a side that runs the command, and leaves what it printed in r.
func (b *bench) train(ctx context.Context, r *result, t training, cgo bool, flags ...string) func() error {
	return func() error {
		name, tags, env := "crossview", b.tags, []string(nil)
		if !cgo {
			name, tags, env = "crossview-without-cgo", "", []string{"CGO_ENABLED=0"}
		}
		program, err := b.file(name, func(file string) error {
			_, err := output(ctx, env, "go", "build", "-tags", tags, "-o", file, "./cmd/crossview")
			return err
		})
		if err != nil {
			return err
		}
		out, err := output(ctx, nil, program, append([]string{
			"train", t.file, "-o", filepath.Join(b.folder, "model.safetensors"), "--json", "--method", t.method,
			"--preset", "paper", "--pca", "0", "--tolerance", "0", "--iterations", strconv.Itoa(t.iterations),
		}, flags...)...)
		if err != nil {
			return err
		}
		return json.Unmarshal(out, r)
	}
}

// peer returns a side that runs the peer, and leaves what it printed in r.
func peer(ctx context.Context, r *result, args ...string) func() error {
	return func() error {
		out, err := output(ctx, nil, "testdata/reference/peer", args...)
		if err != nil {
			return err
		}
		return json.Unmarshal(out, r)
	}
}

func (t training) peer(ctx context.Context, r *result) func() error {
	return peer(ctx, r, t.method, t.file, "--iterations", strconv.Itoa(t.iterations))
}

// metrics are a benchmark's values by unit, such as "ns/op".
type metrics map[string]float64

func (m metrics) seconds() float64 { return m["ns/op"] / 1e9 }

// benchmark returns a side that runs one of a package's own benchmarks, named
// as Benchmark/case, for as long as the peer repeats its short jobs.
func (b *bench) benchmark(ctx context.Context, m *metrics, pkg, name string, env ...string) func() error {
	return func() error {
		program, err := b.file(path.Base(pkg)+".test", func(file string) error {
			_, err := output(ctx, nil, "go", "test", "-c", "-tags", b.tags, "-o", file, pkg)
			return err
		})
		if err != nil {
			return err
		}
		exactly := "^" + strings.ReplaceAll(name, "/", "$/^") + "$"
		out, err := output(ctx, env, program, "-test.run", "^$", "-test.bench", exactly, "-test.benchtime", "2s")
		if err != nil {
			return err
		}
		*m, err = parseBenchmark(string(out), name)
		return err
	}
}

// parseBenchmark reads a result line: the name, a count, then values with their units.
func parseBenchmark(text, name string) (metrics, error) {
	m := metrics{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		for i := 2; strings.HasPrefix(line, name) && i+1 < len(fields); i += 2 {
			if value, err := strconv.ParseFloat(fields[i], 64); err == nil {
				m[fields[i+1]] = value
			}
		}
	}
	if !(m.seconds() > 0) {
		return nil, fmt.Errorf("%s printed no time:\n%s", name, text)
	}
	return m, nil
}
