package crossview_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/modeltest"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model/dcan"
	"github.com/crossview-ml/crossview/model/fit"
	"github.com/crossview-ml/crossview/model/sme"
)

// The papers' sizes: a training fold of LFW for CRF-SME, and Multi-PIE for DCAN.
// The rows are synthetic. GFLOP/s counts only the matrix products.
const (
	smeRows, smeWidth, smeClasses    = 5384, 400, 377
	smeHidden, smeOutputs            = 20 * 100, 40
	dcanRows, dcanWidth, dcanClasses = 2 * 924, 100, 231
	dcanHidden                       = 90

	smeFlops  = 2 * smeRows * smeHidden * (2*smeWidth + 3*smeOutputs)
	dcanFlops = 2 * dcanRows * dcanHidden * 5 * dcanWidth // of the first layer
)

func gaussian(rows, cols int) blas.Matrix {
	return modeltest.Gaussian(rand.New(rand.NewPCG(uint64(rows), uint64(cols))), rows, cols, 0, 1)
}

// clusters returns rows about a centre for each class, in equally large views.
func clusters(rows, width, classes, views int) *dataset.Set {
	x, centres := gaussian(rows, width), gaussian(classes, width)
	labels, viewNames := make([]string, rows), make([]string, rows)
	for i := range rows {
		kernels.Axpy(x.Row(i), 0.5, centres.Row(i%classes))
		labels[i], viewNames[i] = fmt.Sprint(i%classes), fmt.Sprint(i*views/rows)
	}
	return must(dataset.New(x, labels, viewNames))
}

func reportFlops(b *testing.B, flops float64) {
	b.ReportMetric(flops/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkKernel times the passes over one encoder's hidden values in a block of rows, on one thread.
func BenchmarkKernel(b *testing.B) {
	const rows, width, neighbours = 120, 100, 10
	m := gaussian(3*rows, width)
	dst, x, y := m.RowRange(0, rows).Block(), m.RowRange(rows, 2*rows).Block(), m.RowRange(2*rows, 3*rows).Block()
	links, weights := kernels.NewLinks(rows, func(add func(row, other int32, weight float32)) {
		for link := range int32(rows * neighbours) {
			add(link/neighbours, link*37%rows, 1e-6)
		}
	})
	for _, c := range []struct {
		name     string
		elements int
		run      func()
	}{
		{"Sigmoid", rows * width, func() { kernels.Sigmoid(dst, x, y.Data[:width]) }},
		{"Tanh", rows * width, func() { kernels.Tanh(dst, x, y.Data[:width]) }},
		{"SigmoidBackward", rows * width, func() { kernels.SigmoidBackward(dst.Data, x.Data, y.Data) }},
		{"TanhBackward", rows * width, func() { kernels.TanhBackward(dst.Data, x.Data, y.Data) }},
		{"Dot", rows * width, func() { kernels.Dot(x.Data, y.Data) }},
		{"PairDistances", links.Len() * width, func() { kernels.PairDistances(dst.Data[:links.Len()], x, y, links) }},
		{"AddPairGradients", links.Len() * width, func() { kernels.AddPairGradients(dst, x, y, links, weights) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
			b.ReportMetric(float64(c.elements*b.N)/b.Elapsed().Seconds(), "elements/s")
		})
	}
}

// BenchmarkObjective times an evaluation of each loss and its gradient, with L-BFGS's
// own work on it. It counts from the first iteration, so that setting up is left out.
func BenchmarkObjective(b *testing.B) {
	rows, pairs := clusters(smeRows, smeWidth, smeClasses, 1).Samples(), clusters(dcanRows, dcanWidth, dcanClasses, 2).Samples()
	trainSME := func(omega float64, exact bool) func(*fit.Run) {
		config := sme.Paper()
		config.Omega1, config.Omega2, config.Float32, config.Iterations, config.Tolerance = omega, omega, exact, 10, 0
		return func(run *fit.Run) { must(sme.Train(b.Context(), rows, config, run)) }
	}
	oneLayer := dcan.Paper()
	oneLayer.Layers, oneLayer.Tolerance = []int{dcanHidden}, 0
	for _, c := range []struct {
		name  string
		flops float64
		train func(*fit.Run)
	}{
		{"crf-sme", smeFlops, trainSME(1e-3, false)},
		{"crf-sme-float32", smeFlops, trainSME(1e-3, true)},
		{"rf-sme", smeFlops, trainSME(0, false)},
		{"dcan", dcanFlops, func(run *fit.Run) { must(dcan.Train(b.Context(), pairs, oneLayer, run)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var spent time.Duration
			var evaluations int
			for b.Loop() {
				var last time.Time
				run, counted := new(fit.Run), 0
				run.Progress = func(p fit.Progress) {
					total := run.Stages[p.Stage].Evaluations
					if p.Step > 1 {
						spent, evaluations = spent+time.Since(last), evaluations+total-counted
					}
					last, counted = time.Now(), total
				}
				c.train(run)
			}
			each := float64(spent.Nanoseconds()) / float64(evaluations)
			b.ReportMetric(each, "ns/op")
			b.ReportMetric(c.flops/each, "GFLOP/s")
		})
	}
}

// asPublished has the paper's settings, on rows that have been through PCA already.
func asPublished(method crossview.Method) crossview.Options {
	return crossview.Options{Method: method, Preset: crossview.Paper, Adjust: func(s *crossview.Settings) { s.PCA, s.SME.Tolerance = 0, 0 }}
}

// BenchmarkFit times whole calls to Train.
func BenchmarkFit(b *testing.B) {
	rows, pairs := clusters(smeRows, smeWidth, smeClasses, 1), clusters(dcanRows, dcanWidth, dcanClasses, 2)
	const dcanMeanFlops = 2 * dcanRows * 5 * (100*90 + 90*80 + 80*70) / 3
	for _, c := range []struct {
		name    string
		set     *dataset.Set
		options crossview.Options
		flops   float64 // of an evaluation, where that is fixed
	}{
		{"crf-sme/paper", rows, asPublished(crossview.CRFSME), smeFlops},
		{"rf-sme/paper", rows, asPublished(crossview.RFSME), smeFlops},
		{"dcan/paper", pairs, asPublished(crossview.DCAN), dcanMeanFlops},
		{"crf-sme/default", rows, crossview.Options{}, 0},
		{"dcan/default", pairs, crossview.Options{Method: crossview.DCAN}, 0},
		{"lda/default", rows, crossview.Options{Method: crossview.LDA}, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			evaluations := 0
			for b.Loop() {
				evaluations += train(b, c.set, c.options).Summary().Evaluations
			}
			if b.ReportMetric(float64(len(c.set.X[0].Data)*b.N)/b.Elapsed().Seconds(), "elements/s"); c.flops > 0 {
				reportFlops(b, c.flops*float64(evaluations))
			}
		})
	}
}

// BenchmarkEncode times the paper's encoders, from 400 values to 2,000.
func BenchmarkEncode(b *testing.B) {
	options := asPublished(crossview.RFSME)
	options.Adjust = func(s *crossview.Settings) { s.PCA, s.SME.Iterations = 0, 1 }
	m := train(b, clusters(500, smeWidth, 50, 1), options)
	for _, rows := range []int{1, 64, 4096} {
		b.Run(fmt.Sprintf("rows=%d", rows), func(b *testing.B) {
			x, dst := gaussian(rows, smeWidth), blas.New(rows, m.Width())
			must(m.Encode(dst, x, ""))
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				must(m.Encode(dst, x, ""))
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			reportFlops(b, 2*smeWidth*smeHidden*float64(rows*b.N))
			b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(times[len(times)/2].Seconds()*1e6, "p50-µs")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1e6, "p99-µs")
		})
	}
}
