package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/crossview-ml/crossview/internal/evaluate"
)

func TestDemo(t *testing.T) {
	t.Chdir(t.TempDir())
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	r := succeedJSON[struct {
		evaluate.Comparison
		Synthetic bool
		Report    string
	}](t, "demo --identities 24")
	if pixels, trained := r.Standings[0].Score.Mean, r.Standings[3].Score.Mean; !r.Synthetic || trained <= pixels {
		t.Errorf("rank-1 is %g from pixels and %g after training", pixels, trained)
	}
	contains(t, readFile(t, r.Report), "synthetic", "<svg")
	if files, _ := os.ReadDir("."); len(files) > 0 || filepath.Dir(r.Report) != temporary {
		t.Errorf("the report is %s, and the working folder has %v", r.Report, files)
	}
	contains(t, succeed(t, "demo --identities 12 --report r.html").stdout, "synthetic", "raw pixels", "PCA", "+60°", "open r.html")
	fail(t, exitUsage, "demo --identities 2", "from 12")
	fail(t, exitFailure, "demo --report missing/r.html", "missing")
}
