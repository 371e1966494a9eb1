package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By how many percent the heap may grow, from Go's 4 MB, before it is first collected.
const (
	usualGrowth = 100
	// A monitor that is busy soon holds as much in buffers, so earlier collections would free nothing.
	serviceGrowth = 400
	// With this, a short input never waits for a collection.
	quickStartGrowth = 800
)

// paceCollections lets the heap grow by the given percentage until the next collection, and by less than the usual 100%
// between later ones. Most of it is buffers and flat arrays, which last and cost nothing to mark, so the room for
// garbage follows only the part that holds pointers. A GOGC in the environment is left alone.
func paceCollections(growth int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growth)
		runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollections(nextGrowth()) }, struct{}{}) // after the next collection
	}
}

func nextGrowth() int {
	const roomPerScanned, ampleRoom, leastGrowth = 3, 32 << 20, 3
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	live, scanned := max(heap[0].Value.Uint64(), 1), heap[1].Value.Uint64()
	// However little holds pointers, there is room for a fifth as much again. More than is ample goes only to many pointers.
	room := max(min(max(roomPerScanned*scanned, live/5), ampleRoom), min(live/5, scanned))
	return int(min(max((100*room+live/2)/live, leastGrowth), usualGrowth))
}
