package sme

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// FirstLayer says how the views share the encoders' first layer.
type FirstLayer string

const (
	// Shared is the paper's Model-1: one first layer for all views.
	Shared FirstLayer = "shared"
	// PerView is the paper's Model-2: an independent first layer for each view.
	PerView FirstLayer = "per-view"
	// Residual is Model-2 with W1 + R_v as the first layer of view v.
	Residual FirstLayer = "residual"
)

// AutoWarmup as Config.Warmup chooses the epochs from the number of rows.
const AutoWarmup = -1

// Config holds the settings of SME, RF-SME and CRF-SME.
type Config struct {
	Encoders int `json:"encoders"`
	// Hidden is the width of each encoder's part of the embedding.
	Hidden int `json:"hidden"`
	// Outputs is the width of each random face.
	Outputs    int        `json:"outputs"`
	FirstLayer FirstLayer `json:"first_layer"`
	// LinearEmbedding takes the hidden values before the sigmoid.
	LinearEmbedding bool `json:"linear_embedding"`

	// Lambda1 and Lambda2 weigh the L1 norms of the two layers, Decay half their
	// squared norms, and Tie half the squared norms of the residuals.
	Lambda1 float64 `json:"lambda1"`
	Lambda2 float64 `json:"lambda2"`
	Decay   float64 `json:"decay"`
	Tie     float64 `json:"tie"`
	// Omega1 weighs the Fisher term, and Omega2 the consistency term.
	// With both at 0 the method is RF-SME.
	Omega1 float64 `json:"omega1"`
	Omega2 float64 `json:"omega2"`
	// AllPairs takes the consistency term over all pairs of rows, instead of each
	// row and one other. Its time and memory grow with the square of the rows.
	AllPairs bool `json:"all_pairs"`

	// Warmup is the number of mini-batch epochs before L-BFGS, or AutoWarmup.
	Warmup int `json:"warmup"`
	// Noise is the standard deviation of the Gaussian noise that the warm-up adds
	// to each input value, afresh in each mini-batch.
	Noise float64 `json:"noise"`
	// Rate is the warm-up's highest learning rate.
	Rate float64 `json:"rate"`
	// Iterations and Tolerance are those of L-BFGS.
	Iterations int     `json:"iterations"`
	Tolerance  float64 `json:"tolerance"`
	// Float32 keeps the first layer's products in float32. Otherwise they use
	// int16 where that is faster, for as long as the loss still falls.
	Float32 bool   `json:"float32"`
	Seed    uint64 `json:"seed"`
}

// Paper returns the settings of CRF-SME in the paper.
func Paper() Config {
	return Config{
		Encoders: 20, Hidden: 100, Outputs: 40, FirstLayer: Shared,
		Lambda1: 1e-4, Lambda2: 1e-4, Omega1: 1e-3, Omega2: 1e-3, Tie: 3e-3,
		Rate: 0.03, Iterations: 100, Tolerance: 1e-6,
	}
}

// maxWidth is far above any useful width, and keeps products of sizes in range.
const maxWidth = 1 << 20

// Validate returns an error that names a setting which is out of range.
func (c Config) Validate() error {
	switch {
	case min(c.Encoders, c.Hidden, c.Outputs) < 1:
		return errors.New("encoders, hidden and outputs must each be at least 1")
	case max(c.Hidden, c.Outputs) > maxWidth/c.Encoders:
		return fmt.Errorf("encoders times hidden, and times outputs, must be at most %d", maxWidth)
	case !slices.Contains([]FirstLayer{Shared, PerView, Residual}, c.FirstLayer):
		return fmt.Errorf("the first layer is %q, but must be %s, %s or %s", c.FirstLayer, Shared, PerView, Residual)
	case c.Iterations < 0 || c.Warmup < AutoWarmup:
		return errors.New("iterations and warmup must not be negative")
	case c.Warmup != 0 && c.Rate == 0:
		return errors.New("a warm-up needs a rate above 0")
	}
	for i, weight := range []float64{c.Lambda1, c.Lambda2, c.Decay, c.Tie, c.Omega1, c.Omega2, c.Noise, c.Rate, c.Tolerance} {
		if !(weight >= 0 && weight < math.MaxFloat32) {
			name := [...]string{"lambda1", "lambda2", "decay", "tie", "omega1", "omega2", "noise", "rate", "tolerance"}[i]
			return fmt.Errorf("%s is %g, but must be a finite number that is not negative", name, weight)
		}
	}
	return nil
}

// path returns the number of the first layer that serves a view.
func (c Config) path(view int) int {
	if c.FirstLayer == Shared {
		return 0
	}
	return view
}
