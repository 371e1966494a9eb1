package live

import (
	"context"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

const (
	// deliveryBytes leaves room for one more run in a stored value of one part. Those of several could not be told apart
	// when counters write side by side.
	deliveryBytes = 100 << 10
	// A counter commits once it has sent so many bytes of rows, since none is judged before that.
	mostUncommitted = 2 << 20
)

// feedState is the part of a position that only joins need.
type feedState struct {
	front    related.Front
	fed      uint64 // the hash of the joins
	caughtUp bool   // it has been at the partition's end
}

func (f *feedState) code(c *wire.Codec) {
	f.front.Code(c)
	c.Uint64(&f.fed)
	c.Bool(&f.caughtUp)
}

// feeder is the part of a counter that sends rows to the joins.
type feeder struct {
	*counter
	feedState
	source, origin int
	settings       *related.Source

	// Since the last report.
	unsent    []delivery     // by partition of the rows topic
	gaps      []related.Gaps // by join
	progress  related.Progress
	bytes     int64
	fromStart bool

	reported, looked, quietSince time.Time
	ahead                        []sentRows // those that the slowest partition has yet to reach
}

type sentRows struct{ front, bytes int64 }

func (c *counter) isSource() bool { return c.monitor.Source != related.Input }

// positionKey keeps a topic's position as a source apart from any that it has had as the input.
func (c *counter) positionKey() string {
	if c.isSource() {
		return "source/" + c.input.Topic
	}
	return c.input.Topic
}

// restoreFeeder follows the counter's own restoring.
func (c *counter) restoreFeeder(ctx context.Context) error {
	if c.joinWork == nil {
		return nil
	}
	source, topic := c.joins.sourceOf(c.input.Topic)
	f := &feeder{
		counter: c, source: source, origin: c.joins.origins[source].Of(topic, c.input.Index), settings: c.joins.Sources[source],
		unsent: make([]delivery, c.joins.routing.Partitions), gaps: make([]related.Gaps, len(c.joins.Joins)),
	}
	stored := c.stored.feed
	// A new join needs all of a table.
	afresh := stored == nil || c.isSource() && f.settings.Table && stored.fed != c.joins.hashOf(source)
	f.front = related.NewFront()
	if !afresh {
		f.feedState = *stored
	}
	if afresh && c.isSource() {
		offsets, err := c.client.Offsets(ctx, c.input)
		if err != nil {
			return err
		}
		c.at, c.stored.consumed = checkpoint{next: offsets.Start, end: offsets.End}, 0
		if f.settings.Rules.Input.Start == spec.Latest && !f.settings.Table {
			c.at.next = offsets.Stable
		}
	}
	f.fed, c.feeder = c.joins.hashOf(source), f
	f.begin()
	return nil
}

// begin starts the next report.
func (f *feeder) begin() {
	f.progress = related.Progress{Lateness: f.settings.Lateness, Table: f.settings.Table, Times: related.NoTimes, From: f.at.next, Idle: f.progress.Idle}
	f.bytes, f.fromStart = 0, f.isSource() && f.settings.Table && !f.caughtUp
	clear(f.gaps)
}

func (f *feeder) fronts() map[operators.Source]*related.Front {
	if f == nil {
		return nil
	}
	return map[operators.Source]*related.Front{worker.SourceOf(f.input): &f.front}
}

func (f *feeder) add(ctx context.Context, all []related.Rows) {
	for _, rows := range all {
		f.progress.Add(rows.Times)
		for join, share := range rows.Shares {
			f.gaps[join].Add(&share.Gaps)
			for _, run := range share.Runs {
				d := &f.unsent[run.Partition]
				d.add(f.joins.Joins[join].ID, run.Data)
				f.bytes += int64(len(run.Data))
				if len(d.held) >= deliveryBytes {
					f.transaction.add(ctx, f.deliver(nil, run.Partition)...)
				}
			}
			share.Release()
		}
	}
}

func (f *feeder) deliver(messages []kafka.Message, partition int) []kafka.Message {
	d := &f.unsent[partition]
	d.source, d.origin, d.fromStart = f.source, f.origin, f.fromStart && !f.progress.Lost
	return d.encode(messages, f.topics.rows(partition))
}

// lose says that the records which follow do not take up from those before.
func (f *feeder) lose() {
	if f != nil {
		f.progress.Lost, f.progress.First = true, related.Latest
	}
}

func (f *feeder) sentBytes() int {
	if f == nil {
		return 0
	}
	return int(f.bytes)
}

func (f *feeder) full() bool {
	return f != nil && f.bytes >= min(mostUncommitted, f.joinWork.pace.allowance)
}

// placedNone reports whether every record since the last report had no time, or was late. Such records never move the
// front, so a partition that gets only those would otherwise hold back every deadline for good.
func (f *feeder) placedNone() bool {
	return !f.settings.Table && !f.progress.Lost && f.progress.Latest < max(f.front.Time-f.settings.Lateness.Microseconds(), related.Earliest+1)
}

// report returns the messages that tell every join how far the partition has come, if any are due. No job may be running.
func (f *feeder) report(atEnd, quiet, unchanged bool) []kafka.Message {
	now, p := time.Now(), &f.progress
	// Silence counts only while someone looks, and nothing waits behind an open transaction.
	if !quiet || now.Sub(f.looked) > f.stallAfter()/2+f.flushInterval() {
		f.quietSince = now
	}
	wasIdle := p.Idle
	f.looked, p.Idle = now, quiet && now.Sub(f.quietSince) >= f.settings.Lateness
	if p.Idle {
		f.front.Settle(now.UnixMicro())
	}
	p.Compacted = f.settings.Table && !f.caughtUp && f.at.next-p.From > consumed(f.entries)
	f.caughtUp, p.Front = f.caughtUp || atEnd, f.front.Time
	// The rows that a table already holds may come in any order of time.
	if f.isSource() && f.settings.Table && !f.caughtUp {
		p.Front = related.Earliest
	}
	f.joinWork.pace.note(f.input, standing{p.Front, atEnd, now})
	if unchanged && (!atEnd || p.Idle == wasIdle && now.Sub(f.reported) < min(f.settings.Lateness/10, f.stallAfter()/3)) {
		return nil
	}
	p.To, p.Resumed, p.Looked, p.Partitions = f.at.next, f.stored.consumed > 0, now.UnixMicro(), f.joinWork.counts[f.source]
	return f.send(now)
}

func (f *feeder) send(now time.Time) (messages []kafka.Message) {
	counting := &f.unsent[f.input.Index%len(f.unsent)]
	for join, gaps := range f.gaps {
		if !gaps.Empty() {
			counting.gaps = append(counting.gaps, joinGaps{f.joins.Joins[join].ID, gaps})
		}
	}
	ids := f.joins.idsOf(f.source)
	for partition := range f.unsent {
		f.unsent[partition].progress, f.unsent[partition].joins = &f.progress, ids
		messages = f.deliver(messages, partition)
	}
	if f.bytes > 0 {
		f.ahead = append(f.ahead, sentRows{f.progress.Front, f.bytes})
	}
	f.begin()
	f.reported = now
	return messages
}

// runsAhead reports whether the counter should wait for slower ones, since the joins must hold all that it sends meanwhile.
func (f *feeder) runsAhead() bool {
	if f == nil || len(f.ahead) == 0 {
		return false
	}
	slowest := f.joinWork.pace.slowest()
	for len(f.ahead) > 0 && f.ahead[0].front <= slowest {
		f.ahead = f.ahead[1:]
	}
	return lists.Sum(f.ahead, func(sent sentRows) int64 { return sent.bytes }) > f.joinWork.pace.allowance
}

// flushRows adds the joins' part to a flush. For a source that is all of it, since its records count for no rule.
func (c *counter) flushRows(ctx context.Context, f tick.Flush, unchanged bool) error {
	messages := c.feeder.report(f.AtEnd, f.AtEnd && f.Lag == 0 && (unchanged || c.feeder.placedNone()), unchanged)
	switch {
	case unchanged && messages == nil:
		return nil
	case unchanged:
		return c.client.Append(ctx, messages) // It is true whoever says it, so it needs no transaction.
	}
	c.transaction.add(ctx, messages...)
	c.stored.feed = new(c.feeder.feedState)
	if !c.isSource() {
		return nil
	}
	entries := c.entries
	c.entries, c.entryBytes = nil, 0
	err := c.commit(ctx, nil, entries)
	if err == nil {
		c.noteOffset(c.input, c.at.next)
	}
	return err
}
