package main

import (
	"runtime"
	"sync"
	"time"

	"github.com/crossview-ml/crossview/kernels"
)

// peakGFLOPs returns the best rate at which all threads together do float32
// multiply-adds that touch no memory.
func peakGFLOPs(tier kernels.Tier) (best float64) {
	const steps, tries = 1 << 25, 15
	threads := runtime.GOMAXPROCS(0)
	for range tries {
		flops := make([]int64, threads)
		var running sync.WaitGroup
		start := time.Now()
		for i := range flops {
			running.Go(func() { flops[i] = multiplyAdd(tier, steps) })
		}
		running.Wait()
		best = max(best, float64(flops[0])*float64(threads)/float64(time.Since(start).Nanoseconds()))
	}
	return best
}
