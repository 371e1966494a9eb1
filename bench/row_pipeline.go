package main

import (
	"context"
	"slices"
)

// pipeline counts the flights from a topic to an output topic, exactly once, beside Kafka Streams and Flink.
func pipeline(f format, cpuGoal, memoryGoal float64) func(context.Context, *lab) ([]line, error) {
	return func(ctx context.Context, l *lab) ([]line, error) {
		w, err := l.flightWorkload(f)
		if err != nil {
			return nil, err
		}
		t, err := l.load(ctx, w)
		if err != nil {
			return nil, err
		}
		sides := []side{l.running(ctx, t)}
		if !l.quick {
			for _, peer := range slices.Concat(fastPeers, smallPeers) {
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
		title := "pipeline, " + f.title
		split := min(1+len(fastPeers), len(results))
		fast, small := results[:split], slices.Concat(results[:1], results[split:])
		return []line{
			cpuPerRecord.versus(title+", large heaps", fast, cpuGoal), memory.versus(title+", large heaps", fast, 0),
			cpuPerRecord.versus(title+", small heaps", small, cpuGoal), memory.versus(title+", small heaps", small, memoryGoal),
		}, nil
	}
}
