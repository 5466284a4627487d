package crossview_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match/gallery"
)

// The examples use people(first, count), which makes synthetic rows: for each person
// two in the view "front" and then two in "side". A program calls dataset.Read.

// Train a model, save it, and score two views of someone whom it has never seen.
func Example() {
	model, err := crossview.Train(context.Background(), people(0, 40), crossview.Options{})
	if err != nil {
		panic(err)
	}
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "model.safetensors")
	if err := model.Save(path); err != nil {
		panic(err)
	}

	if model, err = crossview.Load(path); err != nil {
		panic(err)
	}
	unseen, err := model.EncodeSet(context.Background(), people(100, 2))
	if err != nil {
		panic(err)
	}
	front, side, someoneElse := unseen.Row(0), unseen.Row(2), unseen.Row(4)
	fmt.Println(model.Verify(front, side).Score > model.Verify(front, someoneElse).Score)
	// Output: true
}

// Adjust overrides the preset, as the command's flags do.
func ExampleOptions() {
	model, err := crossview.Train(context.Background(), people(0, 40), crossview.Options{
		Method: crossview.RFSME,
		Preset: crossview.Paper,
		Adjust: func(s *crossview.Settings) { s.SME.Encoders, s.SME.Hidden, s.SME.Iterations = 4, 25, 10 },
	})
	if err != nil {
		panic(err)
	}
	summary := model.Summary()
	fmt.Println(model.Width(), "values;", len(summary.Trace), "iterations;", summary.Stop)
	// Output: 100 values; 10 iterations; iteration limit
}

// exampleModel is a quick model for the examples that are about using one.
func exampleModel() *crossview.Model {
	model, err := crossview.Train(context.Background(), people(0, 40), crossview.Options{Method: crossview.WCCN})
	if err != nil {
		panic(err)
	}
	return model
}

// With its own destination, a server encodes without allocating.
func ExampleModel_Encode() {
	model, rows := exampleModel(), people(100, 1).X[0].RowRange(0, 2)
	dst := blas.New(rows.Rows, model.Width())
	if _, err := model.Encode(dst, rows, "front"); err != nil {
		panic(err)
	}
	fmt.Printf("%.2f\n", model.Verify(dst.Row(0), dst.Row(0)).Score)
	// Output: 1.00
}

func ExampleModel_Identify() {
	ctx, model := context.Background(), exampleModel()
	if _, err := model.Calibrate(ctx, people(200, 100), crossview.CalibrateOptions{FAR: 1e-3}); err != nil {
		panic(err)
	}
	rows, err := model.EncodeSet(ctx, people(100, 2))
	if err != nil {
		panic(err)
	}
	staff := gallery.New(model.Fingerprint())
	if err := staff.Add(rows.X[0].RowRange(0, 1), []string{"p100"}, nil); err != nil {
		panic(err)
	}
	answers, err := model.Identify(ctx, staff, rows.X[0].Gather([]int{1, 4}), 1)
	if err != nil {
		panic(err)
	}
	for _, answer := range answers {
		fmt.Printf("%s %q\n", answer.Decision, answer.Person)
	}
	// Output:
	// known "p100"
	// unknown ""
}

func ExampleStream() {
	ctx := context.Background()
	lines := strings.NewReader(`{"name": "first", "x": [1, 0, 2, 0, 1, 0, 0, 1, 0, 1, 2, 1]}` + "\n")
	reader, err := dataset.Open(ctx, dataset.Options{Stdin: lines}, "-")
	if err != nil {
		panic(err)
	}
	defer reader.Close()
	err = exampleModel().EncodeStream(ctx, crossview.Stream{
		Next: reader.Next,
		Emit: func(embeddings *dataset.Set) error {
			_, err := fmt.Println(embeddings.Name)
			return err
		},
	})
	if err != nil {
		panic(err)
	}
	// Output: [first]
}
