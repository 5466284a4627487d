package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/heads"
)

func TestEvalProtocols(t *testing.T) {
	workspace(t)
	for flags, probes := range map[string]int{"": 80, "--gallery-view front": 40, "--random-galleries 3": 3 * 60, "--gallery test.csv": 80} {
		r := succeedJSON[evalResult](t, "eval m test.csv "+flags)
		if id := r.Identification; id.Probes != probes || id.Rank1 < 0.9 || r.Verification.AUC < 0.9 || !r.OpenSet.Simulated || r.Warnings != nil {
			t.Errorf("%s: got %+v, %+v", flags, id, r)
		}
	}
	o := succeed(t, "eval m test.csv --far 0.01,1e-6 --scores s.csv --report r.html")
	contains(t, o.stdout, "each view against each other view", "rank-1", "side", "EER", "TAR at FAR 0.01", "1000000")
	contains(t, readFile(t, "s.csv"), "probe,label,view,rank", "p100_side_0,p100,side,1,")
	contains(t, readFile(t, "r.html"), "<svg", "Evaluation of m, test.csv")
	if text := succeed(t, "eval m test.csv --scores -").stdout; text != readFile(t, "s.csv") {
		t.Errorf("stdout has more than the scores:\n%s", text)
	}
}

func TestEvalScoresEmbeddingsAsTheirModel(t *testing.T) {
	workspace(t)
	succeed(t, "encode m test.csv -o e.npz")
	with, without := succeedJSON[evalResult](t, "eval m test.csv"), succeedJSON[evalResult](t, "eval e.npz")
	if with.Identification.Summary != without.Identification.Summary {
		t.Errorf("%+v with the model, %+v without", with.Identification.Summary, without.Identification.Summary)
	}
}

func TestEvalCountsStrangersAndLeavesOutSelfMatches(t *testing.T) {
	workspace(t)
	writePeople(t, "half.csv", 100, 10)
	r := succeedJSON[evalResult](t, "eval m test.csv --gallery half.csv")
	if r.Identification.NoMate != 40 || r.OpenSet.Simulated || r.OpenSet.Impostors != 40 || r.Verification.Genuine != 40*3 {
		t.Errorf("got %+v, %+v, %+v", r.Identification.Summary, r.OpenSet, r.Verification)
	}
	writeFile(t, "single.csv", "label,a,b\nx,1,0\ny,0,1\n")
	writeFile(t, "swapped.csv", "label,b,a\nx,0,1\ny,1,0\n")
	fail(t, exitFailure, "eval single.csv --gallery single.csv", "no probe has another row")
	fail(t, exitFailure, "eval single.csv --gallery swapped.csv", "no probe has another row")
}

func TestEvalWarnsOfTrainingPeople(t *testing.T) {
	workspace(t)
	contains(t, succeed(t, "eval m train.csv").stderr, "trained on 30 of the 30 labels")
}

// writePairData writes 24 people's rows as lfw.npz with pairs.txt, and as ytf.npz
// with splits.txt. Each list has three folds of four of the people.
func writePairData(t *testing.T) {
	t.Helper()
	set := writePeople(t, "lfw.npz", 100, 24)
	for file, name := range map[string]func(person string, i int) string{
		"lfw.npz": func(person string, i int) string { return fmt.Sprintf("%s_%04d", person, i+1) },
		"ytf.npz": func(person string, i int) string { return fmt.Sprintf("%s/%d/%d.jpg", person, i/2, i) },
	} {
		for row, label := range set.Label {
			set.Name[row] = name(set.Classes[label], row%4)
		}
		must(t, dataset.Write(dataset.WriteOptions{}, file, set))
	}
	pairs, splits := "3\t4\n", "split number, pair number in split, first name, second name, is same\n"
	for fold := range 3 {
		for i := range 8 {
			a, b := 100+4*fold+i%4, 100+4*fold+(i+i/4)%4
			if a == b {
				pairs += fmt.Sprintf("p%d\t1\t3\n", a)
			} else {
				pairs += fmt.Sprintf("p%d\t2\tp%d\t4\n", a, b)
			}
			splits += fmt.Sprintf("%d, %d, p%d/0, p%d/1, %d\n", fold+1, i+1, a, b, 1-i/4)
		}
	}
	writeFile(t, "pairs.txt", pairs)
	writeFile(t, "splits.txt", splits)
}

func TestEvalPairs(t *testing.T) {
	workspace(t)
	writePairData(t)
	succeed(t, "train train.csv -o parts"+tiny)
	for line, folds := range map[string]int{
		"m lfw.npz --pairs pairs.txt": 3, "m lfw.npz --pairs pairs.txt --fold 2": 1,
		"m ytf.npz --pairs splits.txt": 3, "parts lfw.npz --pairs pairs.txt --fuse": 3,
	} {
		if r := succeedJSON[evalResult](t, "eval "+line); len(r.Pairs.Folds) != folds || r.Pairs.AUC.Mean < 0.8 || r.Verification.Genuine != 4*folds {
			t.Errorf("%s: got %+v", line, r.Pairs)
		}
	}
	contains(t, succeed(t, "eval lfw.npz --pairs pairs.txt --scores s.csv --report r.html").stdout, "standard error")
	contains(t, readFile(t, "s.csv"), "1,2,p100_0001,p100_0003,true,")
	writeFile(t, "pairs.txt", strings.Replace(readFile(t, "pairs.txt"), "p101\t1\t3", "p101\t1\t9", 1))
	fail(t, exitFailure, "eval m lfw.npz --pairs pairs.txt", "line 3", "p101_0009")
}

func TestEvalImagesWithoutAModel(t *testing.T) {
	t.Chdir(t.TempDir())
	set := heads.Render(heads.Options{Identities: 8, Yaws: []int{0, 60}, Size: 16})
	set.Classes[0], set.Views[1] = "<script>", "<script>"
	must(t, dataset.Write(dataset.WriteOptions{}, "heads.npz", set))
	succeed(t, "eval heads.npz --features hog --report r.html")
	page := readFile(t, "r.html")
	if contains(t, page, "data:image/jpeg", "&lt;script&gt;"); strings.Contains(page, "<script>") {
		t.Error("a view's name became markup")
	}
}

func TestEvalRefusals(t *testing.T) {
	workspace(t)
	for line, word := range map[string]string{
		"eval m":                                              "data to score",
		"eval m test.csv --far 0":                             "--far",
		"eval m test.csv --fold 1":                            "needs --pairs",
		"eval m test.csv --features hog":                      "as it did in training",
		"eval m test.csv --pairs p --fuse":                    "several encoders",
		"eval m test.csv --random-galleries 0":                "from 1",
		"eval m test.csv --gallery test.csv --gallery-view a": "gallery-view",
		"eval m test.csv --scores x --report x":               "two outputs",
	} {
		fail(t, exitUsage, line, word)
	}
	before := readFile(t, "train.csv")
	writeFile(t, "unlabelled.csv", "a,b\n0.5,0.1\n0.2,0.3\n")
	for line, word := range map[string]string{
		"eval m test.csv --gallery-view top":                     `"front" "side"`,
		"eval m test.csv --gallery train.csv --scores train.csv": "train.csv",
		"eval gone.safetensors test.csv":                         "gone.safetensors",
		"eval m unlabelled.csv":                                  "expects 12",
		"eval unlabelled.csv":                                    "no labels",
		"eval test.csv --features hog":                           "not images",
	} {
		fail(t, exitFailure, line, word)
	}
	if after, err := os.ReadFile("train.csv"); err != nil || string(after) != before {
		t.Error("an input was overwritten")
	}
}
