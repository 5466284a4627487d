//go:build !purego

package kernels

import "github.com/crossview-ml/crossview/asm"

// Packing is bound by its scattered stores, so AVX-512 would add nothing.
func packCodes(dst []uint8, x []float32, factor float32) float32 {
	if active == Off {
		return packCodesGo(dst, x, factor)
	}
	return asm.PackCodesAVX2(dst, x, factor)
}

func mark(marks []uint64, s *Screen) {
	args := asm.Screen{
		Codes: &s.Codes[0], Bias: &s.Bias[0], Marks: &marks[0],
		Probes: &s.Probes[0], Starts: &s.Probes[s.Width], ProbeBytes: ProbeBytes(s.Width),
		Stripes: len(s.Bias) / StripeRows, Blocks: s.Width / codeBlock, Scale: s.Scale, Limit: s.Limit,
	}
	switch vnni := active == AVX512 && hasVNNI; {
	case active == Off:
		markGo(marks, s)
	case vnni && s.Count == 1:
		asm.ScreenOneVNNI(&args)
	case vnni:
		asm.ScreenSixVNNI(&args)
	case s.Count == 1:
		asm.ScreenOneAVX2(&args)
	default:
		asm.ScreenSixAVX2(&args)
	}
}
