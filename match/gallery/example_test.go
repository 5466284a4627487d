package gallery_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/match/gallery"
)

func ExampleGallery() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	ctx, path := context.Background(), filepath.Join(folder, "staff.gallery")
	const fingerprint = "5f3a9c" // of the model that made the embeddings

	err := gallery.Update(ctx, path, fingerprint, func(g *gallery.Gallery) error {
		embeddings := blas.Wrap(3, 2, []float32{1, 0, 0.8, 0.6, 0, 1})
		return g.Add(embeddings, []string{"A17", "A17", "B52"}, []string{"front.jpg", "side.jpg", "badge.jpg"})
	})
	if err != nil {
		panic(err)
	}

	g, err := gallery.Open(path, fingerprint)
	if err != nil {
		panic(err)
	}
	found, err := g.Search(ctx, blas.Wrap(1, 2, []float32{0.6, 0.8}), 10)
	if err != nil {
		panic(err)
	}
	for _, candidate := range found[0] {
		fmt.Printf("%s %.2f %s\n", candidate.Person, candidate.Score, candidate.Row)
	}
	// Output:
	// A17 0.96 side.jpg
	// B52 0.80 badge.jpg
}
