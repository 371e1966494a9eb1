package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A line is one line of the printed table.
type line struct {
	workload, measure, ours, peers, ratio, goal string
}

// A measure is a cost: less is better.
type measure struct {
	name string
	of   func(sample) float64
}

var (
	cpuPerRecord  = measure{"CPU, ns a record", func(s sample) float64 { return float64(s.CPU) / float64(s.Records) }}
	wallPerRecord = measure{"wall, ns a record", func(s sample) float64 { return float64(s.Wall) / float64(s.Records) }}
	wallTime      = measure{"wall, ms", func(s sample) float64 { return s.Wall.Seconds() * 1e3 }}
	memory        = measure{"peak memory, MB", func(s sample) float64 { return float64(s.Memory) / 1e6 }}
)

func (m measure) median(r result) float64 {
	var values []float64
	for _, s := range r.samples {
		values = append(values, m.of(s))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// versus sets the first result, ours, against the best of the others. goal is the ratio to reach, or 0 for none.
func (m measure) versus(workload string, results []result, goal float64) line {
	ours, best := m.median(results[0]), math.Inf(1)
	l := line{workload: workload, measure: m.name, ours: figure(ours)}
	var peers []string
	for _, peer := range results[1:] {
		best = min(best, m.median(peer))
		peers = append(peers, peer.name+" "+figure(m.median(peer)))
	}
	if len(peers) > 0 {
		l.peers, l.ratio = strings.Join(peers, ", "), times(best/ours)
		if goal > 0 {
			l.goal = verdict(fmt.Sprintf("%g×", goal), best/ours >= goal)
		}
	}
	return l
}

// change shows how the cost moves from one of our results to another.
func (m measure) change(workload string, from, to result) line {
	a, b := m.median(from), m.median(to)
	return line{workload: workload, measure: m.name, ours: figure(a) + " → " + figure(b), ratio: times(b / a)}
}

func verdict(goal string, met bool) string {
	if met {
		return goal + ": met"
	}
	return goal + ": missed"
}

func figure(value float64) string {
	if value < 10 {
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

func times(ratio float64) string { return figure(ratio) + "×" }

func printTable(w io.Writer, lines []line) {
	fmt.Fprint(w, "| workload | measure | pacstream | peers | ratio | goal |\n|---|---|---|---|---|---|\n")
	for _, l := range lines {
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", l.workload, l.measure, l.ours, l.peers, l.ratio, l.goal)
	}
}
