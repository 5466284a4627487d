package lbfgs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crossview-ml/crossview/lbfgs"
)

// The L1 term pulls each coordinate towards zero by its weight, and leaves the
// smallest at exactly zero.
func ExampleMinimize() {
	target := []float32{3, -0.5, -2}
	halfSquaredDistance := func(grad, x []float32) (loss float64) {
		for i := range x {
			grad[i] = x[i] - target[i]
			loss += float64(grad[i]*grad[i]) / 2
		}
		return loss
	}
	x := make([]float32, 3)
	status, err := lbfgs.Minimize(context.Background(), x, halfSquaredDistance, lbfgs.Options{L1: []float32{1, 1, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("x = %.3g, loss %.4g\n", x, status.Loss)
	// Output: x = [2 0 -1], loss 4.125
}
