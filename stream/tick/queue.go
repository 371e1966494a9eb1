package tick

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// queueBytes bounds the tallies of one partition that the decider holds. Beyond it they wait in their topic.
const queueBytes = 2 << 20

// ErrRecounted reports tallies of records that were already weighed.
var ErrRecounted = errors.New("the stored positions are behind the stored state, as if one internal topic was deleted; " +
	"delete them all, or give the monitor a new name, to start afresh")

// Name spells a partition as topic/index.
func Name(partition operators.Source) string {
	return fmt.Sprintf("%s/%d", partition.Name, partition.Partition)
}

// Checkpoint is how far the tallies of one partition have been weighed.
type Checkpoint struct {
	Offset  int64 // of the first flush that is not wholly weighed
	Weighed int64 // messages

	behind  time.Duration // how far its timestamps run behind those of the foremost partition
	removed bool          // its topic has left the rules file
	// From when its topic is added until it has caught up, its slices up to backfillTo are counted and not judged.
	added, backfillTo time.Time
}

func codeCheckpoint(c *wire.Codec, p *Checkpoint) {
	c.Ints(&p.Offset, &p.Weighed)
	if !c.Since(wire.Guarded) {
		return
	}
	backfills := !p.added.IsZero()
	wire.Int(c, &p.behind)
	c.Bool(&p.removed)
	c.Bool(&backfills)
	if backfills {
		c.Time(&p.added)
		c.Time(&p.backfillTo)
	}
}

// Queue holds the tallies of one partition until their slice can be weighed.
type Queue struct {
	Source operators.Source
	merger *Merger
	at     Checkpoint

	entries  []queued
	bytes    int
	received int64 // messages, up to the end of the queue
	next     int64 // the offset after the last flush
	resumed  bool
	taken    time.Time        // the slice that it gave to the tick at hand, if that arrived as it happened
	lags     [3]time.Duration // of the last such slices
	early    *Flush           // a report of the end that has overtaken the flushes before it

	lag     int64
	awaited []string
	counted time.Time // the counter's time when it last looked at the partition
	endAt   time.Time // and when it was last at the end
	heard   time.Time // the decider's time when the counter last got on, or was at the end
}

type queued struct {
	Entry
	offset int64 // of its flush
	// Its records reached the partition between these wall times.
	after, counted time.Time
	due            time.Time // the end of its slice, moved by as much as its partition runs behind
	timely         bool      // its flush reached the end of the partition, and had no backlog of slices
	backfill       bool
}

func (e *queued) size() int {
	const overhead = 200
	return len(e.Tally) + overhead
}

// Full reports whether the queue should be given no more for now.
func (q *Queue) Full() bool { return q.bytes >= queueBytes }

// Waiting is the number of messages whose tallies are queued.
func (q *Queue) Waiting() int64 { return q.received - q.at.Weighed }

// MovedOn reports whether the queue holds more than its first slice.
func (q *Queue) MovedOn() bool {
	return len(q.entries) > 0 && !q.entries[0].To.Equal(q.entries[len(q.entries)-1].To)
}

// Rewind says, before any flush is received, that the log is a new one, of which nothing has been weighed.
func (q *Queue) Rewind() { q.at.Offset, q.next, q.resumed = 0, 0, true }

// Receive queues a flush that lies between two offsets of its log.
func (q *Queue) Receive(f *Flush, offset, next int64, now time.Time) error {
	// Only the flush at which the decider left off can be partly weighed.
	partlyWeighed := !q.resumed && offset == q.at.Offset
	q.next, q.resumed = next, true
	arrived := queued{offset: offset, after: q.endAt, counted: f.Counted}
	switch {
	case f.Before > q.received:
		arrived.Entry = Entry{Lost: schemas.TalliesExpired, Consumed: f.Before - q.received}
		q.push(arrived)
	case f.Before < q.received && len(f.Entries) == 0:
		return nil // A former owner's "still at the end", which came late.
	case f.Before < q.received && !partlyWeighed:
		return fmt.Errorf("partition %s: %w", Name(q.Source), ErrRecounted)
	}
	covered := f.Before
	for _, e := range f.Entries {
		covered += e.Consumed
		if covered > q.received {
			arrived.Entry, arrived.timely = e, f.AtEnd && len(f.Entries) <= 2
			arrived.backfill = q.catchingUp() && !e.To.After(q.at.backfillTo)
			q.push(arrived)
		}
	}
	q.awaited = f.Awaited
	q.hear(f, now)
	if early := q.early; early != nil {
		q.early = nil
		q.ReceiveEnd(early.Before, early.Counted, now)
	}
	return nil
}

// ReceiveEnd takes the word, sent apart from the flushes, that after so many messages the partition was still at its end.
func (q *Queue) ReceiveEnd(messages int64, counted, now time.Time) {
	switch report := (Flush{Counted: counted, AtEnd: true, Lag: q.lag, Before: messages}); {
	case messages > q.received:
		q.early = new(report)
	case messages == q.received:
		q.hear(&report, now)
	}
}

func (q *Queue) hear(f *Flush, now time.Time) {
	if f.AtEnd || len(f.Entries) > 0 || f.Lag < q.lag {
		q.heard = now
	}
	q.merger.noteGap(q.counted, f.Counted)
	q.lag, q.counted = f.Lag, later(q.counted, f.Counted)
	if f.AtEnd {
		q.endAt = later(q.endAt, f.Counted)
	}
}

// learnLag takes the latest slice of a tick that has been summed. It takes several in a row to show a partition behind.
func (q *Queue) learnLag(foremost time.Time) {
	if !q.taken.IsZero() {
		q.lags = [...]time.Duration{q.lags[1], q.lags[2], foremost.Sub(q.taken)}
		q.at.behind, q.taken = slices.Min(q.lags[:]), time.Time{}
	}
}

// horizon is the wall time before which all that reached the partition has been weighed.
func (q *Queue) horizon() time.Time {
	if len(q.entries) > 0 && q.entries[0].counted.Before(q.endAt) {
		return q.entries[0].counted
	}
	return q.endAt
}

func (q *Queue) catchingUp() bool { return q.endAt.Before(q.at.added) }

// Push queues an entry of a finite input, which has no wall time.
func (q *Queue) Push(e Entry) { q.push(queued{Entry: e}) }

func (q *Queue) push(e queued) {
	if !e.To.IsZero() {
		e.due = e.To.Add(q.at.behind)
	}
	// A slice that the clock left by going back came from wild timestamps. It would block the queue, so it joins this one.
	if last := len(q.entries) - 1; last >= 0 && !e.To.IsZero() && e.To.Before(q.entries[last].To) {
		for wild := q.entries[last].To; last >= 0 && q.entries[last].To.Equal(wild); last-- {
			q.entries[last].From, q.entries[last].To, q.entries[last].due = e.From, e.To, e.due
		}
	}
	q.entries, q.bytes, q.received = append(q.entries, e), q.bytes+e.size(), q.received+e.Consumed
}

func (q *Queue) pop() queued {
	e := q.entries[0]
	q.taken = time.Time{}
	if e.timely {
		q.taken = e.To
	}
	q.entries[0], q.entries = queued{}, q.entries[1:]
	q.bytes, q.at.Weighed = q.bytes-e.size(), q.at.Weighed+e.Consumed
	return e
}

// Checkpoint returns where a new decider would go on.
func (q *Queue) Checkpoint() Checkpoint {
	at := q.at
	at.Offset = q.next
	if len(q.entries) > 0 {
		at.Offset = q.entries[0].offset
	}
	if !q.catchingUp() && (len(q.entries) == 0 || !q.entries[0].after.Before(at.added)) {
		at.added, at.backfillTo = time.Time{}, time.Time{}
	}
	return at
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
