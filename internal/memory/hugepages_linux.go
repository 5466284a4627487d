package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(bytes []byte) {
	page := os.Getpagesize()
	bytes = bytes[-uintptr(unsafe.Pointer(&bytes[0]))%uintptr(page):]
	_ = unix.Madvise(bytes[:len(bytes)/page*page], unix.MADV_HUGEPAGE) // only a hint
}
