// Package match compares embeddings: exact top-k search, thresholds, and the
// metrics and protocols of identification and verification.
//
// It knows only embeddings, labels and names. An embedding is a row of unit
// length, and the score of two embeddings is their dot product. A threshold
// accepts the scores that are at least as large as itself. No result depends
// on the number of threads.
package match

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/lists"
	"github.com/crossview-ml/crossview/kernels"
)

// Set is a list of labelled embeddings.
//
// A row is never compared with itself. That is seen without help where probes
// and gallery are one set, or windows or selections of one. Where they were
// read or encoded separately, give both an ID.
type Set struct {
	X blas.Matrix
	// Label is each row's person. Sets that are compared number people alike.
	Label []int
	// View is each row's view, counted from 0. It is nil if there is only one.
	View []int
	// ID, unless nil, marks rows with the same label and ID as one sample.
	ID []uint64

	origin []*float32 // where each row of a selection came from
}

// ContentIDs returns a hash of each row, for [Set.ID]. Call it on the features
// that were encoded, so that a sample is known wherever it appears.
func ContentIDs(x blas.Matrix) []uint64 {
	ids := make([]uint64, x.Rows)
	hash := fnv.New64a()
	var bytes []byte
	for i := range ids {
		bytes = bytes[:0]
		for _, v := range x.Row(i) {
			bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(v))
		}
		hash.Reset()
		hash.Write(bytes)
		ids[i] = hash.Sum64()
	}
	return ids
}

// Select returns a copy of the given rows.
func (s Set) Select(rows []int) Set {
	origin := make([]*float32, len(rows))
	for i, row := range rows {
		origin[i] = s.address(row)
	}
	return Set{X: s.X.Gather(rows), Label: lists.Pick(s.Label, rows), View: lists.Pick(s.View, rows), ID: lists.Pick(s.ID, rows), origin: origin}
}

// groups lists the rows of each distinct label, in order of first appearance,
// and gives each label's place in that list.
func groups[T comparable](labels []T) (rows [][]int, place map[T]int) {
	place = map[T]int{}
	for row, label := range labels {
		g, seen := place[label]
		if !seen {
			g = len(rows)
			place[label] = g
			rows = append(rows, nil)
		}
		rows[g] = append(rows[g], row)
	}
	return rows, place
}

func (s *Set) viewOf(row int) int {
	if s.View == nil {
		return 0
	}
	return s.View[row]
}

func (s *Set) address(row int) *float32 {
	if s.origin != nil {
		return s.origin[row]
	}
	return &s.X.Data[row*s.X.Stride]
}

// sameSample reports whether row i of a and row j of b are one sample.
func sameSample(a *Set, i int, b *Set, j int) bool {
	return a.Label[i] == b.Label[j] &&
		(a.address(i) == b.address(j) || a.ID != nil && b.ID != nil && a.ID[i] == b.ID[j])
}

func (s *Set) check(role string) error {
	switch {
	case s.X.Rows == 0 || s.X.Cols == 0:
		return fmt.Errorf("the %s is empty", role)
	case s.Label == nil:
		return fmt.Errorf("the %s has no labels", role)
	case len(s.Label) != s.X.Rows, s.View != nil && len(s.View) != s.X.Rows, s.ID != nil && len(s.ID) != s.X.Rows:
		panic("match: a set needs one label, view and ID for each row")
	}
	return checkFinite(s.X, role)
}

// finite reports whether the row is small enough that no score overflows.
func finite(row []float32) bool { return kernels.Dot(row, row) < 1e36 }

func checkFinite(x blas.Matrix, role string) error {
	for i := range x.Rows {
		if !finite(x.Row(i)) {
			return fmt.Errorf("row %d of the %s holds NaN, infinity or a huge value", i+1, role)
		}
	}
	return nil
}

func checkWidths(probes, gallery int) error {
	if probes != gallery {
		return fmt.Errorf("the probes have %d values a row, but the gallery has %d", probes, gallery)
	}
	return nil
}

func checkSets(probes, gallery *Set) error {
	if err := gallery.check("gallery"); err != nil {
		return err
	}
	if err := probes.check("probe set"); err != nil {
		return err
	}
	return checkWidths(probes.X.Cols, gallery.X.Cols)
}

// Estimate is a mean over folds or trials.
type Estimate struct {
	Mean float64 `json:"mean"`
	// StandardError is that of the mean, or 0 for a single value.
	StandardError float64 `json:"standard_error"`
}

// MeanOf returns the mean of the values with its standard error.
func MeanOf(values []float64) Estimate {
	var e Estimate
	n := float64(len(values))
	for _, v := range values {
		e.Mean += v
	}
	e.Mean /= max(n, 1)
	if n > 1 {
		for _, v := range values {
			e.StandardError += (v - e.Mean) * (v - e.Mean)
		}
		e.StandardError = math.Sqrt(e.StandardError / (n - 1) / n)
	}
	return e
}

// share returns part/whole, or 0 of nothing, which JSON can hold.
func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
