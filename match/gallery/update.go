package gallery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/tensorfile"
)

// Update reads the gallery at path, or starts one if there is no such file,
// calls change, and saves the result unless change fails. Once it has returned
// nil, the change is on disk; until then the file stays as it was.
//
// Writers take turns, so prepare the embeddings beforehand. Their lock, and the
// unfinished file of one that was killed, lie in a hidden folder beside the
// gallery. Each update deletes such a file, so that it outlives nobody's removal.
func Update(ctx context.Context, path, model string, change func(*Gallery) error) error {
	target, err := locate(path, model)
	if err != nil {
		return err
	}
	work := workFolder(filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".work"))
	lock, err := work.lock(ctx)
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()
	if err := work.clean(); err != nil {
		return err
	}
	g, err := Open(target, model)
	if errors.Is(err, fs.ErrNotExist) && model != AnyModel {
		g, err = New(model), nil
	}
	if err != nil {
		return err
	}
	if err := change(g); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := work.replace(target, g); err != nil {
		return fmt.Errorf("cannot save %s: %w", path, errors.Join(err, work.clean()))
	}
	return nil
}

// locate follows links, so that all names of a gallery share one lock. It
// refuses what cannot be a gallery before anything is created beside it.
func locate(path, model string) (string, error) {
	if path == "" || model == "" {
		return "", errors.New("a gallery needs a path and a model's fingerprint")
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && model != AnyModel {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		return filepath.Join(folder, name), err
	}
	if kind, _ := tensorfile.KindOf(path); kind != tensorfile.Gallery {
		if _, err := Open(path, model); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(path)
}

// workFolder belongs to one gallery, so whoever holds its lock may delete any
// other file in it.
type workFolder string

const lockName = "lock"

func (w workFolder) file(name string) string { return filepath.Join(string(w), name) }

// lock waits its turn. The system releases the lock of a process that dies.
func (w workFolder) lock(ctx context.Context) (*flock.Flock, error) {
	if err := os.Mkdir(string(w), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	lock := flock.New(w.file(lockName), flock.SetPermissions(0o666))
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	return lock, err
}

func (w workFolder) clean() error {
	entries, err := os.ReadDir(string(w))
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = errors.Join(err, os.Remove(w.file(entry.Name())))
		}
	}
	return err
}

func (w workFolder) replace(target string, g *Gallery) error {
	next := w.file("next")
	// An empty stand-in hands the gallery's permissions on to the new file from
	// its first byte, write protection included.
	if info, err := os.Stat(target); err == nil {
		if err := errors.Join(os.WriteFile(next, nil, 0o600), os.Chmod(next, info.Mode().Perm())); err != nil {
			return err
		}
	}
	if err := atomicfile.Write(next, g.write); err != nil {
		return err
	}
	if err := os.Rename(next, target); err != nil {
		return err
	}
	atomicfile.SyncFolderOf(target)
	return nil
}
