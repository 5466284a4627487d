package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
)

func TestTableRowTakesTheMedianOfEachRoundsRatio(t *testing.T) {
	for want, rounds := range map[string][]reading{
		"| fit | 2 s | 8 s | 3.00x (2.00x to 8.00x) | 2x | 26.5, 27.5 |": {
			{work: "fit", target: "2x", measured: 1, against: 8, ourLoss: 26.5, peerLoss: 27.5},
			{measured: 2, against: 6, ourLoss: 26.5, peerLoss: 27.5},
			{measured: 5, against: 10, ourLoss: 26.5, peerLoss: 27.5},
		},
		"|  | 3 ms | 500 µs | 6.00x (6.00x to 6.00x) |  |  |":       {{measured: 3e-3, against: 5e-4, kind: cost}},
		"|  | 160 GFLOP/s | 200 GFLOP/s | 80% (80% to 80%) |  |  |": {{measured: 160, against: 200, kind: share}},
		"|  | not reached | 4 s | 0.00x (0.00x to 0.00x) |  |  |":   {{measured: math.Inf(1), against: 4}},
	} {
		if got := tableRow(rounds); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLossesAndTimesComeFromTheTrace(t *testing.T) {
	var r result
	text := `{"loss": 1, "trace": [{"stage": "a", "seconds": 1, "loss": 9}, {"stage": "a", "seconds": 2, "loss": 7}, {"stage": "b", "seconds": 3, "loss": 1}]}`
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		t.Fatal(err)
	}
	if r.firstLoss() != 7 || r.secondsTo(8) != 2 || !math.IsInf(r.secondsTo(0.5), 1) {
		t.Errorf("first loss %g, %g s to 8, %g s to 0.5", r.firstLoss(), r.secondsTo(8), r.secondsTo(0.5))
	}
}

func FuzzParseBenchmark(f *testing.F) {
	const line = "cpu: x\nBenchmarkA/b-2 \t 10\t 2500000000 ns/op\t 12.5 GFLOP/s\nPASS\n"
	if m, err := parseBenchmark(line, "BenchmarkA/b"); err != nil || m.seconds() != 2.5 || m["GFLOP/s"] != 12.5 {
		f.Fatalf("got %v, %v", m, err)
	}
	f.Add(line)
	f.Add("BenchmarkA/b 1 NaN ns/op")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := parseBenchmark(text, "BenchmarkA/b"); err == nil && !(m.seconds() > 0) {
			t.Errorf("accepted %v", m)
		}
	})
}

func TestChoose(t *testing.T) {
	chosen, err := choose(jobs(), "search-*,dcan")
	if err != nil || len(chosen) != 3 || chosen[0].name != "dcan" {
		t.Errorf("got %d jobs, %v", len(chosen), err)
	}
	if _, err := choose(jobs(), "dcan,nothing"); err == nil || !strings.Contains(err.Error(), "nothing") {
		t.Errorf("got %v", err)
	}
}

func TestSidesTakeTurnsToGoFirst(t *testing.T) {
	var order []int
	for round := range 2 {
		b := bench{round: round}
		side := func(n int) func() error { return func() error { order = append(order, n); return nil } }
		if err := b.inTurn(side(1), side(2)); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(order, []int{1, 2, 2, 1}) {
		t.Errorf("got %v", order)
	}
}

func TestShapeIsWrittenAsStated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shape.npz")
	if err := (shape{method: "dcan", rows: 20, width: 7, classes: 5}).write(path); err != nil {
		t.Fatal(err)
	}
	set, err := dataset.Read(dataset.Options{}, path)
	if err != nil {
		t.Fatal(err)
	}
	if s := set.Summary(); len(s.Views) != 2 || s.Views[1].Rows != 10 || s.Views[1].Width != 7 || s.Views[1].Classes != 5 {
		t.Errorf("got %+v", s)
	}
}
