package sme

import (
	"math"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/classmean"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/kernels"
)

// This file has CRF-SME's two terms. The gradient of each, at a row, is a sum of
// weight * (a - other) over a few other rows: the row's partners for the
// consistency term, and for the Fisher term an anchor of its class, which is
// stored below the hidden rows as one more row.

// coupling says which rows' gradients depend on each other.
type coupling struct {
	// classes is nil without the Fisher term, and there are then no anchors.
	classes *classmean.Classes
	anchors int
	// spread has room for each row's squared distance from its mean, for each slot.
	spread []float32
	// pairs links one row of each pair to the other, and so numbers the pairs.
	pairs     kernels.Links
	pairCount int
	// pulls links each row to its anchor and its partners. pullPair has the pair
	// behind each of those links, or pairCount for an anchor.
	pulls    kernels.Links
	pullPair []int32
	// pairWeights has a row for each encoder. It holds first the pairs' squared
	// distances, and then their weights in the gradient; its last column is the anchors' weight.
	pairWeights blas.Matrix
}

const (
	pairsPerTask  = 256
	anchorColumns = 64
)

func (c *coupling) coupled() bool { return c.pullPair != nil }

// couple adds the Fisher term, if asked, and the consistency term over the given pairs.
func (o *objective) couple(fisher bool, pairs [][2]int32) {
	if !fisher && len(pairs) == 0 {
		return
	}
	var label []int
	if fisher {
		for i := range o.blocks {
			label = append(label, o.blocks[i].Label...)
		}
		o.anchors = o.targets.Rows
		o.classes, o.spread = classmean.New(o.anchors, label), make([]float32, o.waveGroups*o.rows)
	}
	o.pairs, pairs = kernels.NewLinks(o.rows, func(add func(row, other int32, pair [2]int32)) {
		for _, pair := range pairs {
			add(pair[0], pair[1], pair)
		}
	})
	o.pulls, o.pullPair = kernels.NewLinks(o.rows, func(add func(row, other, pair int32)) {
		for row, class := range label {
			add(int32(row), int32(o.rows+class), int32(len(pairs)))
		}
		for p, pair := range pairs {
			add(pair[0], pair[1], int32(p))
			add(pair[1], pair[0], int32(p))
		}
	})
	o.pairCount, o.pairWeights = len(pairs), blas.New(o.Encoders, len(pairs)+1)
	for e := range o.Encoders {
		o.pairWeights.Row(e)[len(pairs)] = float32(o.Omega1)
	}
	most := 0
	for i := range o.blocks {
		most = max(most, o.pulls.Range(o.blocks[i].start, o.blocks[i].start+o.blocks[i].X.Rows).Len())
	}
	for i := range o.workspaces {
		o.workspaces[i].weights = make([]float32, most)
	}
	o.kept = memory.Make[float32](o.waveGroups * (o.rows + o.anchors) * o.groupWidth(0))
}

// survey computes a wave's hidden values, and from them the class means, the
// pairs' distances or both.
func (o *objective) survey(wave int, means, distances bool) {
	o.enter(wave)
	o.run((*objective).forward, o.waveSize*len(o.blocks))
	o.meanTasks, o.distanceTasks = 0, 0
	if means {
		o.meanTasks = o.classes.Tasks()
	}
	if distances {
		o.distanceTasks = len(o.blocks)
	}
	o.within += o.run((*objective).measure, o.waveSize*(o.meanTasks+o.distanceTasks))
}

func (o *objective) forward(_ *workspace, task int) float64 {
	slot, b := task/len(o.blocks), &o.blocks[task%len(o.blocks)]
	o.encode(o.hidden(slot).RowRange(b.start, b.start+b.X.Rows), o.waveStart+slot, b)
	return 0
}

// measure takes the groups last to first, and finishes one before the next,
// because the latest are still in cache.
func (o *objective) measure(_ *workspace, task int) float64 {
	perGroup := o.meanTasks + o.distanceTasks
	slot, task := o.waveSize-1-task/perGroup, task%perGroup
	if task < o.meanTasks {
		return o.findMeans(slot, task)
	}
	o.findDistances(slot, &o.blocks[task-o.meanTasks])
	return 0
}

// findMeans puts some classes' means in their anchors' rows, and returns their
// share of within = 1/2N sum |a - mean|^2.
func (o *objective) findMeans(slot, task int) float64 {
	a, squares := o.hidden(slot), o.spread[slot*o.rows:]
	first, end := o.classes.Average(task, a.RowRange(o.rows, a.Rows), a, squares)
	return kernels.Sum(squares[first:end]) / float64(2*o.rows)
}

func (o *objective) anchorTasks() int { return ints.CeilDiv(o.groupWidth(0), anchorColumns) }

// placeAnchors turns some columns of the class means into anchors, and returns
// their share of between = 1/2C sum |mean - overall|^2.
//
// N times the gradient of within - between at a row of class c is a - anchor, for
// anchor = mean + N/(C n_c) (mean - overall) - (the mean of the means - overall).
func (o *objective) placeAnchors(w *workspace, task int) float64 {
	a, left := o.hidden(task/o.anchorTasks()), task%o.anchorTasks()*anchorColumns
	if left >= a.Cols {
		return 0
	}
	means := a.RowRange(o.rows, a.Rows).ColRange(left, min(a.Cols, left+anchorColumns))
	overall, drift := w.delta[:means.Cols], w.hidden[:means.Cols]
	clear(overall)
	clear(drift)
	rows, classes := float32(o.rows), float32(means.Rows)
	for c, size := range o.classes.Sizes {
		kernels.Axpy(overall, float32(size)/rows, means.Row(c))
		kernels.Axpy(drift, 1/classes-float32(size)/rows, means.Row(c))
	}
	kernels.Sub(drift, overall, drift)
	var squares float64
	for c, size := range o.classes.Sizes {
		anchor := means.Row(c)
		kernels.Sub(anchor, anchor, overall)
		squares += kernels.Dot(anchor, anchor)
		kernels.Scale(anchor, 1+rows/classes/float32(size), anchor)
		kernels.Add(anchor, anchor, drift)
	}
	return squares / float64(2*means.Rows)
}

// findDistances measures the pairs that start in a block.
func (o *objective) findDistances(slot int, b *block) {
	group, pairs := &o.groups[o.waveStart+slot], o.pairs.Range(b.start, b.start+b.X.Rows)
	first, end := pairs.Span()
	for e := range group.to - group.from {
		a := o.hidden(slot).ColRange(e*o.Hidden, (e+1)*o.Hidden)
		kernels.PairDistances(o.pairWeights.Row(group.from + e)[first:end], a.RowRange(b.start, b.start+b.X.Rows).Block(), a.Block(), pairs)
	}
}

// weighPairs turns some pairs' squared distances into weights, and returns their
// share of consistency = 1/2P sum over m<n of (d_m - d_n)^2, which for each pair
// is M sum (d_m - mean d)^2.
func (o *objective) weighPairs(_ *workspace, task int) float64 {
	weights := o.pairWeights.ColRange(task*pairsPerTask, min(o.pairCount, (task+1)*pairsPerTask))
	var totals [pairsPerTask]float64
	for m := range weights.Rows {
		distances := weights.Row(m)
		for p, squared := range distances {
			distances[p] = float32(math.Sqrt(float64(squared)))
			totals[p] += float64(distances[p])
		}
	}
	encoders, pairs := float64(o.Encoders), float64(o.pairCount)
	scale, share := float32(o.Omega2*encoders*float64(o.rows)/pairs), 1/encoders
	var squares float64
	for m := range weights.Rows {
		distances := weights.Row(m)
		for p, d := range distances {
			gap := d - float32(totals[p]*share)
			if squares += float64(gap * gap); d > 0 {
				distances[p] = scale * gap / d
			}
		}
	}
	return encoders * squares / (2 * pairs)
}

// addPulls adds both terms' gradient at the rows from start on, times the number of rows, to delta.
func (o *objective) addPulls(delta blas.Matrix, w *workspace, slot, start int) {
	group, pulls := &o.groups[o.waveStart+slot], o.pulls.Range(start, start+delta.Rows)
	first, end := pulls.Span()
	weights := w.weights[:end-first]
	for e := range group.to - group.from {
		ofPair := o.pairWeights.Row(group.from + e)
		for k, pair := range o.pullPair[first:end] {
			weights[k] = ofPair[pair]
		}
		left, right := e*o.Hidden, (e+1)*o.Hidden
		a := o.hidden(slot).ColRange(left, right)
		kernels.AddPairGradients(delta.ColRange(left, right).Block(), a.RowRange(start, start+delta.Rows).Block(), a.Block(), pulls, weights)
	}
}
