package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/worker"
)

// History is what the input topics held at one moment, as a finite input. It joins no group, and writes nothing.
// Every pass over it gives the same results.
type History struct {
	// Ticks sums each slice of event time over all partitions, as a live run does. Without it partitions are read one
	// after another, and only the final report means anything.
	Ticks bool
	// Published may be nil.
	Published func(schemas.Published)
	// Rejected is called in the order of each partition, with the partition as topic/index. It may be nil.
	Rejected func(partition string, skip decode.Skip)
	Look     *Look // may be nil

	since, opened time.Time
	joining       *joining // of the input, if this is the history of a source
	client        *kafka.Client
	format        *decode.Format
	ranges        []offsetRange
}

type offsetRange struct {
	kafka.Partition
	from, to int64
}

// OpenHistory fixes the committed records from the given time, or from the start if that is zero, up to now.
func OpenHistory(ctx context.Context, rules *spec.Rules, since time.Time) (h *History, err error) {
	h = &History{since: since, opened: time.Now()}
	if h.format, err = decode.NewFormat(rules.Input); err != nil {
		return nil, err
	}
	if h.client, err = kafka.Dial(ctx, rules.Kafka); err != nil {
		return nil, err
	}
	topics, err := worker.InputTopics(ctx, h.client.Topics, rules)
	for i := 0; err == nil && i < len(topics); i++ {
		err = h.add(ctx, topics[i], since)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *History) add(ctx context.Context, topic string, since time.Time) error {
	partitions, err := worker.InputPartitions(ctx, h.client.Partitions, topic)
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		offsets, err := h.client.Offsets(ctx, partition)
		if err == nil && !since.IsZero() {
			offsets.Start, err = h.client.OffsetAt(ctx, partition, since)
		}
		if err != nil {
			return err
		}
		h.ranges = append(h.ranges, offsetRange{partition, offsets.Start, offsets.Stable})
	}
	return nil
}

// Close releases the connections.
func (h *History) Close() { h.client.Close() }

// Decide runs the monitor over the history, and returns the decider that has weighed it all.
func (h *History) Decide(ctx context.Context, m *monitor.Monitor) (*monitor.Decider, error) {
	r := &run{monitor: m, ticks: h.Ticks, published: h.Published, rejected: h.Rejected}
	if err := h.join(r); err != nil {
		return nil, err
	}
	err := r.pass(ctx, func(ctx context.Context) error {
		if h.Ticks {
			return newReplay(r, h).weighAll(ctx)
		}
		return r.inOrder(ctx, r.newCutter(), h.read, func(worker.Chunk) {})
	})
	if err != nil {
		return nil, err
	}
	return r.decider, r.checkNames(nil)
}

func (h *History) read(ctx context.Context, submit func(worker.Chunk) error) error {
	for _, offsets := range h.ranges {
		for reader := (rangeReader{history: h, offsetRange: offsets}); !reader.done(); {
			next, err := reader.next(ctx)
			if err == nil {
				err = submit(next)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// rangeReader cuts a partition into the same chunks, however the broker divides it into fetches.
type rangeReader struct {
	history *History
	offsetRange
	batches []kafka.Batch
}

func (r *rangeReader) done() bool { return r.from >= r.to && len(r.batches) == 0 }

// next returns the next chunk. The last may be empty.
func (r *rangeReader) next(ctx context.Context) (*worker.TopicChunk, error) {
	for r.from < r.to && worker.ChunkLength(r.batches) == len(r.batches) {
		var f kafka.Fetch // a new one each time, since the workers read the last in place
		err := r.history.client.Fetch(ctx, r.Partition, r.from, kafka.Wait{For: time.Second, Bytes: 1}, &f)
		if errors.Is(err, kafka.ErrOutOfRange) {
			return nil, fmt.Errorf("%w; retention deleted records while they were being read, so start from a later time", err)
		} else if err != nil {
			return nil, err
		}
		r.from = f.Next
		r.batches = slices.Concat(r.batches, slices.DeleteFunc(f.Batches, func(b kafka.Batch) bool { return b.Next > r.to }))
	}
	n := worker.ChunkLength(r.batches)
	next := &worker.TopicChunk{Format: r.history.format, Partition: r.Partition, Batches: r.batches[:n]}
	r.batches = r.batches[n:]
	return next, nil
}
