package face

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func drawGrey(width, height int, level func(x, y int) int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = uint8(level(i%width, i/width))
	}
	return img
}

func noise(width, height, levels int, seed uint64) *image.Gray {
	random := rand.New(rand.NewPCG(seed, 0))
	return drawGrey(width, height, func(_, _ int) int { return random.IntN(levels) })
}

func mapLevels(img *image.Gray, f func(int) int) *image.Gray {
	return drawGrey(img.Rect.Dx(), img.Rect.Dy(), func(x, y int) int { return f(levelAt(img, x, y)) })
}

// levelAt repeats the image's edge.
func levelAt(img *image.Gray, x, y int) int {
	return int(img.GrayAt(min(max(x, 0), img.Rect.Dx()-1), min(max(y, 0), img.Rect.Dy()-1)).Y)
}

func assertClose[T float32 | float64](t *testing.T, what string, got []float32, want []T, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance) {
			t.Fatalf("%s: value %d is %g, want %g", what, i, got[i], want[i])
		}
	}
}

func run(t testing.TB, b block, img *image.Gray, landmarks ...complex128) []float32 {
	t.Helper()
	dst := slices.Repeat([]float32{float32(math.NaN())}, b.length)
	if err := b.describe(dst, &crops{grey: img, landmarks: landmarks}); err != nil {
		t.Fatal(err)
	}
	return dst
}

// plainHistograms is the textbook form of grid.pool: a tent of weights about each cell.
func plainHistograms(img *image.Gray, g grid, bins int, vote func(x, y, bin int) float64) []float64 {
	tent := func(pixel, pixels, cell, cells int) float64 {
		position := min(max((float64(pixel)+0.5)/float64(pixels)*float64(cells), 0.5), float64(cells)-0.5)
		return max(0, 1-math.Abs(position-float64(cell)-0.5))
	}
	width, height := img.Rect.Dx(), img.Rect.Dy()
	histograms := make([]float64, g.rows*g.cols*bins)
	for cell := range g.rows * g.cols {
		for i := range width * height {
			weight := tent(i%width, width, cell%g.cols, g.cols) * tent(i/width, height, cell/g.cols, g.rows)
			for bin := 0; bin < bins && weight > 0; bin++ {
				histograms[cell*bins+bin] += weight * vote(i%width, i/width, bin)
			}
		}
	}
	return histograms
}

var oddSizes = []image.Point{{1, 1}, {3, 9}, {8, 8}, {17, 13}, {31, 40}}

func TestLBPMatchesItsDefinition(t *testing.T) {
	for seed, size := range oddSizes {
		for _, levels := range []int{3, 256} { // few levels make ties
			img := noise(size.X, size.Y, levels, uint64(seed))
			step := int(lbpStep(img))
			var want []float64
			for _, ring := range lbpRings {
				r, d := ring.radius, ring.diagonal
				g := newGrid(size.X, size.Y, lbpCells, lbpMinSide, lbpBins)
				for _, v := range plainHistograms(img, g, lbpBins, func(x, y, bin int) float64 {
					code := 0
					for bit, p := range []image.Point{{r, 0}, {d, -d}, {0, -r}, {-d, -d}, {-r, 0}, {-d, d}, {0, r}, {d, d}} {
						if levelAt(img, x+p.X, y+p.Y)-levelAt(img, x, y) >= step {
							code |= 1 << bit
						}
					}
					if int(lbpBin()[code]) == bin {
						return 1
					}
					return 0
				}) {
					want = append(want, math.Sqrt(v))
				}
			}
			assertClose(t, fmt.Sprint(size), run(t, newLBP(size.X, size.Y), img), want, 1e-4)
		}
	}
}

func TestLBPOnKnownPatterns(t *testing.T) {
	table := lbpBin()
	if table[0] != 0 || table[255] != 57 || table[0b0101] != 58 || table[0b1000_0001] == 58 {
		t.Error("the uniform patterns are numbered wrongly")
	}
	if got := lbpStep(drawGrey(2, 1, func(x, _ int) int { return 20 + 80*x })); got != 6 {
		t.Errorf("a standard deviation of 40 gives a step of %d, want 6", got)
	}
	for name, c := range map[string]struct {
		level func(x, y int) int
		code  uint8
	}{
		"flat":              {func(_, _ int) int { return 255 }, 0},
		"brighter eastward": {func(x, _ int) int { return 100 + x }, 0b1000_0011},
		"brighter downward": {func(_, y int) int { return 100 + y }, 0b1110_0000},
	} {
		// A cell far from the edge has all of its 64 pixels in one bin.
		g, want := newGrid(64, 64, 8, 1, lbpBins), make([]float32, lbpBins)
		want[table[c.code]] = 8
		for _, r := range lbpRings {
			got := make([]float32, g.length())
			lbpHistograms(got, drawGrey(64, 64, c.level), r, 1, &g)
			assertClose(t, name, got[(3*8+4)*lbpBins:][:lbpBins], want, 1e-5)
		}
	}
}

func TestGradientHistogramsMatchTheirDefinition(t *testing.T) {
	for seed, size := range oddSizes {
		img, g := noise(size.X, size.Y, 256, uint64(seed)), newGrid(size.X, size.Y, hogCells, hogMinSide, hogSlots)
		want := plainHistograms(img, g, hogBins, func(x, y, bin int) float64 {
			dx, dy := float64(levelAt(img, x+1, y)-levelAt(img, x-1, y)), float64(levelAt(img, x, y+1)-levelAt(img, x, y-1))
			away := math.Remainder(math.Atan2(dy, dx)*180/math.Pi-20*float64(bin), 180)
			return math.Hypot(dx, dy) * max(0, 1-math.Abs(away)/20)
		})
		var got []float32
		for cell := range slices.Chunk(gradientHistograms(img, &g), hogSlots) {
			got = append(got, cell[:hogBins]...)
		}
		assertClose(t, fmt.Sprint(size), got, want, 0.002*slices.Max(want))
	}
}

func TestHOGOnKnownPatterns(t *testing.T) {
	half := float32(math.Sqrt(0.125))
	for name, c := range map[string]struct {
		level func(x, y int) int
		cell  [hogBins]float32
	}{
		"flat":       {func(_, _ int) int { return 9 }, [hogBins]float32{}},
		"eastward":   {func(x, _ int) int { return 5 * x }, [hogBins]float32{0: 0.5}},
		"westward":   {func(x, _ int) int { return 255 - 5*x }, [hogBins]float32{0: 0.5}},
		"downward":   {func(_, y int) int { return 5 * y }, [hogBins]float32{4: half, 5: half}},
		"south-east": {func(x, y int) int { return 2 * (x + y) }, [hogBins]float32{2: 0.390, 3: 0.308}}, // 3:1, clipped
	} {
		got := run(t, newHOG(48, 48), drawGrey(48, 48, c.level))
		if len(got) != 11*11*hogBlock {
			t.Fatalf("got %d values", len(got))
		}
		assertClose(t, name, got[(5*11+5)*hogBlock:][:hogBlock], slices.Repeat(c.cell[:], 4), 0.004)
	}
}

func TestDescriptorsIgnoreBrightnessAndContrast(t *testing.T) {
	img, landmarks := noise(40, 48, 100, 1), []float32{10, 12, 30, 12, 20, 25}
	for features, tolerance := range map[string]float64{"pixels": 1e-6, "lbp": 0, "hog": 1e-4, "patches": 1e-6} {
		e := mustOpen(t, features, func(s *Settings) { s.Width, s.Height, s.Landmarks = 40, 48, 3 })
		changed := mapLevels(img, func(level int) int { return 30 + 2*level })
		assertClose(t, features, describeImage(t, e, changed, landmarks).X, describeImage(t, e, img, landmarks).X, tolerance)
	}
}

func TestLandmarkDescriptorsFollowTheirLandmarks(t *testing.T) {
	img := noise(200, 200, 256, 1)
	moved := window(img, img.Rect.Add(image.Pt(4, -6)))
	assertClose(t, "patches", run(t, newPatches(1), moved, 96+106i), run(t, newPatches(1), img, 100+100i), 0)

	hlbp := newHLBP(200, 200, 1)
	got, want := run(t, hlbp, moved, 96+106i), run(t, hlbp, img, 100+100i)
	perScale := hlbpCells * hlbpCells * lbpBins
	if len(got) != 3*perScale || slices.Equal(got[:perScale], got[2*perScale:]) {
		t.Fatal("hlbp does not have three different scales")
	}
	// The move is a whole number of pixels at the first and last scales.
	assertClose(t, "full scale", got[:perScale], want[:perScale], 0)
	assertClose(t, "half scale", got[2*perScale:], want[2*perScale:], 0)
}

func TestWindowRepeatsTheEdge(t *testing.T) {
	img, random := noise(7, 5, 256, 1), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		r := image.Rect(0, 0, 1+random.IntN(12), 1+random.IntN(12)).Add(image.Pt(random.IntN(30)-15, random.IntN(30)-15))
		want := drawGrey(r.Dx(), r.Dy(), func(x, y int) int { return levelAt(img, r.Min.X+x, r.Min.Y+y) })
		if !slices.Equal(window(img, r).Pix, want.Pix) {
			t.Fatalf("the window %v is wrong", r)
		}
	}
}

// BenchmarkDescriptors times one image on one core. testdata/skimage_peer.py
// times scikit-image on the same work.
func BenchmarkDescriptors(b *testing.B) {
	for _, features := range []string{"lbp", "hog", "pixels"} {
		for _, side := range []int{64, 250} {
			b.Run(fmt.Sprintf("%s/%d", features, side), func(b *testing.B) {
				e := mustOpen(b, features, func(s *Settings) { s.Width, s.Height = side, side })
				grain := noise(side, side, 4, 1) // on smooth waves, as in a photograph
				img := drawGrey(side, side, func(x, y int) int {
					return 128 + int(90*math.Sin(float64(x)/7)*math.Cos(float64(y)/9)) + levelAt(grain, x, y)
				})
				for b.Loop() {
					describeImage(b, e, img, nil)
				}
			})
		}
	}
}
