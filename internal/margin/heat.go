package margin

import "github.com/crossview-ml/crossview/internal/ints"

const (
	// blockRows is how many rows are scored together.
	blockRows = 120
	// enoughTasks is about the most tasks that a pass over a heat is cut into.
	enoughTasks = 64
)

// heat is a set of classes that compete with each other, and with no others.
type heat struct {
	classes []class
	shards  []shard
	// boost is how many classes each of a row's rivals stands for.
	boost float64
}

type class struct {
	rows [][]int // in each view
	size int
}

// shard is the rows of one task, all in one view.
type shard struct {
	view int
	rows []int
}

func (c *class) onlyIn(view int) bool { return len(c.rows[view]) == c.size }

// share returns the weight of a row in the mean that the view is scored against.
func (c *class) share(view int) float32 {
	if c.onlyIn(view) {
		return 1 / float32(max(c.size, 1))
	}
	return 1 / float32(c.size-len(c.rows[view]))
}

// deal sorts the rows into classes, and those, in the given order, into heats.
func (m *Margin) deal(view, order []int, rivals int) {
	classes := make([]class, len(order))
	for c := range classes {
		classes[c].rows = make([][]int, len(m.views))
	}
	for i, c := range m.label {
		classes[c].rows[view[i]] = append(classes[c].rows[view[i]], i)
		classes[c].size++
	}
	m.place, m.heats = make([]int, len(classes)), make([]heat, ints.CeilDiv(len(classes), rivals))
	scored := 0
	for n, c := range order {
		h := &m.heats[n%len(m.heats)]
		m.place[c], h.classes = len(h.classes), append(h.classes, classes[c])
		if classes[c].size > 1 {
			scored += classes[c].size
		}
	}
	m.weight = 1 / float64(max(scored, 1))
	for i := range m.heats {
		h := &m.heats[i]
		h.boost = float64(len(classes)-1) / float64(max(len(h.classes)-1, 1))
		h.cut(len(m.views))
	}
}

// cut divides the heat's rows into shards, by their number alone.
func (h *heat) cut(views int) {
	byView, total := make([][]int, views), 0
	for _, c := range h.classes {
		for v, rows := range c.rows {
			byView[v] = append(byView[v], rows...)
		}
		total += c.size
	}
	limit := max(blockRows, total/enoughTasks)
	for v, rows := range byView {
		pieces := ints.CeilDiv(len(rows), limit)
		for p := range pieces {
			h.shards = append(h.shards, shard{v, rows[len(rows)*p/pieces : len(rows)*(p+1)/pieces]})
		}
	}
}

func (h *heat) classTasks() int { return min(len(h.classes), len(h.shards)) }

func (h *heat) classRange(task int) (start, end int) {
	return len(h.classes) * task / h.classTasks(), len(h.classes) * (task + 1) / h.classTasks()
}
