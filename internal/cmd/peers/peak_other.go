//go:build !amd64 || purego

package main

import "github.com/crossview-ml/crossview/kernels"

// multiplyAdd is never reached, since these builds offer no tier to measure.
func multiplyAdd(kernels.Tier, int64) int64 { panic("peers: no assembly in this build") }
