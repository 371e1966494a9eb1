// Package tick divides input into ticks, which are slices of event time summed over all partitions.
//
// A Clock and a Cutter cut one source into slices. Their tallies reach a Merger, which queues those of each partition
// and hands a decider one summed tick after another. Nothing here does I/O, and wall time is an argument.
package tick

import (
	"fmt"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

// State is what a Merger needs stored.
type State struct {
	Checkpoints map[string]Checkpoint // by Name; also of the topics that have left the rules file, in case they return
	latest      time.Time             // the end of the last slice that was judged
}

// Code writes or reads the state.
func (s *State) Code(c *wire.Codec) {
	wire.Map(c, &s.Checkpoints, codeCheckpoint)
	if c.Since(wire.Guarded) {
		c.Time(&s.latest)
	}
}

// Merger sums the tallies of all partitions by tick. Weighing one partition at a time would give alarms about a
// partition, and not about the topic.
type Merger struct {
	Queues []*Queue

	state          State
	tick, interval time.Duration
	weighed        int64 // messages

	horizon time.Time
	gaps    []gap     // that the horizon has yet to pass
	watched time.Time // no gap starts before it
}

// gap is a stretch of wall time in which nobody looked at some partition.
type gap struct{ from, to time.Time }

// NewMerger goes on from a stored state, or from the zero one. Now is zero for a finite input.
func NewMerger(partitions []operators.Source, tick time.Duration, stored State, now time.Time) *Merger {
	m := &Merger{state: State{map[string]Checkpoint{}, stored.latest}, tick: tick, interval: FlushInterval(tick)}
	for name, at := range stored.Checkpoints {
		at.removed = true
		m.state.Checkpoints[name], m.weighed = at, m.weighed+at.Weighed
	}
	for _, partition := range partitions {
		at := stored.Checkpoints[Name(partition)]
		first, known := stored.Checkpoints[Name(operators.Source{Name: partition.Name})]
		if (!known || first.removed) && m.weighed > 0 {
			at.added, at.backfillTo = now.Truncate(m.interval), stored.latest
			if at.backfillTo.IsZero() { // as the original format has it
				at.backfillTo = now
			}
		}
		at.removed = false
		m.Queues = append(m.Queues, &Queue{
			Source: partition, merger: m, at: at, received: at.Weighed, next: at.Offset, heard: now, lags: [...]time.Duration{at.behind, at.behind, at.behind},
		})
	}
	return m
}

// WatchedUntil gives the horizon of the decider before, so that the time since does not pass for silence.
func (m *Merger) WatchedUntil(horizon time.Time) { m.watched = horizon }

// State returns what to store with the decider's state. It is valid until the next call.
func (m *Merger) State() *State {
	for _, q := range m.Queues {
		m.state.Checkpoints[Name(q.Source)] = q.Checkpoint()
	}
	return &m.state
}

// Weighed is the number of messages that the monitor has ever weighed.
func (m *Merger) Weighed() int64 { return m.weighed }

// Decider is the part of a monitor.Decider that takes ticks.
type Decider interface {
	Decide(operators.Slice, *monitor.Tally)
	Lose(schemas.Lost, time.Time)
	Stalled(from, to time.Time)
	Advance(horizon time.Time)
}

// Weigh gives the decider the next tick, if every partition has had its say about it, and reports whether it did.
func (m *Merger) Weigh(d Decider, decode func([]byte) (*monitor.Tally, error)) (bool, error) {
	next, found := m.choose()
	if !found || !m.ready(next) {
		return false, nil
	}
	slice, sum := operators.Slice{Partitions: len(m.Queues), Backfill: next.backfill}, &monitor.Tally{}
	for _, q := range m.Queues {
		for range next.length(q) {
			e := q.pop()
			m.weighed += e.Consumed
			if e.Lost != "" {
				d.Lose(schemas.Lost{Topic: q.Source.Name, Partition: q.Source.Partition, Records: e.Consumed, Cause: e.Lost}, e.counted)
				continue
			}
			tally, err := decode(e.Tally)
			if err != nil {
				return false, fmt.Errorf("tallies of %s at offset %d: %w", Name(q.Source), e.offset, err)
			}
			sum.Merge(tally)
			slice.From, slice.To, slice.Counted = later(slice.From, e.From), later(slice.To, e.To), later(slice.Counted, e.counted)
		}
	}
	for _, q := range m.Queues {
		q.learnLag(slice.To)
	}
	if !slice.Timed() { // No record has been decoded yet to set the clock.
		slice.From, slice.To = slice.Counted, slice.Counted
	} else if !next.backfill {
		m.state.latest = next.end
	}
	if sum.Consumed() > 0 {
		d.Decide(slice, sum)
	}
	return true, nil
}

// noteGap takes two times in a row at which a partition was looked at. While the brokers or the monitor were down,
// producers may have been unable to write, so that time is a stall and no evidence of silence.
func (m *Merger) noteGap(from, to time.Time) {
	from = later(from, m.watched)
	if !from.IsZero() && m.isGap(from, to) {
		m.gaps, m.watched = append(m.gaps, gap{from, to}), to
	}
}

func (m *Merger) isGap(from, to time.Time) bool { return to.Sub(from) > max(3*m.interval, time.Second) }

// Advance tells the decider how far wall time has been weighed, and reports whether that was past a stall.
func (m *Merger) Advance(d Decider) (stalled bool) {
	horizon := slices.MinFunc(m.Queues, func(a, b *Queue) int { return a.horizon().Compare(b.horizon()) }).horizon()
	if !horizon.After(m.horizon) {
		return false
	}
	for ; len(m.gaps) > 0 && m.gaps[0].from.Before(horizon); m.gaps = m.gaps[1:] {
		d.Stalled(m.gaps[0].from, m.gaps[0].to)
		stalled = true
	}
	m.horizon = horizon
	d.Advance(horizon)
	return stalled
}

// Horizon is the wall time before which everything that arrived has been weighed. It is zero if there is none yet.
func (m *Merger) Horizon() time.Time { return m.horizon }

// EndsSince returns the latest time at which a partition was at its end, or zero unless each has been since the given time.
func (m *Merger) EndsSince(since time.Time) (last time.Time) {
	for _, q := range m.Queues {
		if q.endAt.Before(since.Truncate(m.interval)) {
			return time.Time{}
		}
		last = later(last, q.endAt)
	}
	return last
}

// Backlogged reports whether tallies wait in their log for the decider.
func (m *Merger) Backlogged() bool { return slices.ContainsFunc(m.Queues, (*Queue).Full) }

// Progress counts as stalled the partitions that have been silent since the given time.
func (m *Merger) Progress(now, silentSince time.Time) schemas.Progress {
	p := schemas.Progress{UpdatedAt: now.UTC().Truncate(time.Millisecond), Stalled: []string{}}
	for _, q := range m.Queues {
		p.Lag += q.lag + q.Waiting()
		if !q.Full() && q.heard.Before(silentSince) {
			p.Stalled = append(p.Stalled, Name(q.Source))
		}
	}
	for _, q := range m.Queues {
		p.Stalled = operators.Union(p.Stalled, q.awaited...)
	}
	return p
}
