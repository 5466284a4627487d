package crossview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/model"
)

// These limits keep what a model stores of its training set within a file's header.
const (
	maxClasses   = 1_000_000
	maxNameBytes = 256 << 10 // of all views, and of all columns
)

// prepare turns the described set, and any validation set, into the rows that a recipe takes.
func (t *trainer) prepare(training *face.Result) error {
	// Images may have been skipped since the first check, and mirror images do not count.
	set := training.Set
	if err := t.checkLearnable(set.Label[:set.Len()-training.Mirrored], set.Classes); err != nil {
		return err
	}
	if err := t.arrange(training); err != nil {
		return err
	}
	if t.Method == SME {
		if err := t.chooseTargets(training); err != nil {
			return err
		}
	}
	if t.Validation != nil {
		if err := t.arrangeValidation(t.Validation); err != nil {
			return fmt.Errorf("the validation set: %w", err)
		}
	}
	return nil
}

func checkLabelled(set *dataset.Set) error {
	if set == nil {
		return errors.New("there is no data")
	}
	if set.Label == nil {
		return errors.New("the rows have no labels; give each the person or class that it shows")
	}
	return set.Validate()
}

// checkLearnable also lists the people who have rows.
func (t *trainer) checkLearnable(labels []int, classes []string) error {
	rows := make([]int, len(classes))
	for _, label := range labels {
		rows[label]++
	}
	t.people = nil
	for class, count := range rows {
		if count > 0 {
			t.people = append(t.people, classes[class])
		}
	}
	switch {
	case len(t.people) < 2:
		return fmt.Errorf("all rows have the label %q, and training needs at least two classes to tell apart", t.people[0])
	case len(t.people) > maxClasses:
		return fmt.Errorf("there are %d classes, and the limit is %d", len(t.people), maxClasses)
	case slices.Max(rows) < 2 && t.Method != PCA:
		return errors.New("no class has two rows, so nothing shows how one person varies; check that the labels name people, not rows")
	}
	return nil
}

// describe returns the training set as rows, and replaces validation images by theirs.
func (t *trainer) describe(ctx context.Context, set *dataset.Set) (*face.Result, error) {
	settings := t.Features
	if set.Images == nil {
		if settings.Descriptors != nil || settings.Detector.Path != "" || settings.Width != 0 ||
			settings.Mirror || settings.MirrorAverage || settings.YawBins != nil {
			return nil, errors.New("descriptors and other image settings were given, but the data holds rows of numbers, not images")
		}
		return &face.Result{Set: set}, nil
	}
	extractor, err := face.New(ctx, t.FeaturesFor(set), set)
	if err != nil {
		return nil, err
	}
	defer extractor.Close()
	t.info.Features = new(extractor.Settings())
	times := 1
	if settings.Mirror {
		times = 2
	}
	if err := t.checkMemory(outline(set, extractor.Width(), times), copiesOf(set)+1); err != nil {
		return nil, err
	}
	options := face.Options{SkipFaceless: t.SkipFaceless, Progress: func(done, total int) {
		t.Progress(Progress{Stage: "describing images", Step: done, Steps: total})
	}}
	if t.Validation != nil && t.Validation.Images != nil {
		described, err := extractor.Describe(ctx, t.Validation, options)
		if err != nil {
			return nil, fmt.Errorf("the validation set: %w", err)
		}
		NoteFaces(described, t.Note)
		t.Validation = described.Set
	}
	options.Training, options.Grey = true, t.Method == SME
	training, err := extractor.Describe(ctx, set, options)
	if err != nil {
		return nil, err
	}
	NoteFaces(training, t.Note)
	return training, nil
}

// NoteFaces tells note of each image that was skipped for having no face, and of
// each in which one of several faces was used.
func NoteFaces(described *face.Result, note func(message string)) {
	for _, name := range described.Skipped {
		note(name + ": no face was found, so the image is left out")
	}
	for _, name := range described.Crowded {
		note(name + ": there are several faces; the largest and most central is used")
	}
}

// arrange sorts the rows by view, leaving out the views that have none.
func (t *trainer) arrange(described *face.Result) error {
	set := described.Set
	width := 0
	for _, x := range set.X {
		if t.SharedSpace && x.Cols != set.X[0].Cols {
			return fmt.Errorf("views of %d and %d values a row cannot share a feature space", set.X[0].Cols, x.Cols)
		}
		width = max(width, x.Cols)
	}
	planned := outline(set, width, 1)
	planned.Separate = len(set.X) > 1 && len(planned.Views) > 1 && !t.SharedSpace
	t.data.Separate = planned.Separate
	if err := t.checkMemory(planned, copiesOf(set)); err != nil {
		return err
	}
	viewRows := set.ViewRows()
	for v, samples := range set.Samples() {
		if samples.X.Rows == 0 {
			continue
		}
		if t.data.Views = append(t.data.Views, samples); set.View != nil {
			t.info.Views = append(t.info.Views, set.Views[v])
		}
		if described.Mirrored > 0 {
			originals, _ := slices.BinarySearch(viewRows[v], set.Len()-described.Mirrored)
			t.data.Mirrored = append(t.data.Mirrored, samples.X.Rows-originals)
		}
	}
	if len(strings.Join(t.info.Views, "")) > maxNameBytes {
		return fmt.Errorf("the names of the %d views take more than %d bytes; is that the right column?", len(t.info.Views), maxNameBytes)
	}
	if len(strings.Join(set.Columns, ",")) <= maxNameBytes {
		t.info.Columns = slices.Clone(set.Columns)
	}
	return nil
}

// copiesOf returns 1 if sorting the set by view copies its rows, and otherwise 0.
func copiesOf(set *dataset.Set) int {
	if slices.IsSorted(set.View) {
		return 0
	}
	return 1
}

// arrangeValidation matches the set's views to those of training, by name.
func (t *trainer) arrangeValidation(set *dataset.Set) error {
	if set.Images != nil {
		return errors.New("it holds images, but the training set holds rows of numbers")
	}
	set, err := alignColumns(set, t.info.Columns)
	if err != nil {
		return err
	}
	if len(t.data.Views) == 1 && len(set.X) == 1 {
		t.validation = []model.Samples{set.Pooled()}
	} else if err := t.matchValidationViews(set); err != nil {
		return err
	}
	for v, samples := range t.validation {
		if want := t.data.Views[v].X.Cols; samples.X.Cols != want {
			return fmt.Errorf("its rows have %d values, and the training rows %d", samples.X.Cols, want)
		}
	}
	return nil
}

func (t *trainer) matchValidationViews(set *dataset.Set) error {
	if set.View == nil {
		return fmt.Errorf("it has no views, and the training set has %s", quoted(t.info.Views))
	}
	for _, view := range t.data.Views {
		t.validation = append(t.validation, model.Samples{X: blas.New(0, view.X.Cols)})
	}
	for own, samples := range set.Samples() {
		if v := slices.Index(t.info.Views, set.Views[own]); v >= 0 {
			t.validation[v] = samples
		} else if samples.X.Rows > 0 {
			return fmt.Errorf("it has the view %q, and the training set has %s", set.Views[own], quoted(t.info.Views))
		}
	}
	return nil
}

// quoted lists names in a message.
func quoted(names []string) string {
	const shown = 30
	if len(names) == 0 {
		return "none"
	}
	list := make([]string, 0, shown+1)
	for _, name := range names[:min(len(names), shown)] {
		list = append(list, fmt.Sprintf("%q", name))
	}
	if len(names) > shown {
		list = append(list, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(list, ", ")
}
