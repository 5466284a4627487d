//go:build !purego

package asm

// Prefetch asks for every cache line of x.
//
//go:noescape
func Prefetch(x []float32)

// ReadMXCSR returns the thread's floating-point control register.
func ReadMXCSR() uint32

// WriteMXCSR sets the thread's floating-point control register.
func WriteMXCSR(bits uint32)
