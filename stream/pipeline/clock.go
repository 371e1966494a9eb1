package pipeline

import (
	"math"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// noTime stands for a record with no event time, and for the slice of a clock that has seen none.
const noTime = math.MinInt64

// clock tells which slice of event time a source is in: that of the median of its last few records. So one wild
// timestamp neither moves nor freezes it, and no record is too late to count.
type clock struct {
	width  int64 // of a slice, in milliseconds
	recent []int64
	slice  int64 // as the millisecond at which it starts
	steady int   // how many records in a row have been in the slice
}

const clockRecords = 15

func newClock(tick time.Duration) clock {
	return clock{width: max(tick.Milliseconds(), 1), slice: noTime}
}

// assign replaces the time of each record, in milliseconds, with the slice that it counts in.
func (c *clock) assign(times []int64) {
	for i, t := range times {
		if t != noTime && (c.steady < clockRecords || uint64(t-c.slice) >= uint64(c.width)) {
			c.observe(t)
		} else if t == noTime && len(c.recent) > 0 {
			c.observe(c.recent[len(c.recent)-1])
		}
		times[i] = c.slice
	}
}

func (c *clock) observe(t int64) {
	own := t - (t%c.width+c.width)%c.width
	if len(c.recent) == clockRecords {
		c.recent = c.recent[:copy(c.recent, c.recent[1:])]
	}
	c.recent = append(c.recent, own)
	if own == c.slice {
		c.steady++
		return
	}
	c.steady = 0
	var buffer [clockRecords]int64
	sorted := buffer[:copy(buffer[:], c.recent)]
	slices.Sort(sorted)
	c.slice = sorted[(len(sorted)-1)/2]
}

func (c *clock) bounds(slice int64) operators.Slice {
	if slice == noTime {
		return operators.Slice{}
	}
	return operators.Slice{From: time.UnixMilli(slice).UTC(), To: time.UnixMilli(slice + c.width).UTC()}
}

// code keeps only the records, so that a change of `tick` carries over.
func (c *clock) code(w *wire.Codec) {
	recent := c.recent
	wire.Slice(w, &recent, wire.Int)
	if w.Reading() {
		c.assign(recent)
	}
}
