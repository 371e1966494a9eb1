package monitor

import (
	"testing"
	"time"

	"pacstream/operators"
)

func TestTheStopwatchCountsOnlyTimeThatPassed(t *testing.T) {
	const year = 365 * 24 * 3600
	for _, c := range []struct {
		name string
		live bool
		// ends gives the slices that are weighed in one second of wall time, in seconds from its start.
		ends        func(second int) []int
		least, most int
	}{
		{"a backlog", true, func(s int) []int { return []int{60*s - year} }, 99*60 + 1, 99*60 + 1},
		{"a frozen clock", true, func(int) []int { return []int{-year} }, 100, 100},
		{"each slice twice", true, func(s int) []int { return []int{s / 2 * 2} }, 99, 101},
		{"skewed partitions", true, func(s int) []int { return []int{s, s - 1200, s - 600} }, 100, 100},
		{"a partition in the future", true, func(s int) []int { return []int{s, s + 70*year} }, 100, 101},
		{"late blocks in a file", false, func(s int) []int { return []int{s, s - 1200, s - 600} }, 100, 100},
		{"a file that starts in the future", false, func(s int) []int { return []int{s + 70*year*max(1-s, 0)} }, 100 - mostBehind - 1, 100},
	} {
		var watch stopwatch
		var elapsed time.Duration
		at := func(second int) time.Time { return time.Unix(int64(1_700_000_000+second), 0) }
		for second := range 100 {
			for _, end := range c.ends(second) {
				slice := operators.Slice{From: at(end - 1), To: at(end)}
				if c.live {
					slice.Counted = at(second)
				}
				elapsed = watch.advance(slice)
			}
		}
		if seconds := int(elapsed.Seconds()); seconds < c.least || seconds > c.most {
			t.Errorf("%s: %d seconds, want %d to %d", c.name, seconds, c.least, c.most)
		}
	}
}
