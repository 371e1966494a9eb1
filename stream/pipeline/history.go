package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// History is what the input topics held at one moment, as a finite input. It joins no group, and writes nothing.
// Partitions are read one after another, so only the final report means anything, and it is the same every time.
type History struct {
	// Rejected is called in the order of the input, with the partition as topic/index. It may be nil.
	Rejected func(partition string, skip decode.Skip)

	client *kafka.Client
	format *decode.Format
	ranges []offsetRange
}

type offsetRange struct {
	kafka.Partition
	from, to int64
}

// OpenHistory fixes the committed records from the given time, or from the start if that is zero, up to now.
func OpenHistory(ctx context.Context, rules *schemas.Rules, since time.Time) (h *History, err error) {
	h = &History{}
	if h.format, err = decode.NewFormat(rules.Input); err != nil {
		return nil, err
	}
	if h.client, err = kafka.Dial(ctx, rules.Kafka); err != nil {
		return nil, err
	}
	for _, topic := range rules.Input.Topics {
		if err := h.add(ctx, topic, since); err != nil {
			h.Close()
			return nil, err
		}
	}
	return h, nil
}

func (h *History) add(ctx context.Context, topic string, since time.Time) error {
	count, err := inputPartitions(ctx, h.client, topic)
	if err != nil {
		return err
	}
	for index := range count {
		partition := kafka.Partition{Topic: topic, Index: index}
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
	r := &fileRun{Files: Files{Rejected: h.Rejected}}
	return r.run(ctx, m, func(ctx context.Context, jobs chan<- *job, _ <-chan *fileChunk) error {
		relay := r.pool.newRelay(&cutter{clock: newClock(m.Rules.Tick), longest: unlimited, epochs: m.Plans()}, false)
		for _, offsets := range h.ranges {
			if err := h.read(ctx, offsets, relay, jobs); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *History) read(ctx context.Context, offsets offsetRange, relay *relay, jobs chan<- *job) error {
	for next := offsets.from; next < offsets.to; {
		var f kafka.Fetch // a new one each time, since the workers read the last in place
		err := h.client.Fetch(ctx, offsets.Partition, next, kafka.Wait{For: time.Second, Bytes: 1}, &f)
		if errors.Is(err, kafka.ErrOutOfRange) {
			return fmt.Errorf("%w; retention deleted records while they were being read, so start from a later time", err)
		} else if err != nil {
			return err
		}
		next = f.Next
		for _, chunk := range splitFetch(h.format, offsets.Partition, slices.DeleteFunc(f.Batches, func(b kafka.Batch) bool { return b.Next > offsets.to })) {
			select {
			case jobs <- relay.submit(ctx, chunk):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
