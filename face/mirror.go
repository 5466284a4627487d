package face

import (
	"math/cmplx"
	"regexp"
	"slices"
	"strings"
)

// mirror returns the crops of the mirror image.
func (e *Extractor) mirror(c *crops) *crops {
	m := &crops{grey: mirrorGrey(c.grey), yaw: -c.yaw, faces: c.faces}
	if s := &e.settings; s.uses(Patches, HLBP) {
		partners := s.MirrorLandmarks
		if s.Landmarks == 0 {
			partners = keyPointPartners
		}
		for _, partner := range partners {
			m.landmarks = append(m.landmarks, complex(float64(s.Width-1), 0)-cmplx.Conj(c.landmarks[partner]))
		}
	}
	for _, input := range c.inputs {
		m.inputs = append(m.inputs, mirrorColour(input))
	}
	return m
}

var (
	words     = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	angleName = regexp.MustCompile(`^(\D*?)([+-]?)(\d[\d.]*\D*)$`)
	otherSide = map[string]string{
		"left": "right", "right": "left", "Left": "Right", "Right": "Left", "LEFT": "RIGHT", "RIGHT": "LEFT",
	}
)

// mirrorView returns the view to which a mirror image of the named view belongs,
// among views. Left and right change places, and so do "-30" and "30" or "+30".
// Such a view need not exist yet. A name that says nothing of direction, like
// "sketch", "cam-1" or a number whose negative is not a view, stays as it is.
func mirrorView(name string, views []string) string {
	swapped := words.ReplaceAllStringFunc(name, func(word string) string {
		if other, ok := otherSide[word]; ok {
			return other
		}
		return word
	})
	parts := angleName.FindStringSubmatch(name)
	if swapped != name || parts == nil {
		return swapped
	}
	prefix, sign, number := parts[1], parts[2], parts[3]
	if !strings.ContainsAny(number, "123456789") {
		return name
	}
	opposites := []string{prefix + "-" + number}
	if sign == "-" {
		opposites = []string{prefix + "+" + number, prefix + number}
	}
	for _, opposite := range opposites {
		if slices.Contains(views, opposite) {
			return opposite
		}
	}
	if prefix == "" && sign != "" {
		return opposites[0]
	}
	return name
}

// mirrorViews returns views with any that mirroring adds, and the index of each
// given view's mirror image.
func (s Settings) mirrorViews(views []string) (all []string, mirrored []int) {
	pairs := make(map[string]string)
	for a, b := range s.MirrorViews {
		pairs[a], pairs[b] = b, a
	}
	all = slices.Clone(views)
	for _, view := range views {
		other, paired := pairs[view]
		if !paired {
			other = mirrorView(view, views)
		}
		if !slices.Contains(all, other) {
			all = append(all, other)
		}
		mirrored = append(mirrored, slices.Index(all, other))
	}
	return all, mirrored
}
