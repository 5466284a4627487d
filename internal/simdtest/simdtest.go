// Package simdtest helps to test code that runs on the assembly kernels.
package simdtest

import (
	"testing"

	"github.com/crossview-ml/crossview/kernels"
)

// EachTier runs test once on every tier that the CPU has. It must not be used
// in a parallel test.
func EachTier(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer kernels.Force(kernels.Active())
	for _, tier := range kernels.Available() {
		kernels.Force(tier)
		t.Run(tier.String(), test)
	}
}
