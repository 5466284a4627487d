package array

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"testing"
)

func TestPermutedArraysComeOutInRowMajorOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		shape := []int{1 + random.IntN(12), 1 + random.IntN(12), 1 + random.IntN(12)}
		stored := make([]int16, shape[0]*shape[1]*shape[2])
		for i := range stored {
			stored[i] = int16(i)
		}
		axes, strides := random.Perm(3), []int{1, shape[0], shape[0] * shape[1]}
		a := Array{Shape: shape, Type: Native(Int, 2), Order: ColumnMajor(3),
			Open: func() (io.Reader, error) { return bytes.NewReader(Raw(stored)), nil }}.Permute(axes...)
		values, err := a.Floats()
		if err != nil {
			t.Fatal(err)
		}
		for n, got := range values {
			i, j, k := n/a.Shape[2]/a.Shape[1], n/a.Shape[2]%a.Shape[1], n%a.Shape[2]
			if want := i*strides[axes[0]] + j*strides[axes[1]] + k*strides[axes[2]]; int(got) != want {
				t.Fatalf("%v as %v: element %d is %g, want %d", shape, axes, n, got, want)
			}
		}
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 1: 0x1p-24, 0x0400: 0x1p-14, 0xfc00: math.Inf(-1)} {
		if got := Half(bits); float64(got) != want {
			t.Errorf("%#x: got %g, want %g", bits, got, want)
		}
	}
}
