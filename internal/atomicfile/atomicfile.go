// Package atomicfile writes files that appear whole or not at all.
//
// An existing file keeps its permissions and stays as it was until the new one
// is complete and on disk. A symbolic link is followed and stays a link. Devices
// and pipes are written through, and the path "-" is standard output.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path with what write produces, which it buffers.
// If anything fails, the path is left as it was.
func Write(path string, write func(io.Writer) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

// File is an unbuffered output that takes its place when it is committed.
type File struct {
	path    string
	out     *os.File
	pending *renameio.PendingFile // nil when writing through
	failure error                 // the first failed write, which forbids a commit
}

// Create starts a file for path. Defer Discard, and call Commit on success.
func Create(path string) (*File, error) {
	file := &File{path: path}
	if err := file.open(); err != nil {
		return nil, file.describe(err)
	}
	return file, nil
}

func (f *File) open() (err error) {
	if f.out = standardStream(f.path); f.out != nil {
		return nil
	}
	if isStream(f.path) {
		f.out, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	target, err := resolve(f.path)
	if err != nil {
		return err
	}
	// A rename would get past a file's write protection, so ask first.
	if old, err := os.OpenFile(target, os.O_WRONLY, 0); err == nil {
		_ = old.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.pending, err = renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err == nil {
		f.out = f.pending.File
	}
	return err
}

// Write appends p to the file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.out.Write(p)
	return n, f.record(err)
}

// Rewritable reports whether WriteAt works: on a file and the null device, but not on a pipe.
func (f *File) Rewritable() bool { return f.pending != nil || isNull(f.out) }

func isNull(file *os.File) bool {
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

// WriteAt overwrites bytes that were written earlier.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if f.pending == nil && isNull(f.out) {
		return len(p), nil
	}
	n, err := f.out.WriteAt(p, offset)
	return n, f.record(err)
}

// Commit puts the file on disk and in its place, unless a write has failed.
func (f *File) Commit() error {
	switch {
	case f.failure != nil:
		return f.failure
	case standardStream(f.path) != nil:
		return nil
	case f.pending == nil:
		return f.describe(f.out.Close())
	}
	if err := f.pending.CloseAtomicallyReplace(); err != nil {
		return f.describe(err)
	}
	SyncFolderOf(f.out.Name())
	return nil
}

// SyncFolderOf makes a file's new name survive a power cut. Not every file system
// can do that, and the file is in place either way.
func SyncFolderOf(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Discard drops what was written. After Commit it does nothing.
func (f *File) Discard() {
	if f.pending != nil {
		_ = f.pending.Cleanup()
	} else if standardStream(f.path) == nil {
		_ = f.out.Close()
	}
}

func (f *File) record(err error) error {
	if err != nil && f.failure == nil {
		f.failure = f.describe(err)
	}
	return f.describe(err)
}

// describe names the user's path in place of the temporary file's.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

// Check reports, before the work starts, whether output can be written and is
// none of the inputs under any name. The input "-" is standard input.
func Check(output string, inputs ...string) error {
	if standardStream(output) != nil || isStream(output) {
		return nil
	}
	if existing, err := os.Stat(output); err == nil {
		for _, input := range inputs {
			info, err := os.Stat(input)
			if input == "-" {
				info, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("the output %s would overwrite the input %s; choose another path", output, input)
			}
		}
	}
	file, err := Create(output)
	if err == nil {
		file.Discard()
	}
	return err
}

func standardStream(path string) *os.File {
	switch path {
	case "-", "/dev/stdout":
		return os.Stdout
	case "/dev/stderr":
		return os.Stderr
	}
	return nil
}

// isStream reports whether path is a device, a pipe or an open descriptor.
func isStream(path string) bool {
	if strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// resolve follows links to the file that path means, which need not exist yet.
func resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	const maxLinks = 40
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
		} else if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link, so this is the file
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", syscall.ELOOP
}
