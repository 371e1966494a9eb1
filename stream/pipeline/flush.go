package pipeline

import (
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
)

// flush is what a counter sends the decider at once: one value in its partition of a tallies topic.
type flush struct {
	counted time.Time // the counter's wall time, rounded down to a beat so that partitions agree
	atEnd   bool      // the partition held nothing more at that time
	lag     int64
	// before is the number of messages that the partition's earlier flushes covered.
	// It lets the decider skip what it has weighed, and notice what it never got.
	before  int64
	entries []entry
}

// entry is the tally of one slice, or a run of lost records.
type entry struct {
	consumed int64
	from, to time.Time
	tally    []byte
	lost     schemas.LossCause
}

func (f *flush) code(c *wire.Codec) {
	c.Time(&f.counted)
	c.Bool(&f.atEnd)
	c.Ints(&f.lag, &f.before)
	wire.Slice(c, &f.entries, func(c *wire.Codec, e *entry) {
		c.Ints(&e.consumed)
		c.Time(&e.from)
		c.Time(&e.to)
		c.Nested(&e.tally)
		wire.Text(c, &e.lost)
	})
}

// position is how far a counter has come. It is stored in the same transaction as the flush that takes it there.
type position struct {
	bookmark
	consumed int64 // messages
	clock    clock
}

func (p *position) code(c *wire.Codec) {
	p.bookmark.code(c)
	c.Ints(&p.consumed)
	p.clock.code(c)
}
