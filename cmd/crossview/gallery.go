package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/match/gallery"
)

func galleryCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "gallery",
		Short: "Add, replace, remove and list the people that identify searches",
		RunE:  func(*cobra.Command, []string) error { return usagef("gallery needs one of add, remove and list") },
	}
	command.AddCommand(galleryAddCommand(a), galleryRemoveCommand(a), galleryListCommand(a))
	return command
}

type galleryTotals struct {
	People int    `json:"people"`
	Rows   int    `json:"rows"`
	Width  int    `json:"width"`
	Model  string `json:"model"`
}

func totalsOf(g *gallery.Gallery) galleryTotals {
	return galleryTotals{People: len(g.People()), Rows: g.Rows(), Width: g.Width(), Model: g.Model()}
}

func (t galleryTotals) String() string {
	return count(t.Rows, "row") + " of " + count(t.People, "person")
}

// updateGallery applies a change, and reports it once it is on disk.
func (a *app) updateGallery(ctx context.Context, path, fingerprint string, added int, change func(*gallery.Gallery) error) error {
	result := struct {
		Gallery string `json:"gallery"`
		Added   int    `json:"added"`
		Removed int    `json:"removed"`
		galleryTotals
	}{Gallery: path, Added: added}
	err := gallery.Update(ctx, path, fingerprint, func(g *gallery.Gallery) error {
		before := g.Rows()
		err := change(g)
		result.Removed, result.galleryTotals = before+added-g.Rows(), totalsOf(g)
		return err
	})
	if err != nil {
		return err
	}
	return a.result(result, func() {
		if result.Removed > 0 {
			a.printf("Removed %s.", count(result.Removed, "row"))
		}
		if added > 0 {
			a.printf("Added %s.", count(added, "row"))
		}
		a.printf("%s has %s.", path, result.galleryTotals)
	})
}

type galleryAddCall struct {
	*dataFlags
	person  string
	replace bool
}

func galleryAddCommand(a *app) *cobra.Command {
	c := new(galleryAddCall)
	command := &cobra.Command{
		Use:   "add MODEL GALLERY DATA...",
		Short: "Enrol the people in the data, starting the gallery if there is none",
		Example: `  crossview gallery add model.safetensors staff.gallery photos
  crossview gallery add model.safetensors staff.gallery new.jpg --person s7 --replace`,
		Args: arguments(3, 0),
		RunE: func(command *cobra.Command, args []string) error {
			return c.run(command.Context(), args[0], args[1], args[2:])
		},
	}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&c.person, "person", "", "`NAME` of the one person whom the data shows, in place of its labels")
	command.Flags().BoolVar(&c.replace, "replace", false, "first remove the rows that these people have")
	c.dataFlags = addDataFlags(a, command)
	c.addSkipFaceless(command)
	return command
}

func (c *galleryAddCall) run(ctx context.Context, modelPath, path string, paths []string) error {
	model, err := c.load(modelPath)
	if err != nil {
		return err
	}
	defer model.Close()
	// Find a wrong gallery before the work, not after it.
	if _, err = gallery.Open(path, model.Fingerprint()); errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	set, err := c.embed(ctx, model, paths...)
	if err != nil {
		return err
	}
	people := slices.Repeat([]string{strings.TrimSpace(c.person)}, set.Len())
	if c.person == "" {
		if set.Label == nil {
			return blame(errors.New("the rows have no labels; name their person with --person"), paths...)
		}
		for i, label := range set.Label {
			people[i] = set.Classes[label]
		}
	} else if len(set.Classes) > 1 {
		return blame(fmt.Errorf("the labels name %d people, but --person names one", len(set.Classes)), paths...)
	}
	return c.updateGallery(ctx, path, model.Fingerprint(), set.Len(), func(g *gallery.Gallery) error {
		if c.replace {
			return g.Replace(set.X[0], people, set.Name)
		}
		return g.Add(set.X[0], people, set.Name)
	})
}

// optionalModel takes a leading model off the arguments, which remove and list do not
// need, and returns the fingerprint that the gallery must have.
func optionalModel(args []string) (fingerprint string, rest []string, err error) {
	if kind, _ := kindOf(args[0]); kind != tensorfile.Model || len(args) == 1 {
		return gallery.AnyModel, args, nil
	}
	model, err := crossview.Load(args[0])
	if err != nil {
		return "", nil, err
	}
	return model.Fingerprint(), args[1:], nil
}

func galleryRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "remove [MODEL] GALLERY PERSON...",
		Short:   "Remove people, with all their data, from the file",
		Example: "  crossview gallery remove staff.gallery s7",
		Args:    arguments(2, 0),
		RunE: func(command *cobra.Command, args []string) error {
			fingerprint, args, err := optionalModel(args)
			if err != nil {
				return err
			}
			if err := arguments(2, 0)(command, args); err != nil {
				return err
			}
			return a.updateGallery(command.Context(), args[0], fingerprint, 0, func(g *gallery.Gallery) error { return g.Remove(args[1:]...) })
		},
	}
}

func galleryListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list [MODEL] GALLERY",
		Short:   "List the enrolled people",
		Example: "  crossview gallery list staff.gallery",
		Args:    arguments(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			fingerprint, args, err := optionalModel(args)
			if err != nil {
				return err
			}
			if err := arguments(1, 1)(command, args); err != nil {
				return err
			}
			g, err := gallery.Open(args[0], fingerprint)
			if err != nil {
				return err
			}
			people := append([]gallery.Person{}, g.People()...)
			return a.result(map[string]any{"model": g.Model(), "rows": g.Rows(), "people": people}, func() {
				rows := [][]string{{"person", "rows"}}
				for _, person := range people {
					rows = append(rows, []string{person.Name, fmt.Sprint(len(person.Rows))})
				}
				a.table(rows)
			})
		},
	}
}
