// Package gallery stores the embeddings of enrolled people and searches them.
//
// A gallery is one file, tied to the model that made its embeddings. Read it
// with [Open] and change it with [Update], which is safe against crashes and
// against other writers. A reader needs no lock.
package gallery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/match"
)

// Gallery holds one or more rows for each enrolled person. Any number of
// goroutines may read and search it while none changes it.
type Gallery struct {
	model  string
	people []string // in order of enrolment
	person []int32  // of each row
	names  []string // of each row
	x      blas.Matrix
	index  *match.Index
}

// New returns an empty gallery for the model with the given fingerprint.
func New(model string) *Gallery {
	g := &Gallery{model: model}
	g.reindex()
	return g
}

func (g *Gallery) reindex() { g.index = match.NewGroupedIndex(g.x, g.person) }

// Model returns the fingerprint of the gallery's model.
func (g *Gallery) Model() string { return g.model }

// Rows returns the number of rows, of all people together.
func (g *Gallery) Rows() int { return g.x.Rows }

// Width returns the number of values in a row, or 0 before the first is added.
func (g *Gallery) Width() int { return g.x.Cols }

// Person is an entry in the list of a gallery.
type Person struct {
	Name string `json:"person"`
	// Rows has the name of each of the person's rows, which may be empty.
	Rows []string `json:"rows"`
}

// People lists the people in order of enrolment.
func (g *Gallery) People() []Person {
	people := make([]Person, len(g.people))
	for row, p := range g.person {
		people[p] = Person{Name: g.people[p], Rows: append(people[p].Rows, g.names[row])}
	}
	return people
}

// canonical hides the difference between accents as typed and as macOS stores them.
func canonical(person string) string { return norm.NFC.String(person) }

func (g *Gallery) numbers() map[string]int32 {
	number := make(map[string]int32, len(g.people))
	for p, name := range g.people {
		number[name] = int32(p)
	}
	return number
}

// Add copies in each unit row of x as one of people[i], beside any rows that
// they have. Names may be nil; otherwise it names each row, for example by its
// image. After an error the gallery is unchanged.
func (g *Gallery) Add(x blas.Matrix, people, names []string) error {
	if err := g.check(x, people, names); err != nil {
		return err
	}
	g.add(x, people, names)
	return nil
}

// Replace is [Gallery.Add], but first drops the rows that these people have.
func (g *Gallery) Replace(x blas.Matrix, people, names []string) error {
	if err := g.check(x, people, names); err != nil {
		return err
	}
	dropped, _ := g.find(people)
	g.drop(dropped)
	g.add(x, people, names)
	return nil
}

// Remove drops people with all their rows and names. If one of them is not in
// the gallery, it returns an error and changes nothing.
func (g *Gallery) Remove(people ...string) error {
	dropped, missing := g.find(people)
	if len(missing) > 0 {
		return fmt.Errorf("%q is not in the gallery, so nobody was removed", missing[0])
	}
	g.drop(dropped)
	return nil
}

func (g *Gallery) check(x blas.Matrix, people, names []string) error {
	switch {
	case len(people) != x.Rows || names != nil && len(names) != x.Rows:
		panic("gallery: one person and name are needed for each row")
	case x.Rows == 0 || x.Cols == 0:
		return errors.New("there are no rows to enrol")
	case g.x.Cols != 0 && x.Cols != g.x.Cols:
		return fmt.Errorf("the rows have %d values, but the gallery's have %d", x.Cols, g.x.Cols)
	case x.Rows > math.MaxInt32-g.x.Rows:
		return fmt.Errorf("a gallery holds at most %d rows", math.MaxInt32)
	}
	for i, person := range people {
		if person == "" {
			return fmt.Errorf("row %d has no person", i+1)
		}
		// A longer row would outscore everyone. An encoder may give zeros, which are harmless.
		if length := math.Sqrt(kernels.Dot(x.Row(i), x.Row(i))); !(length == 0 || math.Abs(length-1) < 1e-3) {
			return fmt.Errorf("row %d (%q) has length %.4g, but an embedding has length 1", i+1, person, length)
		}
	}
	return nil
}

func (g *Gallery) add(x blas.Matrix, people, names []string) {
	number, data := g.numbers(), slices.Grow(g.x.Data, x.Rows*x.Cols)
	for i, person := range people {
		person = canonical(person)
		p, enrolled := number[person]
		if !enrolled {
			p = int32(len(g.people))
			number[person], g.people = p, append(g.people, person)
		}
		g.person, data = append(g.person, p), append(data, x.Row(i)...)
	}
	if names == nil {
		names = make([]string, x.Rows)
	}
	g.names, g.x = append(g.names, names...), blas.Wrap(len(g.person), x.Cols, data)
	g.reindex()
}

// find marks those of the people who are enrolled, and returns the others.
func (g *Gallery) find(people []string) (found []bool, missing []string) {
	number, found := g.numbers(), make([]bool, len(g.people))
	for _, person := range people {
		if p, enrolled := number[canonical(person)]; enrolled {
			found[p] = true
		} else {
			missing = append(missing, person)
		}
	}
	return found, missing
}

func (g *Gallery) drop(dropped []bool) {
	renumbered, people := make([]int32, len(g.people)), g.people[:0]
	for p, name := range g.people {
		if !dropped[p] {
			renumbered[p], people = int32(len(people)), append(people, name)
		}
	}
	kept := 0
	for row, p := range g.person {
		if !dropped[p] {
			copy(g.x.Row(kept), g.x.Row(row))
			g.person[kept], g.names[kept] = renumbered[p], g.names[row]
			kept++
		}
	}
	g.people, g.person, g.names, g.x = people, g.person[:kept], g.names[:kept], blas.Wrap(kept, g.x.Cols, g.x.Data)
	g.reindex()
}

// Candidate is a person whom a search found.
type Candidate struct {
	Person string `json:"person"`
	// Score and Row are the score and the name of the person's best row.
	Score float32 `json:"score"`
	Row   string  `json:"row,omitempty"`
}

// Search returns the k best people for each probe, best first, or everyone if
// there are fewer. It is exact; see [match.Index]. An empty gallery is an error.
func (g *Gallery) Search(ctx context.Context, probes blas.Matrix, k int) ([][]Candidate, error) {
	hits, err := g.index.Search(ctx, probes, min(k, len(g.people)))
	if err != nil {
		return nil, err
	}
	found := make([][]Candidate, len(hits))
	for i, best := range hits {
		found[i] = make([]Candidate, len(best))
		for rank, hit := range best {
			found[i][rank] = Candidate{Person: g.people[g.person[hit.Row]], Score: hit.Score, Row: g.names[hit.Row]}
		}
	}
	return found, nil
}

// Prepare does now the work that speeds up searches, which otherwise falls to
// one of the first few. Call it before serving requests.
func (g *Gallery) Prepare() { g.index.Prepare() }
