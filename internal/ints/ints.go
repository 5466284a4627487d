// Package ints has the integer arithmetic that cutting work into pieces needs.
package ints

// CeilDiv returns n/d rounded up, for n >= 0 and d > 0.
func CeilDiv(n, d int) int { return (n + d - 1) / d }
