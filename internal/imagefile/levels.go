package imagefile

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"slices"
)

// Range is the values that stand for black and for white.
type Range struct{ Black, White float64 }

// Reduce fills dst with one image's finite samples as 8-bit levels. It uses the
// first of the usual ranges that holds them and keeps their detail, and otherwise
// stretches them from their least to their greatest. An image that loses its
// detail even so, as to an outlier, is an error.
func Reduce[T uint16 | float32](dst []uint8, samples []T, usual ...Range) (stretched bool, err error) {
	const plenty, fewest = 64, 32 // levels
	own := Range{float64(slices.Min(samples)), float64(slices.Max(samples))}
	for _, r := range usual {
		if r.Black <= own.Black && own.White <= r.White && keepsDetail(samples, quantize(dst, samples, r), plenty) {
			return false, nil
		}
	}
	if levels := quantize(dst, samples, own); !keepsDetail(samples, levels, fewest) {
		return true, fmt.Errorf("the values run from %.4g to %.4g so unevenly that 8 bits would leave %d levels of grey; "+
			"clip outliers and any background to the range that matters", own.Black, own.White, levels)
	}
	return true, nil
}

// quantize returns how many different levels it has put in dst.
func quantize[T uint16 | float32](dst []uint8, samples []T, r Range) (levels int) {
	var used [math.MaxUint8 + 1]bool
	scale := math.MaxUint8 / max(r.White-r.Black, math.SmallestNonzeroFloat32)
	for i, v := range samples {
		level := uint8((float64(v)-r.Black)*scale + 0.5)
		if dst[i] = level; !used[level] {
			used[level] = true
			levels++
		}
	}
	return levels
}

// keepsDetail reports whether levels are enough, or at least half as many as the
// samples' different values.
func keepsDetail[T comparable](samples []T, levels, enough int) bool {
	if levels >= enough {
		return true
	}
	var distinct []T
	for _, v := range samples {
		if slices.Contains(distinct, v) {
			continue
		}
		if distinct = append(distinct, v); len(distinct) > 2*levels {
			return false
		}
	}
	return true
}

// fromDeepSamples is FromSamples for samples that run up to white. Depth and
// thermal cameras fill only a small part of that range.
func fromDeepSamples(samples []uint16, white, width, height, channels int) (image.Image, error) {
	levels := make([]uint8, len(samples))
	if _, err := Reduce(levels, samples, Range{White: float64(white)}); err != nil {
		return nil, err
	}
	return FromSamples(levels, width, height, channels), nil
}

func fromGray16(img *image.Gray16) (image.Image, error) {
	width, height := img.Rect.Dx(), img.Rect.Dy()
	samples := make([]uint16, 0, width*height)
	for y := range height {
		for pixel := range slices.Chunk(img.Pix[y*img.Stride:][:2*width], 2) {
			samples = append(samples, binary.BigEndian.Uint16(pixel))
		}
	}
	return fromDeepSamples(samples, math.MaxUint16, width, height, 1)
}

// FromSamples returns the image whose pixels lie row by row in samples, as grey,
// grey and alpha, RGB or RGBA (1 to 4 channels). It may share their memory.
func FromSamples(samples []uint8, width, height, channels int) image.Image {
	bounds := image.Rect(0, 0, width, height)
	switch channels {
	case 1:
		return &image.Gray{Pix: samples, Stride: width, Rect: bounds}
	case 4:
		return &image.NRGBA{Pix: samples, Stride: 4 * width, Rect: bounds}
	}
	img := image.NewNRGBA(bounds)
	for i := range width * height {
		in, out := samples[i*channels:], (*[4]uint8)(img.Pix[4*i:])
		if channels == 2 {
			*out = [4]uint8{in[0], in[0], in[0], in[1]}
		} else {
			*out = [4]uint8{in[0], in[1], in[2], 255}
		}
	}
	return img
}
