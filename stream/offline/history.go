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
	client        Client
	release       func() // nil if the client is another's
	left          *int64 // unless it is nil, the records that the histories of further sources may have
	format        *decode.Format
	ranges        []offsetRange
}

type offsetRange struct {
	kafka.Partition
	from, to int64
}

// Client is what a history needs of a kafka.Client.
type Client interface {
	Topics(context.Context) ([]string, error)
	Partitions(ctx context.Context, topic string) (int, error)
	Offsets(context.Context, kafka.Partition) (kafka.Offsets, error)
	OffsetAt(context.Context, kafka.Partition, time.Time) (int64, error)
	Fetch(context.Context, kafka.Partition, int64, kafka.Wait, *kafka.Fetch) error
}

// OpenHistory fixes the committed records from the given time, or from the start if that is zero, up to now.
func OpenHistory(ctx context.Context, rules *spec.Rules, since time.Time) (*History, error) {
	client, err := kafka.Dial(ctx, rules.Kafka)
	if err != nil {
		return nil, err
	}
	h, err := (&History{client: client}).open(ctx, rules, since)
	if err != nil {
		client.Close()
		return nil, err
	}
	h.release = client.Close
	return h, nil
}

// ErrTooLong says that a bounded history has too many records.
var ErrTooLong = errors.New("the history is too long")

// BoundedHistory is OpenHistory for a running monitor, on its client. It serves one pass, which reads at most so many records
// of the input and its sources together. They need not have every field.
func BoundedHistory(ctx context.Context, client Client, rules *spec.Rules, since time.Time, most int64) (*History, error) {
	return (&History{client: client, left: &most}).open(ctx, rules, since)
}

// open returns another history on the same client, and within the same bound.
func (h *History) open(ctx context.Context, rules *spec.Rules, since time.Time) (other *History, err error) {
	other = &History{since: since, opened: time.Now(), client: h.client, left: h.left}
	other.format, err = decode.NewFormat(rules.Input)
	if err != nil {
		return nil, err
	}
	topics, err := worker.InputTopics(ctx, h.client.Topics, rules)
	for i := 0; err == nil && i < len(topics); i++ {
		err = other.add(ctx, topics[i], since)
	}
	return other, err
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
		if h.left != nil {
			*h.left -= max(offsets.Stable-offsets.Start, 0)
			if *h.left < 0 {
				return ErrTooLong
			}
		}
	}
	return nil
}

// Close releases the connections.
func (h *History) Close() {
	if h.release != nil {
		h.release()
	}
}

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
	if err != nil || h.left != nil {
		return r.decider, err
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
