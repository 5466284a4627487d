//go:build !amd64 || purego

package kernels

func packCodes(dst []uint8, x []float32, factor float32) float32 { return packCodesGo(dst, x, factor) }

func mark(marks []uint64, s *Screen) { markGo(marks, s) }
