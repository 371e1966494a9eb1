package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/tick"
)

// mostOpenTicks bounds the tallies of one flush. A watermark that leaps over more slices joins the rest to the last.
const mostOpenTicks = 4096

var errRowsGone = errors.New("retention or a truncation has removed rows that the join needs")

// joinTask is the task that judges the rules across records for one partition of the rows topic. Its joiners are a
// function of that log, so it commits only tallies and an offset, and now and then a snapshot to start from.
type joinTask struct {
	*counters
	joinMemory
	rows        kafka.Partition
	transaction *transaction

	began time.Time
	sent  tick.Flush

	// Of the next flush.
	ticks   map[int64]*openTick // by their ends
	last    operators.Slice     // none is earlier than one before
	outputs []schemas.Published
	lost    int64
}

// joinMemory is what a task restores.
type joinMemory struct {
	state   *store.Table
	stored  joinCheckpoint
	joiners []*joiner
	parts   map[string]bool // the keys of the stored parts of snapshots; false for one that must not be used again
	next    int64           // the offset after the last delivery
}

type joiner struct {
	*related.Joiner
	*joinMark
	task     *joinTask              // that gets its results
	counters []*monitor.JoinCounter // of the host, and of its guests
	read     int64                  // bytes, since its snapshot
	dirty    bool                   // it has taken a delivery since then
}

type openTick struct {
	operators.Slice
	monitor.Tally
}

func (t *joinTask) newJoiner(host *related.Join) (*joiner, error) {
	j := &joiner{task: t}
	for _, join := range append([]*related.Join{host}, host.Guests()...) {
		counter, err := t.monitor.NewJoinCounter(join.Index)
		if err != nil {
			return nil, err
		}
		options := related.Options{Origins: t.joins.origins, Schema: counter.Schema, Judged: func(judged *related.Judged) { j.task.count(counter, judged) }}
		if join == host {
			j.Joiner = host.NewJoiner(options)
		} else {
			j.Serve(join, options)
		}
		j.counters = append(j.counters, counter)
	}
	return j, nil
}

func (t *joinTask) count(counter *monitor.JoinCounter, judged *related.Judged) {
	spans, ticks := judged.Cut(t.monitor.Rules.Tick, 0)
	for i, tally := range counter.Count(judged, spans, func(output schemas.Published) { t.outputs = append(t.outputs, output) }) {
		t.addTally(ticks[i], tally)
	}
}

func (t *joinTask) addTally(slice operators.Slice, tally *monitor.Tally) {
	if slice.To.Before(t.last.To) {
		slice = t.last
	}
	if len(t.ticks) >= mostOpenTicks && t.ticks[slice.To.UnixMilli()] == nil {
		latest := slices.Max(slices.Collect(maps.Keys(t.ticks)))
		tally.Merge(&t.ticks[latest].Tally)
		delete(t.ticks, latest)
	}
	if t.ticks[slice.To.UnixMilli()] == nil {
		t.ticks[slice.To.UnixMilli()] = &openTick{Slice: slice}
	}
	t.ticks[slice.To.UnixMilli()].Merge(tally)
}

func (t *joinTask) run(ctx context.Context, transaction *transaction) error {
	t.transaction, t.began, t.ticks = transaction, time.Now(), map[int64]*openTick{}
	log := store.NewLog(pinnedReader{t.client, map[string]kafka.TopicID{t.rows.Topic: t.stored.topic}}, t.rows, t.next)
	log.Recycled = true
	// The end of an assignment interrupts only the reading, so that the task can leave with all that it has taken committed.
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { sleep(working, leavingGrace); cancel() })()
	for due := time.Now(); ; {
		// Rounded up, since Kafka waits whole milliseconds.
		entries, err := log.Read(ctx, max(time.Until(due), 0)+time.Millisecond)
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), t.leave(working))
		}
		if err == nil && (log.Cursor().Expired > 0 || log.Cursor().Offset() < t.next) {
			err = errRowsGone
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			err = t.take(working, &entries[i])
		}
		if err != nil {
			return err
		}
		if now := time.Now(); !now.Before(due) || len(t.ticks) >= mostOpenTicks/2 || t.transaction.bytes >= mostUncommitted {
			counted := now.Truncate(t.flushInterval())
			if err := t.flush(working, tick.Flush{Counted: counted, AtEnd: log.Cursor().AtEnd(), Lag: log.Cursor().Unread()}); err != nil {
				return err
			}
			due = counted.Add(t.flushInterval())
		}
	}
}

// take gives each joiner its part of a delivery.
func (t *joinTask) take(ctx context.Context, e *store.Entry) error {
	var d delivery
	if err := wire.Read(e.Value, d.code); err != nil {
		return fmt.Errorf("rows at offset %d: %w", e.Offset, err)
	}
	memory := spare.Share(e.Value)
	defer memory.Done()
	t.noteOthers(&d, e.Offset)
	for _, j := range t.joiners {
		if e.Offset >= j.snapshot {
			j.Quiet = e.Offset < j.judged
			j.take(&d, memory)
		}
	}
	t.next = e.Next
	return t.publishOutputs(ctx)
}

func (j *joiner) take(d *delivery, memory *spare.Shared) {
	add := j.Add
	if d.fromStart {
		add = j.AddUnseen
	}
	for _, run := range d.runs {
		if run.join == j.ID {
			add(d.source, d.origin, run.data, memory)
			j.read += int64(len(run.data))
		}
	}
	for i := range d.gaps {
		if d.gaps[i].join == j.ID {
			j.Miss(&d.gaps[i].Gaps)
		}
	}
	if slices.Contains(d.joins, j.ID) {
		d.progress.Source, d.progress.Origin = d.source, d.origin
		j.Note(d.progress)
		j.Advance()
	}
	for j.Size() > j.memory {
		j.Shrink()
	}
	j.dirty = true
}

func (t *joinTask) publishOutputs(ctx context.Context) error {
	err := t.transaction.publish(ctx, t.publisher, slices.Values(t.outputs))
	t.outputs = t.outputs[:0]
	return err
}

// closeTicks returns the entries of all that the joiners have judged.
func (t *joinTask) closeTicks() (entries []tick.Entry) {
	for _, j := range t.joiners {
		for i, gaps := range j.TakeGaps(time.Now()) {
			if !gaps.Empty() {
				t.addTally(t.last, j.counters[i].CountGaps(gaps))
			}
		}
		j.Flush()
	}
	if t.lost > 0 {
		entries, t.lost = append(entries, tick.Entry{Lost: schemas.InputExpired, Consumed: t.lost}), 0
	}
	for _, end := range slices.Sorted(maps.Keys(t.ticks)) {
		open := t.ticks[end]
		entries = append(entries, tick.Entry{Consumed: open.Consumed(), From: open.From, To: open.To, Tally: t.monitor.Encode(&open.Tally)})
		t.last = open.Slice
		open.Release()
	}
	clear(t.ticks)
	return entries
}

// complete adds to a flush all that has been judged.
func (t *joinTask) complete(ctx context.Context, f *tick.Flush) error {
	f.Before, f.Entries, f.Awaited = t.stored.consumed, t.closeTicks(), t.awaited()
	return t.publishOutputs(ctx)
}

// flush commits the tallies, the refuted records and the checkpoint in one transaction.
func (t *joinTask) flush(ctx context.Context, f tick.Flush) error {
	if err := t.complete(ctx, &f); err != nil {
		return err
	}
	if unchanged := t.next <= t.stored.next && len(f.Entries) == 0; unchanged {
		idle := f.AtEnd && t.sent.AtEnd && f.Lag == t.sent.Lag && slices.Equal(f.Awaited, t.sent.Awaited) && f.Counted.Sub(t.sent.Counted) < idleFlush
		t.noteLook(look{t.rows, f.Counted, idle, t.stored.consumed})
		if idle {
			t.transaction.forgetFailure()
			return nil
		}
		t.sent = f
		return t.client.Append(ctx, store.Append(nil, t.topics.tallies(t.rows), "", wire.Append(nil, f.Code)))
	}
	return t.commit(ctx, f)
}

func (t *joinTask) commit(ctx context.Context, f tick.Flush) error {
	t.noteLook(look{input: t.rows})
	err := t.transaction.commit(ctx, func(ctx context.Context) error {
		t.transaction.add(ctx, store.Append(nil, t.topics.tallies(t.rows), "", wire.Append(nil, f.Code))...)
		t.stored.consumed += consumed(f.Entries)
		t.store(ctx)
		return nil
	})
	if err == nil {
		f.Entries = nil
		t.sent = f
		t.noteOffset(t.rows, t.next)
	}
	return err
}

// awaited names the partitions that deadlines wait for, since nobody has lately said how far they have come.
func (t *joinTask) awaited() (names []string) {
	if !t.sent.AtEnd || time.Since(t.began) < t.stallAfter() {
		return nil
	}
	for _, j := range t.joiners {
		names = append(names, lists.Map(j.Silent(t.joinWork.counts, time.Now().Add(-t.stallAfter()).UnixMicro()), tick.Name)...)
	}
	return lists.SortedSet(names)
}
