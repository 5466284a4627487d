//go:build !linux

package array

func adviseHugePages[T any]([]T) {}
