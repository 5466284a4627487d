package crossview

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/kernels"
)

// Reference says what an SME model learned to produce.
type Reference struct {
	// View is empty if the training rows had no views.
	View string `json:"view"`
	// Low and High are the values that the decoder's 0 and 1 stand for.
	Low  float32 `json:"low"`
	High float32 `json:"high"`
}

// scale maps the values of x from Low..High to 0..1.
func (r *Reference) scale(x blas.Matrix) {
	for i := range x.Rows {
		row := x.Row(i)
		for j, v := range row {
			row[j] = (v - r.Low) / (r.High - r.Low)
		}
	}
}

// chooseTargets gives each class its mean face in the reference view.
func (t *trainer) chooseTargets(described *face.Result) error {
	view, err := t.referenceView()
	if err != nil {
		return err
	}
	set := described.Set
	if described.Grey.Rows > 0 {
		set = set.WithFeatures(described.Grey)
	}
	originals := lists.Span(0, set.Len()-described.Mirrored)
	means := classMeans(set, rowsInView(set, originals, view))
	var anyView map[string][]float32
	var targets []blas.Matrix
	var lacking []string
	for _, person := range t.people {
		mean := means[person]
		if mean == nil {
			if t.data.Separate {
				return fmt.Errorf("%q has no row in the reference view %q, so SME has no target for it", person, view)
			} else if anyView == nil {
				anyView = classMeans(set, originals)
			}
			mean, lacking = anyView[person], append(lacking, person)
		}
		targets = append(targets, blas.Wrap(1, len(mean), mean))
	}
	if lacking != nil {
		t.notef("with no row in the reference view %q, the mean of all their rows is the target of %s", view, quoted(lacking))
	}
	t.data.Frontal, t.info.Reference = blas.Stack(targets...), &Reference{View: view, High: 1}
	if r := t.info.Reference; described.Grey.Rows == 0 {
		if r.Low, r.High = slices.Min(t.data.Frontal.Data), slices.Max(t.data.Frontal.Data); r.Low == r.High {
			return errors.New("the rows of the reference view hold one value throughout, so SME has nothing to learn")
		}
		r.scale(t.data.Frontal)
	}
	return nil
}

func (t *trainer) referenceView() (string, error) {
	views := t.info.Views
	switch {
	case slices.Contains(views, t.ReferenceView):
		return t.ReferenceView, nil
	case t.ReferenceView != "":
		return "", fmt.Errorf("the reference view is %q, but the data's views are %s", t.ReferenceView, quoted(views))
	case len(views) < 2:
		return strings.Join(views, ""), nil
	}
	for _, view := range views {
		if slices.Contains([]string{"0", "00", "000", "frontal", "front", "straight"}, strings.ToLower(view)) {
			return view, nil
		}
	}
	return "", fmt.Errorf("SME needs to be told the reference view, the frontal one, among %s", quoted(views))
}

// rowsInView returns those of the rows that are in the named view, or all for "".
func rowsInView(set *dataset.Set, rows []int, view string) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(i int) bool {
		return view != "" && (set.View == nil || set.Views[set.View[i]] != view)
	})
}

// classMeans returns the mean of the given rows for each label that they have.
func classMeans(set *dataset.Set, rows []int) map[string][]float32 {
	counts := make([]float32, len(set.Classes))
	for _, i := range rows {
		counts[set.Label[i]]++
	}
	means := map[string][]float32{}
	for _, i := range rows {
		person, row := set.Classes[set.Label[i]], set.Row(i)
		if means[person] == nil {
			means[person] = make([]float32, len(row))
		}
		kernels.Axpy(means[person], 1/counts[set.Label[i]], row)
	}
	return means
}

// Faces holds an image in each row, with levels from 0 to 1, for [face.Sheet].
type Faces struct {
	// Set has the virtual frontal faces, with the labels, views and names of their inputs.
	*dataset.Set
	// Input has the faces that went in. Frontal has each person's mean face among
	// those of the reference view, or NaN where there is none. A model whose views
	// lie in different feature spaces gives no Input.
	Input, Frontal blas.Matrix
	// Width and Height are 0 unless the model was trained on images.
	Width, Height int
}

// Frontalize returns the virtual frontal face of each row or image. Only a model
// trained with the method [SME] has the decoder for it.
func (m *Model) Frontalize(ctx context.Context, set *dataset.Set) (*Faces, error) {
	reference := m.info.Reference
	if reference == nil || len(m.network.Decoder) == 0 {
		return nil, fmt.Errorf("only a model trained with the method %s makes frontal faces, and this one is %s", SME, m.info.Method)
	}
	described, err := m.Describe(ctx, set, face.Options{Grey: true})
	if err != nil {
		return nil, err
	}
	set = described.Set
	path := m.network.Paths[0]
	output := blas.New(set.Len(), m.network.Decoder.Width(path.Trunk.Width(path.Width)))
	if err := m.decode(output, set); err != nil {
		return nil, err
	}
	faces := &Faces{Set: set.WithFeatures(output), Frontal: blas.New(output.Rows, output.Cols)}
	shown := set
	if f := m.info.Features; f != nil {
		faces.Width, faces.Height, faces.Input = f.Width, f.Height, described.Grey
		if shown = nil; described.Grey.Rows > 0 {
			shown = set.WithFeatures(described.Grey)
		}
	} else if len(set.X) == 1 && set.X[0].Cols == output.Cols {
		faces.Input = set.X[0].Clone()
		reference.scale(faces.Input)
	}
	var means map[string][]float32
	if shown != nil && set.Label != nil {
		means = classMeans(shown, rowsInView(shown, lists.Span(0, set.Len()), reference.View))
	}
	missing := slices.Repeat([]float32{float32(math.NaN())}, output.Cols)
	for i := range output.Rows {
		if copy(faces.Frontal.Row(i), missing); means != nil {
			copy(faces.Frontal.Row(i), means[set.Classes[set.Label[i]]])
		}
	}
	reference.scale(faces.Frontal)
	return faces, nil
}

func (m *Model) decode(dst blas.Matrix, set *dataset.Set) error {
	for v, rows := range set.ViewRows() {
		if len(rows) == 0 {
			continue
		}
		x, view := set.Subset(rows).X[min(v, len(set.X)-1)], ""
		if set.View != nil {
			view = set.Views[v]
		}
		path, err := m.path(view, x.Cols)
		if err != nil {
			return err
		}
		decoded, err := m.encoder.Decode(x, path)
		if err != nil {
			return err
		}
		for i, row := range rows {
			copy(dst.Row(row), decoded.Row(i))
		}
	}
	return nil
}
