package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollections lets the heap grow by less than the usual 100% between collections. Most of it is buffers and flat
// arrays, which last and cost nothing to mark, so the room for garbage follows only the part that holds pointers.
// A GOGC in the environment is left alone.
func paceCollections() {
	const roomPerScanned, mostRoom, leastPercent = 3, 64 << 20, 25
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	if live := heap[0].Value.Uint64(); live > 0 {
		room := min(roomPerScanned*heap[1].Value.Uint64(), mostRoom)
		debug.SetGCPercent(int(min(max(100*room/live, leastPercent), 100)))
	}
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollections() }, struct{}{}) // after the next collection
}
