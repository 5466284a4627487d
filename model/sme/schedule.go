package sme

import (
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/memory"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
	"github.com/crossview-ml/crossview/model"
)

// Memory budgets, in bytes. Each is exceeded only by its smallest useful piece:
// one encoder's hidden values, or one shard's gradient.
const (
	hiddenBudget   = 448 << 20
	gradientBudget = 192 << 20
)

// objective evaluates the loss on a batch. This file has its memory and the
// way its passes run; objective.go and coupling.go have the mathematics.
type objective struct {
	*layout
	batch
	coupling
	terms
	// targets has a row for each class, with the encoders side by side.
	targets   blas.Matrix
	precision blas.Precision
	x, grad   []float32

	// A wave is the groups whose hidden values and shard gradients are held at
	// once, each in a slot.
	waveGroups, waveStart, waveSize int
	kept, shardGradients            []float32
	packed                          []packedGroup

	// The current pass. It is a field so that running it allocates no closure.
	pass                     func(o *objective, w *workspace, task int) float64
	runTask                  func(worker, task int)
	meanTasks, distanceTasks int
	results                  []float64
	workspaces               []workspace
}

// packedGroup has a group's weights as the tiles want them.
type packedGroup struct {
	first []packedLayer // for each path
	// forward and backward have each encoder's second layer, and its transpose.
	forward, backward []blas.Right
}

type packedLayer struct {
	weights blas.Right
	bias    []float32
}

// workspace is one worker's scratch memory, for one block.
type workspace struct {
	hidden, delta, output, miss []float32
	layer, weights              []float32
	left                        blas.Left
	right                       blas.Right
}

// plan returns how many encoders form a group, and how many groups a wave,
// when the hidden values of the given number of rows must fit the budget.
func plan(config Config, keptRows, budget int) (groupSize, waveGroups int) {
	const idealGroupWidth = 240
	fitting := max(1, budget/4/(max(1, keptRows)*config.Hidden))
	groupSize = min(config.Encoders, fitting, max(1, idealGroupWidth/config.Hidden))
	return groupSize, min(fitting/groupSize, ints.CeilDiv(config.Encoders, groupSize))
}

func newObjective(l *layout, targets blas.Matrix, waveGroups int) *objective {
	o := &objective{layout: l, targets: targets, waveGroups: waveGroups, workspaces: make([]workspace, pool.Threads())}
	for _, g := range l.groups {
		o.packed = append(o.packed, packedGroup{
			first:   make([]packedLayer, len(l.widths)),
			forward: make([]blas.Right, g.to-g.from), backward: make([]blas.Right, g.to-g.from),
		})
	}
	hidden, outputs := maxBlockRows*l.groupWidth(0), maxBlockRows*l.groups[0].second.biases
	for i := range o.workspaces {
		w := &o.workspaces[i]
		w.hidden, w.delta = make([]float32, hidden), make([]float32, hidden)
		w.output, w.miss = make([]float32, outputs), make([]float32, outputs)
		if l.FirstLayer == Residual {
			w.layer = make([]float32, l.groups[0].first[0].size())
		}
	}
	o.runTask = func(worker, task int) {
		defer kernels.FlushDenormals().Restore()
		o.results[task] = o.pass(o, &o.workspaces[worker], task)
	}
	return o
}

// use makes the views the objective's batch.
func (o *objective) use(views []model.Samples, precision blas.Precision) {
	o.precision = precision
	o.load(views, o.layout, o.waveGroups, precision)
	if size := o.waveGroups * len(o.shards) * o.shardSize(); size > len(o.shardGradients) {
		o.shardGradients = memory.Make[float32](size)
	}
}

// run calls pass for each task in parallel, and adds up the results in order.
func (o *objective) run(pass func(*objective, *workspace, int) float64, tasks int) float64 {
	o.pass, o.results = pass, slices.Grow(o.results[:0], tasks)[:tasks]
	pool.RunWorkers(len(o.workspaces), tasks, o.runTask)
	var total float64
	for _, result := range o.results {
		total += result
	}
	return total
}

func (o *objective) enter(wave int) {
	o.waveStart = wave * o.waveGroups
	o.waveSize = min(o.waveGroups, len(o.groups)-o.waveStart)
}

// pack prepares one group's weights for one path.
func (o *objective) pack(w *workspace, task int) float64 {
	g, path := task/len(o.widths), task%len(o.widths)
	packed := &o.packed[g]
	weights, bias := o.firstLayer(&o.groups[g], path, o.x, w.layer)
	packed.first[path].weights.Set(weights, o.precision)
	packed.first[path].bias = append(packed.first[path].bias[:0], bias...)
	if path == 0 {
		second, _ := o.groups[g].second.in(o.x)
		for e := range packed.forward {
			own := second.RowRange(e*o.Hidden, (e+1)*o.Hidden)
			packed.forward[e].Set(own, blas.Float32)
			packed.backward[e].SetTransposed(own, blas.Float32)
		}
	}
	return 0
}

// hidden returns a slot's hidden values, and below them the classes' anchors.
func (o *objective) hidden(slot int) blas.Matrix {
	return blas.Wrap(o.rows+o.anchors, o.groupWidth(o.waveStart+slot), o.kept[slot*len(o.kept)/o.waveGroups:])
}

// shardGradient returns the buffers for a shard's first and second layer.
func (o *objective) shardGradient(slot, shard int) (first, second []float32) {
	buffer := o.shardGradients[(slot*len(o.shards)+shard)*o.shardSize():][:o.shardSize()]
	split := o.groups[0].second.size()
	return buffer[split:], buffer[:split]
}

func (l *layout) groupWidth(g int) int { return l.groups[g].second.rows }

// shardSize is the number of values in one shard's gradient for one group.
func (l *layout) shardSize() int {
	return l.groups[0].second.size() + (slices.Max(l.widths)+1)*l.groupWidth(0)
}

// layerPieces is the number of ranges in which a layer's gradient is collected.
func (o *objective) layerPieces() int {
	return max(ints.CeilDiv(o.shardSize(), 8192), ints.CeilDiv(enoughTasks, o.waveGroups*len(o.groups[0].first)))
}

func (o *objective) collectTasks() int { return (len(o.groups[0].first) + 1) * o.layerPieces() }
