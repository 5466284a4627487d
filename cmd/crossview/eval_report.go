package main

import (
	"path/filepath"
	"strings"

	"github.com/crossview-ml/crossview/dataset"
	"github.com/crossview-ml/crossview/face"
	"github.com/crossview-ml/crossview/internal/evaluate"
	"github.com/crossview-ml/crossview/internal/imagefile"
	"github.com/crossview-ml/crossview/internal/report"
	"github.com/crossview-ml/crossview/match"
)

// addEvidence gives a report's method what there is to draw of an identification, or
// else of pairs. The probes and gallery are the rows as they were read.
func addEvidence(method *report.Method, id *evaluate.Identification, pairs *match.Verification, probes, gallery *dataset.Set) {
	if id == nil {
		if probes.Images != nil {
			method.Mistakes = report.Misverified(pairs, picturesOf(probes))
		}
		return
	}
	method.Outcomes = id.Outcomes
	if id.Across != nil {
		method.Across = *id.Across
	}
	if method.Layers == nil {
		method.Layers = []report.Layer{{Name: "embedding", Set: id.Embeddings()}}
	}
	if probes.Images != nil && gallery.Images != nil {
		method.Mistakes = report.Misidentified(id.Outcomes, picturesOf(probes), picturesOf(gallery))
	}
}

func picturesOf(set *dataset.Set) func(row int) report.Picture {
	return func(row int) report.Picture {
		picture, images := report.Picture{Name: evaluate.RowName(set, row)}, set.Images
		if images.Paths == nil {
			picture.Image = imagefile.FromSamples(images.Pixels[row], images.Width, images.Height, images.Channels)
		} else {
			picture.Image, _ = face.ReadImage(images.Paths[row]) // a file that has gone since it was scored keeps its name
		}
		return picture
	}
}

// baseNames leaves out the folders, since a report is made to be passed on.
func baseNames(paths []string) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	return strings.Join(names, ", ")
}
