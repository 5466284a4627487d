package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/dataset"
)

// outcome is what one command line did.
type outcome struct {
	stdout, stderr string
	code           int
}

// callWith runs a command line, split at spaces, in this process. Rows for "-" go to
// os.Stdout, so that is replaced meanwhile, and tests that call it cannot be parallel.
func callWith(ctx context.Context, t *testing.T, stdin io.Reader, line string) outcome {
	t.Helper()
	stdout, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	must(t, err)
	defer stdout.Close()
	defer func(before *os.File) { os.Stdout = before }(os.Stdout)
	os.Stdout = stdout
	var stderr strings.Builder
	code := run(ctx, strings.Fields(line), stdin, stdout, &stderr)
	return outcome{stdout: readFile(t, stdout.Name()), stderr: stderr.String(), code: code}
}

// succeed runs a command line that must exit with 0.
func succeed(t *testing.T, line string) outcome {
	t.Helper()
	o := callWith(t.Context(), t, strings.NewReader(""), line)
	if o.code != exitOK {
		t.Fatalf("crossview %s: exit %d\n%s", line, o.code, o.stderr)
	}
	return o
}

// succeedJSON adds --json to a command line, and decodes all that it prints.
func succeedJSON[T any](t *testing.T, line string) (result T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(succeed(t, line+" --json").stdout), &result))
	return result
}

// fail runs a command line that must print no result, and exit with code and these words on stderr.
func fail(t *testing.T, code int, line string, words ...string) {
	t.Helper()
	o := callWith(t.Context(), t, strings.NewReader(""), line)
	if o.code != code || o.stdout != "" {
		t.Errorf("crossview %s: exit %d, want %d\nstdout: %s\nstderr: %s", line, o.code, code, o.stdout, o.stderr)
	}
	contains(t, o.stderr, words...)
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// writePeople writes synthetic rows of 12 values, in the format of the path's extension:
// people p<first> and onwards, each twice in the views "front" and "side". Rows are
// named as in p3_side_1, and a person's rows do not depend on the other people.
func writePeople(t *testing.T, path string, first, people int) *dataset.Set {
	t.Helper()
	const width = 12
	var values []float32
	var labels, views, names []string
	for person := first; person < first+people; person++ {
		rng := rand.New(rand.NewPCG(uint64(person), 1))
		var identity [width]float64
		for j := range identity {
			identity[j] = rng.NormFloat64()
		}
		for i, view := range []string{"front", "front", "side", "side"} {
			for j, value := range identity {
				values = append(values, float32(value+0.05*rng.NormFloat64()+float64(i/2*(j%3))))
			}
			labels, views = append(labels, fmt.Sprint("p", person)), append(views, view)
			names = append(names, fmt.Sprintf("p%d_%s_%d", person, view, i%2))
		}
	}
	set, err := dataset.New(blas.Wrap(len(labels), width, values), labels, views)
	must(t, err)
	set.Name = names
	must(t, dataset.Write(dataset.WriteOptions{Formats: formats()}, path, set))
	return set
}

// tiny makes CRF-SME train in a moment.
const tiny = " --preset paper --encoders 2 --hidden 16 --outputs 8 --iterations 10 "

// workspace moves the test into a new folder, which has train.csv with 30 people,
// test.csv with 20 others, and the model m trained on the first.
func workspace(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	writePeople(t, "train.csv", 0, 30)
	writePeople(t, "test.csv", 100, 20)
	succeed(t, "train train.csv -o m --method lda --validate none")
}

func TestWrongCallsExitWith2(t *testing.T) {
	workspace(t)
	for line, word := range map[string]string{
		"trian":                             "train",
		"help trian":                        "train",
		"help gallery nope":                 "nope",
		"completion foo":                    "bash",
		"completion":                        "bash",
		"completion bash foo":               "foo",
		"train":                             "crossview train DATA",
		"train train.csv":                   "output",
		"train train.csv -o x --bogus":      "--bogus",
		"train train.csv -o x --method svm": "crf-sme",
		"train train.csv -o x --method lda --omega1 1":     "--omega1 does not apply to lda",
		"train train.csv -o x --hidden 0":                  "hidden",
		"train train.csv -o x --decay NaN":                 "finite",
		"train train.csv -o x --pca -1":                    "whole number",
		"train train.csv -o x --threads -1":                "--threads",
		"train train.csv -o x --features sift":             "sift",
		"train train.csv -o x --reference-view front":      "only to sme",
		"train train.csv -o x --tune 1s --validate none":   "validation",
		"train train.csv -o -":                             "stdout",
		"train train.csv -o x --checkpoint ./x":            "two outputs",
		"encode m test.csv --shard 2/2":                    "--shard",
		"encode m test.csv -o x.csv --rejects x.csv":       "two outputs",
		"encode m test.csv --json --output-format parquet": "disagree",
	} {
		fail(t, exitUsage, line, word, "--help")
	}
}

func TestHelpAndCompletionSucceed(t *testing.T) {
	for line, word := range map[string]string{
		"help":              "calibrate",
		"help gallery add":  "--replace",
		"completion --help": "fish",
		"completion bash":   "__start_crossview",
	} {
		contains(t, succeed(t, line).stdout, word)
	}
}
