//go:build !purego

package kernels

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/crossview-ml/crossview/asm"
)

// Available returns the tiers that this CPU and build can run, slowest first.
func Available() []Tier {
	switch {
	case !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3):
		return []Tier{Off}
	case !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512BW, cpuid.AVX512VL):
		return []Tier{Off, AVX2}
	}
	return []Tier{Off, AVX2, AVX512}
}

var hasVNNI = cpuid.CPU.Has(cpuid.AVX512VNNI)

// hasOneMultiplier holds for Zen 1 and 2, where three pipes add integer vectors
// and only one multiplies them.
var hasOneMultiplier = cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Family == 0x17

// FloatMode is a thread's earlier treatment of denormal numbers.
type FloatMode struct{ mxcsr uint32 }

// FlushDenormals makes the calling goroutine treat denormal numbers as zero
// until it calls Restore. On some CPUs each of them costs a hundred cycles.
//
//	defer kernels.FlushDenormals().Restore()
func FlushDenormals() FloatMode {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	runtime.LockOSThread()
	before := asm.ReadMXCSR()
	asm.WriteMXCSR(before | flushToZero | denormalsAreZero)
	return FloatMode{before}
}

// Restore undoes FlushDenormals.
func (m FloatMode) Restore() {
	asm.WriteMXCSR(m.mxcsr)
	runtime.UnlockOSThread()
}
