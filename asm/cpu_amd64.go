//go:build !purego

package asm

// ReadMXCSR returns the thread's floating-point control register.
func ReadMXCSR() uint32

// WriteMXCSR sets the thread's floating-point control register.
func WriteMXCSR(bits uint32)
