package recipe

import (
	"github.com/crossview-ml/crossview/model/linear"
	"github.com/crossview-ml/crossview/model/sme"
)

// Method names a way to learn an embedding.
type Method string

// The methods.
const (
	CRFSME Method = "crf-sme"
	RFSME  Method = "rf-sme"
	SME    Method = "sme"
	DCAN   Method = "dcan"
	LDA    Method = "lda"
	MvDA   Method = "mvda"
	CCA    Method = "cca"
	PLS    Method = "pls"
	WCCN   Method = "wccn"
	PCA    Method = "pca"
	// BestLinear is whichever closed-form method does best on validation rows.
	BestLinear Method = "linear"
)

// Methods lists every method.
var Methods = []Method{CRFSME, RFSME, SME, DCAN, LDA, MvDA, CCA, PLS, WCCN, PCA, BestLinear}

// Preset names the settings that training starts from.
type Preset string

const (
	// Default adapts to the data, and chooses the sensitive settings on validation rows.
	Default Preset = "default"
	// Paper is faithful to the method's paper, and chooses nothing.
	Paper Preset = "paper"
)

// Settings are all that decides a fit, apart from the rows.
type Settings struct {
	Method Method `json:"method"`
	// PCA is the most principal components to keep; 0 turns PCA off.
	PCA int `json:"pca"`
	// Whitening is the power of its standard deviation by which each component is divided.
	Whitening float64 `json:"whitening"`
	// CenterViews subtracts each view's own mean, instead of the mean of all rows.
	CenterViews bool `json:"center_views"`
	// Standardize first gives each feature unit variance.
	Standardize bool `json:"standardize"`

	// SME serves SME, RF-SME and CRF-SME.
	SME sme.Config `json:"sme,omitzero"`
	// Projection is the closed-form method itself, or the head of a neural one.
	Projection Projection `json:"projection,omitzero"`
}

// Projection holds the settings of a closed-form map, as linear.Settings describes them.
type Projection struct {
	Ridge    float64 `json:"ridge"`
	Tie      float64 `json:"tie,omitempty"`
	Outputs  int     `json:"outputs"`
	Emphasis float64 `json:"emphasis"`
	ByClass  bool    `json:"by_class,omitempty"`
}

func (s Settings) linear() linear.Settings {
	p := s.Projection
	return linear.Settings{
		Method: linear.Method(s.Method), Components: s.PCA, Whitening: s.Whitening,
		Ridge: p.Ridge, Tie: p.Tie, Outputs: p.Outputs, Emphasis: p.Emphasis, ByClass: p.ByClass,
	}
}
