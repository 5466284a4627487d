// Package kernels holds the float32 slice operations of crossview's hot loops.
//
// Each runs as AVX-512 or AVX2 assembly where the CPU allows, and otherwise as
// the plain Go loop that stands beside it and defines it. The destination comes
// first and may be one of the sources, but must not overlap one otherwise.
// Slices of unequal length panic.
//
// The environment variable CROSSVIEW_SIMD (avx512, avx2 or off) forces a tier.
package kernels

import (
	"fmt"
	"os"
	"slices"
)

// Tier is an instruction set for which the kernels are written.
type Tier int

// The tiers, slowest first.
const (
	Off Tier = iota
	AVX2
	AVX512
)

// String returns the tier's name, as CROSSVIEW_SIMD takes it.
func (t Tier) String() string { return [...]string{"off", "avx2", "avx512"}[t] }

var active, errEnvironment = choose(os.Getenv("CROSSVIEW_SIMD"))

func choose(name string) (Tier, error) {
	tiers := Available()
	best := tiers[len(tiers)-1]
	if name == "" {
		return best, nil
	}
	for _, tier := range tiers {
		if tier.String() == name {
			return tier, nil
		}
	}
	return best, fmt.Errorf("CROSSVIEW_SIMD is %q, but this CPU and build offer only %v", name, tiers)
}

// Active returns the tier in use.
func Active() Tier { return active }

// CheckEnvironment returns an error if CROSSVIEW_SIMD names a tier that is not
// available. The kernels then run on the best one that is.
func CheckEnvironment() error { return errEnvironment }

// Force switches to an available tier, for tests and benchmarks. No kernel may
// be running, and operands that were packed on another tier become invalid.
func Force(tier Tier) {
	if !slices.Contains(Available(), tier) {
		panic("kernels: tier not available")
	}
	active = tier
}

func sameLength(n, m int) {
	if n != m {
		panic("kernels: slices differ in length")
	}
}
