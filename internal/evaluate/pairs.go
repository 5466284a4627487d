package evaluate

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/match"
)

// ReadPairs reads a file of pairs.
func ReadPairs(path string) (*match.PairList, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	list, err := match.ReadPairs(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

// ScorePairs tests ready embeddings on each fold. With parts above 1, it fuses the
// cosines of that many encoders.
func ScorePairs(ctx context.Context, protocol *match.Protocol, data *Embedded, parts int) (*match.Verification, error) {
	x := data.Embeddings.X[0]
	if parts < 2 {
		return protocol.Score(ctx, x)
	}
	encoder := match.Encoder{Parts: parts, Embed: func(_ context.Context, rows []int) (blas.Matrix, error) { return x.Gather(rows), nil }}
	return protocol.Run(ctx, func(context.Context, *match.Fold) (match.Encoder, error) { return encoder, nil })
}

// PeopleOf returns the names of the people in the pairs that were tested.
func PeopleOf(v *match.Verification) (people []string) {
	for _, fold := range v.Folds {
		for _, pair := range fold.Pairs {
			people = append(people, pair.A.Person, pair.B.Person)
		}
	}
	slices.Sort(people)
	return slices.Compact(people)
}

// ThresholdNotes says so if a threshold could not be chosen on other folds.
func ThresholdNotes(v *match.Verification) []string {
	if !slices.ContainsFunc(v.Folds, func(f match.FoldResult) bool { return f.WithinFold }) {
		return nil
	}
	return []string{"There are no pairs of other folds to choose a threshold on, so each tenth of the fold was judged by one from its pairs of other people."}
}
