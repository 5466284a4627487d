package imagefile

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"
)

// ramp returns 256 values that rise evenly from low to high.
func ramp(low, high float32) []float32 {
	values := make([]float32, 256)
	for i := range values {
		values[i] = low + (high-low)*float32(i)/255
	}
	return values
}

func TestReduceKeepsDetailOrRefuses(t *testing.T) {
	for _, c := range []struct {
		samples []float32
		want    string // the first and last level, and whether they were stretched
	}{
		{ramp(0.2, 0.8), "51 204 false"},
		{ramp(10, 200), "10 200 false"},
		{[]float32{2, 2, 5}, "2 5 false"},
		{ramp(0, 1e-3), "0 255 true"},
		{ramp(0, 5), "0 255 true"},
		{ramp(900, 940), "0 255 true"},
		{ramp(-7, -7), "0 0 true"},
		{append(ramp(0, 1), 1e4), "clip outliers"},
		{append(ramp(900, 940), 0), "clip outliers"},
	} {
		levels := make([]uint8, len(c.samples))
		stretched, err := Reduce(levels, c.samples, Range{White: 1}, Range{White: 255})
		got := fmt.Sprint(levels[0], levels[len(levels)-1], stretched)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && got != c.want {
			t.Errorf("from %g to %g: got %s, %v; want %s", slices.Min(c.samples), slices.Max(c.samples), got, err, c.want)
		}
	}
}

func TestDepthMapsKeepTheirLevels(t *testing.T) {
	depth, want := image.NewGray16(image.Rect(0, 0, 16, 16)), make([]uint8, 256)
	for i := range want {
		want[i] = uint8(i)
		depth.SetGray16(i%16, i/16, color.Gray16{Y: uint16(900 + i)})
	}
	for _, file := range [][]byte{encode(t, "png", depth), append([]byte("P5 16 16 65535\n"), depth.Pix...)} {
		if got := samples(mustDecode(t, file)); !slices.Equal(got, want) {
			t.Errorf("%.2q: got %v", file, got)
		}
	}
}
