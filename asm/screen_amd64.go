//go:build !purego

package asm

// Screen holds the arguments of kernels.Screen for one probe or for six.
type Screen struct {
	Codes *uint8
	Bias  *float32
	Marks *uint64
	// Probes and Starts point at the first probe's codes and at its starting
	// sums. The next probe's lie ProbeBytes further.
	Probes, Starts *uint8
	ProbeBytes     int
	// Stripes and Blocks, the width in units of 16, are above 0.
	Stripes, Blocks int
	Scale, Limit    [6]float32
}

// ScreenOneAVX2 computes s for one probe.
//
//go:noescape
func ScreenOneAVX2(s *Screen)

// ScreenSixAVX2 computes s for six probes.
//
//go:noescape
func ScreenSixAVX2(s *Screen)

// ScreenOneVNNI computes s for one probe, with AVX-512 VNNI.
//
//go:noescape
func ScreenOneVNNI(s *Screen)

// ScreenSixVNNI computes s for six probes, with AVX-512 VNNI.
//
//go:noescape
func ScreenSixVNNI(s *Screen)

// PackCodesAVX2 implements kernels.PackCodes for the row at the start of dst.
//
//go:noescape
func PackCodesAVX2(dst []uint8, x []float32, factor float32) float32
