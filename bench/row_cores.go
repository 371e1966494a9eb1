package main

import (
	"context"
	"fmt"
	"runtime"
)

// cores works through a backlog on one core and on two.
func cores(ctx context.Context, l *lab) ([]line, error) {
	w, err := l.flightWorkload(avroFormat)
	if err != nil {
		return nil, err
	}
	path, err := l.writeCSV(w.table, w.records)
	if err != nil {
		return nil, err
	}
	one, two := []string{"taskset", "--cpu-list", "0"}, []string{"taskset", "--cpu-list", "0,1"}
	titles := []string{"file"}
	sides := []side{l.checking(ctx, w, path, one...), l.checking(ctx, w, path, two...)}
	for _, w.partitions = range []int{4, 1} {
		t, err := l.load(ctx, w)
		if err != nil {
			return nil, err
		}
		titles = append(titles, fmt.Sprintf("%d-partition topic", w.partitions))
		sides = append(sides, l.running(ctx, t, one...), lessBroker(l.running(ctx, t, two...), t.broker))
	}
	results, err := l.race(sides...)
	if err != nil {
		return nil, err
	}
	var lines []line
	for i, title := range titles {
		onOne, onTwo := results[2*i], results[2*i+1]
		speedup := wallPerRecord.median(onOne) / wallPerRecord.median(onTwo)
		change := wallPerRecord.change("1 → 2 cores, "+title, onOne, onTwo)
		change.ratio, change.goal = times(speedup), verdict("1.7×", speedup >= 1.7)
		lines = append(lines, change)
	}
	return lines, nil
}

// lessBroker sets aside the broker's share of two cores, on a machine that has no third for it.
func lessBroker(s side, b *broker) side {
	if runtime.NumCPU() > 2 {
		return s
	}
	return side{s.name, func() (sample, error) {
		before := cpuTime(b.pid)
		run, err := s.run()
		// The broker's time includes creating the monitor's topics, so the floor keeps the share from being overstated.
		run.Wall = max(run.Wall-(cpuTime(b.pid)-before)/2, min(run.Wall, run.CPU/2))
		return run, err
	}}
}
