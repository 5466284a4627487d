package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crossview-ml/crossview/internal/array"
)

// catalog finds what the arrays in a .npz or .mat file mean. It takes each array
// out of the list once that is settled.
type catalog struct {
	file   *file
	arrays []array.Array
}

// variable returns an array's name without its structure or cell: X for s.X{2}.
func variable(a array.Array) string {
	name, _, _ := strings.Cut(a.Name, "{")
	if strings.HasPrefix(strings.ToLower(name), "x_") {
		return name // a view's name may have a dot
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

// take takes the arrays that pass the test.
func (c *catalog) take(test func(array.Array) bool) []array.Array {
	taken := filter(c.arrays, test)
	c.arrays = filter(c.arrays, func(a array.Array) bool { return !test(a) })
	return taken
}

// takeUsual takes the variable with the best of the names, among those that pass the test.
func (c *catalog) takeUsual(names []string, test func(array.Array) bool) []array.Array {
	for _, usual := range names {
		if taken := c.take(func(a array.Array) bool { return fold(variable(a)) == fold(usual) && test(a) }); taken != nil {
			return taken
		}
	}
	return nil
}

// choose takes the arrays that an option names.
func (c *catalog) choose(flag string, selectors ...string) (chosen []array.Array, err error) {
	for _, selector := range selectors {
		taken := c.take(func(a array.Array) bool { return a.Name == selector || variable(a) == selector })
		if taken == nil {
			taken = c.take(func(a array.Array) bool { return matchesName(selector, a.Name) || matchesName(selector, variable(a)) })
		}
		if taken == nil {
			return nil, fmt.Errorf("%s: there is no array %q among %s", flag, selector, describeArrays(c.file.arrays))
		}
		chosen = append(chosen, taken...)
	}
	return chosen, nil
}

func describeArrays(arrays []array.Array) string {
	if len(arrays) == 0 {
		return "no arrays"
	}
	return listed(mapped(arrays, array.Array.String))
}

// takeTags takes the arrays of each role: one for all views, or one for each.
func (c *catalog) takeTags() (found [roles][]array.Array, err error) {
	for r := range roles {
		if chosen := c.file.column(r); chosen != "" {
			if found[r], err = c.choose(r.flag(), chosen); err != nil {
				return found, err
			}
		}
	}
	for r := range roles {
		if found[r] == nil {
			// Y is also a usual name for a second view.
			found[r] = c.takeUsual(usualNames[r], func(a array.Array) bool { return a.IsVector() || r == label && isOneHot(a) })
		}
	}
	return found, nil
}

// takeViews takes the arrays of features, one for each view.
func (c *catalog) takeViews() ([]array.Array, error) {
	isNumeric := func(a array.Array) bool { return !a.IsText() }
	if views := c.takeUsual(featureNames[:1], isNumeric); views != nil {
		return views, nil
	}
	numbered := regexp.MustCompile(`(?i)^(x_.+|(x|fea|view|data)_?\d+)$`)
	views := c.take(func(a array.Array) bool { return numbered.MatchString(variable(a)) })
	if views == nil {
		views = c.takeUsual(featureNames, isNumeric)
	}
	if views == nil {
		views = c.take(isMatrix)
		if slices.ContainsFunc(views, func(a array.Array) bool { return variable(a) != variable(views[0]) }) {
			views = nil
		}
	}
	if views == nil || len(views) > 1 && slices.ContainsFunc(views, isSplit) {
		return nil, fmt.Errorf("cannot tell which array holds the features among %s; choose with --feature-columns", describeArrays(c.file.arrays))
	}
	return views, nil
}

// isSciPySparse recognises an archive whose array "data" would pass for the features.
func isSciPySparse(arrays []array.Array) bool {
	names := mapped(arrays, variable)
	return slices.Contains(names, "data") && slices.Contains(names, "shape") &&
		slices.ContainsFunc(arrays, func(a array.Array) bool { return a.Name == "format" && a.IsText() }) &&
		slices.ContainsFunc(names, func(name string) bool { return slices.Contains([]string{"indptr", "row", "coords", "offsets"}, name) })
}

// isMatrix reports whether an array could hold features.
func isMatrix(a array.Array) bool { return !a.IsText() && !a.IsVector() && fold(a.Name) != "landmarks" }

// isSplit reports whether an array such as x_train is named for a split, not a view.
func isSplit(a array.Array) bool {
	return slices.Contains([]string{"train", "test", "val", "valid"}, fold(viewName(a)))
}

// viewName returns "photo" for x_photo, "2" for X{2}, and otherwise the array's name.
func viewName(a array.Array) string {
	if _, cell, ok := strings.Cut(a.Name, "{"); ok && strings.Count(a.Name, "{") == 1 && strings.HasSuffix(cell, "}") {
		return strings.TrimSuffix(cell, "}")
	}
	if len(a.Name) > 2 && strings.EqualFold(a.Name[:2], "x_") {
		return tidy(a.Name[2:])
	}
	return tidy(a.Name)
}

// takeOwn takes a role's array for one view: label_photo or y_photo for x_photo.
func (c *catalog) takeOwn(r role, features array.Array) []array.Array {
	own := c.take(func(a array.Array) bool { return a.Name == r.String()+"_"+viewName(features) })
	if own != nil {
		return own
	}
	suffix := viewName(features)
	if suffix == features.Name { // X1 or xtrain
		suffix = strings.TrimLeft(suffix, "Xx")
	}
	return c.takeUsual(mapped(usualNames[r], func(usual string) string { return usual + suffix }), array.Array.IsVector)
}
