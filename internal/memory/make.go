package memory

import "unsafe"

// Make is make([]T, n), but a large slice asks for huge pages, which save most of
// its page faults and TLB misses.
func Make[T any](n int) []T {
	const worthwhile = 4 << 20
	values := make([]T, n)
	if size := n * int(unsafe.Sizeof(values[0])); size >= worthwhile {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size))
	}
	return values
}
