package main

import "context"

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
			for _, peer := range jvmPeers {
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
		return []line{cpuPerRecord.versus(title, results, cpuGoal), memory.versus(title, results, memoryGoal)}, nil
	}
}
