package evaluate

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/table"
	"github.com/crossview-ml/crossview/match"
)

// RowName returns a row's name, its image's path, or else its number from 1.
func RowName(set *dataset.Set, row int) string {
	switch {
	case set.Name != nil:
		return set.Name[row]
	case set.Images != nil && set.Images.Paths != nil:
		return set.Images.Paths[row]
	}
	return strconv.Itoa(row + 1)
}

// WriteScores writes a CSV row for each probe and gallery: its rank, and its best
// right and wrong matches. Cells are empty where there is no such match.
func (id *Identification) WriteScores(w io.Writer) error {
	describe := func(set *dataset.Set, row int) []string {
		view := ""
		if set.View != nil {
			view = set.Views[set.View[row]]
		}
		return []string{table.Harmless(RowName(set, row)), table.Harmless(set.Classes[set.Label[row]]), table.Harmless(view)}
	}
	found := func(row int, score float32) []string {
		if row < 0 {
			return make([]string, 4)
		}
		return append(describe(id.gallery, row), number(score))
	}
	out := csv.NewWriter(w)
	_ = out.Write([]string{ // out keeps any error
		"probe", "label", "view", "rank", "average_precision",
		"mate", "mate_label", "mate_view", "mate_score", "rival", "rival_label", "rival_view", "rival_score",
	})
	for _, o := range id.Outcomes {
		rank, precision := "", ""
		if o.Rank > 0 {
			rank, precision = strconv.Itoa(o.Rank), number(float32(o.AveragePrecision))
		}
		cells := append(describe(id.probes, o.Probe), rank, precision)
		_ = out.Write(append(append(cells, found(o.Mate, o.MateScore)...), found(o.Rival, o.RivalScore)...))
	}
	out.Flush()
	return out.Error()
}

// WritePairScores writes a CSV row for each pair that was tested.
func WritePairScores(w io.Writer, list *match.PairList, verification *match.Verification) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"fold", "line", "a", "b", "same", "score", "accepted"}) // out keeps any error
	for _, fold := range verification.Folds {
		for _, pair := range fold.Pairs {
			_ = out.Write([]string{
				strconv.Itoa(pair.Fold), strconv.Itoa(pair.Line), table.Harmless(list.Name(pair.A)), table.Harmless(list.Name(pair.B)),
				strconv.FormatBool(pair.Same), number(pair.Score), strconv.FormatBool(pair.Accepted),
			})
		}
	}
	out.Flush()
	return out.Error()
}

func number(v float32) string { return strconv.FormatFloat(float64(v), 'g', -1, 32) }
