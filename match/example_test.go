package match_test

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/match"
)

// circle returns a unit row for each angle, in degrees.
func circle(angles ...float64) blas.Matrix {
	x := blas.New(len(angles), 2)
	for i, angle := range angles {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		copy(x.Row(i), []float32{float32(cos), float32(sin)})
	}
	return x
}

func ExampleIndex() {
	index := match.NewIndex(circle(0, 60, 120))
	hits, err := index.Search(context.Background(), circle(50), 2)
	if err != nil {
		panic(err)
	}
	for _, hit := range hits[0] {
		fmt.Printf("row %d: %.2f\n", hit.Row, hit.Score)
	}
	// Output:
	// row 1: 0.98
	// row 0: 0.64
}

func ExampleIdentify() {
	gallery := match.Set{X: circle(0, 90), Label: []int{0, 1}}
	probes := match.Set{X: circle(10, 40, 180), Label: []int{0, 1, 2}}
	outcomes, err := match.Identify(context.Background(), probes, gallery)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%+v\n", outcomes.Summary())
	// Output: {Probes:3 NoMate:1 Rank1:0.5 MAP:0.75}
}

func ExampleROC() {
	curve, err := match.NewROC([]float32{0.9, 0.6, 0.6, 0.1}, []bool{true, true, false, false})
	if err != nil {
		panic(err)
	}
	fmt.Println(curve.AUC(), curve.EER())
	_, err = curve.AtFAR(1e-3)
	fmt.Println(err)
	// Output:
	// 0.875 0.25
	// a false accept rate of 0.001 cannot be supported by 2 impostor pairs: it needs at least 1000
}

func ExampleCalibration() {
	unseen := match.Set{X: circle(0, 5, 60, 65, 150, 155), Label: []int{0, 0, 1, 1, 2, 2}}
	c, err := match.Calibrate(context.Background(), unseen, unseen, 0.1)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f accepts %d of %d impostor pairs\n", c.Threshold, c.FalseAccepts, c.Impostors)
	// Output: 0.57 accepts 1 of 12 impostor pairs
}

func ExampleProtocol() {
	list, err := match.ReadPairs(strings.NewReader("2 1\nA 1 2\nA 1 B 1\nC 1 2\nC 1 D 1\n"))
	if err != nil {
		panic(err)
	}
	names := []string{"A_0001", "A_0002", "B_0001", "C_0001", "C_0002", "D_0001"}
	x := circle(0, 10, 90, 180, 200, 260)
	protocol, err := match.NewProtocol(list, names, nil, match.ProtocolOptions{})
	if err != nil {
		panic(err)
	}
	result, err := protocol.Run(context.Background(), func(context.Context, *match.Fold) (match.Encoder, error) {
		// A real caller trains here, on the rows in the fold's Train.
		embed := func(_ context.Context, rows []int) (blas.Matrix, error) { return x.Gather(rows), nil }
		return match.Encoder{Embed: embed}, nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Accuracy.Mean)
	// Output: 1
}
