package recipe

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/model/dcan"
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

// Feed says what a neural method takes as its input.
type Feed string

const (
	// FeedPrepared is the rows after centring and PCA.
	FeedPrepared Feed = "prepared"
	// FeedWhitened is those, evened out within classes.
	FeedWhitened Feed = "whitened"
	// FeedLinear is the embedding of Settings.Projection.
	FeedLinear Feed = "linear"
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
	// Root takes each value's square root before that, as suits counts and histograms.
	Root bool `json:"root,omitempty"`
	// Projection is the closed-form method itself, or the one that a neural
	// method is fed or joined with.
	Projection Projection `json:"projection,omitzero"`

	// Lift, unless 0, adds a constant output of this many times the others' usual
	// length. It moves the score from the cosine towards the Euclidean distance,
	// so that rows near the centre, whose direction means little, are not scattered.
	Lift float64 `json:"lift,omitempty"`
	// Cohort, unless 0, adds an output that moves a row away from all others if it
	// scores well with a sample of the training rows. 1 is the usual strength.
	Cohort float64 `json:"cohort,omitempty"`

	// The rest serves the neural methods.
	Feed Feed        `json:"feed,omitempty"`
	SME  sme.Config  `json:"sme,omitzero"`
	DCAN dcan.Config `json:"dcan,omitzero"`
	// Head, if it has a method, is PCA, WCCN or LDA on the learned embedding. With
	// Outputs at 0 it gives up to 256, and fewer where a join needs the room.
	Head Projection `json:"head,omitzero"`
	// Sharpen, unless 0, gives one output for each training class, which falls by
	// about exp(-Sharpen) as the cosine to that class's mean falls by 1. It suits
	// a model that will see only those classes.
	Sharpen float64 `json:"sharpen,omitempty"`
	// Join, from 0 to below 1, is the share of a score that comes from Projection.
	Join float64 `json:"join,omitempty"`
}

// Projection holds the settings of a closed-form map, as linear.Settings describes them.
type Projection struct {
	Method   Method  `json:"method"`
	Ridge    float64 `json:"ridge"`
	Tie      float64 `json:"tie"`
	Outputs  int     `json:"outputs"`
	Emphasis float64 `json:"emphasis"`
	ByClass  bool    `json:"by_class"`
}

func (p Projection) linear(shape linear.Shape) linear.Settings {
	return linear.Settings{
		Method: linear.Method(p.Method), Components: shape.Components, Whitening: shape.Whitening,
		Ridge: p.Ridge, Tie: p.Tie, Outputs: p.Outputs, Emphasis: p.Emphasis, ByClass: p.ByClass,
	}
}

func (m Method) neural() bool { return m == CRFSME || m == RFSME || m == SME || m == DCAN }

// keepsComponents reports whether a method has an output for each principal component.
func (m Method) keepsComponents() bool { return m == PCA || m == WCCN }

func (s Settings) shape() linear.Shape {
	return linear.Shape{Components: s.PCA, Whitening: s.Whitening, RMS: 1}
}

// projects reports whether the network holds the closed-form map.
func (s Settings) projects() bool { return !s.Method.neural() || s.Feed == FeedLinear || s.Join > 0 }

// tidy clears what the method has no use for, so that equal fits have equal settings.
func (s *Settings) tidy() {
	if !s.Method.neural() {
		s.Feed, s.Head, s.Sharpen, s.Join, s.Projection.Method = "", Projection{}, 0, 0, s.Method
	}
	if !s.Method.neural() || s.Method == DCAN {
		s.SME = sme.Config{}
	}
	if s.Method != DCAN {
		s.DCAN = dcan.Config{}
	}
	if s.Method != CRFSME {
		s.SME.Omega1, s.SME.Omega2 = 0, 0
	}
	if s.PCA == 0 {
		s.Whitening = 0
	}
	if !s.projects() {
		s.Projection = Projection{}
	}
	if s.Projection.Method.keepsComponents() {
		s.Projection.Outputs = 0 // s.PCA is its width
	}
	s.Projection.tidy()
	s.Head.tidy()
}

func (p *Projection) tidy() {
	switch p.Method {
	case "":
		*p = Projection{}
	case PCA:
		*p = Projection{Method: PCA, Outputs: p.Outputs}
	case WCCN:
		*p = Projection{Method: WCCN, Ridge: p.Ridge, Outputs: p.Outputs}
	case LDA:
		p.Tie, p.ByClass = 0, false
	case MvDA:
		p.ByClass = false
	case CCA:
		p.Tie = 0
	case PLS:
		p.Tie, p.Ridge = 0, 0
	default:
	}
}

// Validate returns an error that names a setting which is out of range.
func (s Settings) Validate() error {
	switch {
	case s.PCA < 0:
		return errors.New("pca must not be negative")
	case !(s.Whitening >= 0 && s.Whitening <= 1):
		return errors.New("whitening must lie from 0 to 1")
	case !(s.Lift >= 0 && s.Lift <= 100):
		return errors.New("lift must lie from 0 to 100")
	case !(s.Cohort >= 0 && s.Cohort <= 10):
		return errors.New("cohort must lie from 0 to 10")
	case !(s.Sharpen >= 0 && s.Sharpen <= 30):
		return errors.New("sharpen must lie from 0 to 30")
	case !(s.Join >= 0 && s.Join < 1):
		return errors.New("join must lie from 0 to below 1")
	case s.Method == SME && s.Join > 0:
		return errors.New("sme cannot be joined with a linear method, as it could then draw no frontal face")
	case s.Method.neural() && !slices.Contains([]Feed{FeedPrepared, FeedWhitened, FeedLinear}, s.Feed):
		return fmt.Errorf("the feed is %q, but must be %s, %s or %s", s.Feed, FeedPrepared, FeedWhitened, FeedLinear)
	case !slices.Contains([]Method{"", PCA, LDA, WCCN}, s.Head.Method):
		return fmt.Errorf("the head is %q, but must be %s, %s, %s or none", s.Head.Method, PCA, LDA, WCCN)
	}
	for _, p := range []Projection{s.Projection, s.Head} {
		if !(min(p.Ridge, p.Tie, p.Emphasis, float64(p.Outputs)) >= 0 && p.Ridge+p.Tie+p.Emphasis < math.MaxFloat32) {
			return errors.New("ridge, tie, emphasis and dimensions must be finite, and not negative")
		}
	}
	switch {
	case s.Method == DCAN:
		return s.DCAN.Validate()
	case s.Method.neural():
		return s.SME.Validate()
	}
	return nil
}

// key is equal for equal settings, which must be valid.
func (s Settings) key() string {
	text, _ := json.Marshal(s) //nolint:errchkjson // only NaN and Inf could fail
	return string(text)
}

// changesFrom lists the settings that differ from base, as name=value.
func (s Settings) changesFrom(base Settings) string {
	var changes []string
	var walk func(prefix string, own, other reflect.Value)
	walk = func(prefix string, own, other reflect.Value) {
		for field, value := range own.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch before := other.FieldByIndex(field.Index); {
			case value.Kind() == reflect.Struct && !value.IsZero():
				walk(name+".", value, before)
			case value.IsZero() && before.IsZero(), reflect.DeepEqual(value.Interface(), before.Interface()):
			case value.Kind() == reflect.Struct:
				changes = append(changes, name+"=none")
			case value.Kind() == reflect.Float64:
				changes = append(changes, fmt.Sprintf("%s%s=%.3g", prefix, name, value.Float()))
			default:
				changes = append(changes, fmt.Sprintf("%s%s=%v", prefix, name, value))
			}
		}
	}
	walk("", reflect.ValueOf(s), reflect.ValueOf(base))
	return strings.Join(changes, " ")
}
