// Package memory says whether a job fits, so that it can be refused before it
// starts instead of being killed halfway.
package memory

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

const (
	// ceiling applies where the system does not say how much it has.
	ceiling = 16 << 40
	// trifle is a size that is not worth asking the system about.
	trifle = 32 << 20
)

// Check returns an error that gives both sizes if what, of the given size in
// bytes, does not fit in the available memory.
func Check(bytes int64, what string) error {
	if bytes <= trifle {
		return nil
	}
	if free := Available(); bytes > free {
		return fmt.Errorf("%s needs %s of memory, and %s is available", what, Format(bytes), Format(free))
	}
	return nil
}

// Available returns how many more bytes this process can use: on Linux, the least
// of the free memory and what its control groups and resource limits leave.
func Available() int64 {
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	return available(os.DirFS("/")) + int64(heap.HeapIdle-heap.HeapReleased)
}

func available(root fs.FS) int64 {
	free := int64(ceiling)
	// after returns the number that follows key in a file, or fallback.
	after := func(file, key string, fallback int64) int64 {
		text, _ := fs.ReadFile(root, file)
		_, rest, _ := strings.Cut(string(text), key)
		for word := range strings.FieldsSeq(rest) {
			if n, err := strconv.ParseInt(word, 10, 64); err == nil {
				return n
			}
			break
		}
		return fallback
	}
	limit := func(file, key, usage string) {
		free = min(free, after(file, key, ceiling)-after("proc/self/status", usage, 0)<<10)
	}
	limit("proc/self/limits", "Max address space", "VmSize:")
	limit("proc/self/limits", "Max data size", "VmData:")
	limit("sys/fs/cgroup/memory/memory.limit_in_bytes", "", "RssAnon:")
	limit("sys/fs/cgroup/memory.max", "", "RssAnon:")
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	_, group, _ := strings.Cut(string(groups), "0::")
	for group = strings.TrimSpace(group); len(group) > 1; group = path.Dir(group) {
		limit(path.Join("sys/fs/cgroup", group, "memory.max"), "", "RssAnon:")
	}
	return max(0, min(free, after("proc/meminfo", "MemAvailable:", ceiling>>10)<<10))
}

// Format writes a size for people, such as "1.5 GB".
func Format(bytes int64) string {
	size, units := float64(bytes), []string{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 999.5 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
