package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
)

func TestInspect(t *testing.T) {
	workspace(t)
	contains(t, succeed(t, "inspect train.csv").stdout, "12 values", "120", "front", "side")
	if s := succeedJSON[dataset.Summary](t, "inspect train.csv"); s.Rows != 120 || s.Classes != 30 || len(s.Views) != 2 {
		t.Errorf("got %+v", s)
	}
	writeFile(t, "flat.csv", "label,a,b\np,1,0\np,1,0\nq,2,0\n")
	contains(t, succeed(t, "inspect flat.csv").stdout, "Problem:")

	fingerprint := succeedJSON[struct{ Fingerprint string }](t, "inspect m").Fingerprint
	contains(t, succeed(t, "inspect m").stdout, "lda", "front, side", "projection.ridge=", "crossview calibrate", fingerprint[:16])
	fail(t, exitUsage, "inspect m m", "one model")
	model := readFile(t, "m")
	writeFile(t, "damaged", model[:len(model)-2]+"!!")
	fail(t, exitFailure, "inspect damaged", "checksum")
}

func TestExport(t *testing.T) {
	workspace(t)
	succeed(t, "export m -o all.onnx")
	result := succeedJSON[struct{ Fingerprint string }](t, "export m --view side -o side.onnx")
	contains(t, readFile(t, "side.onnx"), "embedding", result.Fingerprint[:16])
	if len(readFile(t, "side.onnx")) >= len(readFile(t, "all.onnx")) {
		t.Error("one view's graph is no smaller than that of all views")
	}
	fail(t, exitFailure, "export m --view top -o top.onnx", `"front", "side"`)
	missing(t, "top.onnx")
}

func TestVersionAndCompletion(t *testing.T) {
	contains(t, succeed(t, "version").stdout, "crossview", "kernels", "BLAS")
	if v := succeedJSON[struct{ Threads int }](t, "version --threads 1"); v.Threads != 1 {
		t.Errorf("got %+v", v)
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		contains(t, succeed(t, "completion "+shell).stdout, "crossview")
	}
	contains(t, succeed(t, "__complete train --method c").stdout, "crf-sme")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestResultThatCannotBePrintedIsAFailure(t *testing.T) {
	for _, line := range []string{"version", "version --json"} {
		if code := run(t.Context(), strings.Fields(line), nil, fullDisk{}, io.Discard); code != exitFailure {
			t.Errorf("%s: exit %d", line, code)
		}
	}
}
