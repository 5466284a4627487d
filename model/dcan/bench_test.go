package dcan

import (
	"fmt"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
)

func reportRate(b *testing.B, flops int) {
	b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkEvaluation times the first layer's objective, and counts only its products.
func BenchmarkEvaluation(b *testing.B) {
	for _, shape := range []struct{ rows, width, classes int }{
		{924, 100, 231}, {150, 100, 50}, {924, 37, 231}, {924, 513, 231}, {924, 2048, 231}, {10_000, 100, 5000},
	} {
		for _, c := range []Config{Paper(), Default(false)} {
			for _, c.Float32 = range []bool{true, false} {
				b.Run(fmt.Sprintf("%s/2x%dx%d/float32=%v", c.Margin, shape.rows, shape.width, c.Float32), func(b *testing.B) {
					views := synthetic(shape.classes, []int{shape.rows, shape.rows}, []int{shape.width, shape.width})
					c.Layers = []int{90}
					s, err := (&trainer{views: views, config: c}).addLayer(b.Context())
					if err != nil {
						b.Fatal(err)
					}
					x := s.parameters()
					grad := make([]float32, len(x))
					s.evaluate(grad, x)
					b.ReportAllocs()
					for b.Loop() {
						s.evaluate(grad, x)
					}
					flops := 5 * shape.width
					if c.Margin == CosineMargin {
						flops += 3 * shape.classes / ints.CeilDiv(shape.classes, 1024)
					}
					reportRate(b, 2*len(s.codes[0].Data)*flops)
				})
			}
		}
	}
}

func BenchmarkNearest(b *testing.B) {
	const width = 100
	for _, rows := range []int{1848, 20_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			view := synthetic(231, []int{rows}, []int{width})[0]
			for b.Loop() {
				if _, err := nearest(b.Context(), []blas.Matrix{view.X}, view.Label, 10); err != nil {
					b.Fatal(err)
				}
			}
			reportRate(b, rows*rows*width)
		})
	}
}

func BenchmarkTrainPaper(b *testing.B) {
	views := synthetic(231, []int{924, 924}, []int{100, 100})
	for b.Loop() {
		if _, err := Train(b.Context(), views, Paper(), nil); err != nil {
			b.Fatal(err)
		}
	}
}
