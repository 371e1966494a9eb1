package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/output"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

const (
	// A fetch returns before the end of the flush interval only if it has this much, which keeps a trickle cheap.
	fetchBytes = 256 << 10
	// A counter needs a place among the bulk senders to hold more dead letters and refuted records than this.
	bulkBytes = 64 << 10
	// An idle partition still sends a flush this often, by which the decider notices tallies that it never got.
	idleFlush = 2 * time.Minute
	// A producer's open transaction counts as hanging after so many session timeouts: five minutes by default.
	hangingSessions = 10
)

// position is how far a counter has come. It is stored in the same transaction as the flush that takes it there.
type position struct {
	checkpoint
	consumed int64 // messages
	clock    tick.Clock
	feed     *feedState // nil unless it feeds joins
}

func (p *position) code(c *wire.Codec) {
	p.checkpoint.code(c)
	c.Ints(&p.consumed)
	p.clock.Code(c)
	if c.Since(wire.Guarded) {
		wire.Optional(c, &p.feed, (*feedState).code)
	}
}

// counter is the task that counts one input partition.
type counter struct {
	*counters
	input       kafka.Partition
	positions   *store.Table
	transaction *transaction
	cutter      tick.Cutter
	source      *worker.Source
	collector   worker.Collector
	feeder      *feeder // nil unless the monitor has joins

	stored  position   // as last committed
	at      checkpoint // as far as was fetched
	sent    tick.Flush // the last one, without its entries
	fetches [2]kafka.Fetch
	running []*worker.Job
	stable  int64     // the last stable offset
	moved   time.Time // when that last rose, or had nothing behind it

	// Of the next flush.
	entries       []tick.Entry
	entryBytes    int
	sendsBulk     bool
	largestLetter int
}

func (c *counter) restore(ctx context.Context) error {
	c.positions = store.NewTable(c.client, c.topics.positions(c.input.Index))
	values, err := c.positions.TakeOver(ctx)
	if err != nil {
		return err
	}
	c.stored.clock = tick.NewClock(c.monitor.Rules.Tick)
	if value := values[c.positionKey()]; value != nil {
		if err := wire.Read(value, c.stored.code); err != nil {
			return err
		}
		c.at = c.stored.checkpoint
	} else if starts := c.starts[c.input.Topic]; c.input.Index < len(starts) {
		c.at = starts[c.input.Index]
	}
	if err := c.restoreFeeder(ctx); err != nil {
		return err
	}
	// A partition that was added after the first run is read from offset 0, so that what it has lost is told.
	if c.at.topic == "" {
		return c.bind(ctx, c.input, &c.at)
	}
	return nil
}

func (c *counter) run(ctx context.Context, t *transaction) error {
	defer c.endBulk()
	c.transaction, c.cutter = t, tick.Cutter{Clock: c.stored.clock, Timed: !c.isSource(), Queued: true, Fronts: c.feeder.fronts()}
	c.source, c.collector = c.program.NewSource(&c.cutter, true), worker.Collector{Monitor: c.monitor, Send: c.addEntry}
	var f *kafka.Fetch
	for turn, due := 0, time.Now(); ; {
		waits := c.feeder.runsAhead()
		if waits && !sleep(ctx, c.flushInterval()/20) {
			return ctx.Err()
		}
		if !waits {
			f, turn = &c.fetches[turn%len(c.fetches)], turn+1
			if err := c.fetch(ctx, f, time.Until(due)); err != nil {
				return err
			}
		}
		if now := time.Now(); !now.Before(due) || c.sendsBulk || c.entryBytes >= sendBytes || c.collector.Full() || c.feeder.full() {
			counted := now.Truncate(c.flushInterval())
			if err := c.flush(ctx, tick.Flush{Counted: counted, AtEnd: !waits && c.atEnd(f.Offsets, now), Lag: max(f.End-c.at.next, 0)}); err != nil {
				return err
			}
			due = counted.Add(c.flushInterval())
		}
	}
}

// atEnd reports whether the partition holds nothing more. Records behind a hanging transaction are not silence.
func (c *counter) atEnd(offsets kafka.Offsets, now time.Time) bool {
	if offsets.Stable != c.stable || offsets.Stable == offsets.End || c.moved.IsZero() {
		c.stable, c.moved = offsets.Stable, now
	}
	return c.at.next >= offsets.Stable && now.Sub(c.moved) < hangingSessions*c.monitor.Rules.Kafka.SessionTimeout
}

// fetch hands the next records to the workers. They work on them while the following fetch fills the other buffer.
func (c *counter) fetch(ctx context.Context, f *kafka.Fetch, wait time.Duration) error {
	share := c.host.fetchShare()
	// Rounded up, since Kafka waits whole milliseconds.
	lost, err := c.read(ctx, c.input, &c.at, kafka.Wait{For: max(wait, 0) + time.Millisecond, Bytes: fetchBytes, AtMost: share}, f)
	if err != nil {
		return err
	}
	if lost.Consumed > 0 {
		err := c.collect(ctx, 0)
		c.collector.Flush()
		c.addEntry(lost)
		c.feeder.lose()
		return err
	}
	// A usual fetch is handed over whole, so that the next one is asked for while the workers have most to do.
	const smallChunk = 128 << 10
	chunks := 0
	for batches := f.Batches; len(batches) > 0; chunks++ {
		if err := c.collect(ctx, max(worker.InFlight(), share/smallChunk)); err != nil {
			return err
		}
		n := worker.ChunkLength(batches)
		c.running = append(c.running, c.source.Submit(ctx, &worker.TopicChunk{Format: c.format, Partition: c.input, Batches: batches[:n]}))
		batches = batches[n:]
	}
	return c.collect(ctx, chunks)
}

// collect takes the results of the oldest jobs, until no more than the given number run.
func (c *counter) collect(ctx context.Context, leave int) error {
	for ; len(c.running) > leave; c.running = slices.Delete(c.running, 0, 1) {
		remains, err := c.collector.Collect(c.running[0])
		if err != nil {
			return err
		}
		c.feeder.add(ctx, remains.Rows)
		for _, published := range remains.Outputs {
			m, err := c.publisher.Message(published)
			if err == nil {
				err = c.publish(ctx, m)
			}
			if err != nil {
				return err
			}
		}
		if len(remains.Rejected) > 0 && c.publisher.KeepsDeadLetters() {
			if err := c.publishDeadLetters(ctx, c.running[0].Chunk.(*worker.TopicChunk), remains.Rejected); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *counter) addEntry(e tick.Entry) {
	c.entries, c.entryBytes = append(c.entries, e), c.entryBytes+len(e.Tally)
}

func (c *counter) publishDeadLetters(ctx context.Context, chunk *worker.TopicChunk, rejected []worker.Rejection) error {
	const many = 64
	if len(rejected) > many { // It waits before it unpacks a batch.
		if err := c.beginBulk(ctx); err != nil {
			return err
		}
	}
	return chunk.EachRejected(rejected, func(skip decode.Skip, r *kafka.Record, headers []kafka.Header) error {
		letter := c.publisher.DeadLetter(c.input, skip, r, headers)
		c.largestLetter = max(c.largestLetter, output.Size(&letter))
		return c.publish(ctx, letter)
	})
}

func (c *counter) publish(ctx context.Context, m kafka.Message) error {
	if c.transaction.bytes+len(m.Value) > bulkBytes+c.feeder.sentBytes() {
		if err := c.beginBulk(ctx); err != nil {
			return err
		}
	}
	c.transaction.add(ctx, m)
	return nil
}

// beginBulk waits for a place among the bulk senders, which the counter keeps until it has flushed.
func (c *counter) beginBulk(ctx context.Context) error {
	if c.sendsBulk {
		return nil
	}
	select {
	case c.bulk <- struct{}{}:
		c.sendsBulk = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *counter) endBulk() {
	if c.sendsBulk {
		c.sendsBulk = false
		<-c.bulk
	}
}

// flush commits the tallies, the dead letters and the position in one transaction.
func (c *counter) flush(ctx context.Context, f tick.Flush) error {
	defer c.endBulk()
	if err := c.collect(ctx, 0); err != nil {
		return err
	}
	c.collector.Flush()
	unchanged := c.at == c.stored.checkpoint && len(c.entries) == 0
	if c.feeder != nil {
		if err := c.flushRows(ctx, f, unchanged); err != nil || c.isSource() {
			return err
		}
	}
	idle := unchanged && f.AtEnd && c.sent.AtEnd && f.Lag == c.sent.Lag && f.Counted.Sub(c.sent.Counted) < idleFlush
	c.noteLook(look{c.input, f.Counted, idle, c.stored.consumed})
	if idle {
		c.transaction.forgetFailure()
		return nil
	}
	c.sent = f
	f.Before, f.Entries = c.stored.consumed, c.entries
	c.entries, c.entryBytes = nil, 0
	messages := store.Append(nil, c.topics.tallies(c.input), "", wire.Append(nil, f.Code))
	var err error
	if unchanged {
		err = c.client.Append(ctx, messages) // It is true whoever says it, so it needs no transaction.
	} else {
		err = c.commit(ctx, messages, f.Entries)
	}
	if err == nil {
		c.noteOffset(c.input, c.at.next)
	}
	return err
}

func (c *counter) commit(ctx context.Context, flush []kafka.Message, entries []tick.Entry) error {
	c.stored.checkpoint, c.stored.clock = c.at, c.cutter.Clock
	c.stored.consumed += consumed(entries)
	err := c.transaction.commitMessages(ctx, c.positions.Put(flush, c.positionKey(), wire.Append(nil, c.stored.code)))
	if errors.Is(err, kafka.ErrTooLarge) && c.largestLetter > 0 {
		c.publisher.Refused(c.largestLetter)
	}
	c.largestLetter = 0
	return err
}

// consumed is the number of messages that some entries cover.
func consumed(entries []tick.Entry) int64 {
	return lists.Sum(entries, func(e tick.Entry) int64 { return e.Consumed })
}
