package crossview

import (
	"fmt"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/internal/recipe"
	"github.com/crossview-ml/crossview/model"
)

// outline returns the labels and sizes of a set's views, without values, as they
// will be with rows of the given width, each taken so many times. That is all that
// a recipe's first guess looks at.
func outline(set *dataset.Set, width, times int) (data recipe.Data) {
	for _, rows := range set.ViewRows() {
		view := model.Samples{X: blas.Matrix{Rows: times * len(rows), Cols: width}}
		for i := range view.X.Rows {
			view.Label = append(view.Label, set.Label[rows[i/times]])
		}
		if len(rows) > 0 {
			data.Views = append(data.Views, view)
		}
	}
	return data
}

// checkMemory refuses a job that cannot fit. copies is how many more times the
// rows themselves will be held.
func (t *trainer) checkMemory(data recipe.Data, copies int) error {
	s := recipe.FirstGuess(data, t.recipe())
	if err := s.Validate(); err != nil {
		return err
	}
	rows, views, width := model.Rows(data.Views), len(data.Views), data.Views[0].X.Cols
	if s.Root {
		copies++
	}
	values, kept := product(copies, rows, width), width
	if s.PCA > 0 {
		kept = min(width, rows, s.PCA)
		values += product(views, kept, width)
	}
	lower := "the rows, the image size or the principal components"
	if s.Projection.Method != "" && s.Projection.Method != PCA || s.Feed == FeedWhitened {
		const matrices = 4 // two scatters, a factor and its eigenvectors
		values += product(matrices, kept, kept)
	}
	switch t.Method {
	case SME:
		s.SME.Encoders, s.SME.Outputs = 1, width
		fallthrough
	case CRFSME, RFSME:
		values += product(rows, kept) + float64(s.SME.Bytes(rows, kept, len(t.people), views))/4
		lower = "the encoders, the hidden units, " + lower
	case DCAN:
		values += product(rows, kept) + float64(s.DCAN.Bytes(rows, kept, views))/4
		lower = "the layers' widths, " + lower
	default:
	}
	what := fmt.Sprintf("training %s on %d rows of %d values", t.Method, rows, width)
	if err := memory.Check(int64(min(4*values, math.MaxInt64/2)), what); err != nil {
		return fmt.Errorf("%w; lower %s", err, lower)
	}
	return nil
}

// product multiplies sizes without overflow.
func product(sizes ...int) float64 {
	p := 1.0
	for _, size := range sizes {
		p *= float64(size)
	}
	return p
}
