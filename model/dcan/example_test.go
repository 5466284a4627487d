package dcan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/dcan"
)

func ExampleTrain() {
	// Three objects, each described by two values in one view and three in another.
	photos := model.Samples{X: blas.Wrap(3, 2, []float32{1, 0, 0, 1, -1, -1}), Label: []int{0, 1, 2}}
	sketches := model.Samples{X: blas.Wrap(3, 3, []float32{5, 2, 2, 2, 5, 2, 2, 2, 5}), Label: []int{0, 1, 2}}

	config := dcan.Default(true)
	config.Layers = []int{16, 8}
	network, err := dcan.Train(context.Background(), []model.Samples{photos, sketches}, config, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, cut := range dcan.ByLayer(network) {
		fmt.Println(len(cut.Paths), "views,", cut.Width(), "values")
	}
	// Output:
	// 2 views, 16 values
	// 2 views, 8 values
}
