package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
)

// Input is the method that trains nothing, and scores rows by their cosine.
const Input crossview.Method = "input"

// Contender is a method with its options, under a name of its own.
type Contender struct {
	Name    string
	Options crossview.Options
}

func (c Contender) is(methods ...crossview.Method) bool {
	return slices.Contains(methods, c.Options.Method)
}

func (c Contender) neural() bool {
	return c.is(crossview.CRFSME, crossview.RFSME, crossview.SME, crossview.DCAN)
}

// Applies returns an error that says why the contender cannot be tried on the data, if so.
func (c Contender) Applies(data *Data) error {
	views := len(slices.DeleteFunc(data.Set.ViewRows(), func(rows []int) bool { return len(rows) == 0 }))
	separate := len(data.Set.X) > 1 && !c.Options.SharedSpace
	switch {
	case views < 2 && c.is(crossview.DCAN, crossview.MvDA, crossview.CCA, crossview.PLS):
		return errors.New("the data has no two views")
	case separate && c.is(Input, crossview.PCA, crossview.WCCN, crossview.LDA):
		return errors.New("the views have different features")
	}
	return nil
}

// embedder returns a set with the embeddings of its rows.
type embedder func(*dataset.Set) (*dataset.Set, error)

// trained is a contender after training.
type trained struct {
	embed embedder
	// layers has the embedding after each of DCAN's layers.
	layers []embedder
	// parts counts the encoders whose scores can be fused.
	parts int
}

// triedStage is the stage of the progress that follows each trial of settings.
const triedStage = "settings tried"

// train fits the contender for one round, each with a seed of its own.
func (c Contender) train(ctx context.Context, rows *face.Result, round int, closedSplit bool, progress func(crossview.Progress)) (*trained, error) {
	o, tried := c.Options, 0
	o.Seed, o.Progress, o.Features = o.Seed+uint64(round), progress, face.Settings{}
	o.Tried = func(crossview.Trial) {
		tried++
		progress(crossview.Progress{Stage: triedStage, Step: tried})
	}
	if closedSplit && o.Split == "" && o.Validation == nil && o.Preset != crossview.Paper {
		o.Split = crossview.SplitRows // settings are chosen for the task that was asked for
	}
	model, err := crossview.TrainDescribed(ctx, rows, o)
	if err != nil {
		return nil, err
	}
	encode := func(m *crossview.Model) embedder {
		return func(set *dataset.Set) (*dataset.Set, error) {
			embedded, err := m.EncodeSet(ctx, set)
			if err != nil {
				return nil, fmt.Errorf("the test: %w", err)
			}
			return embedded, nil
		}
	}
	t := &trained{embed: encode(model), parts: model.Network().Parts}
	for _, layer := range model.Summary().Layers {
		t.layers = append(t.layers, encode(layer))
	}
	return t, nil
}
