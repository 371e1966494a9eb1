package tick

import (
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// NoTime stands for a record with no event time, and for the slice of a clock that has seen none.
const NoTime = operators.NoTime

// Clock tells which slice of event time a source is in. A late record counts in the current slice.
//
// A later record moves the clock at once, so that records after a gap get their own time. But the move is on trial
// until the median of the last few records agrees. If the next ones come back, so does the clock, and whoever weighs
// the ticks joins the stray one to the next. So one wild timestamp neither moves nor freezes it.
type Clock struct {
	width  int64 // of a slice, in milliseconds
	recent []int64
	slice  int64 // as the millisecond at which it starts
	before int64 // the slice to return to; the same as slice once the trial is over
	steady int   // how many records in a row have been in the slice
	// doubt rises with each failed trial. While it is high only the median moves the clock, or disordered records
	// would each make a tick.
	doubt int
}

const (
	clockRecords = 15
	// Majority is how many records it takes to confirm a move of the clock.
	Majority     = clockRecords/2 + 1
	doubtRecords = 64 // that it takes to forget a failed trial
	mostDoubt    = 3 * doubtRecords
)

// NewClock returns a clock that has seen no record.
func NewClock(tick time.Duration) Clock {
	return Clock{width: max(tick.Milliseconds(), 1), slice: NoTime, before: NoTime}
}

// holds reports whether the clock is steady, and all the times are in its slice.
func (c *Clock) holds(times []int64) bool {
	slice, width := c.slice, uint64(c.width)
	return c.steady >= clockRecords && !slices.ContainsFunc(times, func(t int64) bool { return uint64(t-slice) >= width })
}

// assign replaces the time of each record, in milliseconds, with the slice that it counts in.
func (c *Clock) assign(times []int64) {
	for i, t := range times {
		if t != NoTime && (c.steady < clockRecords || uint64(t-c.slice) >= uint64(c.width)) {
			c.observe(t)
		}
		times[i] = c.slice
	}
}

func (c *Clock) observe(t int64) {
	own := t - t%c.width
	if own > t {
		own -= c.width
	}
	if len(c.recent) == clockRecords {
		c.recent = c.recent[:copy(c.recent, c.recent[1:])]
	}
	c.recent, c.doubt = append(c.recent, own), max(c.doubt-1, 0)
	if own == c.slice {
		c.steady++
		if c.steady == Majority {
			c.before = c.slice
		}
		return
	}
	c.steady = 0
	earlier, later := 0, 0
	for _, slice := range c.recent {
		earlier, later = earlier+int(uint64(slice-c.slice)>>63), later+int(uint64(c.slice-slice)>>63)
	}
	if c.slice == NoTime {
		earlier, later = 0, len(c.recent)
	}
	// Counts mostly say enough of the median, and spare disordered records a sort each.
	middle := (len(c.recent) - 1) / 2
	switch leftBehind := slices.Max(c.recent[max(len(c.recent)-Majority, 0):]) < c.slice; {
	case own > c.slice && c.doubt <= mostDoubt:
		c.before, c.slice = c.slice, own
	case leftBehind || later >= len(c.recent)-middle && len(c.recent) >= Majority:
		var buffer [clockRecords]int64
		sorted := buffer[:copy(buffer[:], c.recent)]
		slices.Sort(sorted)
		c.before, c.slice = sorted[middle], sorted[middle]
	case earlier <= middle && len(c.recent) >= Majority:
		c.before = c.slice
	case own < c.slice && own >= c.before:
		c.before, c.slice, c.doubt = own, own, c.doubt+doubtRecords
	}
}

func (c *Clock) bounds(slice int64) operators.Slice {
	if slice == NoTime {
		return operators.Slice{}
	}
	return operators.Slice{From: time.UnixMilli(slice).UTC(), To: time.UnixMilli(slice + c.width).UTC()}
}

// Code writes or reads the clock. It starts afresh if `tick` has changed.
func (c *Clock) Code(w *wire.Codec) {
	stored := *c
	w.Ints(&stored.width, &stored.slice, &stored.before)
	wire.Int(w, &stored.steady)
	wire.Int(w, &stored.doubt)
	wire.Slice(w, &stored.recent, wire.Int)
	if w.Require(len(stored.recent) <= clockRecords) && stored.width == c.width {
		*c = stored
	}
}
