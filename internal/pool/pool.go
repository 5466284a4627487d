// Package pool runs short parallel loops on one persistent set of goroutines.
//
// A result is the same for every thread count as long as the caller cuts its
// work into tasks by the shape of the problem alone and combines the tasks'
// results in task order.
package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crossview-ml/crossview/internal/ints"
)

// patience is how long an idle helper polls before it sleeps. Waking a thread
// takes as long as a whole small loop, and loops come in quick succession.
const patience = 300 * time.Microsecond

var threadLimit atomic.Int64

// SetThreads limits every later loop to n threads; 0 follows GOMAXPROCS.
func SetThreads(n int) { threadLimit.Store(int64(n)) }

// Threads returns the most threads that a loop may use.
func Threads() int {
	procs := runtime.GOMAXPROCS(0)
	if limit := int(threadLimit.Load()); limit > 0 {
		return min(limit, procs)
	}
	return procs
}

// Run calls job for every task from 0 to tasks-1, starting them in that order,
// and returns when all have finished. It allocates nothing, though a closure
// made for the call does: hot paths bind theirs once.
func Run(tasks int, job func(task int)) {
	run(Threads(), loop{tasks: tasks, shares: 1, job: job})
}

// RunWorkers is Run for jobs that need scratch space. It tells each call which
// worker, below workers, it runs on; a worker runs one call at a time.
func RunWorkers(workers, tasks int, job func(worker, task int)) {
	run(min(workers, Threads()), loop{tasks: tasks, shares: 1, workerJob: job})
}

// RunShares is RunWorkers for a series of passes over data that fits the cores'
// own caches. Each worker starts on its own share of the tasks, and so meets the
// data that it left in the last pass. It then helps with the other shares.
func RunShares(workers, tasks int, job func(worker, task int)) {
	workers = min(workers, Threads(), tasks)
	run(workers, loop{tasks: tasks, shares: workers, workerJob: job})
}

// Ranges cuts 0..n-1 into runs of at most size, and calls job on each as Run does.
func Ranges(n, size int, job func(start, end int)) {
	Run(ints.CeilDiv(n, size), func(task int) { job(task*size, min(n, (task+1)*size)) })
}

type loop struct {
	tasks, shares int
	job           func(task int)
	workerJob     func(worker, task int)
}

func (l *loop) call(worker, task int) {
	if l.job != nil {
		l.job(task)
	} else {
		l.workerJob(worker, task)
	}
}

// team is the one loop that runs in parallel. A loop that starts meanwhile,
// inside it or beside it, runs on its caller alone until the team is free, so
// threads never multiply.
var team struct {
	sync.Mutex
	loop    loop
	shares  []share
	helpers []*helper
}

// share is a run of tasks, which workers take in order.
type share struct {
	next atomic.Int64
	end  int
	_    [64]byte // keeps shares on separate cache lines
}

func run(workers int, l loop) {
	for task := range l.tasks {
		if rest := min(workers, l.tasks-task); rest > 1 && team.TryLock() {
			lead(rest, l, task)
			return
		}
		l.call(0, task)
	}
}

// lead runs a loop's tasks from first on with the team, which the caller has locked.
func lead(workers int, l loop, first int) {
	team.loop = l
	if len(team.shares) < l.shares {
		team.shares = make([]share, l.shares)
	}
	for i := range l.shares {
		team.shares[i].next.Store(int64(first + (l.tasks-first)*i/l.shares))
		team.shares[i].end = first + (l.tasks-first)*(i+1)/l.shares
	}
	for len(team.helpers) < workers-1 {
		h := &helper{wake: make(chan struct{}, 1), done: make(chan struct{}, 1)}
		team.helpers = append(team.helpers, h)
		go h.serve(len(team.helpers))
	}
	invited := team.helpers[:workers-1]
	defer finish(invited)
	for _, h := range invited {
		if h.state.Swap(wanted) == asleep {
			h.wake <- struct{}{}
		}
	}
	drain(0)
}

func drain(worker int) {
	for i := range team.loop.shares {
		s := &team.shares[(worker+i)%team.loop.shares]
		// Reading first spares a finished share's cache line a write from every worker.
		for int(s.next.Load()) < s.end {
			if task := int(s.next.Add(1)) - 1; task < s.end {
				team.loop.call(worker, task)
			}
		}
	}
}

// finish waits only for the helpers that have joined in, so a small loop never
// waits for a thread to wake.
func finish(invited []*helper) {
	for _, h := range invited {
		if h.state.CompareAndSwap(wanted, idle) {
			continue
		}
		if !h.waitWhile(working) && h.state.CompareAndSwap(working, awaited) {
			<-h.done
		}
	}
	team.loop = loop{}
	team.Unlock()
}

// The states of a helper.
const (
	idle int32 = iota
	asleep
	wanted
	working
	awaited // working, while the loop's caller sleeps
)

type helper struct {
	state      atomic.Int32
	wake, done chan struct{}
	_          [64]byte // keeps helpers' states on separate cache lines
}

func (h *helper) serve(worker int) {
	for {
		if !h.waitWhile(idle) && h.state.CompareAndSwap(idle, asleep) {
			<-h.wake
		}
		if h.state.CompareAndSwap(wanted, working) {
			drain(worker)
			if h.state.Swap(idle) == awaited {
				h.done <- struct{}{}
			}
		}
	}
}

// waitWhile polls for a short time and reports whether h left the given state.
func (h *helper) waitWhile(state int32) bool {
	for start := time.Now(); time.Since(start) < patience; runtime.Gosched() {
		for range 4096 {
			if h.state.Load() != state {
				return true
			}
		}
	}
	return false
}
