package main

import (
	"slices"
	"testing"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/heads"
)

func comparedMethods(c evaluate.Comparison) (names []string) {
	for _, s := range c.Standings {
		names = append(names, s.Name)
	}
	return names
}

func TestCompareAgreesWithTrainAndEval(t *testing.T) {
	workspace(t)
	succeed(t, "train train.csv -o crf --seed 3"+tiny)
	want := succeedJSON[evalResult](t, "eval crf test.csv").Identification
	c := succeedJSON[evaluate.Comparison](t, "compare train.csv --test test.csv --methods crf-sme --metric mAP --seed 3"+tiny)
	if got := c.Standings[1]; got.Score.Mean != want.MAP || got.Means[evaluate.Rank1] != want.Rank1 || got.Seconds <= 0 {
		t.Errorf("compare gave %+v, and eval %+v", got, want.Summary)
	}
}

func TestCompareLeavesOutWhatDoesNotApply(t *testing.T) {
	workspace(t)
	writePeople(t, "other.csv", 0, 30)
	for line, want := range map[string][]string{
		"train.csv":                                 {"input", "pca", "wccn", "lda", "mvda", "cca", "pls", "crf-sme", "dcan"},
		"train.csv --ignore-columns view":           {"input", "pca", "wccn", "lda", "crf-sme"},
		"train.csv other.csv --ignore-columns view": {"mvda", "cca", "pls", "crf-sme", "dcan"},
	} {
		c := succeedJSON[evaluate.Comparison](t, "compare --splits 2 "+line+tiny)
		if got := comparedMethods(c); !slices.Equal(got, want) || (len(c.Notes) == 0) != (len(want) == 9) || c.Rounds != 2 {
			t.Errorf("%s: got %q, with the notes %q", line, got, c.Notes)
		}
	}
	fail(t, exitFailure, "compare train.csv --ignore-columns view --methods dcan", "dcan does not apply")
}

func TestCompareReportsOnImages(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, dataset.Write(dataset.WriteOptions{}, "heads.npz", heads.Render(heads.Options{Identities: 15, Yaws: []int{-40, 0, 40}, Size: 12})))
	o := succeed(t, "compare heads.npz --mirror --methods lda,sme,dcan --splits 2 --preset paper --iterations 5 --report r.html")
	contains(t, o.stdout, "2 random splits", "no class in both", "dcan, layer 3", "±")
	contains(t, readFile(t, "r.html"), "layer 3", "data:image/jpeg", "Training")
	contains(t, succeed(t, "compare heads.npz --closed-set --methods lda --splits 1").stdout, "each class's rows")
}

func TestComparePairs(t *testing.T) {
	t.Chdir(t.TempDir())
	writePairData(t)
	for _, line := range []string{
		"lfw.npz --pairs pairs.txt --min-images 2 --methods lda,crf-sme --fuse" + tiny,
		"ytf.npz --pairs splits.txt --restricted --methods pca --validate none",
	} {
		c := succeedJSON[evaluate.Comparison](t, "compare --report r.html "+line)
		if c.Rounds != 3 || c.Metric != evaluate.Accuracy || c.Standings[1].Means[evaluate.AUC] < 0.7 {
			t.Errorf("%s: got %+v", line, c.Standings[1])
		}
	}
}

func TestCompareRefusesWrongCalls(t *testing.T) {
	for flags, word := range map[string]string{
		"--methods svm":             "crf-sme",
		"--methods lda --omega1 1":  "does not apply",
		"--splits 0":                "from 1",
		"--test-share 1":            "below 1",
		"--restricted":              "needs --pairs",
		"--pairs p --test t":        "pairs",
		"--test t.csv --closed-set": "closed-set",
		"--report -":                "stdout",
	} {
		fail(t, exitUsage, "compare data.csv "+flags, word)
	}
}
