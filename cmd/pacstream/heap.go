package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tightenLargeHeaps lets a large heap grow by less than the usual 100% between collections. Such a heap is the state
// of many groups, which lasts, and garbage need not take as much again. A GOGC in the environment is left alone.
func tightenLargeHeaps() {
	const usualHeadroom, leastPercent = 64 << 20, 33
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*usualHeadroom/(live[0].Value.Uint64()+1), leastPercent), 100)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { tightenLargeHeaps() }, struct{}{}) // after the next collection
}
