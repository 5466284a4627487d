package sme

import (
	"math"
	"slices"

	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/kernels"
)

// This file has CRF-SME's two terms. The gradient of each, at a row, is a sum of
// weight * (a - other) over a few other rows: the row's partners for the
// consistency term, and for the Fisher term an anchor of its class, which is
// stored below the hidden rows as one more row.

// coupling says which rows' gradients depend on each other.
type coupling struct {
	// classes lists each class's rows. It is nil without the Fisher term.
	classes [][]int32
	// classTasks has the first class of each task, and then the class count.
	classTasks []int
	// pairs is nil without the consistency term.
	pairs [][2]int32
	// others lists, for each row, its anchor and then its partners.
	// links has the number of the pair behind each partner.
	others, links [][]int32
	// pairWeights has, for each pair and encoder, first the pair's squared
	// distance and then its weight in the gradient.
	pairWeights []float32
}

const (
	pairsPerTask  = 256
	anchorColumns = 64
)

func (c *coupling) coupled() bool { return c.others != nil }

// couple adds the Fisher term, if asked, and the consistency term over the given pairs.
func (o *objective) couple(fisher bool, pairs [][2]int32) {
	if !fisher && len(pairs) == 0 {
		return
	}
	eachRow := func(visit func(row, class int32)) {
		for i := range o.blocks {
			for r, class := range o.blocks[i].Label {
				visit(int32(o.blocks[i].start+r), int32(class))
			}
		}
	}
	eachLink := func(visit func(row, other, pair int32)) {
		for p, pair := range pairs {
			visit(pair[0], pair[1], int32(p))
			visit(pair[1], pair[0], int32(p))
		}
	}
	o.others = lists(o.rows, func(add func(list, value int32)) {
		if fisher {
			eachRow(func(row, class int32) { add(row, int32(o.rows)+class) })
		}
		eachLink(func(row, other, _ int32) { add(row, other) })
	})
	o.links = lists(o.rows, func(add func(list, value int32)) {
		eachLink(func(row, _, pair int32) { add(row, pair) })
	})
	if len(pairs) > 0 {
		o.pairs, o.pairWeights = pairs, make([]float32, len(pairs)*o.Encoders)
	}
	if fisher {
		o.classes = lists(o.targets.Rows, func(add func(list, value int32)) {
			eachRow(func(row, class int32) { add(class, row) })
		})
		filled := pairsPerTask
		for class, rows := range o.classes {
			if filled >= pairsPerTask {
				o.classTasks, filled = append(o.classTasks, class), 0
			}
			filled += len(rows)
		}
		o.classTasks = append(o.classTasks, len(o.classes))
	}
	o.kept = memory.Floats(o.waveGroups * (o.rows + len(o.classes)) * o.groupWidth(0))
}

// lists returns n lists, in one array, of the values that fill adds to them.
func lists(n int, fill func(add func(list, value int32))) [][]int32 {
	sizes, total := make([]int32, n), 0
	fill(func(list, _ int32) { sizes[list]++; total++ })
	all, store := make([][]int32, n), make([]int32, total)
	for i, size := range sizes {
		all[i], store = store[:0:size], store[size:]
	}
	fill(func(list, value int32) { all[list] = append(all[list], value) })
	return all
}

// survey computes a wave's hidden values, and from them the class means, the
// pairs' distances or both.
func (o *objective) survey(wave int, means, distances bool) {
	o.enter(wave)
	o.run((*objective).forward, o.waveSize*len(o.blocks))
	o.meanTasks, o.distanceTasks = 0, 0
	if means {
		o.meanTasks = len(o.classTasks) - 1
	}
	if distances {
		o.distanceTasks = ceilDiv(len(o.pairs), pairsPerTask)
	}
	o.within += o.run((*objective).measure, o.waveSize*(o.meanTasks+o.distanceTasks))
}

func (o *objective) forward(w *workspace, task int) float64 {
	slot, b := task/len(o.blocks), &o.blocks[task%len(o.blocks)]
	o.encode(o.hidden(slot).RowRange(b.start, b.start+b.X.Rows), w, o.waveStart+slot, b)
	return 0
}

// measure takes the groups last to first, and finishes one before the next,
// because the latest are still in cache.
func (o *objective) measure(w *workspace, task int) float64 {
	perGroup := o.meanTasks + o.distanceTasks
	slot, task := o.waveSize-1-task/perGroup, task%perGroup
	if task < o.meanTasks {
		return o.findMeans(w, slot, o.classTasks[task], o.classTasks[task+1])
	}
	o.findDistances(slot, (task-o.meanTasks)*pairsPerTask)
	return 0
}

// findMeans puts some classes' means in their anchors' rows, and returns their
// share of within = 1/2N sum |a - mean|^2.
func (o *objective) findMeans(w *workspace, slot, from, to int) float64 {
	a := o.hidden(slot)
	var squares float64
	for class := from; class < to; class++ {
		rows, mean, sum := o.classes[class], a.Row(o.rows+class), w.delta[:a.Cols]
		clear(mean)
		for run := range slices.Chunk(rows, maxBlockRows) { // short sums round less
			clear(sum)
			for _, row := range run {
				kernels.Add(sum, sum, a.Row(int(row)))
			}
			kernels.Axpy(mean, 1/float32(len(rows)), sum)
		}
		for run := range slices.Chunk(rows, maxBlockRows) {
			kernels.PairDistances(w.delta[:len(run)], mean, a.Data, a.Stride, run)
			squares += kernels.Sum(w.delta[:len(run)])
		}
	}
	return squares / float64(2*o.rows)
}

func (o *objective) anchorTasks() int { return ceilDiv(o.groupWidth(0), anchorColumns) }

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
	for c, members := range o.classes {
		kernels.Axpy(overall, float32(len(members))/rows, means.Row(c))
		kernels.Axpy(drift, 1/classes-float32(len(members))/rows, means.Row(c))
	}
	kernels.Sub(drift, overall, drift)
	var squares float64
	for c, members := range o.classes {
		anchor := means.Row(c)
		kernels.Sub(anchor, anchor, overall)
		squares += kernels.Dot(anchor, anchor)
		kernels.Scale(anchor, 1+rows/classes/float32(len(members)), anchor)
		kernels.Add(anchor, anchor, drift)
	}
	return squares / float64(2*means.Rows)
}

// lookAhead is how many rows early a partner, which lies anywhere, is fetched.
const lookAhead = 3

func (o *objective) findDistances(slot, from int) {
	a, group := o.hidden(slot), &o.groups[o.waveStart+slot]
	for p := from; p < min(len(o.pairs), from+pairsPerTask); p++ {
		if p+lookAhead < len(o.pairs) {
			kernels.Prefetch(a.Row(int(o.pairs[p+lookAhead][1])))
		}
		first, second := a.Row(int(o.pairs[p][0])), a.Row(int(o.pairs[p][1]))
		for e := range group.to - group.from {
			left, right := e*o.Hidden, (e+1)*o.Hidden
			o.pairWeights[p*o.Encoders+group.from+e] = float32(kernels.SquaredDistance(first[left:right], second[left:right]))
		}
	}
}

// weighPairs turns some pairs' squared distances into weights, and returns their
// share of consistency = 1/2P sum over m<n of (d_m - d_n)^2, which for each pair
// is M sum (d_m - mean d)^2.
func (o *objective) weighPairs(_ *workspace, task int) float64 {
	encoders, pairs := float64(o.Encoders), float64(len(o.pairs))
	scale := float32(o.Omega2 * encoders * float64(o.rows) / pairs)
	var squares float64
	for p := task * pairsPerTask; p < min(len(o.pairs), (task+1)*pairsPerTask); p++ {
		distances := o.pairWeights[p*o.Encoders:][:o.Encoders]
		var total float64
		for m, squared := range distances {
			distances[m] = float32(math.Sqrt(float64(squared)))
			total += float64(distances[m])
		}
		mean := float32(total / encoders)
		for m, d := range distances {
			if squares += float64((d - mean) * (d - mean)); d > 0 {
				distances[m] = scale * (d - mean) / d
			}
		}
	}
	return encoders * squares / (2 * pairs)
}

// addPulls adds both terms' gradient at one row, times the number of rows, to delta.
func (o *objective) addPulls(delta []float32, w *workspace, slot, row int) {
	a, group := o.hidden(slot), &o.groups[o.waveStart+slot]
	if ahead := row + lookAhead; ahead < o.rows && !o.AllPairs {
		for _, other := range o.others[ahead] {
			kernels.Prefetch(a.Row(int(other)))
		}
		for _, pair := range o.links[ahead] {
			kernels.Prefetch(o.pairWeights[int(pair)*o.Encoders+group.from:][:1])
		}
	}
	others, own := o.others[row], a.Row(row)
	for e := range group.to - group.from {
		weights := w.weights[:0]
		if o.classes != nil {
			weights = append(weights, float32(o.Omega1))
		}
		for _, pair := range o.links[row] {
			weights = append(weights, o.pairWeights[int(pair)*o.Encoders+group.from+e])
		}
		left, right := e*o.Hidden, (e+1)*o.Hidden
		kernels.AddPairGradients(delta[left:right], own[left:right], a.Data[left:], a.Stride, others, weights)
		w.weights = weights
	}
}
