package array

import (
	"syscall"
	"unsafe"
)

// adviseHugePages spares a large new array most of its page faults, which take
// longer than filling it does.
func adviseHugePages[T any](values []T) {
	const large = 16 << 20
	if size := len(values) * int(unsafe.Sizeof(values[0])); size >= large {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size), syscall.MADV_HUGEPAGE) // only a hint
	}
}
