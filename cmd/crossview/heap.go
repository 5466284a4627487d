package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// collectEagerly keeps garbage to about 64 MB, or a twentieth of a very large heap,
// where Go would let the heap double. That costs little, since matrices hold no
// pointers. It yields to GOGC, and returns its undoing.
func collectEagerly() (restore func()) {
	const headroom, least, most = 64 << 20, 5, 100 // bytes, and percent of the live heap
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	stop := make(chan struct{})
	go func() {
		live, ticks := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, time.Tick(25*time.Millisecond)
		for percent := most; ; {
			select {
			case <-stop:
				return
			case <-ticks:
			}
			metrics.Read(live)
			if wanted := int(max(least, min(most, 100*headroom/(1+live[0].Value.Uint64())))); wanted != percent {
				percent = wanted
				debug.SetGCPercent(percent)
			}
		}
	}()
	return func() {
		stop <- struct{}{}
		debug.SetGCPercent(most)
	}
}
