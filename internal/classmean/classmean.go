// Package classmean finds the mean of each class's rows, and the rows' distances
// from it, for the objectives that draw a class together.
package classmean

import (
	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/kernels"
)

// taskRows is about the number of rows in a task, and the longest float32 sum
// whose rounding does not matter.
const taskRows = 256

// Classes groups rows by their class, and cuts the classes into tasks.
type Classes struct {
	// Sizes has the number of rows in each class.
	Sizes []int
	// members links each class to its rows, and shares has -1/size for each link.
	members kernels.Links
	shares  []float32
	// cuts has the first class of each task, and then the number of classes.
	cuts []int
}

// New takes each row's class, which is below classes.
func New(classes int, label []int) *Classes {
	c := &Classes{Sizes: make([]int, classes)}
	for _, class := range label {
		c.Sizes[class]++
	}
	c.members, c.shares = kernels.NewLinks(classes, func(add func(class, row int32, share float32)) {
		for row, class := range label {
			add(int32(class), int32(row), -1/float32(c.Sizes[class]))
		}
	})
	filled := taskRows
	for class, size := range c.Sizes {
		if filled >= taskRows {
			c.cuts, filled = append(c.cuts, class), 0
		}
		filled += size
	}
	c.cuts = append(c.cuts, classes)
	return c
}

// Tasks returns the number of tasks, which may run at once.
func (c *Classes) Tasks() int { return len(c.cuts) - 1 }

// Average writes the means of a task's classes to those rows of means. squares
// has a place for each row of x, in order of class. Average fills those from
// first to end-1 with the rows' squared distances from their means.
func (c *Classes) Average(task int, means, x blas.Matrix, squares []float32) (first, end int) {
	from, to := c.cuts[task], c.cuts[task+1]
	members, own := c.members.Range(from, to), means.RowRange(from, to)
	first, end = members.Span()
	for i := range own.Rows {
		clear(own.Row(i))
	}
	// Each step is mean += sum (row - mean) / size. A second one removes the
	// rounding of a long sum.
	step := func() { kernels.AddPairGradients(own.Block(), own.Block(), x.Block(), members, c.shares[first:end]) }
	if step(); c.Sizes[to-1] > taskRows {
		step()
	}
	kernels.PairDistances(squares[first:end], own.Block(), x.Block(), members)
	return first, end
}
