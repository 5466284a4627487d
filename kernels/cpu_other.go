//go:build !amd64 || purego

package kernels

// Available returns the tiers that this CPU and build can run, slowest first.
func Available() []Tier { return []Tier{Off} }

var hasVNNI, hasOneMultiplier bool

// FloatMode is a thread's earlier treatment of denormal numbers.
type FloatMode struct{}

// FlushDenormals does nothing in a build without assembly.
func FlushDenormals() FloatMode { return FloatMode{} }

// Restore undoes FlushDenormals.
func (FloatMode) Restore() {}

func multiply(t *Tile) { multiplyGo(t) }
