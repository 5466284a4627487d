package match

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// Encoder is a trained model, as a protocol sees it.
type Encoder struct {
	// Embed returns the embeddings of the given rows of the data set. It is
	// called on batches, one at a time, with only the rows that are needed.
	Embed func(ctx context.Context, rows []int) (blas.Matrix, error)
	// Parts, when above 1, scores that many equally wide parts of the embedding
	// one by one, and fuses their cosines with a classifier.
	Parts int
}

// ScoredPair is a test pair with its result.
type ScoredPair struct {
	Pair
	// RowA and RowB are the items' rows in the data, or a video's first frame.
	RowA     int     `json:"row_a"`
	RowB     int     `json:"row_b"`
	Score    float32 `json:"score"`
	Accepted bool    `json:"accepted"`
}

// FoldResult is the outcome of one fold.
type FoldResult struct {
	Fold     int     `json:"fold"`
	Accuracy float64 `json:"accuracy"`
	AUC      float64 `json:"auc"`
	EER      float64 `json:"eer"`
	// Threshold was chosen on TuningPairs pairs of the other folds.
	Threshold   float32 `json:"threshold"`
	TuningPairs int     `json:"tuning_pairs"`
	// WithinFold says that the data had no such pairs. Each tenth of the fold
	// was then judged by a threshold from the fold's pairs of other people, and
	// Threshold and TuningPairs are means.
	WithinFold bool         `json:"within_fold"`
	Pairs      []ScoredPair `json:"-"`
}

// Verification is the outcome of a protocol.
type Verification struct {
	// Accuracy, AUC and EER are means over the folds.
	Accuracy Estimate     `json:"accuracy"`
	AUC      Estimate     `json:"auc"`
	EER      Estimate     `json:"eer"`
	Folds    []FoldResult `json:"folds"`
	// ROC pools the scores of all folds.
	ROC *ROC `json:"-"`
}

// Run trains a model for each fold, on the rows in [Fold.Train], and tests it.
func (p *Protocol) Run(ctx context.Context, train func(context.Context, *Fold) (Encoder, error)) (*Verification, error) {
	results := make([]FoldResult, len(p.Folds))
	for i, fold := range p.Folds {
		encoder, err := train(ctx, fold)
		if err == nil {
			results[i], err = fold.Evaluate(ctx, encoder)
		}
		if err != nil {
			return nil, fmt.Errorf("fold %d: %w", fold.Number, err)
		}
	}
	return Summarize(results)
}

// Score tests embeddings that were made without training on this data, one for
// each row. All other folds' pairs then serve to choose a threshold.
func (p *Protocol) Score(ctx context.Context, x blas.Matrix) (*Verification, error) {
	var untrained Protocol
	for _, fold := range p.Folds {
		f := *fold
		f.tuning = f.others
		untrained.Folds = append(untrained.Folds, &f)
	}
	return untrained.Run(ctx, func(context.Context, *Fold) (Encoder, error) {
		return Encoder{Embed: func(_ context.Context, rows []int) (blas.Matrix, error) { return x.Gather(rows), nil }}, nil
	})
}

// Summarize joins the results of [Fold.Evaluate].
func Summarize(folds []FoldResult) (*Verification, error) {
	var accuracy, auc, eer []float64
	var pairs []ScoredPair
	for _, fold := range folds {
		accuracy, auc, eer = append(accuracy, fold.Accuracy), append(auc, fold.AUC), append(eer, fold.EER)
		pairs = append(pairs, fold.Pairs...)
	}
	curve, err := curveOfPairs(pairs)
	if err != nil {
		return nil, err
	}
	return &Verification{Accuracy: MeanOf(accuracy), AUC: MeanOf(auc), EER: MeanOf(eer), Folds: folds, ROC: curve}, nil
}

func curveOfPairs(pairs []ScoredPair) (*ROC, error) {
	scores, same := make([]float32, len(pairs)), make([]bool, len(pairs))
	for i, pair := range pairs {
		scores[i], same[i] = pair.Score, pair.Same
	}
	return NewROC(scores, same)
}

// Mistakes returns up to n wrongly decided pairs, starting with the one
// furthest from its fold's threshold.
func (v *Verification) Mistakes(n int) []ScoredPair {
	var wrong []ScoredPair
	thresholds := map[int]float32{}
	for _, fold := range v.Folds {
		thresholds[fold.Fold] = fold.Threshold
		for _, pair := range fold.Pairs {
			if pair.Accepted != pair.Same {
				wrong = append(wrong, pair)
			}
		}
	}
	distance := func(p ScoredPair) float64 { return math.Abs(float64(p.Score - thresholds[p.Fold])) }
	slices.SortStableFunc(wrong, func(a, b ScoredPair) int { return cmp.Compare(distance(b), distance(a)) })
	return wrong[:min(n, len(wrong))]
}

// round is some test pairs with the pairs that set their threshold.
type round struct{ tuning, test []Pair }

func (f *Fold) rounds() []round {
	if matched, mismatched := countKinds(f.tuning); matched > 0 && mismatched > 0 {
		return []round{{tuning: f.tuning, test: f.test}}
	}
	rounds := make([]round, min(10, len(f.test)))
	for i, pair := range f.test {
		r := &rounds[i%len(rounds)]
		r.test = append(r.test, pair)
	}
	for i := range rounds {
		rounds[i].tuning = f.roster.without(f.test, f.roster.peopleOf(rounds[i].test))
	}
	return rounds
}

// Evaluate tests a model that was trained on the rows in f.Train. Call it
// directly to test several models, or several layers of one, on each fold.
func (f *Fold) Evaluate(ctx context.Context, encoder Encoder) (FoldResult, error) {
	rounds := f.rounds()
	items, err := f.roster.embed(ctx, encoder, slices.Concat(f.test, f.tuning))
	if err != nil {
		return FoldResult{}, err
	}
	result := FoldResult{Fold: f.Number, WithinFold: len(rounds) > 1}
	correct := 0
	for _, r := range rounds {
		threshold, scored, err := f.decide(ctx, items, encoder.Parts, r)
		if err != nil {
			return FoldResult{}, err
		}
		result.Threshold += threshold / float32(len(rounds))
		result.TuningPairs += len(r.tuning)
		result.Pairs = append(result.Pairs, scored...)
		for _, pair := range scored {
			if pair.Accepted == pair.Same {
				correct++
			}
		}
	}
	slices.SortStableFunc(result.Pairs, func(a, b ScoredPair) int { return a.Line - b.Line })
	curve, err := curveOfPairs(result.Pairs)
	if err != nil {
		return FoldResult{}, err
	}
	result.TuningPairs /= len(rounds)
	result.Accuracy, result.AUC, result.EER = share(correct, len(f.test)), curve.AUC(), curve.EER()
	return result, nil
}

// decide fits the score and threshold on a round's tuning pairs, and applies
// them to its test pairs.
func (f *Fold) decide(ctx context.Context, items map[Item][]float32, parts int, r round) (float32, []ScoredPair, error) {
	if matched, mismatched := countKinds(r.tuning); matched == 0 || mismatched == 0 {
		return 0, nil, errors.New("too few pairs of people outside the test are left to choose a threshold on")
	}
	score := func(a, b []float32) float32 { return float32(kernels.Dot(a, b)) }
	if parts > 1 {
		cosines, same := blas.New(len(r.tuning), parts), make([]bool, len(r.tuning))
		for i, pair := range r.tuning {
			partCosines(cosines.Row(i), items[pair.A], items[pair.B])
			same[i] = pair.Same
		}
		fused, err := fitFusion(ctx, cosines, same)
		if err != nil {
			return 0, nil, err
		}
		score = fused.score
	}
	var scored []ScoredPair
	for _, pair := range slices.Concat(r.tuning, r.test) {
		scored = append(scored, ScoredPair{
			Pair: pair, RowA: f.roster.rowsOf(pair.A)[0], RowB: f.roster.rowsOf(pair.B)[0],
			Score: score(items[pair.A], items[pair.B]),
		})
	}
	curve, err := curveOfPairs(scored[:len(r.tuning)])
	if err != nil {
		return 0, nil, err
	}
	threshold, test := curve.Best().Threshold, scored[len(r.tuning):]
	for i := range test {
		test[i].Accepted = test[i].Score >= threshold
	}
	return threshold, test, nil
}

// embed returns the embedding of each item of the pairs. A video's is the
// normalised mean of its frames, which are never all held at once.
func (r *roster) embed(ctx context.Context, encoder Encoder, pairs []Pair) (map[Item][]float32, error) {
	const batch = 4096
	var rows []int
	var owners []Item
	sums := map[Item][]float32{}
	for _, pair := range pairs {
		for _, item := range []Item{pair.A, pair.B} {
			if _, seen := sums[item]; !seen {
				sums[item] = nil
				rows = append(rows, r.rowsOf(item)...)
				owners = append(owners, slices.Repeat([]Item{item}, len(rows)-len(owners))...)
			}
		}
	}
	for start := 0; start < len(rows); start += batch {
		wanted := rows[start:min(start+batch, len(rows))]
		x, err := encoder.Embed(ctx, wanted)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if x.Rows != len(wanted) || x.Cols%max(1, encoder.Parts) != 0 {
			return nil, fmt.Errorf("asked for %d embeddings in %d equal parts, got %d of width %d", len(wanted), max(1, encoder.Parts), x.Rows, x.Cols)
		}
		for i, row := range wanted {
			if !finite(x.Row(i)) {
				return nil, fmt.Errorf("the embedding of %q holds NaN, infinity or a huge value", r.names[row])
			}
			item := owners[start+i]
			if sums[item] == nil {
				sums[item] = make([]float32, x.Cols)
			}
			kernels.Add(sums[item], sums[item], x.Row(i))
		}
	}
	for _, sum := range sums {
		kernels.Normalize(sum, 1)
	}
	return sums, nil
}
