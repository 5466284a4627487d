package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/crossview-ml/crossview/internal/array"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

// Keeper keeps the checkpoint of one run.
type Keeper struct {
	// Spent is the time that has gone into reading and writing the file.
	Spent time.Duration

	path     string
	every    time.Duration
	last     time.Time
	run      *fit.Run
	data     func() string // lazy, since most runs end before their first checkpoint
	settings string
}

// Check reports whether a checkpoint may be written at path, and whether one is
// there already. It refuses to stand in for a file of any other kind.
func Check(path string) (exists bool, err error) {
	switch kind, err := tensorfile.KindOf(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err == nil && kind == Kind:
		exists = true
	case err == nil, errors.Is(err, tensorfile.ErrForeign):
		return false, fmt.Errorf("%s is not a checkpoint, and would be overwritten by one; choose another path", path)
	default:
		return false, err
	}
	return exists, atomicfile.Check(path)
}

// NewKeeper returns a keeper for a run on the given data. The settings are any
// value whose JSON tells this run from one that would train differently.
func NewKeeper(path string, every time.Duration, run *fit.Run, data []model.Samples, settings any) (*Keeper, error) {
	text, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text)
	return &Keeper{
		path: path, every: every, last: time.Now(), run: run,
		data:     sync.OnceValue(func() string { return hashSamples(data) }),
		settings: hex.EncodeToString(sum[:]),
	}, nil
}

func hashSamples(data []model.Samples) string {
	hash := sha256.New()
	for _, samples := range data {
		fmt.Fprintln(hash, samples.X.Rows, samples.X.Cols)
		for i := range samples.X.Rows {
			hash.Write(array.Raw(samples.X.Row(i)))
		}
		var labels []byte
		for _, label := range samples.Label {
			labels = binary.AppendVarint(labels, int64(label))
		}
		hash.Write(labels)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Resume gives the run the stages in the file.
func (k *Keeper) Resume() error {
	defer k.clock(time.Now())
	state, err := Read(k.path)
	switch {
	case err != nil:
		return err
	case state.Data != k.data():
		return fmt.Errorf("cannot resume from %s: it was made from other data or descriptors", k.path)
	case state.Settings != k.settings:
		return fmt.Errorf("cannot resume from %s: it was made with other settings", k.path)
	}
	k.run.Stages = state.Stages
	return nil
}

// Save writes the run's stages.
func (k *Keeper) Save() error {
	defer k.clock(time.Now())
	return Write(k.path, State{Data: k.data(), Settings: k.settings, Stages: k.run.Stages})
}

// SaveIfDue is Save if the interval has passed since the last attempt.
func (k *Keeper) SaveIfDue() error {
	if time.Since(k.last) < k.every {
		return nil
	}
	return k.Save()
}

func (k *Keeper) clock(start time.Time) {
	k.last = time.Now()
	k.Spent += k.last.Sub(start)
}
