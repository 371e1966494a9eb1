package tick

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
)

// Flush is what the counter of one partition sends the decider at once.
type Flush struct {
	Counted time.Time // the counter's wall time, rounded down to a flush interval so that partitions agree
	AtEnd   bool      // the partition held nothing more at that time
	Lag     int64
	// Before is the number of messages that the partition's earlier flushes covered.
	// It lets the decider skip what it has weighed, and notice what it never got.
	Before  int64
	Entries []Entry
	// Awaited names the stalled partitions that a join waits for.
	Awaited []string
}

// Entry is the encoded tally of one slice, or a run of lost records.
type Entry struct {
	Consumed int64 // messages
	From, To time.Time
	Tally    []byte
	Lost     schemas.LossCause
}

// Code writes or reads the flush.
func (f *Flush) Code(c *wire.Codec) {
	c.Time(&f.Counted)
	c.Bool(&f.AtEnd)
	c.Ints(&f.Lag, &f.Before)
	wire.Slice(c, &f.Entries, func(c *wire.Codec, e *Entry) {
		c.Ints(&e.Consumed)
		c.Time(&e.From)
		c.Time(&e.To)
		c.Nested(&e.Tally)
		wire.Text(c, &e.Lost)
	})
	if c.Since(wire.Guarded) {
		wire.Slice(c, &f.Awaited, wire.Text)
	}
}

// FlushInterval is how often counters flush, given the length of a tick.
func FlushInterval(tick time.Duration) time.Duration { return min(tick, time.Second) }
