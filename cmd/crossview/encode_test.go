package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview"
	"github.com/crossview-ml/crossview/dataset"
)

func readSet(t *testing.T, path string) *dataset.Set {
	t.Helper()
	set, err := dataset.Read(dataset.Options{Formats: formats()}, path)
	must(t, err)
	return set
}

func sameRows(t *testing.T, got, want *dataset.Set) {
	t.Helper()
	if !slices.EqualFunc(got.X[0].Clone().Data, want.X[0].Clone().Data, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-5 }) {
		t.Errorf("got %d rows from %v, want %d from %v", got.Len(), got.Row(0), want.Len(), want.Row(0))
	}
}

func TestEncodeAgreesWithTheLibraryInEveryFormat(t *testing.T) {
	workspace(t)
	model, err := crossview.Load("m")
	must(t, err)
	for _, format := range []string{"csv", "tsv", "jsonl", "parquet", "npz", "npy"} {
		want, err := model.EncodeSet(t.Context(), writePeople(t, "in."+format, 100, 20))
		must(t, err)
		totals := succeedJSON[map[string]any](t, fmt.Sprintf("encode m in.%s -o out.%[1]s", format))
		got := readSet(t, "out."+format)
		if sameRows(t, got, want); totals["rows"] != 80.0 || format != "npy" && !slices.Equal(got.Name, want.Name) {
			t.Errorf("%s: got %v, and the names %v", format, totals, got.Name)
		}
	}
	if o := succeed(t, "encode m in.csv"); o.stdout != readFile(t, "out.csv") {
		t.Errorf("stdout has %.200s", o.stdout)
	}
	if o := succeed(t, "encode m in.jsonl --json"); o.stdout != readFile(t, "out.jsonl") {
		t.Errorf("stdout has %.200s", o.stdout)
	}
}

func TestEncodeTakesAFileForEachView(t *testing.T) {
	workspace(t)
	set := readSet(t, "train.csv")
	for v, rows := range set.ViewRows() {
		part := set.Subset(rows)
		part.View, part.Views = nil, nil
		must(t, dataset.Write(dataset.WriteOptions{}, "rows-"+set.Views[v]+".npz", part))
	}
	succeed(t, "train rows-front.npz rows-side.npz -o x --method mvda --validate none")
	succeed(t, "encode x rows-front.npz rows-side.npz -o both.npz")
	succeed(t, "encode x side=rows-side.npz -o side.npz")
	both := readSet(t, "both.npz")
	sameRows(t, readSet(t, "side.npz"), both.Subset(both.ViewRows()[1]))
	fail(t, exitFailure, "encode x rows-side.npz", "VIEW=FILE", `"front", "side"`)
	fail(t, exitFailure, "encode x top=rows-side.npz", `"top"`, `"front", "side"`)
	succeed(t, "train rows-front.npz rows-side.npz -o x --method mvda --validate none --shared-space")
	succeed(t, "encode x rows-side.npz")
}

func TestEncodeFindsColumnsByName(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "train.csv", "label,a,b\np,1,5\np,2,6\nq,7,1\nq,9,3\n")
	succeed(t, "train train.csv -o m --method pca")
	writeFile(t, "plain.csv", "a,b\n1,2\n")
	writeFile(t, "moved.csv", "extra,B,A\n9,2,1\n")
	writeFile(t, "renamed.csv", "a,c\n1,2\n")
	want := succeed(t, "encode m plain.csv").stdout
	for _, arguments := range []string{"moved.csv", "moved.csv --feature-columns b,a", "renamed.csv --feature-columns a,c"} {
		if got := succeed(t, "encode m "+arguments).stdout; got != want {
			t.Errorf("%s gives %s, want %s", arguments, got, want)
		}
	}
	fail(t, exitFailure, "encode m renamed.csv", "lacks")
}

func TestShardsTogetherGiveEveryRow(t *testing.T) {
	workspace(t)
	var names []string
	for shard := range 3 {
		succeed(t, fmt.Sprintf("encode m test.csv -o part.npz --shard %d/3", shard))
		names = append(names, readSet(t, "part.npz").Name...)
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(readSet(t, "test.csv").Name))) {
		t.Errorf("got %v", names)
	}
}

func TestBadRowStopsTheRunUnlessRejectsAreKept(t *testing.T) {
	workspace(t)
	const good = ",1,2,3,4,5,6,7,8,9,10,11,12\n"
	header, _, _ := strings.Cut(readFile(t, "test.csv"), "\n")
	header += "\n"
	writeFile(t, "bad.csv", header+"a,p,front"+good+"b,p,front"+strings.Replace(good, "3", "NaN", 1)+"c,p,top"+good+"d,p,side"+good)
	writeFile(t, "out.csv", "earlier")
	fail(t, exitFailure, "encode m bad.csv -o out.csv", "bad.csv", "row 2", "x2")
	if readFile(t, "out.csv") != "earlier" {
		t.Error("a failed run changed its output")
	}
	o := succeed(t, "encode m bad.csv -o out.csv --rejects rejects.csv")
	contains(t, o.stderr, "2 bad rows")
	contains(t, readFile(t, "rejects.csv"), "NaN", "top")
	if names := readSet(t, "out.csv").Name; !slices.Equal(names, []string{"a", "d"}) {
		t.Errorf("got %v", names)
	}
	writeFile(t, "bad.csv", header+"c,p,top"+good)
	fail(t, exitFailure, "encode m bad.csv -o none.csv --rejects rejects.csv", "every row was rejected")
	missing(t, "none.csv")
	writeFile(t, "narrow.csv", "1,2,3\n4,5,6\n")
	fail(t, exitFailure, "encode m narrow.csv --rejects rejects.csv", "3 values", "expects 12")
}

func TestRowThatTheEncoderRejectsKeepsItsPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "train.csv", "label,u,v\np,.1,.5\np,.2,.6\nq,.7,.1\nq,.9,.3\n")
	succeed(t, "train train.csv -o m --method pca --whitening 1")
	const huge = "3e38,-3e38"
	writeFile(t, "named.csv", "name,u,v\na,NaN,1\n\nb,1,2\nc,1,2\nd,"+huge+"\n")
	writeFile(t, "bare.csv", "1,2\n"+huge+"\n")
	bare := readSet(t, "bare.csv")
	must(t, dataset.Write(dataset.WriteOptions{}, "bare.npy", bare))
	must(t, dataset.Write(dataset.WriteOptions{}, "bare.npz", bare))
	for arguments, places := range map[string][]string{
		"named.csv":             {"named.csv,1,2,", "named.csv,4,6,"},
		"named.csv --shard 1/2": {"named.csv,4,6,"},
		"bare.npy":              {"bare.npy,2,0,"},
		"bare.npz":              {"bare.npz,2,0,"},
		"named.csv bare.csv":    {"named.csv,4,6,", "bare.csv,2,2,"},
	} {
		succeed(t, "encode m -o out.csv --rejects rejects.csv "+arguments)
		contains(t, readFile(t, "rejects.csv"), places...)
	}
}

func TestRowIsAnsweredAsItArrives(t *testing.T) {
	workspace(t)
	succeed(t, "gallery add m g test.csv")
	for _, line := range []string{"encode m - --json", "identify m g - --json"} {
		command := process(t, line)
		stdin, err := command.StdinPipe()
		must(t, err)
		pipe, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		stdout := bufio.NewScanner(pipe)
		for _, name := range []string{"first", "second"} {
			_, err := io.WriteString(stdin, `{"name":"`+name+`","x":[1,2,3,4,5,6,7,8,9,10,11,12]}`+"\n")
			must(t, err)
			stdout.Scan()
			contains(t, stdout.Text(), name)
		}
		must(t, stdin.Close())
		must(t, command.Wait())
	}
}
