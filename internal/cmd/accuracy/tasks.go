package main

import (
	"path/filepath"
	"strconv"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/heads"
)

// task is a data set with its protocol. Nothing here is a setting of a method.
type task struct {
	name, title string
	// heldOut tasks have had no part in any choice about the default recipes.
	heldOut bool
	// load reads or makes the set, given the data's folder.
	load     func(folder string) (*dataset.Set, error)
	features string
	// test or pairs names a file in the folder. With neither, identities are split at random.
	test, pairs string
	testShare   float64
	// rounds counts folds, splits or seeds.
	rounds int
	metric evaluate.Metric
}

func tasks() []task {
	return []task{
		{name: "lfw-lbp", title: "LFW pairs, lbp", load: file("lfw/grey64.npz"), features: "lbp", pairs: "lfw/pairs.txt", rounds: 10},
		{name: "lfw-dlib", title: "LFW pairs, dlib128", load: file("lfw/dlib128.npz"), pairs: "lfw/pairs.txt", rounds: 10},
		{name: "lfw-resolution", title: "LFW, 64x64 against 16x16, hog", load: lfwResolution, features: "hog", testShare: 0.3, rounds: 1},
		{name: "lfw-halves", title: "LFW, left half against right, hog", heldOut: true, load: lfwHalves, features: "hog", testShare: 0.3, rounds: 1},
		{name: "lfw-yaw", title: "LFW, three yaw bins, hog", load: lfwYaw, features: "hog", testShare: 0.3, rounds: 1},
		{name: "cuhk-pixels", title: "CUHK photo and sketch, pixels", load: file("cuhk/train.csv"), features: "pixels", test: "cuhk/test.csv", rounds: 1},
		{name: "cuhk-hog", title: "CUHK photo and sketch, hog", load: file("cuhk/train.csv"), features: "hog", test: "cuhk/test.csv", rounds: 1},
		{name: "imm", title: "IMM, six views, pixels", load: file("imm.npz"), features: "pixels", testShare: 0.375, rounds: 3},
		{name: "orl", title: "ORL, pixels", heldOut: true, load: file("orl"), features: "pixels", testShare: 0.5, rounds: 3},
		{name: "coil20", title: "COIL-20, six bins of angles, pixels", load: coil20, features: "pixels", testShare: 0.5, rounds: 3},
		{name: "heads", title: "Synthetic heads, seven poses, pixels", load: syntheticHeads, features: "pixels", testShare: 0.3, rounds: 1},
		{name: "mfeat", title: "mfeat, Fourier against pixels", load: file("mfeat/train.npz"), test: "mfeat/test.npz", rounds: 2},
		{name: "leaves", title: "Leaves, margin against texture", load: file("leaves/train.npz"), test: "leaves/test.npz", rounds: 2},
		{name: "wiki", title: "Wikipedia, image against text", load: file("wiki/train.npz"), test: "wiki/test.npz", rounds: 2, metric: evaluate.MAP},
	}
}

func file(name string) func(string) (*dataset.Set, error) {
	return func(folder string) (*dataset.Set, error) {
		return dataset.Read(dataset.Options{}, filepath.Join(folder, name))
	}
}

func syntheticHeads(string) (*dataset.Set, error) { return heads.Render(heads.Options{}), nil }

// coil20 joins the 72 angles, which are 5 degrees apart, into views of 60 degrees.
func coil20(folder string) (*dataset.Set, error) {
	set, err := file("coil20.npz")(folder)
	if err != nil {
		return nil, err
	}
	const bins = 6
	for row, angle := range set.View {
		set.View[row] = angle * bins / len(set.Views)
	}
	set.Views = make([]string, bins)
	for bin := range set.Views {
		set.Views[bin] = "bin" + strconv.Itoa(bin+1)
	}
	return set, nil
}
