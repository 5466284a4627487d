package pool

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnceUnderNestingAndContention(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for n := range 200 {
				counts := make([]int, n)
				Ranges(n, 7, func(start, end int) {
					Run(end-start, func(i int) { counts[start+i]++ })
				})
				for i, count := range counts {
					if count != 1 {
						t.Errorf("task %d of %d ran %d times", i, n, count)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestWorkersAreExclusiveAlsoAfterSleeping(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var busy [3]atomic.Bool
	var finished atomic.Int64
	for round := range int64(5) {
		RunWorkers(len(busy), 6, func(worker, _ int) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d ran two tasks at once", worker)
			}
			time.Sleep(time.Duration(1+2*worker) * patience)
			busy[worker].Store(false)
			finished.Add(1)
		})
		if got := finished.Load(); got != 6*(round+1) {
			t.Fatalf("%d tasks finished after round %d", got, round)
		}
		time.Sleep(3 * patience)
	}
}

func TestSharesCoverEveryTaskOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for workers := 1; workers <= 9; workers++ {
		for n := range 40 {
			counts := make([]int, n)
			RunShares(workers, n, func(_, task int) { counts[task]++ })
			if slices.ContainsFunc(counts, func(count int) bool { return count != 1 }) {
				t.Errorf("%d workers ran the tasks %v times", workers, counts)
			}
		}
	}
}

func TestALoopTakesOverTheTeamOnceItIsFree(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	met := make(chan struct{})
	team.Lock() // as another loop would
	Run(3, func(task int) {
		if task == 0 {
			team.Unlock()
			return
		}
		select { // the other two can meet only if they run side by side
		case met <- struct{}{}:
		case <-met:
		case <-time.After(time.Minute):
			t.Errorf("task %d ran alone", task)
		}
	})
}

func TestThreadsFollowGOMAXPROCSAndTheLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	defer SetThreads(0)
	for limit, want := range map[int]int{0: 3, 2: 2, 64: 3} {
		if SetThreads(limit); Threads() != want {
			t.Errorf("limit %d gives %d threads, want %d", limit, Threads(), want)
		}
	}
}
