package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeText(path, text string) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// wantFolder checks the text at path and the number of files beside it.
func wantFolder(t *testing.T, path, text string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != text || len(entries) != files {
		t.Errorf("got %q among %d files, want %q among %d", got, len(entries), text, files)
	}
}

func TestReplacesThroughLinksAndKeepsPermissions(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.Symlink("file", link))
	must(t, writeText(link, "old"))
	must(t, os.Chmod(path, 0o640))
	must(t, writeText(link, "new"))
	wantFolder(t, path, "new", 2)
	if info, _ := os.Lstat(path); info.Mode() != 0o640 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	path, failure := filepath.Join(t.TempDir(), "file"), errors.New("failure")
	must(t, writeText(path, "old"))
	if err := Write(path, func(io.Writer) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantFolder(t, path, "old", 1)
}

func TestFullDiskKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, writeText(path, "old"))
	file, err := Create(path)
	must(t, err)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	_, _ = file.Write(make([]byte, 2<<20)) // a caller that misses the error
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if err := file.Commit(); !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), path+":") {
		t.Errorf("got %v", err)
	}
	file.Discard()
	wantFolder(t, path, "old", 1)
}

func TestWriteAt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	file, err := Create(path)
	must(t, err)
	_, _ = file.Write([]byte("0 rows"))
	_, _ = file.WriteAt([]byte("7"), 0)
	must(t, file.Commit())
	file.Discard()
	wantFolder(t, path, "7 rows", 1)
}

func TestPipeIsWrittenThrough(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	must(t, Check(path)) // opening it here would block
	done := make(chan error)
	go func() { done <- writeText(path, "text") }()
	wantFolder(t, path, "text", 1)
	must(t, <-done)
	if info, _ := os.Stat(path); info.Mode().IsRegular() {
		t.Error("the pipe was replaced")
	}
}

func TestStandardOutputIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	must(t, err)
	defer func(old *os.File) { os.Stdout = old }(os.Stdout)
	os.Stdout = log
	must(t, writeText("-", "one "))
	must(t, writeText("/dev/stdout", "two"))
	must(t, log.Close())
	wantFolder(t, path, "one two", 1)
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writeText("in", "data"))
	must(t, os.Link("in", "hard"))
	must(t, os.Symlink("in", "soft"))
	must(t, os.Symlink("loop", "loop"))
	for output, want := range map[string]string{
		"./in": "overwrite the input", "hard": "overwrite the input", "soft": "overwrite the input",
		"no/out": "folder no does not exist", ".": "is a directory", "": "empty", "loop": "links",
	} {
		if err := Check(output, "missing", "-", "in"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", output, err, want)
		}
	}
	must(t, Check("out", "in"))
	wantFolder(t, "in", "data", 4)
}
