package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(values []float32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
	page := os.Getpagesize()
	bytes = bytes[-uintptr(unsafe.Pointer(&values[0]))%uintptr(page):]
	_ = unix.Madvise(bytes[:len(bytes)/page*page], unix.MADV_HUGEPAGE) // only a hint
}
