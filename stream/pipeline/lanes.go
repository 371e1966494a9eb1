package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// laneBytes bounds the tallies of one partition that the decider holds. Beyond it they wait in Kafka.
const laneBytes = 2 << 20

// errRecounted reports tallies of records that were already weighed.
var errRecounted = errors.New("the stored positions are behind the stored state, as if one internal topic was deleted; " +
	"delete them all, or give the monitor a new name, to start afresh")

// lane queues the tallies of one input partition until their slice can be weighed.
type lane struct {
	input kafka.Partition
	place place // stored

	queue    []queued
	bytes    int
	received int64 // messages, up to the end of the queue
	next     int64 // the offset after the last flush
	resumed  bool
	endAt    time.Time // the counter's time when it was last at the end
	lag      int64
	heard    time.Time // the decider's time when the counter last got on, or was at the end
}

// place is how far the decider has weighed a lane.
type place struct {
	offset  int64 // of the first flush that is not wholly weighed
	weighed int64 // messages
}

func codePlace(c *wire.Codec, p *place) { c.Ints(&p.offset, &p.weighed) }

type queued struct {
	entry
	counted time.Time
	offset  int64 // of its flush
}

func (q *queued) size() int {
	const overhead = 150
	return len(q.tally) + overhead
}

func newLane(input kafka.Partition, at place, now time.Time) *lane {
	return &lane{input: input, place: at, received: at.weighed, next: at.offset, heard: now}
}

func laneName(input kafka.Partition) string { return fmt.Sprintf("%s/%d", input.Topic, input.Index) }

func (l *lane) full() bool { return l.bytes >= laneBytes }

// receive queues a flush that lies between two offsets of the tallies topic.
func (l *lane) receive(f *flush, offset, next int64, now time.Time) error {
	if l.next = next; f.atEnd || len(f.entries) > 0 || f.lag < l.lag {
		l.heard = now
	}
	// Only the flush at which the decider left off can be partly weighed.
	partlyWeighed := !l.resumed && offset == l.place.offset
	l.resumed = true
	switch {
	case f.before > l.received:
		l.push(queued{entry{lost: schemas.TalliesExpired, consumed: f.before - l.received}, f.counted, offset})
	case f.before < l.received && len(f.entries) == 0:
		return nil // A former owner's "still at the end", which came late.
	case f.before < l.received && !partlyWeighed:
		return fmt.Errorf("partition %s: %w", laneName(l.input), errRecounted)
	}
	covered := f.before
	for _, e := range f.entries {
		if covered += e.consumed; covered > l.received {
			l.push(queued{e, f.counted, offset})
		}
	}
	if l.lag = f.lag; f.atEnd {
		l.endAt = f.counted
	}
	return nil
}

func (l *lane) push(q queued) {
	// A slice that the clock left by going back came from wild timestamps. It would block the lane, so it joins this one.
	if last := len(l.queue) - 1; last >= 0 && !q.to.IsZero() && q.to.Before(l.queue[last].to) {
		for wild := l.queue[last].to; last >= 0 && l.queue[last].to.Equal(wild); last-- {
			l.queue[last].from, l.queue[last].to = q.from, q.to
		}
	}
	l.queue, l.bytes, l.received = append(l.queue, q), l.bytes+q.size(), l.received+q.consumed
}

// run is the number of entries at the head of the queue that belong to the slice with the given end.
func (l *lane) run(slice time.Time) int {
	n := 0
	for n < len(l.queue) && l.queue[n].to.Equal(slice) {
		n++
	}
	return n
}

// take removes the entries of a slice from the head of the queue.
func (l *lane) take(slice time.Time, visit func(queued) error) error {
	for range l.run(slice) {
		q := l.queue[0]
		l.queue[0], l.queue = queued{}, l.queue[1:]
		l.bytes, l.place.weighed = l.bytes-q.size(), l.place.weighed+q.consumed
		if err := visit(q); err != nil {
			return err
		}
	}
	return nil
}

// stored returns the place from which a new decider would go on.
func (l *lane) stored() place {
	if len(l.queue) > 0 {
		return place{l.queue[0].offset, l.place.weighed}
	}
	return place{l.next, l.place.weighed}
}

// lanes is every input partition. Weighing them one at a time would give alarms about a partition, not the topic.
type lanes []*lane

// next returns the end of the earliest slice, if every partition has had its say about it. Entries that have no time,
// such as losses, come first and wait for nothing.
func (ls lanes) next(tick, beat time.Duration) (slice time.Time, ready bool) {
	for _, l := range ls {
		if len(l.queue) > 0 && (!ready || l.queue[0].to.Before(slice)) {
			slice, ready = l.queue[0].to, true
		}
	}
	if !ready || slice.IsZero() {
		return slice, ready
	}
	// The slice is over once any partition has moved on from it, or once it has been open until its end in wall time:
	// for at least a beat, and at most a tick.
	var over time.Time
	notAfter := func(t time.Time) {
		if over.IsZero() || t.Before(over) {
			over = t
		}
	}
	for _, l := range ls {
		n := l.run(slice)
		if n > 0 {
			opened := l.queue[0].counted
			notAfter(opened.Add(min(max(slice.Sub(opened), beat), tick)))
		}
		if n < len(l.queue) {
			notAfter(l.queue[n].counted)
		}
	}
	for _, l := range ls {
		n := l.run(slice)
		movedOn := n < len(l.queue)
		standsStill := l.full() || n > 0 && l.queue[n-1].counted.Sub(l.queue[0].counted) >= 2*tick
		if !movedOn && !standsStill && l.endAt.Before(over) {
			return slice, false
		}
	}
	return slice, true
}

// sum takes the slice with the given end from every lane.
func (ls lanes) sum(m *monitor.Monitor, end time.Time, lose func(schemas.Lost, time.Time)) (slice operators.Slice, sum *monitor.Tally, err error) {
	sum = &monitor.Tally{}
	for _, l := range ls {
		err := l.take(end, func(q queued) error {
			if q.lost != "" {
				lose(schemas.Lost{Topic: l.input.Topic, Partition: l.input.Index, Records: q.consumed, Cause: q.lost}, q.counted)
				return nil
			}
			tally, err := m.Decode(q.tally)
			if err != nil {
				return fmt.Errorf("tallies of %s at offset %d: %w", laneName(l.input), q.offset, err)
			}
			sum.Merge(tally)
			if slice.From, slice.To = q.from, q.to; q.counted.After(slice.Counted) {
				slice.Counted = q.counted
			}
			return nil
		})
		if err != nil {
			return slice, nil, err
		}
	}
	return slice, sum, nil
}

// backlogged reports whether tallies wait in Kafka for the decider.
func (ls lanes) backlogged() bool { return slices.ContainsFunc(ls, (*lane).full) }

// horizon is the wall time before which everything that arrived has been weighed. It is zero if there is none yet.
func (ls lanes) horizon() time.Time {
	horizon := ls[0].endAt
	for _, l := range ls {
		if l.endAt.Before(horizon) {
			horizon = l.endAt
		}
		if len(l.queue) > 0 && l.queue[0].counted.Before(horizon) {
			horizon = l.queue[0].counted
		}
	}
	return horizon
}

// progress counts as stalled the partitions that have been silent since the given time.
func (ls lanes) progress(now, silentSince time.Time) schemas.Progress {
	p := schemas.Progress{UpdatedAt: now.UTC().Truncate(time.Millisecond), Stalled: []string{}}
	for _, l := range ls {
		p.Lag += l.lag + l.received - l.place.weighed
		if !l.full() && l.heard.Before(silentSince) {
			p.Stalled = append(p.Stalled, laneName(l.input))
		}
	}
	return p
}
