package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

const (
	// A counter flushes early once it has this much to send, which also bounds what the decider reads at once.
	sendBytes = 1 << 20
	// A tick is sent in parts once its tally grows to this, so that many groups do not fill memory.
	tallyBytes = 8 << 20
	// A fetch returns before the next beat only if it has this much, which keeps a trickle cheap.
	fetchBytes = 256 << 10
)

// fetchShare divides a megabyte for each core among the partitions, so that more of them take little more memory.
// A lone partition gets double, since no other's records keep the workers busy while it waits for the broker.
func fetchShare(partitions int) int {
	const most = 8 << 20
	all := runtime.GOMAXPROCS(0) << 20
	if partitions == 1 {
		all *= 2
	}
	return min(max(all/partitions, fetchBytes), most)
}

// partitionCounter owns one input partition for as long as nothing goes wrong.
type partitionCounter struct {
	*Live
	input     kafka.Partition
	producer  *kafka.Producer
	positions *store.Table
	relay     *relay
	cutter    *cutter

	stored  position // as last committed
	at      bookmark // as far as was fetched
	fetches [2]kafka.Fetch
	share   int // the size of each
	running []*job
	stable  int64     // the last stable offset
	moved   time.Time // when that last rose, or had nothing behind it

	// What the next flush will hold.
	entries  []entry
	open     *piece
	coarse   *monitor.Tally
	messages []kafka.Message
	bytes    int
}

// count counts one input partition until an error, after which nothing in memory can be trusted.
func (l *Live) count(ctx context.Context, workers *pool, input kafka.Partition, share int, progress func(offset int64)) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &partitionCounter{Live: l, input: input, share: share, coarse: &monitor.Tally{}}
	if c.producer, err = l.client.Own(ctx, l.topics.counterID(input)); err != nil {
		return err
	}
	if err := c.restore(ctx); err != nil {
		return err
	}
	c.cutter = &cutter{clock: c.stored.clock, timed: true, longest: unlimited}
	c.relay = workers.newRelay(c.cutter, true)
	for turn, due := 0, time.Now(); ; turn++ {
		f := &c.fetches[turn%len(c.fetches)]
		if err := c.fetch(ctx, f, time.Until(due)); err != nil {
			return err
		}
		if now := time.Now(); !now.Before(due) || c.full() {
			counted := now.Truncate(l.beat())
			if err := c.flush(ctx, flush{counted: counted, atEnd: c.atEnd(f.Offsets, now), lag: max(f.End-c.at.next, 0)}); err != nil {
				return err
			}
			progress(c.at.next)
			due = counted.Add(l.beat())
		}
	}
}

// A producer's open transaction counts as hanging after so many session timeouts: five minutes by default.
const hangingSessions = 10

// atEnd reports whether the partition holds nothing more. Records behind a hanging transaction are not silence.
func (c *partitionCounter) atEnd(offsets kafka.Offsets, now time.Time) bool {
	if offsets.Stable != c.stable || offsets.Stable == offsets.End || c.moved.IsZero() {
		c.stable, c.moved = offsets.Stable, now
	}
	return c.at.next >= offsets.Stable && now.Sub(c.moved) < hangingSessions*c.monitor.Rules.Kafka.SessionTimeout
}

func (c *partitionCounter) restore(ctx context.Context) error {
	c.positions = store.NewTable(c.client, c.topics.positions(c.input.Index))
	values, err := c.positions.TakeOver(ctx)
	if err != nil {
		return err
	}
	c.stored.clock = newClock(c.monitor.Rules.Tick)
	if value := values[c.input.Topic]; value != nil {
		if err := wire.Read(value, c.stored.code); err != nil {
			return err
		}
		c.at = c.stored.bookmark
	} else if starts := c.starts[c.input.Topic]; c.input.Index < len(starts) {
		c.at = starts[c.input.Index]
	}
	// A partition that was added after the first run is read from offset 0, so that what it has lost is told.
	if c.at.topic == "" {
		return c.bind(ctx, c.input, &c.at)
	}
	return nil
}

// fetch hands the next records to the workers. They work on them while the following fetch fills the other buffer.
func (c *partitionCounter) fetch(ctx context.Context, f *kafka.Fetch, wait time.Duration) error {
	// Rounded up, since Kafka waits whole milliseconds.
	err := c.client.FetchFrom(ctx, c.input, c.at.topic, c.at.next, kafka.Wait{For: max(wait, 0) + time.Millisecond, Bytes: fetchBytes, AtMost: c.share}, f)
	if errors.Is(err, kafka.ErrOutOfRange) || errors.Is(err, kafka.ErrReplaced) {
		return c.skipLost(ctx, f, errors.Is(err, kafka.ErrReplaced))
	}
	if err != nil {
		return err
	}
	c.at.advance(f)
	chunks := splitFetch(c.format, c.input, f.Batches)
	// A usual fetch is handed over whole, so that the next one is asked for while the workers have most to do.
	const smallChunk = 128 << 10
	for _, chunk := range chunks {
		if err := c.collect(max(inFlight(), c.share/smallChunk)); err != nil {
			return err
		}
		c.running = append(c.running, c.relay.submit(ctx, chunk))
	}
	return c.collect(len(chunks))
}

// skipLost goes on in the topic that has replaced the input, or from the nearest offset that the partition still has.
func (c *partitionCounter) skipLost(ctx context.Context, f *kafka.Fetch, replaced bool) (err error) {
	if err := c.collect(0); err != nil {
		return err
	}
	if f.Offsets, err = c.client.Offsets(ctx, c.input); err != nil {
		return err
	}
	var lost entry
	switch {
	case replaced:
		c.at, lost, err = c.relocate(ctx, c.input, c.at)
	case c.at.next < f.Start:
		lost, c.at.next = entry{lost: schemas.InputExpired, consumed: f.Start - c.at.next}, f.Start
	case c.at.next > f.End:
		// Its records may be new or may be ones that were counted. Counting one twice would make a false claim.
		lost, c.at.next = entry{lost: schemas.InputRewound, consumed: max(f.Stable-f.Start, 1)}, f.Stable
	}
	if err != nil || lost.consumed == 0 {
		return err
	}
	slog.Warn("records were lost", "topic", c.input.Topic, "partition", c.input.Index, "records", lost.consumed, "cause", lost.lost)
	c.closeTick(c.coarse)
	c.entries = append(c.entries, lost)
	return nil
}

// collect takes the results of the oldest jobs, until no more than the given number run.
func (c *partitionCounter) collect(leave int) error {
	for ; len(c.running) > leave; c.running = slices.Delete(c.running, 0, 1) {
		res, err := c.running[0].await()
		if err != nil {
			return err
		}
		for i, p := range res.pieces {
			if c.open != nil && c.open.tick == p.tick {
				c.open.tally.Merge(p.tally)
				c.open.consumed += p.consumed
			} else {
				c.closeTick(nil)
				c.open = &res.pieces[i]
			}
		}
		c.coarse.Merge(&res.coarse)
		before := len(c.messages)
		if c.messages, err = c.publisher.appendAll(c.messages, res.outputs); err != nil {
			return err
		}
		for _, s := range res.skips {
			c.messages = append(c.messages, c.publisher.route(c.monitor.Rules.Output.Rejected, *s.letter))
		}
		for _, m := range c.messages[before:] {
			const overhead = 400
			c.bytes += len(m.Key) + len(m.Value) + overhead
		}
	}
	return nil
}

// closeTick turns the open piece into an entry, which also takes the coarse tally if one is given.
func (c *partitionCounter) closeTick(coarse *monitor.Tally) {
	p := c.open
	if p == nil {
		return
	}
	if coarse != nil {
		p.tally.Merge(coarse)
		*coarse = monitor.Tally{}
	}
	if p.encoded == nil {
		p.encoded = c.monitor.Encode(p.tally)
		p.tally.Release()
	}
	c.entries = append(c.entries, entry{consumed: p.consumed, from: p.slice.From, to: p.slice.To, tally: p.encoded})
	c.open, c.bytes = nil, c.bytes+len(p.encoded)
}

func (c *partitionCounter) full() bool {
	return c.bytes >= sendBytes || c.open != nil && c.open.tally.Size() >= tallyBytes
}

// flush commits the tallies, the dead letters and the position in one transaction.
func (c *partitionCounter) flush(ctx context.Context, f flush) error {
	if err := c.collect(0); err != nil {
		return err
	}
	c.closeTick(c.coarse)
	f.before, f.entries = c.stored.consumed, c.entries
	messages := store.Append(c.messages, c.topics.tallies(c.input), "", wire.Append(nil, f.code))
	c.entries, c.messages, c.bytes = nil, nil, 0
	if c.at == c.stored.bookmark && len(f.entries) == 0 {
		// "Still at the end" is true whoever says it, so it needs no transaction.
		return c.client.Append(ctx, messages)
	}
	c.stored.bookmark, c.stored.clock = c.at, c.cutter.clock
	for _, e := range f.entries {
		c.stored.consumed += e.consumed
	}
	return commit(ctx, c.producer, c.positions.Put(messages, c.input.Topic, wire.Append(nil, c.stored.code)))
}
