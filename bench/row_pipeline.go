package main

import (
	"context"
	"slices"
)

// pipeline counts a workload from a topic to an output topic, exactly once, beside Kafka Streams and Flink.
func pipeline(prepare func(*lab, format) (workload, error), f format, cpuGoal, memoryGoal float64) func(context.Context, *lab) ([]line, error) {
	return func(ctx context.Context, l *lab) ([]line, error) {
		w, err := prepare(l, f)
		if err != nil {
			return nil, err
		}
		t, err := l.load(ctx, w)
		if err != nil {
			return nil, err
		}
		sides := []side{l.running(ctx, t)}
		if !l.quick {
			peers := fastPeers
			if l.smallHeaps {
				peers = slices.Concat(fastPeers, smallPeers)
			}
			for _, peer := range peers {
				s, process, err := l.warm(ctx, peer, t)
				if err != nil {
					return nil, err
				}
				defer process.stop()
				sides = append(sides, s)
			}
		}
		results, err := l.race(sides...)
		if err != nil {
			return nil, err
		}
		title := w.name + " from Kafka, " + f.title
		split := min(1+len(fastPeers), len(results))
		fast, small := results[:split], slices.Concat(results[:1], results[split:])
		lines := []line{cpuPerRecord.versus(title, fast, cpuGoal), memory.versus(title, fast, 0)}
		if l.smallHeaps {
			lines = append(lines, cpuPerRecord.versus(title+", small heaps", small, 0), memory.versus(title+", small heaps", small, memoryGoal))
		}
		return lines, nil
	}
}
