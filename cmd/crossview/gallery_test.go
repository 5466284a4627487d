package main

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/match"
)

func TestGalleryAddsReplacesRemovesAndLists(t *testing.T) {
	workspace(t)
	writePeople(t, "one.csv", 100, 1)
	writePeople(t, "unlabelled.npy", 500, 1)
	for _, step := range []struct {
		line         string
		people, rows int
	}{
		{"gallery add m g test.csv", 20, 80},
		{"gallery add m g one.csv", 20, 84},
		{"gallery add m g one.csv --replace", 20, 80},
		{"gallery add m g unlabelled.npy --person guest", 21, 84},
		{"gallery remove g p101 p102", 19, 76},
		{"gallery remove m g p103", 18, 72},
		{"inspect g", 18, 72},
	} {
		if got := succeedJSON[galleryTotals](t, step.line); got.People != step.people || got.Rows != step.rows {
			t.Errorf("%s: got %v", step.line, got)
		}
	}
	if strings.Contains(readFile(t, "g"), "p101") {
		t.Error("the file still names someone who was removed")
	}
	contains(t, succeed(t, "gallery list g").stdout, "p100", "guest")
	contains(t, succeed(t, "gallery list m g --json").stdout, "p100_side_1")
	contains(t, succeed(t, "inspect g").stdout, "72 rows of 18 people")
	fail(t, exitFailure, "gallery remove g nobody", "nobody")
	fail(t, exitFailure, "gallery add m g unlabelled.npy", "--person")
	fail(t, exitFailure, "gallery add m g test.csv --person guest", "20 people")
	fail(t, exitFailure, "gallery add m nowhere/g test.csv", "nowhere")
	fail(t, exitUsage, "gallery drop g", "add, remove and list")
	fail(t, exitUsage, "gallery remove m g", "PERSON")
	fail(t, exitUsage, "gallery list g g", "GALLERY")
}

func TestGalleryOfAnotherModelIsRefused(t *testing.T) {
	workspace(t)
	own := succeedJSON[galleryTotals](t, "gallery add m g test.csv").Model
	other := succeedJSON[struct{ Fingerprint string }](t, "train test.csv -o other --method lda --validate none").Fingerprint
	for _, line := range []string{"gallery add other g test.csv", "identify other g test.csv", "gallery list other g"} {
		fail(t, exitFailure, line, own, other)
	}
}

func records(t *testing.T, text string) [][]string {
	t.Helper()
	all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return all
}

func TestIdentifyAndVerifyDecideOnlyOnceCalibrated(t *testing.T) {
	workspace(t)
	writePeople(t, "others.csv", 200, 100)
	set := writePeople(t, "three.csv", 100, 3)
	for path, rows := range map[string][]int{"enrolled.csv": {0, 4}, "probes.csv": {1, 9}, "a.csv": {0}} {
		must(t, dataset.Write(dataset.WriteOptions{}, path, set.Subset(rows)))
	}
	succeed(t, "gallery add m g enrolled.csv")
	answers := func() string {
		var lines []string
		for _, record := range records(t, succeed(t, "identify m g probes.csv --top 10").stdout) {
			lines = append(lines, strings.Join(record[:4], ","))
		}
		return strings.Join(lines, " ")
	}
	if got, want := answers(), "name,decision,person,rank p100_front_1,,,1 p100_front_1,,,2 p102_front_1,,,1 p102_front_1,,,2"; got != want {
		t.Errorf("got %s", got)
	}
	o := succeed(t, "verify m a.csv probes.csv")
	if contains(t, o.stderr, "no threshold"); strings.Contains(o.stdout, "same") || !strings.Contains(o.stdout, "score") {
		t.Errorf("got %s", o.stdout)
	}

	fail(t, exitFailure, "calibrate m train.csv", "training saw", "--new-people")
	fail(t, exitFailure, "calibrate m three.csv", "1000")
	fail(t, exitUsage, "calibrate m others.csv --far 2", "--far")
	before := readFile(t, "m")
	if contains(t, succeed(t, "calibrate m others.csv -o copy").stdout, "100 people", "of 79200 pairs"); readFile(t, "m") != before {
		t.Error("calibrating into another file changed the model")
	}
	if c := succeedJSON[match.Calibration](t, "calibrate m others.csv --far 1e-3"); c.FAR > 1e-3 || readFile(t, "m") != readFile(t, "copy") {
		t.Errorf("got %+v", c.Point)
	}

	contains(t, answers(), "p100_front_1,known,p100,1", "p102_front_1,unknown,,1")
	succeed(t, "identify m g probes.csv -o answers.jsonl")
	contains(t, readFile(t, "answers.jsonl"), `"decision":"known","person":"p100"`, `"decision":"unknown","candidates"`)
	contains(t, succeed(t, "verify m a.csv probes.csv").stdout, "same", "different")
	if pair := succeedJSON[verifiedPair](t, "verify m a.csv a.csv"); pair.Decision != "same" || pair.Score < 0.999 || pair.Threshold == nil {
		t.Errorf("got %+v", pair)
	}
	fail(t, exitFailure, "verify m three.csv probes.csv", "12 rows")

	succeed(t, "gallery add m g others.csv")
	contains(t, succeed(t, "identify m g probes.csv").stderr, "strictest threshold")
}

func TestIdentifyRefuses(t *testing.T) {
	workspace(t)
	writePeople(t, "one.csv", 100, 1)
	succeed(t, "gallery add m g one.csv")
	fail(t, exitUsage, "identify m g one.csv --top 0", "--top")
	fail(t, exitUsage, "identify m g one.csv -o answers.npy", ".jsonl")
	succeed(t, "gallery remove g p100")
	fail(t, exitFailure, "identify m g one.csv", "empty")
}

func TestTextStaysText(t *testing.T) {
	workspace(t)
	set := writePeople(t, "odd.jsonl", 100, 3)
	set.Classes = []string{"=1+1", "red\x1b[31m", "a,\"b\""}
	set.Name[0] = "@SUM(A1)"
	must(t, dataset.Write(dataset.WriteOptions{}, "odd.jsonl", set))
	succeed(t, "gallery add m g odd.jsonl")
	answers := records(t, succeed(t, "identify m g odd.jsonl").stdout)
	if answers[1][0] != "'@SUM(A1)" || answers[1][4] != "'=1+1" || answers[12][4] != `a,"b"` {
		t.Errorf("got %q", answers)
	}
	var answer struct{ Name string }
	must(t, json.NewDecoder(strings.NewReader(succeed(t, "identify m g odd.jsonl --json").stdout)).Decode(&answer))
	if answer.Name != "@SUM(A1)" {
		t.Errorf("got %q", answer.Name)
	}
	contains(t, succeed(t, "gallery list g").stdout, `red\x1b[31m`)
	fail(t, exitFailure, "inspect gone\x1b[2J", `gone\x1b[2J`)
}
