package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/memory"
)

// shape is a training on synthetic rows, of a size other than the papers'.
type shape struct {
	method, name                     string
	rows, width, classes, iterations int
	target                           string
}

// shapes changes one thing at a time from the real data, as far as each class
// still has two rows. The large ones take fewer iterations, on both sides.
func shapes() []shape {
	const near = "3/4 of the ratio on real data"
	return []shape{
		{"crf-sme", "rows-300", 300, 400, 30, 100, near},
		{"crf-sme", "rows-50000", 50000, 400, 377, 10, near},
		{"crf-sme", "width-37", 5384, 37, 377, 30, near},
		{"crf-sme", "width-513", 5384, 513, 377, 30, near},
		{"crf-sme", "width-2048", 5384, 2048, 377, 15, "1.25x"},
		{"crf-sme", "classes-5", 5384, 400, 5, 30, near},
		{"crf-sme", "classes-5000", 10000, 400, 5000, 15, near},
		{"dcan", "rows-300", 300, 100, 30, 100, near},
		{"dcan", "rows-50000", 50000, 100, 231, 20, near},
		{"dcan", "width-37", 1848, 37, 231, 100, near},
		{"dcan", "width-513", 1848, 513, 231, 100, near},
		{"dcan", "width-2048", 1848, 2048, 231, 100, "1.5x"},
		{"dcan", "classes-5", 1848, 100, 5, 100, near},
		{"dcan", "classes-5000", 10000, 100, 5000, 50, near},
	}
}

func (s shape) measure(ctx context.Context, b *bench) ([]reading, error) {
	if s.method == "dcan" {
		// The peer holds a distance and a flag for every pair of rows.
		if err := memory.Check(6*int64(s.rows)*int64(s.rows), "the peer's neighbour search"); err != nil {
			return nil, err
		}
	}
	file, err := b.file(s.method+"-"+s.name+".npz", s.write)
	if err != nil {
		return nil, err
	}
	t := training{s.method, file, min(s.iterations, b.mostIterations)}
	var ours, theirs result
	err = b.inTurn(b.train(ctx, &ours, t, true), t.peer(ctx, &theirs))
	work := fmt.Sprintf("%s on synthetic %d x %d, %d classes, against PyTorch", t, s.rows, s.width, s.classes)
	return []reading{trainingReading(work, s.target, ours, theirs)}, err
}

// write saves overlapping Gaussian classes of unit variance, in two views for DCAN.
func (s shape) write(path string) error {
	random := rand.New(rand.NewPCG(1, 2))
	centres, x := blas.New(s.classes, s.width), blas.New(s.rows, s.width)
	for i := range centres.Data {
		centres.Data[i] = 0.6 * float32(random.NormFloat64())
	}
	var labels, views []string
	for i := range s.rows {
		for j, centre := range centres.Row(i % s.classes) {
			x.Row(i)[j] = centre + 0.8*float32(random.NormFloat64())
		}
		labels = append(labels, strconv.Itoa(i%s.classes))
		if s.method == "dcan" {
			views = append(views, strconv.Itoa(2*i/s.rows))
		}
	}
	set, err := dataset.New(x, labels, views)
	if err != nil {
		return err
	}
	return dataset.Write(dataset.WriteOptions{}, path, set)
}
