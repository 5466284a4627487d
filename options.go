package crossview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/recipe"
)

// Options control [Train]. The zero value trains the default CRF-SME.
type Options struct {
	Method Method
	Preset Preset
	// Seed decides every random choice. The same seed gives the same model.
	Seed uint64
	// Adjust, unless nil, has the last word on every set of settings that is
	// tried. What it fixes is therefore not searched.
	Adjust func(*Settings)

	// Split says how validation rows are taken from the training set. Validation,
	// unless nil, supplies them instead; they are then never trained on.
	Split      Split
	Validation *dataset.Set
	// Tune is the time to spend on a wider search for settings.
	Tune time.Duration

	// Features says how images become rows. Without descriptors it means pixels.
	Features face.Settings
	// NoMirrorAverage undoes a default: that lbp alone, on images without views, is
	// averaged with the mirror image's unless the preset is Paper.
	NoMirrorAverage bool
	// SkipFaceless leaves out the images in which a detector finds no face, and
	// names them to Note. Otherwise they are an error.
	SkipFaceless bool
	// SharedSpace says that views which come as separate matrices have the same features.
	SharedSpace bool
	// ReferenceView names the view whose faces SME learns to produce. By default
	// it is the one called 0, frontal, front or straight.
	ReferenceView string

	// Checkpoint, unless empty, is a file that receives the state of training when
	// the context ends, and every CheckpointEvery (by default five minutes).
	// Delete it once the model is saved.
	Checkpoint      string
	CheckpointEvery time.Duration
	// Resume carries on from Checkpoint, if that file exists. The data and settings
	// must be those that it was made with.
	Resume bool

	// Progress is told of each step, Tried of each set of settings that has been
	// scored, and Note of what a user should know. Each may be nil.
	Progress func(Progress)
	Tried    func(Trial)
	Note     func(message string)
}

// Validate returns an error for options that no data could be trained with.
// [Train] calls it; call it earlier to fail before reading the data.
func (o Options) Validate() error {
	o.fill()
	switch {
	case !slices.Contains(recipe.Methods, o.Method):
		return fmt.Errorf("the method %q is none of %v", o.Method, recipe.Methods)
	case o.Preset != Default && o.Preset != Paper:
		return fmt.Errorf("the preset %q is neither %s nor %s", o.Preset, Default, Paper)
	case !slices.Contains([]Split{"", SplitClasses, SplitRows, SplitNone}, o.Split):
		return fmt.Errorf("the split %q is none of %s, %s and %s", o.Split, SplitClasses, SplitRows, SplitNone)
	case o.Split != "" && o.Validation != nil:
		return errors.New("give either a split or validation rows, not both")
	case o.Tune < 0 || o.CheckpointEvery < 0:
		return errors.New("a time must not be negative")
	case o.Tune > 0 && o.Split == SplitNone:
		return errors.New("tuning needs validation rows")
	case o.ReferenceView != "" && o.Method != SME:
		return fmt.Errorf("only %s has a reference view", SME)
	case o.Resume && o.Checkpoint == "":
		return errors.New("resuming needs a checkpoint")
	}
	// The range of a setting does not depend on the data, so any outline will do.
	anyData := outline(&dataset.Set{X: []blas.Matrix{{Rows: 2}}, Label: []int{0, 1}}, 1, 2)
	return recipe.FirstGuess(anyData, o.recipe()).Validate()
}

// fill replaces the zero values that stand for a default.
func (o *Options) fill() {
	o.Method, o.Preset = cmp.Or(o.Method, CRFSME), cmp.Or(o.Preset, Default)
	o.CheckpointEvery = cmp.Or(o.CheckpointEvery, 5*time.Minute)
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Note == nil {
		o.Note = func(string) {}
	}
}

func (o *Options) recipe() recipe.Options {
	return recipe.Options{Method: o.Method, Preset: o.Preset, Seed: o.Seed, Adjust: o.Adjust, Split: o.Split, Tune: o.Tune}
}

// FeaturesFor returns the settings with which [Train] describes a set of images:
// Features, with the defaults for that set.
func (o Options) FeaturesFor(set *dataset.Set) face.Settings {
	f := o.Features
	if f.Descriptors == nil {
		f.Descriptors = []face.Descriptor{{Kind: face.Pixels}}
	}
	// With views, the side that a face is seen from may matter, and averaging hides it.
	onlyLBP := len(f.Descriptors) == 1 && f.Descriptors[0].Kind == face.LBP
	if onlyLBP && set.View == nil && f.YawBins == nil && !f.Mirror && o.Preset != Paper && !o.NoMirrorAverage {
		f.MirrorAverage = true
	}
	return f
}

func (o *Options) notef(format string, args ...any) { o.Note(fmt.Sprintf(format, args...)) }
