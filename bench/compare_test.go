package main

import (
	"strings"
	"testing"
	"time"
)

func TestAgreeFindsAnyDifference(t *testing.T) {
	of := func(name string, runs ...counts) result {
		r := result{name: name}
		for _, c := range runs {
			r.samples = append(r.samples, sample{Counts: c})
		}
		return r
	}
	usual := counts{"a": {Proved: 2}, "b/UA": {Unknown: 1}}
	if err := agree([]result{of("ours", usual, usual), of("peer", usual)}); err != nil {
		t.Error(err)
	}
	for want, other := range map[string]counts{
		"for a":    {"a": {Proved: 1, Refuted: 1}, "b/UA": {Unknown: 1}},
		"for b/UA": {"a": {Proved: 2}},
		"for b/AA": {"a": {Proved: 2}, "b/UA": {Unknown: 1}, "b/AA": {OutOfScope: 1}},
	} {
		if err := agree([]result{of("ours", usual), of("peer", usual, other)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a difference %s", err, want)
		}
	}
	if agree([]result{of("ours", nil), of("peer", nil)}) == nil {
		t.Error("sides that counted nothing agree")
	}
}

func TestVersusTakesMediansAndTheBestPeer(t *testing.T) {
	of := func(name string, runs ...time.Duration) result {
		r := result{name: name}
		for _, cpu := range runs {
			r.samples = append(r.samples, sample{CPU: cpu, Records: 10})
		}
		return r
	}
	got := cpuPerRecord.versus("w", []result{of("ours", 9000, 100, 200), of("slow", 5000), of("fast", 700, 900)}, 5)
	if want := (line{"w", cpuPerRecord.name, "20", "slow 500, fast 80", "4.00×", "5×: missed"}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
