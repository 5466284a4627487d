// Package evaluate measures how well embeddings match, and compares methods by
// training each of them under one protocol. It prints nothing.
package evaluate

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
)

// Embedded is some data and the embeddings of its rows.
type Embedded struct {
	*Data
	// Embeddings has the labels, views and names of Data.AsRead.
	Embeddings *dataset.Set
}

// Embed embeds the data with a model. Without one, its rows are the embeddings.
func Embed(ctx context.Context, model *crossview.Model, data *Data) (*Embedded, error) {
	embed := plain
	if model != nil {
		embed = func(set *dataset.Set) (*dataset.Set, error) { return model.EncodeSet(ctx, set) }
	}
	embedded, err := embed(data.Originals())
	if err != nil {
		return nil, err
	}
	return &Embedded{data, data.AsRead().WithFeatures(embedded.X[0])}, nil
}

// plain returns a set's own rows as embeddings, scaled to unit length so that
// their scores are cosines. The views must be equally wide.
func plain(set *dataset.Set) (*dataset.Set, error) {
	for v, x := range set.X {
		if x.Cols != set.X[0].Cols {
			return nil, fmt.Errorf("view %q has %d values a row and view %q has %d, so only a model can compare them",
				set.Views[0], set.X[0].Cols, set.Views[v], x.Cols)
		}
	}
	x := blas.Stack(set.X...)
	for i := range x.Rows {
		kernels.Normalize(x.Row(i), 1)
	}
	return set.WithFeatures(x), nil
}

func matchSet(embedded *dataset.Set) match.Set {
	return match.Set{X: embedded.X[0], Label: embedded.Label, View: embedded.View}
}

// spansViews reports whether some class has rows in two views.
func spansViews(set *dataset.Set) bool {
	first := slices.Repeat([]int{-1}, len(set.Classes))
	for row, view := range set.View {
		if seen := &first[set.Label[row]]; *seen < 0 {
			*seen = view
		} else if *seen != view {
			return true
		}
	}
	return false
}

// sampleIDs returns a hash of each row's features, by which a sample is known under any name.
func sampleIDs(set *dataset.Set) (ids []uint64) {
	for _, x := range set.X {
		ids = append(ids, match.ContentIDs(x)...)
	}
	return ids
}

// countIn returns how many of the items are in the list.
func countIn[T comparable](items, list []T) (count int) {
	listed := map[T]bool{}
	for _, item := range list {
		listed[item] = true
	}
	for _, item := range items {
		if listed[item] {
			count++
		}
	}
	return count
}
