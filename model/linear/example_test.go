package linear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/linear"
)

// The first feature tells the classes apart, the second is nuisance, and the
// third is constant.
var rows = model.Samples{
	X:     blas.Wrap(4, 3, []float32{1, 9, 5, 1, -9, 5, -1, 9, 5, -1, -9, 5}),
	Label: []int{0, 0, 1, 1},
}

func ExamplePrepare() {
	p, err := linear.Prepare(context.Background(), []model.Samples{rows}, linear.Options{Components: 400})
	if err != nil {
		log.Fatal(err)
	}
	whitened := p.Stacks(linear.Shape{Whitening: 1})[0].Apply(rows.X)
	fmt.Printf("%d components: %.1f\n", p.Components(0), whitened.Row(0))
	// Output: 2 components: [1.0 1.0]
}

func ExampleBaselines() {
	ctx := context.Background()
	b, err := linear.NewBaselines(ctx, []model.Samples{rows}, linear.Options{Components: 400})
	if err != nil {
		log.Fatal(err)
	}
	network, err := b.Fit(ctx, linear.Settings{Method: linear.MethodLDA, Ridge: 0.1})
	if err != nil {
		log.Fatal(err)
	}
	y := network.Paths[0].Trunk.Apply(rows.X)
	fmt.Printf("%.1f %.1f\n", y.Data[1]/y.Data[0], y.Data[2]/y.Data[0])
	// Output: 1.0 -1.0
}

func ExampleScatter() {
	s := linear.NewScatter(3, 2)
	s.Add(rows.X.RowRange(0, 3), rows.Label[:3])
	s.Add(rows.X.RowRange(3, 4), rows.Label[3:])
	for _, ridge := range []float64{0.01, 1} {
		p, err := s.LDA(ridge, 0)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", p.Strength)
	}
	// Output:
	// [0.79]
	// [0.04]
}
