// Package margin holds a soft cosine margin on embeddings: a loss that pulls each
// row towards its class as the other views see it, and away from the classes that
// come closest.
//
// With u = h/|h| for each row h, and m_c the mean of u over the rows of class c
// in all other views, the loss is the mean over rows of
//
//	tau log sum_c exp(u.m_c / tau) - u.m_own
//
// Where no other view has a class, as when there is one view, m_c is its mean in
// the row's own view, without the row itself. A row that is alone in its class
// has no term of its own.
package margin

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/pool"
	"github.com/crossview-ml/crossview/kernels"
)

// MinTemperature is the lowest temperature whose exponentials fit a float32.
const MinTemperature = 0.02

// Options control a margin. The zero value is the default.
type Options struct {
	// Temperature is tau; 0 means Temperature(classes).
	Temperature float64
	// Rivals is the most classes in a row's sum; 0 means 1,024. With more, the
	// classes are dealt at random into heats of at most this size, and a row's sum
	// is estimated from its own heat. That keeps the time linear in the rows.
	Rivals int
	// Seed chooses the heats.
	Seed      uint64
	Precision blas.Precision
}

// Temperature returns the default tau, at which a perfect match weighs as much
// as all unrelated classes together.
func Temperature(classes int) float64 { return min(0.25, 1/math.Log(float64(max(classes, 2)))) }

// Margin is the loss on one set of labelled rows. It is not safe for concurrent use.
type Margin struct {
	tau       float64
	precision blas.Precision
	label     []int
	// place is each class's position in its heat.
	place []int
	heats []heat
	// weight is one over the number of rows that have a term.
	weight float64
	// inverse is one over each row's length, or 0 for a row of zeros.
	inverse []float32

	// The rest is the state of an evaluation, which runs one heat at a time.
	h, grad blas.Matrix
	heat    *heat
	views   []targets
	// pulls and losses have an entry for each shard: its gradient in the means, and its loss.
	pulls   []blas.Matrix
	losses  []float64
	workers []scratch
	pass    func(m *Margin, s *scratch, task int)
	runTask func(worker, task int)
}

// targets are the class means that the rows of one view are scored against.
type targets struct {
	means            blas.Matrix
	forward, reverse blas.Right
}

type scratch struct {
	u, du, scores, sums blas.Matrix
	total               []float32
	left                blas.Left
	right               blas.Right
}

// New returns the margin on rows of the given width, classes and views. Both are
// numbered from 0 without gaps; view may be nil if there is only one.
func New(width int, label, view []int, o Options) *Margin {
	if view == nil {
		view = make([]int, len(label))
	}
	if len(view) != len(label) || o.Temperature != 0 && !(o.Temperature >= MinTemperature) {
		panic("margin: bad arguments")
	}
	classes, views := slices.Max(label)+1, slices.Max(view)+1
	m := &Margin{
		tau: cmp.Or(o.Temperature, Temperature(classes)), precision: o.Precision,
		label: label, inverse: make([]float32, len(label)), views: make([]targets, views),
	}
	m.deal(view, rand.New(rand.NewPCG(o.Seed, 0)).Perm(classes), cmp.Or(o.Rivals, 1024))

	rivals, shards := 0, 0
	for _, h := range m.heats {
		rivals, shards = max(rivals, len(h.classes)), max(shards, len(h.shards))
	}
	for v := range m.views {
		m.views[v].means = blas.New(rivals, width)
	}
	for range shards {
		m.pulls = append(m.pulls, blas.New(rivals, width))
	}
	m.losses = make([]float64, shards)
	for range min(pool.Threads(), shards) {
		m.workers = append(m.workers, scratch{
			u: blas.New(blockRows, width), du: blas.New(blockRows, width), scores: blas.New(blockRows, rivals),
			sums: blas.New(views, width), total: make([]float32, width),
		})
	}
	m.runTask = func(worker, task int) {
		defer kernels.FlushDenormals().Restore()
		m.pass(m, &m.workers[worker], task)
	}
	return m
}

// Evaluate returns the loss on the rows of h, and writes its gradient to grad,
// which does not overlap h. Once warm it allocates nothing.
func (m *Margin) Evaluate(grad, h blas.Matrix) float64 {
	if h.Rows != len(m.label) || grad.Rows != h.Rows {
		panic("margin: wrong number of rows")
	}
	m.h, m.grad = h, grad
	var loss float64
	for i := range m.heats {
		m.heat = &m.heats[i]
		m.run(m.heat.classTasks(), (*Margin).average)
		m.run(2*len(m.views), (*Margin).pack)
		m.run(len(m.heat.shards), (*Margin).score)
		m.run(m.heat.classTasks(), (*Margin).finish)
		for _, part := range m.losses[:len(m.heat.shards)] {
			loss += part
		}
	}
	return loss
}

func (m *Margin) run(tasks int, pass func(*Margin, *scratch, int)) {
	m.pass = pass
	pool.RunWorkers(len(m.workers), tasks, m.runTask)
}

// average computes m_c for every view.
func (m *Margin) average(s *scratch, task int) {
	for c, end := m.heat.classRange(task); c < end; c++ {
		class := &m.heat.classes[c]
		clear(s.sums.Data)
		clear(s.total)
		for v, rows := range class.rows {
			for _, i := range rows {
				m.inverse[i] = 0
				if squares := kernels.Dot(m.h.Row(i), m.h.Row(i)); squares > 1e-30 {
					m.inverse[i] = float32(1 / math.Sqrt(squares))
				}
				kernels.Axpy(s.sums.Row(v), m.inverse[i], m.h.Row(i))
			}
			kernels.Add(s.total, s.total, s.sums.Row(v))
		}
		for v := range m.views {
			mean := m.views[v].means.Row(c)
			copy(mean, s.total)
			if !class.onlyIn(v) {
				kernels.Sub(mean, mean, s.sums.Row(v))
			}
			kernels.Scale(mean, class.share(v), mean)
		}
	}
}

func (m *Margin) pack(_ *scratch, task int) {
	t := &m.views[task/2]
	if means := t.means.RowRange(0, len(m.heat.classes)); task%2 == 0 {
		t.forward.SetTransposed(means, m.precision)
	} else {
		t.reverse.Set(means, m.precision)
	}
}

// score computes a shard's loss, its gradient in u, and that in the means over tau.
func (m *Margin) score(s *scratch, task int) {
	shard, rivals := m.heat.shards[task], len(m.heat.classes)
	t, pull := &m.views[shard.view], m.pulls[task].RowRange(0, rivals)
	clear(pull.Data)
	m.losses[task] = 0
	for start := 0; start < len(shard.rows); start += blockRows {
		rows := shard.rows[start:min(len(shard.rows), start+blockRows)]
		u, du, scores := s.u.RowRange(0, len(rows)), s.du.RowRange(0, len(rows)), blas.Wrap(len(rows), rivals, s.scores.Data)
		for r, i := range rows {
			kernels.Scale(u.Row(r), m.inverse[i]/float32(m.tau), m.h.Row(i))
		}
		s.left.Set(u, m.precision)
		blas.Product(scores, &s.left, &t.forward)
		for r, i := range rows {
			m.losses[task] += m.softmax(scores.Row(r), m.place[m.label[i]], shard.view)
		}
		s.left.Set(scores, m.precision)
		blas.Product(du, &s.left, &t.reverse)
		for r, i := range rows {
			copy(m.grad.Row(i), du.Row(r))
		}
		s.left.SetTransposed(scores, m.precision)
		s.right.Set(u, m.precision)
		blas.AddProduct(pull, &s.left, &s.right)
	}
}

// softmax takes a row's values of u.m_c/tau, returns its share of the loss, and
// leaves the gradient of that in u.m_c.
func (m *Margin) softmax(scores []float32, own, view int) float64 {
	class := &m.heat.classes[own]
	if class.size < 2 {
		clear(scores)
		return 0
	}
	ownScore, slope := float64(scores[own]), 1.0
	if class.onlyIn(view) { // take the row, for which u.u is 1, out of its own mean
		n := float64(class.size)
		ownScore, slope = (n*ownScore-1/m.tau)/(n-1), n/(n-1)
	}
	kernels.Exp(scores, scores)
	scores[own] = 0
	others := m.heat.boost * kernels.Sum(scores)
	sum := math.Exp(ownScore) + others
	kernels.Scale(scores, float32(m.weight*m.heat.boost/sum), scores)
	scores[own] = float32(-m.weight * slope * others / sum)
	return m.weight * m.tau * (math.Log(sum) - ownScore)
}

// finish passes the gradient in each mean on to the rows that it averages, and
// then from u to h.
func (m *Margin) finish(s *scratch, task int) {
	for c, end := m.heat.classRange(task); c < end; c++ {
		class := &m.heat.classes[c]
		clear(s.sums.Data)
		clear(s.total)
		for i, shard := range m.heat.shards {
			kernels.Axpy(s.sums.Row(shard.view), float32(m.tau)*class.share(shard.view), m.pulls[i].Row(c))
		}
		for v := range m.views {
			kernels.Add(s.total, s.total, s.sums.Row(v))
		}
		for v, rows := range class.rows {
			pull := s.total
			if !class.onlyIn(v) {
				pull = s.sums.Row(v)
				kernels.Sub(pull, s.total, pull)
			}
			for _, i := range rows {
				g, h, inverse := m.grad.Row(i), m.h.Row(i), m.inverse[i]
				kernels.Add(g, g, pull)
				kernels.Axpy(g, -float32(kernels.Dot(g, h))*inverse*inverse, h)
				kernels.Scale(g, inverse, g)
			}
		}
	}
}
