package main

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/crossview-ml/crossview"
)

// TestMain lets a test start this binary as the command, for what needs a process.
func TestMain(m *testing.M) {
	if os.Getenv("CROSSVIEW_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func process(t *testing.T, line string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	command := exec.CommandContext(t.Context(), self, strings.Fields(line)...)
	command.Env = append(os.Environ(), "CROSSVIEW_TEST_AS_COMMAND=1")
	return command
}

func missing(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s should not exist: %v", path, err)
	}
}

func TestTrainPrintsItsRecordAsJSON(t *testing.T) {
	workspace(t)
	result := succeedJSON[map[string]any](t, "train train.csv -o x --tolerance 0"+tiny)
	trace, _ := result["trace"].([]any)
	if len(trace) != 10 || result["stop_reason"] != "iteration limit" || result["width"] != 32.0 {
		t.Fatalf("got %v", result)
	}
	last := trace[9].(map[string]any)
	if last["loss"] != result["loss"] || last["seconds"].(float64) > result["fit_seconds"].(float64) || result["evaluations"].(float64) < 10 {
		t.Errorf("got %v", result)
	}
	missing(t, "x.checkpoint")
}

func TestTrainEndsWithValidation(t *testing.T) {
	workspace(t)
	for flag, source := range map[string]string{"classes": "held-out classes", "rows": "of each class", "test.csv": "80 rows given"} {
		o := succeed(t, "train train.csv -o x --validate "+flag+tiny)
		contains(t, o.stdout, "components kept: 12", source, "input alone", "best linear", "this model")
		if o.stderr != "" {
			t.Errorf("stderr has %q", o.stderr)
		}
	}
	if o := succeed(t, "train train.csv -o x --validate none --method lda"); strings.Contains(o.stdout, "Validation") {
		t.Error(o.stdout)
	}
}

func TestTunePrintsWhatItTried(t *testing.T) {
	workspace(t)
	o := succeed(t, "train train.csv -o x --method linear --tune 50ms")
	contains(t, o.stderr, "tried lda", "ridge=", "rank-1")
	contains(t, o.stdout, "the best linear method")
}

func TestEverySettingFlagSetsItsOwnField(t *testing.T) {
	seen := map[string]string{}
	for _, row := range settingFlags() {
		var changed settings
		for _, text := range []string{"3", "true", "linear", "lda", "residual", "cosine", "masking"} {
			if apply, err := row.parse(text); err == nil {
				apply(&changed)
				break
			}
		}
		if key := describeSettings(changed); reflect.DeepEqual(changed, settings{}) || seen[key] != "" {
			t.Errorf("--%s sets nothing, or what --%s sets", row.name, seen[key])
		} else {
			seen[key] = row.name
		}
	}
}

func TestFlagsOverrideOnlyWhatTheyName(t *testing.T) {
	workspace(t)
	s := succeedJSON[crossview.Summary](t, "train train.csv -o x --pca 0 --omega1 0 --warmup auto --embedding linear --float32 --head none"+tiny).Settings
	if c := s.SME; s.PCA != 0 || c.Omega1 != 0 || c.Omega2 != 1e-3 || c.Warmup != -1 || !c.LinearEmbedding || !c.Float32 || c.Lambda1 != 1e-4 {
		t.Errorf("got %+v", s)
	}
	s = succeedJSON[crossview.Summary](t, "train train.csv -o x --method dcan --preset paper --layers 8,4 --iterations 3 --corruption masking").Settings
	if c := s.DCAN; !slices.Equal(c.Layers, []int{8, 4}) || c.Iterations != 3 || c.Corruption != "masking" || c.Lambda != 0.2 {
		t.Errorf("got %+v", s)
	}
}

func TestOutputsAreCheckedFirstAndSpareTheInputs(t *testing.T) {
	workspace(t)
	writePhotos(t, "photos", 0, 4)
	succeed(t, "train photos -o sme --method sme --preset paper --iterations 1")
	succeed(t, "gallery add m g test.csv")
	must(t, os.Symlink("train.csv", "link.csv"))
	must(t, os.Link("g", "g.csv"))
	files := []string{"train.csv", "test.csv", "m", "g", "photos/p0/0.png"}
	contents := func() (all []string) {
		for _, file := range files {
			all = append(all, readFile(t, file))
		}
		return all
	}
	before := contents()
	for _, line := range []string{
		"train train.csv -o ./train.csv",
		"train train.csv -o link.csv",
		"train train.csv -o x --checkpoint train.csv",
		"train train.csv --validate test.csv -o test.csv",
		"train train.csv --labels test.csv -o test.csv",
		"train photos -o photos/p0/0.png",
		"encode m test.csv -o test.csv",
		"encode m front=test.csv -o test.csv",
		"encode m test.csv -o m",
		"encode m test.csv --rejects test.csv",
		"encode sme photos -o photos/p0/0.png --output-format csv",
		"identify m g test.csv -o g.csv",
		"features photos -o photos/p0/0.png --output-format csv",
		"frontalize sme photos -o photos/p0/0.png",
		"calibrate m test.csv -o test.csv",
		"export m -o m",
	} {
		fail(t, exitFailure, line, "would overwrite the input")
	}
	fail(t, exitFailure, "train train.csv -o x --checkpoint m", "not a checkpoint")
	fail(t, exitFailure, "gallery add m train.csv test.csv", "train.csv")
	fail(t, exitFailure, "train absent.csv -o nowhere/x", "nowhere does not exist")
	fail(t, exitFailure, "train absent.csv -o m", "absent.csv")
	if !slices.Equal(contents(), before) {
		t.Error("a file has changed")
	}
}

func TestSignalSavesACheckpointToResumeFrom(t *testing.T) {
	workspace(t)
	const line = "train train.csv -o x --preset paper --encoders 2 --hidden 16 --iterations 1 --warmup 3000 "
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		// The note that there is nothing to resume from shows that signals are being caught.
		command := process(t, line+"--resume --checkpoint-every 10ms")
		pipe, err := command.StderrPipe()
		must(t, err)
		must(t, command.Start())
		stderr := bufio.NewScanner(pipe)
		stderr.Scan()
		for _, err := os.Stat("x.checkpoint"); err != nil; _, err = os.Stat("x.checkpoint") {
			if _, err := os.Stat("x"); err == nil {
				t.Fatal("training ended without a checkpoint")
			}
			time.Sleep(time.Millisecond)
		}
		must(t, command.Process.Signal(signal))
		stderr.Scan()
		contains(t, stderr.Text(), "x.checkpoint", "--resume")
		if _ = command.Wait(); command.ProcessState.ExitCode() != exitFailure {
			t.Errorf("%v ended with %v", signal, command.ProcessState)
		}
		missing(t, "x")
		contains(t, succeed(t, "inspect x.checkpoint").stdout, "unfinished")
		fail(t, exitFailure, line+"--resume --seed 1", "other settings")
		succeed(t, line+"--resume")
		missing(t, "x.checkpoint")
		must(t, os.Rename("x", signal.String()))
	}
	// The warm-up's state is saved whole, so a break in it leaves no trace.
	if readFile(t, os.Interrupt.String()) != readFile(t, syscall.SIGTERM.String()) {
		t.Error("two resumed runs differ")
	}
}

func TestProgressBarIsDrawnAndErased(t *testing.T) {
	var screen strings.Builder
	a := &app{stderr: &screen, columns: 60}
	a.progress(crossview.Progress{Stage: "L-BFGS", Step: 50, Steps: 100, Loss: 27.5})
	a.warn("hello")
	if want := "\rL-BFGS [============            ] 50/100  loss 27.5\x1b[K\r\x1b[Kwarning: hello\n"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}
