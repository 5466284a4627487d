package crossview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/model"
)

// Encode returns the embedding of each row of x. It writes them to dst, which has
// x.Rows rows of [Model.Width] values, and then allocates nothing; for the zero
// matrix it allocates the result.
//
// The view names one of the training views, or is "" if unknown. A model that
// treats all views alike accepts any name. One that does not tells an unknown view
// from the row itself where it can, and otherwise returns an error.
func (m *Model) Encode(dst, x blas.Matrix, view string) (blas.Matrix, error) {
	path, err := m.path(view, x.Cols)
	if err != nil {
		return dst, err
	}
	if dst.Cols == 0 {
		dst = blas.New(x.Rows, m.width)
	}
	return dst, m.encoder.Encode(dst, x, path)
}

// EncodeRow is [Model.Encode] for one row. It reuses dst if that has the capacity.
func (m *Model) EncodeRow(dst, row []float32, view string) ([]float32, error) {
	dst = slices.Grow(dst[:0], m.width)[:m.width]
	_, err := m.Encode(blas.Wrap(1, m.width, dst), blas.Wrap(1, len(row), row), view)
	return dst, err
}

// EncodeImage returns the embedding of an upright image, which it treats as the
// training images were. Landmarks may be nil unless those came with them.
func (m *Model) EncodeImage(img image.Image, landmarks []float32, view string) ([]float32, error) {
	extractor, err := m.openExtractor()
	if err != nil {
		return nil, err
	}
	described, err := extractor.DescribeImage(img, landmarks)
	if err != nil {
		return nil, err
	}
	return m.EncodeRow(nil, described.X, cmp.Or(described.View, view))
}

// EncodeSet returns the embeddings of a set of rows or images, in its order and
// with its labels, views and names. Views, and the columns of a table, are matched
// to those of training by name.
func (m *Model) EncodeSet(ctx context.Context, set *dataset.Set) (*dataset.Set, error) {
	described, err := m.Describe(ctx, set, face.Options{})
	if err != nil {
		return nil, err
	}
	set = described.Set
	what := fmt.Sprintf("holding %d embeddings of %d values", set.Len(), m.width)
	if err := memory.Check(4*int64(set.Len())*int64(m.width), what); err != nil {
		return nil, fmt.Errorf("%w; take fewer rows at a time", err)
	}
	dst := blas.New(set.Len(), m.width)
	if err := m.encodeRows(ctx, dst, set); err != nil {
		return nil, err
	}
	return set.WithFeatures(dst), nil
}

// Describe returns a set as the rows that the model encodes: the descriptors of
// its images, or its own rows with their columns in the order of training. Use it
// before [Model.EncodeSet] to follow progress, or to skip images without a face.
func (m *Model) Describe(ctx context.Context, set *dataset.Set, options face.Options) (*face.Result, error) {
	if err := set.Validate(); err != nil {
		return nil, err
	}
	return m.describe(ctx, set, options)
}

func (m *Model) describe(ctx context.Context, set *dataset.Set, options face.Options) (*face.Result, error) {
	if set.Images == nil {
		aligned, err := alignColumns(set, m.info.Columns)
		return &face.Result{Set: aligned, Rows: lists.Span(0, set.Len())}, err
	}
	extractor, err := m.openExtractor()
	if err != nil {
		return nil, err
	}
	return extractor.Describe(ctx, set, options)
}

// encodeRows encodes a set that holds rows, not images.
func (m *Model) encodeRows(ctx context.Context, dst blas.Matrix, set *dataset.Set) error {
	const chunk = 8192 // rows between looks at the context
	first := 0
	for _, x := range set.X {
		for start := 0; start < x.Rows; start += chunk {
			part := x.RowRange(start, min(start+chunk, x.Rows))
			paths, err := m.pathsOf(set, first, part)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := m.encoder.EncodeMixed(dst.RowRange(first, first+part.Rows), part, paths); err != nil {
				if bad, ok := errors.AsType[*model.RowError](err); ok {
					bad.Row += first
				}
				return err
			}
			first += part.Rows
		}
	}
	return nil
}

// pathsOf returns the path of each row of x, which are the set's rows from first on.
func (m *Model) pathsOf(set *dataset.Set, first int, x blas.Matrix) ([]int, error) {
	if set.View == nil {
		path, err := m.path("", x.Cols)
		return slices.Repeat([]int{path}, x.Rows), err
	}
	paths, known := make([]int, x.Rows), map[int]int{}
	for i, view := range set.View[first:][:x.Rows] {
		path, found := known[view]
		if !found {
			var err error
			if path, err = m.path(set.Views[view], x.Cols); err != nil {
				return nil, err
			}
			known[view] = path
		}
		paths[i] = path
	}
	return paths, nil
}

// pathByName returns the path of a view, or model.UnknownView for "".
func (m *Model) pathByName(view string) (int, error) {
	if len(m.network.Paths) == 1 {
		return 0, nil
	}
	if view == "" {
		return model.UnknownView, nil
	}
	if path := slices.Index(m.info.Views, view); path >= 0 {
		return path, nil
	}
	return 0, fmt.Errorf("the model has not seen the view %q; it expects %s", view, m.expects())
}

// path returns the path for rows of the given view and width.
func (m *Model) path(view string, width int) (int, error) {
	path, err := m.pathByName(view)
	if err != nil {
		return 0, err
	}
	if path == model.UnknownView && len(m.network.ViewClassifier) == 0 {
		for p, candidate := range m.network.Paths {
			if candidate.Width != width {
				continue
			} else if path != model.UnknownView {
				return 0, fmt.Errorf("%w (as a view column, or as VIEW=FILE); it expects %s", model.ErrViewNeeded, m.expects())
			}
			path = p
		}
	}
	if m.network.Paths[max(path, 0)].Width != width {
		return 0, fmt.Errorf("the rows have %d values, but the model expects %s", width, m.expects())
	}
	return path, nil
}

// expects says what the model takes.
func (m *Model) expects() string {
	paths := m.network.Paths
	if slices.ContainsFunc(paths, func(p model.Path) bool { return p.Width != paths[0].Width }) {
		views := make([]string, len(paths))
		for v, path := range paths {
			views[v] = fmt.Sprintf("%d values in the view %q", path.Width, m.info.Views[v])
		}
		return strings.Join(views, ", or ")
	}
	text := fmt.Sprintf("%d values", paths[0].Width)
	if m.info.Features != nil {
		text = fmt.Sprintf("images, or their %s of %s", text, m.info.Features)
	}
	if len(paths) > 1 {
		text += ", in one of the views " + quoted(m.info.Views)
	}
	return text
}

// alignColumns returns the set with the wanted columns in their order. Columns
// that share no name with the wanted ones are taken as they stand.
func alignColumns(set *dataset.Set, wanted []string) (*dataset.Set, error) {
	if set.Columns == nil || wanted == nil || slices.EqualFunc(set.Columns, wanted, strings.EqualFold) {
		return set, nil
	}
	places := map[string][]int{}
	for j, name := range set.Columns {
		name = strings.ToLower(name)
		places[name] = append(places[name], j)
	}
	var order []int
	var missing []string
	for _, name := range wanted {
		if key := strings.ToLower(name); len(places[key]) == 0 {
			missing = append(missing, name)
		} else {
			order, places[key] = append(order, places[key][0]), places[key][1:]
		}
	}
	if order == nil {
		return set, nil
	}
	if missing != nil {
		return nil, fmt.Errorf("the model expects %d columns, and the table lacks %s", len(wanted), quoted(missing))
	}
	x := blas.New(set.Len(), len(order))
	for i := range x.Rows {
		from, to := set.Row(i), x.Row(i)
		for j, column := range order {
			to[j] = from[column]
		}
	}
	aligned := set.WithFeatures(x)
	aligned.Columns = wanted
	return aligned, nil
}
