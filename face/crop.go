package face

import (
	"errors"
	"image"
	"math"
	"math/cmplx"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// flatten lays an image with transparent parts on white, as a sketch lies on paper.
func flatten(img image.Image) image.Image {
	if o, ok := img.(interface{ Opaque() bool }); ok && o.Opaque() {
		return img
	}
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, img, flat.Rect.Min, draw.Over)
	return flat
}

// framing says which part of an image fills a crop.
type framing struct {
	size    image.Point
	aligned bool     // if not, the whole image is scaled to fit
	toCrop  f64.Aff3 // in the coordinates of package draw, where pixels start at whole numbers
}

func wholeImage(bounds image.Rectangle, width, height int) framing {
	sx, sy := float64(width)/float64(bounds.Dx()), float64(height)/float64(bounds.Dy())
	return framing{
		size:   image.Pt(width, height),
		toCrop: f64.Aff3{sx, 0, -sx * float64(bounds.Min.X), 0, sy, -sy * float64(bounds.Min.Y)},
	}
}

const halfPixel = 0.5 + 0.5i

// alignment returns the rotation, scaling and shift that take the key points
// closest to the template, by least squares.
func alignment(key []complex128, template []float32, width, height int) (framing, error) {
	target := toPoints(template)[:len(key)]
	from, to := centroid(key), centroid(target)
	var product, squares complex128
	for i, p := range key {
		product += (target[i] - to) * cmplx.Conj(p-from)
		squares += (p - from) * cmplx.Conj(p-from)
	}
	turn := product / squares
	const mostScaling = 256
	if scaling := cmplx.Abs(turn); !(1.0/mostScaling < scaling && scaling < mostScaling) {
		return framing{}, errors.New("the landmarks are too close together or too far apart for a face")
	}
	shift := to + halfPixel - turn*(from+halfPixel)
	return framing{
		size:    image.Pt(width, height),
		aligned: true,
		toCrop:  f64.Aff3{real(turn), -imag(turn), real(shift), imag(turn), real(turn), imag(shift)},
	}, nil
}

// place returns where points of the image lie in the crop.
func (f framing) place(points []complex128) []complex128 {
	placed, m := make([]complex128, len(points)), f.toCrop
	for i, p := range points {
		x, y := real(p+halfPixel), imag(p+halfPixel)
		placed[i] = complex(m[0]*x+m[1]*y+m[2], m[3]*x+m[4]*y+m[5]) - halfPixel
	}
	return placed
}

// colour cuts the crop from an opaque image. What lies outside the image is black.
func (f framing) colour(img image.Image) *image.RGBA {
	crop, bounds := image.NewRGBA(image.Rectangle{Max: f.size}), img.Bounds()
	switch {
	case f.aligned:
		draw.BiLinear.Transform(crop, f.toCrop, img, bounds, draw.Src, nil)
	case bounds.Size() == f.size:
		draw.Draw(crop, crop.Rect, img, bounds.Min, draw.Src)
	default:
		draw.BiLinear.Scale(crop, crop.Rect, img, bounds, draw.Src, nil)
	}
	return crop
}

// grey is colour in grey levels. The result may be img itself.
func (f framing) grey(img image.Image) *image.Gray {
	bounds := image.Rectangle{Max: f.size}
	if g, ok := img.(*image.Gray); ok && !f.aligned && g.Rect == bounds && g.Stride == f.size.X {
		return g
	}
	grey, rgba := image.NewGray(bounds), f.colour(img).Pix
	for i := range grey.Pix {
		p := (*[4]uint8)(rgba[4*i:])
		grey.Pix[i] = uint8((19595*uint32(p[0]) + 38470*uint32(p[1]) + 7471*uint32(p[2]) + 1<<15) >> 16) // BT.601
	}
	return grey
}

// greyRow returns row y of an image whose bounds start at 0, or the nearest row.
func greyRow(img *image.Gray, y int) []uint8 {
	start := min(max(y, 0), img.Rect.Max.Y-1) * img.Stride
	return img.Pix[start : start+img.Rect.Max.X]
}

// window copies a rectangle from img, repeating the edge where it reaches outside.
func window(img *image.Gray, r image.Rectangle) *image.Gray {
	out := image.NewGray(image.Rectangle{Max: r.Size()})
	for y := range r.Dy() {
		dst, src := greyRow(out, y), greyRow(img, r.Min.Y+y)
		x := 0
		for ; x < len(dst) && r.Min.X+x < 0; x++ {
			dst[x] = src[0]
		}
		x += copy(dst[x:], src[min(max(r.Min.X+x, 0), len(src)):])
		for ; x < len(dst); x++ {
			dst[x] = src[len(src)-1]
		}
	}
	return out
}

// around returns the square window of an even side whose middle is nearest to p.
func around(img *image.Gray, p complex128, side int) *image.Gray {
	corner := image.Pt(int(math.Floor(real(p)))+1-side/2, int(math.Floor(imag(p)))+1-side/2)
	return window(img, image.Rectangle{Min: corner, Max: corner.Add(image.Pt(side, side))})
}

func mirrorGrey(img *image.Gray) *image.Gray {
	mirrored := window(img, img.Rect)
	for y := range img.Rect.Max.Y {
		slices.Reverse(greyRow(mirrored, y))
	}
	return mirrored
}

func mirrorColour(img *image.RGBA) *image.RGBA {
	mirrored := image.NewRGBA(img.Rect)
	flip := f64.Aff3{-1, 0, float64(img.Rect.Max.X), 0, 1, 0}
	draw.NearestNeighbor.Transform(mirrored, flip, img, img.Rect, draw.Src, nil)
	return mirrored
}
