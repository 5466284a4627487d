package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/maruel/natural"
	"golang.org/x/text/unicode/norm"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/lists"
)

// role is a kind of text that a row can have.
type role int

const (
	label role = iota
	view
	name
	roles // how many there are
)

func (r role) String() string { return [roles]string{"label", "view", "name"}[r] }

// flag is the command's name for the option that chooses the role's column.
func (r role) flag() string { return "--" + r.String() + "-column" }

// usualNames lists what people call the column or array of each role, best first.
var usualNames = [roles][]string{
	label: {"label", "labels", "class", "classes", "gnd", "gt", "truelabel", "truth", "groundtruth", "identity", "person", "subject",
		"target", "targets", "category", "personid", "subjectid", "classid", "classlabel", "y"},
	view: {"view", "views", "viewid", "pose", "modality"},
	name: {"name", "names", "id", "ids", "key"},
}

// fold reduces a column's name to what tells it from others.
func fold(word string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, word)
}

// tags holds the text of each role for each row, or nil for a role that is absent.
type tags [roles][]string

func (s *Set) tags() (t tags) {
	if t[name] = s.Name; s.Label != nil {
		t[label] = lists.Pick(s.Classes, s.Label)
	}
	if s.View != nil {
		t[view] = lists.Pick(s.Views, s.View)
	}
	return t
}

// setTags replaces the roles that t has.
func (s *Set) setTags(t tags) {
	if t[label] != nil {
		s.Label, s.Classes = number(t[label])
	}
	if t[view] != nil {
		s.View, s.Views = number(t[view])
	}
	if t[name] != nil {
		s.Name = t[name]
	}
}

// add appends the rows of more.
func (t *tags) add(more tags) {
	for r, texts := range more {
		t[r] = append(t[r], texts...)
	}
}

// number returns each text's place among the distinct ones, which are in order of
// value if all are numbers, and otherwise in natural order: s2 before s10.
func number(texts []string) (index []int, distinct []string) {
	type entry struct {
		text  string
		value float64
		met   int // its place in order of appearance
	}
	var entries []entry
	index, met, numeric := make([]int, len(texts)), map[string]int{}, true
	for i, text := range texts {
		if i > 0 && text == texts[i-1] {
			index[i] = index[i-1]
			continue
		}
		var known bool
		if index[i], known = met[text]; known {
			continue
		}
		e := entry{text: text, met: len(entries)}
		if numeric {
			var err error
			e.value, err = strconv.ParseFloat(text, 64)
			numeric = err == nil
		}
		index[i], met[text], entries = e.met, e.met, append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if numeric {
			return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.text, b.text))
		}
		return compareNaturally(a.text, b.text)
	})
	place := make([]int, len(entries))
	for i, e := range entries {
		place[e.met], distinct = i, append(distinct, e.text)
	}
	for i, n := range index {
		index[i] = place[n]
	}
	return index, distinct
}

func compareNaturally(a, b string) int { return cmp.Or(natural.Compare(a, b), cmp.Compare(a, b)) }

// ShareClasses numbers the classes of sets that were read apart, such as probes
// and a gallery, in one list, so that equal labels mean the same class.
func ShareClasses(sets ...*Set) {
	var all []string
	for _, s := range sets {
		all = append(all, s.Classes...)
	}
	index, classes := number(all)
	for _, s := range sets {
		if s.Label != nil {
			s.Label, s.Classes, index = lists.Pick(index, s.Label), classes, index[len(s.Classes):]
		}
	}
}

// tidy removes the differences between texts that nobody can see: spaces at the
// ends, no-break spaces, and how accents are composed.
func tidy(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c >= utf8.RuneSelf }) {
		return text
	}
	text = strings.TrimFunc(text, func(c rune) bool { return c == 0 || unicode.IsSpace(c) })
	return norm.NFC.String(strings.ReplaceAll(text, "\u00a0", " "))
}

// clean returns a cell as a set keeps it, or the reason that it cannot be used.
func (r role) clean(text string) (cleaned, reason string) {
	if !utf8.ValidString(text) {
		return "", fmt.Sprintf("%.40q is not UTF-8; save the file as UTF-8, or give --encoding, such as windows-1252", text)
	}
	if text = tidy(text); r == name {
		return text, ""
	} else if text == "" || text == "nan" || text == "NaN" { // but Nan is a person
		return "", "the " + r.String() + " is missing"
	}
	// 7.0 and 7.00e+00 are 7 in a column of floats, but 007 and 7e0 are names.
	digits := strings.TrimPrefix(text, "-")
	if point := strings.IndexByte(digits, '.'); point == 1 || point > 1 && digits[0] != '0' {
		if v, err := strconv.ParseFloat(text, 64); err == nil && v == float64(int64(v)) && max(v, -v) < 1<<53 {
			return array.FormatFloat(v, 64), ""
		}
	}
	return text, ""
}

// lookAlikes returns two of the texts that differ only in letter case, width or a
// final full stop, or nil.
func lookAlikes(texts []string) []string {
	seen := make(map[string]string, len(texts))
	for _, text := range texts {
		key := strings.ToLower(norm.NFKC.String(strings.TrimRight(text, ".")))
		if other, ok := seen[key]; ok {
			return []string{other, text}
		}
		seen[key] = text
	}
	return nil
}
