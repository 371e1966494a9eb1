package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"slices"
	"time"
)

// A tally is how the records count for one rule and group.
type tally struct {
	Proved     int `json:"proved"`
	Refuted    int `json:"refuted"`
	Unknown    int `json:"unknown"`
	OutOfScope int `json:"out_of_scope"`
}

func (t tally) records() int { return t.Proved + t.Refuted + t.Unknown + t.OutOfScope }

// counts are keyed "rule", or "rule/group".
type counts map[string]tally

// A sample is one run of one side. A script reports its own as JSON, with times in nanoseconds.
type sample struct {
	CPU     time.Duration `json:"cpu"`
	Wall    time.Duration `json:"wall"`
	Memory  int64         `json:"-"` // peak resident bytes
	Records int           `json:"records"`
	Counts  counts        `json:"counts"`
}

// A side is one program that does a row's job.
type side struct {
	name string
	run  func() (sample, error)
}

// A result is all the runs of one side.
type result struct {
	name    string
	samples []sample
}

// alternate runs the sides in turn, so that a busy moment on the machine falls on all of them.
func (l *lab) alternate(sides ...side) ([]result, error) {
	results := make([]result, len(sides))
	for range l.runs {
		for i, side := range sides {
			s, err := side.run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", side.name, err)
			}
			log.Printf("%s: CPU %.2f s, wall %.2f s, %d MB", side.name, s.CPU.Seconds(), s.Wall.Seconds(), s.Memory/1e6)
			results[i] = result{side.name, append(results[i].samples, s)}
		}
	}
	return results, nil
}

// race is alternate for sides that must agree on every count in every run.
func (l *lab) race(sides ...side) ([]result, error) {
	results, err := l.alternate(sides...)
	if err != nil {
		return nil, err
	}
	return results, agree(results)
}

func agree(results []result) error {
	first := results[0]
	want := first.samples[0].Counts
	if len(want) == 0 {
		return fmt.Errorf("%s counted nothing", first.name)
	}
	for _, r := range results {
		for _, s := range r.samples {
			for _, key := range append(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(s.Counts))...) {
				if s.Counts[key] != want[key] {
					return fmt.Errorf("counts differ for %s: %s has %+v, %s has %+v", key, first.name, want[key], r.name, s.Counts[key])
				}
			}
		}
	}
	return nil
}

// script is a peer in Python that prints its own sample, so that starting the interpreter is left out of its time.
func (l *lab) script(ctx context.Context, name string, arguments ...string) side {
	return side{name, func() (sample, error) {
		python, err := l.python()
		if err != nil {
			return sample{}, err
		}
		s, printed, err := runToEnd(ctx, []int{0}, append([]string{python}, arguments...)...)
		if err != nil {
			return sample{}, err
		}
		err = json.Unmarshal(printed, &s)
		return s, err
	}}
}
