package checkpoint

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/atomicfile"
	"github.com/crossview-ml/crossview/internal/tensorfile"
	"github.com/crossview-ml/crossview/model"
	"github.com/crossview-ml/crossview/model/fit"
)

func TestResumeNeedsTheSameDataAndSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c")
	keeper := func(run *fit.Run, value float32, label int, settings string) *Keeper {
		k, err := NewKeeper(path, time.Hour, run, []model.Samples{{X: blas.Wrap(1, 1, []float32{value}), Label: []int{label}}}, settings)
		if err != nil {
			t.Fatal(err)
		}
		return k
	}
	run := &fit.Run{Stages: map[string]*fit.Stage{
		"a":   {Vectors: [][]float32{{1, 2}, {3}}, Step: 4, Evaluations: 5, Loss: 6, Stop: "done"},
		"a.0": {Vectors: [][]float32{{7}}, Loss: math.NaN()},
		"b":   {Step: 1},
	}}
	k := keeper(run, 1, 0, "x")
	if err := k.SaveIfDue(); err != nil {
		t.Fatal(err)
	}
	if exists, err := Check(path); exists || err != nil {
		t.Fatalf("before its time, a checkpoint exists: %v, %v", exists, err)
	}
	if err := k.Save(); err != nil {
		t.Fatal(err)
	}
	if exists, err := Check(path); !exists || err != nil {
		t.Fatalf("the checkpoint exists: %v, %v", exists, err)
	}
	var resumed fit.Run
	run.Stages["a.0"].Loss = 0
	if err := keeper(&resumed, 1, 0, "x").Resume(); err != nil || !reflect.DeepEqual(resumed.Stages, run.Stages) {
		t.Errorf("got %v, %v", resumed.Stages, err)
	}
	for i, other := range []*Keeper{keeper(run, 2, 0, "x"), keeper(run, 1, 1, "x"), keeper(run, 1, 0, "y")} {
		if err := other.Resume(); err == nil || !strings.Contains(err.Error(), "other") {
			t.Errorf("run %d: got %v", i, err)
		}
	}
}

func TestCheckRefusesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	if err := os.WriteFile(path, []byte("not to be lost"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{path, filepath.Dir(path), filepath.Join(path+"-missing", "c")} {
		if _, err := Check(path); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"stages":{"a":{"Step":1}}}`, `{"stages":{"a":null}}`, `{"stages":{"a":{"Step":-1}}}`, `{`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "c")
		file := &tensorfile.File{Kind: Kind, Metadata: map[string]string{stateKey: text}}
		if atomicfile.Write(path, func(w io.Writer) error { return tensorfile.Write(w, file) }) != nil {
			t.Skip("not text")
		}
		if state, err := Read(path); err == nil {
			for name, stage := range state.Stages {
				if stage.Step < 0 {
					t.Errorf("the stage %q is at step %d", name, stage.Step)
				}
			}
		}
	})
}
