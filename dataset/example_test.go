package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
)

func ExampleRead() {
	text := "Person;View;width;height\nAnn;photo;1,5;2\nAnn;sketch;1,25;3\n"
	set, err := dataset.Read(dataset.Options{Stdin: strings.NewReader(text)}, "-")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Classes, set.Views, set.Row(1))
	// Output: [Ann] [photo sketch] [1.25 3]
}

func ExampleSet_SplitClasses() {
	set, err := dataset.New(blas.New(6, 2), []string{"a", "a", "b", "b", "c", "c"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	train, test := set.SplitClasses(0.3, 1)
	fmt.Println(set.Subset(train).Samples()[0].Label, len(test))
	// Output: [0 0 1 1] 2
}

// Batches go from a Reader to a Writer in constant memory.
func ExampleReader() {
	convert := func() error {
		options := dataset.Options{Stdin: strings.NewReader(`{"name": "=1+1", "x": [0.5, -2]}`)}
		reader, err := dataset.Open(context.Background(), options, "-")
		if err != nil {
			return err
		}
		defer reader.Close()
		writer, err := dataset.Create(dataset.WriteOptions{Format: "csv"}, "-")
		if err != nil {
			return err
		}
		defer writer.Discard()
		for {
			batch, err := reader.Next()
			if errors.Is(err, io.EOF) {
				return writer.Commit()
			} else if err != nil {
				return err
			}
			if err := writer.Write(batch); err != nil {
				return err
			}
		}
	}
	if err := convert(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// name,x0,x1
	// '=1+1,0.5,-2
}
