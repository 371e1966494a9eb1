package worker

import (
	"unique"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/tick"
)

// TallyBytes is the size at which a tick's tally is passed on in parts, so that many groups do not fill memory.
const TallyBytes = 8 << 20

// result is what a worker has made of a job, up to its end or to that of an epoch.
type result struct {
	pieces []piece
	coarse monitor.Tally
	Remains
	err error
}

// piece is the part of one tick that one batch holds.
type piece struct {
	source   operators.Source
	tick     int64
	slice    operators.Slice
	consumed int64
	tally    *monitor.Tally
	encoded  []byte // in place of the tally, once nothing can be added to it
}

// Remains is what a job leaves beside its tallies.
type Remains struct {
	Outputs  []schemas.Published
	Rejected []Rejection
	Rows     []related.Rows // for the monitor's joins
	// Resume is set at the end of an epoch. More results follow once the caller has set the plans and closed it.
	Resume chan struct{}
}

// Rejection is a message that could not be decoded. It is small, since every message of every fetch may be one.
type Rejection struct {
	offset int64
	cause  unique.Handle[cause]
}

type cause struct{ kind, detail string }

// Skip says where the message is, and what is wrong with it.
func (r Rejection) Skip() decode.Skip {
	return decode.Skip{Cause: decode.Rejected, Kind: r.cause.Value().kind, Detail: r.cause.Value().detail, Offset: r.offset}
}

// Collector joins the results of jobs into ticks. Each goes to Send, encoded, or else to Weigh.
type Collector struct {
	Monitor *monitor.Monitor
	Send    func(tick.Entry)
	Weigh   func(operators.Slice, *monitor.Tally)
	// Fits, if set, says whether a tally of some size may grow further. If not, its tick is passed on in parts.
	Fits func(size int) bool

	open   *piece
	coarse monitor.Tally
}

// Collect waits for a job's next result. Jobs must be collected in the order in which they were submitted.
func (c *Collector) Collect(j *Job) (Remains, error) {
	var res result
	select {
	case res = <-j.delivered:
	case <-j.ctx.Done():
		res.err = j.ctx.Err()
	}
	for i := 0; i < len(res.pieces) && res.err == nil; i++ {
		res.err = c.add(&res.pieces[i])
	}
	c.coarse.Merge(&res.coarse)
	return res.Remains, res.err
}

func (c *Collector) add(p *piece) (err error) {
	if p.encoded != nil && c.Send == nil {
		p.tally, err = c.Monitor.Decode(p.encoded)
		if err != nil {
			return err
		}
	}
	if !c.joins(p) {
		c.CloseTick()
		c.open = p
		return nil
	}
	c.open.tally.Merge(p.tally)
	c.open.tick, c.open.slice, c.open.consumed = p.tick, p.slice, c.open.consumed+p.consumed
	return nil
}

// joins reports whether a piece belongs with the open tick: as more of it, or as the clock's return from a stray time.
// Ticks that are sent meet a tick.Queue, which sees to the second.
func (c *Collector) joins(p *piece) bool {
	switch {
	case c.open == nil || c.open.source != p.source:
		return false
	case c.open.tick == p.tick:
		return c.Fits == nil || c.Fits(c.open.tally.Size())
	}
	return c.Send == nil && p.slice.To.Before(c.open.slice.To) && c.open.tally.Records < tick.Majority
}

// Full reports whether the open tick has grown so large that it should be passed on.
func (c *Collector) Full() bool { return c.open != nil && c.open.tally.Size() >= TallyBytes }

// CloseTick passes on the open tick, though more of it may follow.
func (c *Collector) CloseTick() {
	p := c.open
	c.open = nil
	switch {
	case p == nil:
	case c.Send == nil:
		c.Weigh(p.slice, p.tally)
	default:
		if p.encoded == nil {
			p.encoded = c.Monitor.Encode(p.tally)
			p.tally.Release()
		}
		c.Send(tick.Entry{Consumed: p.consumed, From: p.slice.From, To: p.slice.To, Tally: p.encoded})
	}
}

// Flush is CloseTick, and adds to that tick what the coarse operators have counted.
func (c *Collector) Flush() {
	if c.open != nil {
		c.MoveCoarse(c.open.tally)
		c.CloseTick()
	}
}

// MoveCoarse adds to a tally what the coarse operators have counted since the last time.
func (c *Collector) MoveCoarse(to *monitor.Tally) {
	to.Merge(&c.coarse)
	c.coarse = monitor.Tally{}
}
