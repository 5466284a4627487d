package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/blas"
)

// joinFiles makes one set of those read from several paths. An empty view name is
// taken from the path.
func joinFiles(sets []*Set, paths, views []string) (*Set, error) {
	named := slices.ContainsFunc(views, func(v string) bool { return v != "" })
	if !named && len(sets) == 1 {
		return sets[0], nil
	}
	var s *Set
	var err error
	for i, part := range sets {
		if len(sets) > 1 && len(part.X) == 1 && part.X[0].Cols == 1 && part.Label == nil && part.View == nil && !named {
			return nil, fmt.Errorf("%s has one column; if it holds the labels, give it with --labels", paths[i])
		}
	}
	if !named && (sets[0].View != nil || isImage(paths[0])) {
		s, err = concatenate(sets)
	} else {
		for i, derived := range viewNames(paths) {
			views[i] = cmp.Or(views[i], derived)
		}
		s, err = joinViews(sets, views)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", listed(paths), err)
	}
	return s, nil
}

// viewNames returns the words in which paths differ: "fou" and "pix" for
// data/mfeat-fou.csv and data/mfeat-pix.npy.
func viewNames(paths []string) []string {
	words := make([][]string, len(paths))
	for i, path := range paths {
		words[i] = strings.FieldsFunc(strings.TrimSuffix(path, filepath.Ext(path)), func(c rune) bool { return strings.ContainsRune("/-_. ", c) })
	}
	names := make([]string, len(paths))
	for i, own := range words {
		shared := func(word string) bool {
			return !slices.ContainsFunc(words, func(other []string) bool { return !slices.Contains(other, word) })
		}
		names[i] = tidy(cmp.Or(strings.Join(slices.DeleteFunc(slices.Clone(own), shared), "-"), filepath.Base(paths[i])))
	}
	return names
}

// joinViews makes each set a view, in order of name. Features stay in separate
// matrices. A view without labels takes those of another.
func joinViews(sets []*Set, names []string) (*Set, error) {
	place, views := number(names)
	if len(views) < len(names) {
		return nil, fmt.Errorf("two views have one name among %s", listed(names))
	}
	ordered := make([]*Set, len(sets))
	for i, s := range sets {
		if s.View != nil {
			return nil, fmt.Errorf("view %q has views of its own; leave them out with --ignore-columns", names[i])
		}
		s.View, s.Views = make([]int, s.Len()), names[i:i+1]
		for _, other := range sets {
			if err := s.borrowLabels(other); err != nil {
				return nil, fmt.Errorf("view %q: %w", names[i], err)
			}
			if s.Name == nil && other.Len() == s.Len() && slices.Equal(s.Label, other.Label) {
				s.Name = other.Name
			}
		}
		ordered[place[i]] = s
	}
	if len(sets) == 1 || slices.ContainsFunc(sets, func(s *Set) bool { return s.Images != nil }) {
		return concatenate(ordered)
	}
	joined := &Set{}
	for _, s := range ordered {
		joined.X = append(joined.X, s.X[0])
	}
	return joined, joined.joinTags(ordered)
}

// borrowLabels gives a view without labels those of another: by name if the two
// share names, and otherwise by order if they have as many rows.
func (s *Set) borrowLabels(other *Set) error {
	if s.Label != nil || other.Label == nil {
		return nil
	}
	byName := map[string]int{}
	for i, text := range other.Name {
		if class, seen := byName[text]; seen && class != other.Label[i] {
			byName[text] = none
		} else {
			byName[text] = other.Label[i]
		}
	}
	isShared := func(text string) bool { _, found := byName[text]; return found }
	if slices.Equal(s.Name, other.Name) || !slices.ContainsFunc(s.Name, isShared) {
		if other.Len() == s.Len() {
			s.Label, s.Classes = other.Label, other.Classes
		}
		return nil
	}
	for _, text := range s.Name {
		if !isShared(text) || byName[text] == none {
			return fmt.Errorf("it has no labels, and the view that has them does not give one to the name %q", text)
		}
		s.Label, s.Classes = append(s.Label, byName[text]), other.Classes
	}
	return nil
}

// concatenate returns the rows of the sets, one after another, in one feature space.
func concatenate(sets []*Set) (*Set, error) {
	first := sets[0]
	if len(sets) == 1 {
		return first, nil
	}
	joined := &Set{Columns: first.Columns}
	var matrices []blas.Matrix
	for _, s := range sets {
		if s.describeRows() != first.describeRows() || len(s.X) > 1 {
			return nil, fmt.Errorf("%s cannot be joined with %s", first.describeRows(), s.describeRows())
		}
		if s.Columns != nil && first.Columns != nil && !slices.EqualFunc(s.Columns, first.Columns, strings.EqualFold) {
			return nil, errors.New("the columns differ in name or order; choose them with --feature-columns")
		}
		if matrices = append(matrices, s.X...); s.Images == nil {
			continue
		}
		if joined.Images == nil {
			joined.Images = &Images{Height: s.Images.Height, Width: s.Images.Width, Channels: s.Images.Channels}
		}
		all := joined.Images
		all.Paths, all.Pixels = append(all.Paths, s.Images.Paths...), append(all.Pixels, s.Images.Pixels...)
		all.Landmarks = append(all.Landmarks, s.Images.Landmarks...)
	}
	if matrices != nil {
		joined.X = []blas.Matrix{blas.Stack(matrices...)}
	}
	return joined, joined.joinTags(sets)
}

// describeRows says what the rows are. Sets can be concatenated if it says the same.
func (s *Set) describeRows() (text string) {
	switch im := s.Images; {
	case im == nil && len(s.X) > 1:
		return "views in separate spaces"
	case im == nil:
		return fmt.Sprintf("rows of %d values", s.X[0].Cols)
	case im.Paths != nil:
		text = "image files"
	default:
		text = fmt.Sprintf("images of %d x %d x %d", im.Height, im.Width, im.Channels)
	}
	if s.Images.Landmarks != nil {
		text += " with landmarks"
	}
	return text
}

// joinTags gives s the labels, views, names and origins of its parts. Names are
// kept only if every part has them.
func (s *Set) joinTags(parts []*Set) error {
	var all tags
	for _, part := range parts {
		all.add(part.tags())
		s.origins = append(s.origins, part.origins...)
	}
	if len(all[name]) != s.Len() {
		all[name] = nil
	}
	for _, r := range []role{label, view} {
		if all[r] != nil && len(all[r]) != s.Len() {
			return fmt.Errorf("only %d of the %d rows have a %s", len(all[r]), s.Len(), r)
		}
	}
	s.setTags(all)
	return nil
}
