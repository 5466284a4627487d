package memory

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAvailableIsTheTightestLimit(t *testing.T) {
	root := fstest.MapFS{}
	for _, step := range []struct {
		file, text string
		want       int64
	}{
		{"proc/self/status", "VmSize:\t 3 kB\nRssAnon:\t 1 kB\n", ceiling - 3072},
		{"proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   800 kB\n", 800 << 10},
		{"sys/fs/cgroup/memory.max", "max\n", 800 << 10},
		{"proc/self/cgroup", "0::/job/step\n", 800 << 10},
		{"sys/fs/cgroup/job/memory.max", "501024\n", 500000},
		{"proc/self/limits", "Max data size  unlimited  unlimited  bytes\nMax address space  103072  unlimited  bytes\n", 100000},
	} {
		root[step.file] = &fstest.MapFile{Data: []byte(step.text)}
		if got := available(root); got != step.want {
			t.Errorf("with %s: got %d, want %d", step.file, got, step.want)
		}
	}
}

func TestCheck(t *testing.T) {
	if err := Check(1000, "a job"); err != nil {
		t.Error(err)
	}
	if err := Check(15e14, "a job"); err == nil || !strings.HasPrefix(err.Error(), "a job needs 1.5 PB of memory") {
		t.Errorf("got %v", err)
	}
}
