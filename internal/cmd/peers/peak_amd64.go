//go:build !purego

package main

import "github.com/crossview-ml/crossview/kernels"

// multiplyAdd runs a tier's loop of twelve multiply-adds, and returns its flops.
func multiplyAdd(tier kernels.Tier, steps int64) int64 {
	if tier == kernels.AVX512 {
		multiplyAddAVX512(steps)
		return steps * 12 * 2 * 16
	}
	multiplyAddAVX2(steps)
	return steps * 12 * 2 * 8
}

func multiplyAddAVX2(steps int64)

func multiplyAddAVX512(steps int64)
