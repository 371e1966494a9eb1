package live

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"pacstream/engine/wire"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/worker"
)

// counters is what the counters of one monitor in one instance share.
type counters struct {
	*setup
	program  *worker.Program
	looks    chan look
	joinWork *joinWork // nil unless the monitor has joins
	// bulk has a place for each counter that may be sending many dead letters or refuted records.
	bulk chan struct{}

	mutex   sync.Mutex
	reached map[kafka.Partition]int64 // the offsets that are yet to be advertised
}

func newCounters(s *setup, program *worker.Program, partitions int) *counters {
	const bulkSenders = 4
	return &counters{
		setup: s, program: program, looks: make(chan look, partitions), bulk: make(chan struct{}, bulkSenders), reached: map[kafka.Partition]int64{},
	}
}

// look says that a counter has come to the end of a flush interval.
type look struct {
	input    kafka.Partition
	at       time.Time
	idle     bool  // it sends no flush of its own
	consumed int64 // messages
}

// noteLook never waits. A look that is dropped is made up for by the next.
func (c *counters) noteLook(l look) {
	select {
	case c.looks <- l:
	default:
	}
}

// idleReport says of many partitions at once that each is still at its end. That is true whoever says it, so it needs
// no transaction.
type idleReport struct {
	counted time.Time
	topics  map[string][]idlePartition
}

type idlePartition struct{ index, consumed int64 }

func (r *idleReport) code(c *wire.Codec) {
	c.Time(&r.counted)
	wire.Map(c, &r.topics, func(c *wire.Codec, all *[]idlePartition) {
		wire.Slice(c, all, func(c *wire.Codec, p *idlePartition) { c.Ints(&p.index, &p.consumed) })
	})
}

// reportIdle sends one message in each flush interval, in place of one for each idle partition.
func (c *counters) reportIdle(ctx context.Context) error {
	for ctx.Err() == nil {
		report := c.gatherLooks(ctx)
		if len(report.topics) == 0 {
			continue
		}
		if err := c.client.Append(ctx, store.Append(nil, c.topics.shared(), idleKey, wire.Append(nil, report.code))); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// gatherLooks waits for a look, and then a little for those of the other counters.
func (c *counters) gatherLooks(ctx context.Context) idleReport {
	report := idleReport{topics: map[string][]idlePartition{}}
	var patience <-chan time.Time
	for range max(cap(c.looks), 1) {
		select {
		case l := <-c.looks:
			if patience == nil {
				patience = time.After(c.flushInterval() / 10)
			}
			if !l.idle {
				continue
			}
			if report.counted.IsZero() || l.at.Before(report.counted) {
				report.counted = l.at
			}
			report.topics[l.input.Topic] = append(report.topics[l.input.Topic], idlePartition{int64(l.input.Index), l.consumed})
		case <-patience:
			return report
		case <-ctx.Done():
			return idleReport{}
		}
	}
	return report
}

func (c *counters) noteOffset(input kafka.Partition, offset int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.reached[input] = offset
}

// advertise shows the counters' offsets to lag tools, until the context ends.
func (c *counters) advertise(ctx context.Context, commit func(map[kafka.Partition]int64) error) {
	for sleep(ctx, 2*time.Second) {
		c.mutex.Lock()
		reached := c.reached
		c.reached = map[kafka.Partition]int64{}
		c.mutex.Unlock()
		if err := commit(reached); err != nil {
			slog.DebugContext(ctx, "could not show the group's offsets to lag tools", "error", err)
		}
	}
}
