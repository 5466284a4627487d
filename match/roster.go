package match

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/maruel/natural"
	"golang.org/x/text/unicode/norm"
)

// roster says which rows of a data set belong to each item and person.
type roster struct {
	list  *PairList
	names []string
	rows  map[Item][]int // a video's frames are in order
	items []Item         // of each row; Number is -1 where the name has none
	// people has each row's person. That is its label, where that can be trusted.
	people []string
}

func newRoster(list *PairList, names, labels []string) *roster {
	r := &roster{list: list, names: names, rows: map[Item][]int{}}
	for row, name := range names {
		parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
		var label string
		if labels != nil {
			label = labels[row]
		}
		item := imageItem(parts, label)
		if list.Video {
			item = videoItem(parts, label)
		}
		item = item.canonical()
		person := item.Person
		// A folder of frames labels them with the video, not with the person.
		if label != "" && !list.Video {
			person = label
		}
		r.rows[item] = append(r.rows[item], row)
		r.items, r.people = append(r.items, item), append(r.people, person)
	}
	for _, rows := range r.rows {
		slices.SortStableFunc(rows, func(a, b int) int { return natural.Compare(names[a], names[b]) })
	}
	return r
}

// canonical hides the difference between accents as typed and as macOS stores them.
func (item Item) canonical() Item {
	item.Person = norm.NFC.String(item.Person)
	return item
}

// imageItem reads [folders/]Person_0001[.jpg] or [folders/]Person/0001[.jpg].
func imageItem(parts []string, label string) Item {
	file := parts[len(parts)-1]
	if len(parts) > 1 {
		label = parts[len(parts)-2]
	}
	for _, stem := range []string{file, strings.TrimSuffix(file, path.Ext(file))} {
		cut := strings.LastIndexByte(stem, '_')
		if number, ok := wholeNumber(stem[cut+1:]); ok && cut > 0 {
			return Item{Person: stem[:cut], Number: number}
		} else if ok {
			return Item{Person: label, Number: number}
		}
	}
	return Item{Person: label, Number: -1}
}

// videoItem reads [folders/]Person/video/frame, or [folders/]Person/video.
func videoItem(parts []string, label string) Item {
	for at := len(parts) - 2; at < len(parts); at++ {
		if at < 1 {
			continue
		}
		if number, ok := wholeNumber(parts[at]); ok {
			return Item{Person: parts[at-1], Number: number}
		}
	}
	return Item{Person: label, Number: -1}
}

func (r *roster) rowsOf(item Item) []int { return r.rows[item.canonical()] }

// personOf returns the person of an item that is in the data.
func (r *roster) personOf(item Item) string { return r.people[r.rowsOf(item)[0]] }

// check returns how many pairs cannot be resolved, and why the first cannot.
func (r *roster) check(pairs []Pair) (failed int, first error) {
	for _, pair := range pairs {
		for _, item := range []Item{pair.A, pair.B} {
			if rows := r.rowsOf(item); len(rows) == 0 || len(rows) > 1 && !r.list.Video {
				if failed++; first == nil {
					first = r.unresolved(pair.Line, item)
				}
				break
			}
		}
	}
	return failed, first
}

func (r *roster) unresolved(line int, item Item) error {
	if rows := r.rowsOf(item); len(rows) > 1 {
		return fmt.Errorf("line %d: %q names two rows of the data, %q and %q", line, r.list.Name(item), r.names[rows[0]], r.names[rows[1]])
	}
	return fmt.Errorf("line %d: %q is not in the data, whose rows have names like %q", line, r.list.Name(item), r.names[0])
}

// peopleOf returns the people of the pairs' items.
func (r *roster) peopleOf(pairs []Pair) map[string]bool {
	people := map[string]bool{}
	for _, pair := range pairs {
		for _, item := range []Item{pair.A, pair.B} {
			people[item.canonical().Person], people[r.personOf(item)] = true, true
		}
	}
	return people
}

// among reports whether a row, by its name or by its label, shows one of the people.
func (r *roster) among(row int, people map[string]bool) bool {
	return people[r.people[row]] || people[r.items[row].Person]
}

// without returns the pairs that show none of the people.
func (r *roster) without(pairs []Pair, people map[string]bool) []Pair {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair Pair) bool {
		return r.among(r.rowsOf(pair.A)[0], people) || r.among(r.rowsOf(pair.B)[0], people)
	})
}
