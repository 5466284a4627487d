package dcan

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/internal/margin"
)

// Margin names the term that couples the views.
type Margin string

// The margins.
const (
	// NeighbourMargin is the paper's G1 - G2. Its layers start from the principal
	// axes, or from MvDA where the views' spaces differ.
	NeighbourMargin Margin = "neighbours"
	// CosineMargin is a soft form of it on rows of unit length. Its layers start
	// near the identity, or as random features where the views' spaces differ.
	CosineMargin Margin = "cosine"
)

// Corruption names the noise that a layer learns to remove.
type Corruption string

// The corruptions.
const (
	// Gaussian adds noise whose deviation is Config.Noise times the input's RMS.
	Gaussian Corruption = "gaussian"
	// Masking zeroes each value with probability Config.Noise.
	Masking Corruption = "masking"
)

// Config holds every setting of a training run. Start from Paper or Default.
type Config struct {
	// Separate says that each view has its own feature space. Views of
	// different widths always have.
	Separate bool `json:"separate"`
	// Layers holds each layer's width; 0 keeps that of its widest input.
	Layers []int  `json:"layers"`
	Margin Margin `json:"margin"`

	// Lambda weighs the reconstruction, and Gamma the weight decay. With the cosine
	// margin the error is relative to the input's length, and a mean over views.
	Lambda float64 `json:"lambda"`
	Gamma  float64 `json:"gamma"`
	// Gain multiplies the argument of tanh.
	Gain float64 `json:"gain"`
	// RMS is the root mean square to which each layer's centred input is scaled.
	RMS        float64    `json:"rms"`
	Corruption Corruption `json:"corruption"`
	Noise      float64    `json:"noise"`

	// Neighbours is k, and Cap, unless 0, bounds a neighbour's squared distance.
	// They belong to the neighbour margin.
	Neighbours int     `json:"neighbours"`
	Cap        float64 `json:"cap"`

	// The following belong to the cosine margin. Temperature is how softly it
	// weighs the nearest classes; 0 follows the number of classes.
	Temperature float64 `json:"temperature"`
	// Start and DeepStart are the length of a unit's starting weights, in the
	// first layer and in later ones. A longer start is further from linear.
	Start     float64 `json:"start"`
	DeepStart float64 `json:"deep_start"`
	// Anchor and DeepAnchor weigh the relative distance of the weights from their
	// start, and Tie that between views in one space.
	Anchor     float64 `json:"anchor"`
	DeepAnchor float64 `json:"deep_anchor"`
	Tie        float64 `json:"tie"`

	// Iterations is the most L-BFGS steps for each layer. JointIterations is that
	// for a last stage, which trains all layers together on the margin alone.
	Iterations      int `json:"iterations"`
	JointIterations int `json:"joint_iterations"`
	// Tolerance is that of lbfgs.Options; 0 is off.
	Tolerance float64 `json:"tolerance"`
	Seed      uint64  `json:"seed"`
	// Float32 keeps every product in float32. Otherwise large ones run in int16.
	Float32 bool `json:"float32"`
}

// Paper returns the paper's settings, which expect a PCA to 100 components.
func Paper() Config {
	return Config{
		Layers: []int{90, 80, 70}, Margin: NeighbourMargin, Lambda: 0.2, Gamma: 1e-4, Gain: 1, RMS: 0.1,
		Corruption: Gaussian, Noise: 0.1, Neighbours: 10, Iterations: 100,
		Start: 1, DeepStart: 1, // in case the margin is changed
	}
}

// Default returns the settings from which the default recipe starts. For views in
// one space they refine the input, which should be whitened within classes. For
// separate spaces they learn one from wide random features.
func Default(separate bool) Config {
	c := Config{
		Layers: []int{0}, Margin: CosineMargin, Lambda: 0.02, Gain: 1, RMS: 1,
		Corruption: Gaussian, Noise: 0.2, Neighbours: 10,
		Start: 0.2, DeepStart: 0.2, Anchor: 0.5, DeepAnchor: 5, Tie: 0.2, Iterations: 15,
	}
	if separate {
		c.Separate, c.Layers, c.Noise = true, []int{512, 96}, 0.2
		c.Start, c.DeepStart, c.Anchor, c.DeepAnchor, c.Tie = 1, 1, 0.01, 0.01, 0
		c.Iterations, c.JointIterations = 8, 100
	}
	return c
}

// The limits on a network's shape.
const (
	maxLayers = 64
	maxWidth  = 1 << 16
)

// Validate reports the first setting that cannot be used.
func (c Config) Validate() error {
	for _, setting := range []struct {
		name  string
		value float64
	}{
		{"lambda", c.Lambda}, {"gamma", c.Gamma}, {"gain", c.Gain}, {"rms", c.RMS}, {"noise", c.Noise},
		{"neighbours", float64(c.Neighbours)}, {"cap", c.Cap}, {"temperature", c.Temperature},
		{"start", c.Start}, {"deep start", c.DeepStart}, {"anchor", c.Anchor}, {"deep anchor", c.DeepAnchor}, {"tie", c.Tie},
		{"iterations", float64(c.Iterations)}, {"joint iterations", float64(c.JointIterations)}, {"tolerance", c.Tolerance},
	} {
		if !(setting.value >= 0) || math.IsInf(setting.value, 0) {
			return fmt.Errorf("%s must be a finite number that is not negative, and is %v", setting.name, setting.value)
		}
	}
	switch {
	case c.Margin != NeighbourMargin && c.Margin != CosineMargin:
		return fmt.Errorf("the margin is %q or %q, not %q", NeighbourMargin, CosineMargin, c.Margin)
	case c.Corruption != Gaussian && c.Corruption != Masking:
		return fmt.Errorf("the corruption is %q or %q, not %q", Gaussian, Masking, c.Corruption)
	case len(c.Layers) == 0 || len(c.Layers) > maxLayers:
		return fmt.Errorf("DCAN takes 1 to %d layers, not %d", maxLayers, len(c.Layers))
	case slices.Min(c.Layers) < 0 || slices.Max(c.Layers) > maxWidth:
		return fmt.Errorf("a layer has up to %d units, or 0 to keep its input's width, and the layers are %v", maxWidth, c.Layers)
	case c.Gain == 0 || c.RMS == 0:
		return errors.New("gain and rms must be above 0")
	case c.Corruption == Masking && c.Noise >= 1:
		return fmt.Errorf("masking noise is a share of the values, below 1, and is %v", c.Noise)
	case c.Margin == NeighbourMargin && c.Neighbours == 0:
		return errors.New("the neighbour margin needs at least one neighbour")
	case c.Margin == CosineMargin && (c.Start == 0 || c.DeepStart == 0):
		return errors.New("the cosine margin needs a start and a deep start above 0")
	case c.Temperature != 0 && c.Temperature < margin.MinTemperature:
		return fmt.Errorf("temperature must be 0 or at least %v, and is %v", margin.MinTemperature, c.Temperature)
	}
	return nil
}
