package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestDemo(t *testing.T) {
	t.Chdir(t.TempDir())
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	text := succeed(t, "demo --identities 12").stdout
	contains(t, text, "synthetic", "raw pixels", "PCA", "best linear", "+60°")
	scores := regexp.MustCompile(`([\d.]+)% ±`).FindAllStringSubmatch(text, -1)
	pixels, _ := strconv.ParseFloat(scores[0][1], 64)
	if trained, _ := strconv.ParseFloat(scores[3][1], 64); trained <= pixels {
		t.Errorf("rank-1 is %g from pixels and %g after training", pixels, trained)
	}
	_, report, _ := strings.Cut(strings.TrimSpace(text), ", open ")
	contains(t, readFile(t, report), "synthetic", "<svg")
	if files, _ := os.ReadDir("."); len(files) > 0 || filepath.Dir(report) != temporary {
		t.Errorf("the report is %s, and the working folder has %v", report, files)
	}
	fail(t, exitUsage, "demo --identities 2", "from 12")
	fail(t, exitFailure, "demo --report missing/r.html", "missing")
}
