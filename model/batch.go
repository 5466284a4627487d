package model

import (
	"runtime"
	"sync"

	"github.com/crossview-ml/crossview/blas"
	"github.com/crossview-ml/crossview/internal/ints"
	"github.com/crossview-ml/crossview/internal/pool"
)

// Apply returns the stack's output for each row of x, in a new matrix. It runs
// in parallel, and panics if the stack does not fit x.
func (s Stack) Apply(x blas.Matrix) blas.Matrix {
	dst := blas.New(x.Rows, s.Width(x.Cols))
	s.ApplyTo(dst, x)
	return dst
}

// ApplyTo is Apply into dst, which does not overlap x.
func (s Stack) ApplyTo(dst, x blas.Matrix) {
	width := x.Cols
	for i := range s {
		if err := s[i].checkShape(width); err != nil {
			panic("model: " + err.Error())
		}
		width = s[i : i+1].Width(width)
	}
	b := newRunner().start(dst, x)
	b.run(newCompiler().compile(Path{Width: x.Cols, Trunk: s}, nil, false), nil)
}

// freeList hands out the most recently returned item, which is still in cache.
// Unlike a sync.Pool it keeps its items, so warm calls never allocate.
type freeList[T any] struct {
	mutex sync.Mutex
	items []*T
}

func (f *freeList[T]) get(create func() *T) *T {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.items) == 0 {
		return create()
	}
	item := f.items[len(f.items)-1]
	f.items = f.items[:len(f.items)-1]
	return item
}

func (f *freeList[T]) put(item *T) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.items = append(f.items, item)
}

// runner holds the memory that concurrent calls share. A workspace is held for
// one block at a time, and there are no more of them than processors.
type runner struct {
	busy       chan struct{}
	workspaces freeList[workspace]
	batches    freeList[batch]
}

func newRunner() *runner { return &runner{busy: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// batch is the state of one call.
type batch struct {
	runner *runner
	dst, x blas.Matrix

	program   *program
	rows      []int // the rows that the program runs on; nil for all
	blockRows int
	task      func(block int)

	mutex sync.Mutex
	bad   int // the first row that was not finite, or the number of rows

	// These serve calls that sort their rows by view.
	scores        blas.Scratch
	views, picked []int
}

func (r *runner) start(dst, x blas.Matrix) *batch {
	b := r.batches.get(func() *batch {
		b := &batch{runner: r}
		b.task = b.runBlock
		return b
	})
	b.dst, b.x, b.bad = dst, x, x.Rows
	return b
}

// finish ends the call and returns its error.
func (b *batch) finish() (err error) {
	if b.bad < b.x.Rows {
		err = &RowError{Row: b.bad}
	}
	b.dst, b.x = blas.Matrix{}, blas.Matrix{}
	b.runner.batches.put(b)
	return err
}

// run applies p to the given rows, which ascend, or to all rows if they are nil.
func (b *batch) run(p *program, rows []int) {
	if b.dst.Rows != b.x.Rows || b.dst.Cols != p.width {
		panic("model: the destination has the wrong shape")
	}
	count := b.x.Rows
	if rows != nil {
		count = len(rows)
	}
	b.program, b.rows, b.blockRows = p, rows, blockRows(count, p.widest)
	pool.Run(ints.CeilDiv(count, b.blockRows), b.task)
}

// blockRows returns how many rows go through a program together: enough to
// repay reading the weights, and few enough to stay in cache and to give
// threads equal shares.
func blockRows(rows, widest int) int {
	const (
		usual       = 60 // whole tiles on every tier
		blockValues = 2 << 20
	)
	limit := min(usual, max(blockValues/max(widest, 1), 1))
	if rows >= 8*limit {
		return limit
	}
	blocks := 2 * max(ints.CeilDiv(rows, 2*limit), 1)
	return min(limit, max(ints.CeilDiv(rows, 4*blocks), 1)*4)
}

func (b *batch) runBlock(block int) {
	r := b.runner
	r.busy <- struct{}{}
	w := r.workspaces.get(newWorkspace)
	defer func() {
		// The workspace must not keep the caller's rows alive.
		w.few.dst, w.few.x = blas.Matrix{}, blas.Matrix{}
		r.workspaces.put(w)
		<-r.busy
	}()

	start := block * b.blockRows
	if b.rows == nil {
		end := min(start+b.blockRows, b.x.Rows)
		w.runProgram(b.program, b.dst.RowRange(start, end), b.x.RowRange(start, end))
		if start+w.bad < end {
			b.reject(start + w.bad)
		}
		return
	}
	rows := b.rows[start:min(start+b.blockRows, len(b.rows))]
	dst, x := w.output.Matrix(len(rows), b.dst.Cols), w.input.Matrix(len(rows), b.x.Cols)
	for i, row := range rows {
		copy(x.Row(i), b.x.Row(row))
	}
	w.runProgram(b.program, dst, x)
	for i, row := range rows {
		copy(b.dst.Row(row), dst.Row(i))
	}
	if w.bad < len(rows) {
		b.reject(rows[w.bad])
	}
}

func (b *batch) reject(row int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.bad = min(b.bad, row)
}
