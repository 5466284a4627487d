// Package sme trains SME, RF-SME and CRF-SME, from Shao, Zhang and Fu,
// "Collaborative Random Faces-Guided Encoders for Pose-Invariant Face
// Representation Learning". Equation numbers are that paper's.
//
// Each of several encoders maps every row of a class, whatever its view, to the
// class's target. The encoders' hidden layers, side by side, are the embedding.
package sme

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/lbfgs"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

// Train trains RF-SME or CRF-SME, whose targets are random faces. The rows
// should be centred, with values of about unit size.
func Train(ctx context.Context, views []model.Samples, config Config, run *fit.Run) (*model.Network, error) {
	if err := check(views, config); err != nil {
		return nil, err
	}
	l, x, err := train(ctx, views, randomFaces(model.Classes(views), config), config, run)
	if err != nil {
		return nil, err
	}
	return l.network(x), nil
}

func randomFaces(classes int, config Config) blas.Matrix {
	faces := blas.New(classes, config.Encoders*config.Outputs)
	rng := rand.New(rand.NewPCG(config.Seed, faceStream))
	for i := range faces.Data {
		faces.Data[i] = rng.Float32()
	}
	return faces
}

// TrainFrontal trains SME: one encoder, whose target for each class is that row
// of frontal, with values from 0 to 1. The network's Decoder gives the virtual
// frontal face. The config's Encoders and Outputs are not used.
func TrainFrontal(ctx context.Context, views []model.Samples, frontal blas.Matrix, config Config, run *fit.Run) (*model.Network, error) {
	if frontal.Rows != model.Classes(views) {
		panic("sme: frontal needs one row for each class")
	}
	config.Encoders, config.Outputs = 1, frontal.Cols
	if err := check(views, config); err != nil {
		return nil, err
	}
	l, x, err := train(ctx, views, frontal, config, run)
	if err != nil {
		return nil, err
	}
	network := l.network(x)
	network.Decoder = l.decoder(x)
	return network, nil
}

// maxAllPairsRows keeps the pairs' numbers within an int32.
const maxAllPairsRows = 40_000

func check(views []model.Samples, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	rows := model.Rows(views)
	if model.Classes(views) < 2 {
		return errors.New("training needs rows of at least two classes")
	}
	if config.AllPairs && rows > maxAllPairsRows {
		return fmt.Errorf("all pairs can be used with up to %d rows, but there are %d", maxAllPairsRows, rows)
	}
	for _, view := range views {
		if config.FirstLayer != PerView && view.X.Cols != views[0].X.Cols {
			return fmt.Errorf("the views differ in width, so the first layer must be %s", PerView)
		}
	}
	return nil
}

// arrange lays out the parameters for the views, within the memory budget.
func arrange(views []model.Samples, config Config, budget int) (l *layout, waveGroups int) {
	var widths []int
	for _, view := range views[:config.path(len(views)-1)+1] {
		widths = append(widths, view.X.Cols)
	}
	groupSize, waveGroups := plan(config, keptRows(views, config), budget)
	return newLayout(config, widths, groupSize), waveGroups
}

func keptRows(views []model.Samples, config Config) int {
	if config.Omega1 == 0 && config.Omega2 == 0 {
		return 0
	}
	return model.Rows(views) + model.Classes(views)
}

func train(ctx context.Context, views []model.Samples, targets blas.Matrix, config Config, run *fit.Run) (*layout, []float32, error) {
	l, waveGroups := arrange(views, config, hiddenBudget)
	x, l1, precision := l.start(), l.l1Weights(), choosePrecision(views, config)
	if err := warmUp(ctx, views, newObjective(l, targets, len(l.groups)), x, l1, precision, run); err != nil {
		return nil, nil, err
	}
	o := newObjective(l, targets, waveGroups)
	o.use(views, precision)
	o.couple(config.Omega1 != 0, choosePairs(o.rows, config))
	options := lbfgs.Options{MaxIterations: config.Iterations, Tolerance: config.Tolerance, L1: l1}
	const stage = "L-BFGS"
	err := run.LBFGS(ctx, stage, x, o.evaluate, options)
	if err == nil && run.Stop == lbfgs.PrecisionLimit && precision == blas.Int16 {
		o.use(views, blas.Float32)
		options.MaxIterations -= run.Stages[stage].Step
		err = run.LBFGS(ctx, stage+" in float32", x, o.evaluate, options)
	}
	return l, x, err
}

// choosePrecision picks int16 where the products outweigh the cost of rounding to it.
func choosePrecision(views []model.Samples, config Config) blas.Precision {
	if config.Float32 || views[0].X.Cols < 32 || model.Rows(views) < 128 {
		return blas.Float32
	}
	return blas.Int16
}

// choosePairs returns the pairs of the consistency term: all of them, or each
// row with one random other.
func choosePairs(rows int, config Config) [][2]int32 {
	if config.Omega2 == 0 || config.Encoders == 1 {
		return nil
	}
	pairs := make([][2]int32, 0, countPairs(rows, config))
	rng, n := rand.New(rand.NewPCG(config.Seed, pairStream)), int32(rows)
	for i := range n {
		if !config.AllPairs {
			pairs = append(pairs, [2]int32{i, (i + 1 + rng.Int32N(n-1)) % n})
			continue
		}
		for j := i + 1; j < n; j++ {
			pairs = append(pairs, [2]int32{i, j})
		}
	}
	return pairs
}

func countPairs(rows int, config Config) int {
	if config.AllPairs {
		return rows * (rows - 1) / 2
	}
	return rows
}

// Bytes estimates the memory that training needs beyond its input, for views
// of at most the given width.
func (c Config) Bytes(rows, width, classes, views int) int64 {
	hidden := float64(c.Encoders * c.Hidden)
	layers := float64(c.path(views-1) + 1)
	if c.FirstLayer == Residual {
		layers++
	}
	parameters := hidden * (layers*float64(width) + float64(c.Outputs))
	const vectors = 34 // L-BFGS's history and state, Adam's state, and packed copies
	values := vectors*parameters + float64(classes)*float64(c.Encoders*c.Outputs) + float64(rows)*float64(width+16)
	values += min(gradientBudget/4, enoughTasks*parameters)
	if c.Omega1 != 0 || c.Omega2 != 0 {
		kept := float64(rows + classes)
		values += max(kept*float64(c.Hidden), min(hiddenBudget/4, kept*hidden))
		values += float64(countPairs(rows, c)) * float64(c.Encoders+9)
	}
	return int64(min(4*values, math.MaxInt64/2))
}
