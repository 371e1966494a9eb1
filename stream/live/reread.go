package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// These bound one reading of the recent input.
const (
	rereadRecords, rereadBytes = 1 << 18, 128 << 20
	rereadTime                 = 4 * time.Second
)

// offsetRange is part of a partition. The producer's batch that ends it may run on, but not past the limit.
type offsetRange struct {
	kafka.Partition
	from, to, limit int64
}

// reread runs a monitor over the input from some time on, or over a part of that if it is long. It counts one chunk at a
// time, so it leaves the other cores to the verdicts.
func (s *setup) reread(ctx context.Context, inputs []kafka.Partition, from time.Time, m *monitor.Monitor) error {
	ranges, err := s.planRereading(ctx, inputs, from)
	if err != nil {
		return err
	}
	program := s.host.pool.NewProgram(m, worker.Mask{})
	defer program.Wait()
	source := program.NewSource(&tick.Cutter{Clock: tick.NewClock(m.Rules.Tick)}, false)
	collector := worker.Collector{Monitor: m, Weigh: func(operators.Slice, *monitor.Tally) {}}
	var fetch kafka.Fetch
	until := time.Now().Add(rereadTime)
	for _, r := range ranges {
		for r.from < r.to && time.Now().Before(until) {
			err := s.client.Fetch(ctx, r.Partition, r.from, kafka.Wait{For: time.Second / 10, Bytes: 1}, &fetch)
			if errors.Is(err, kafka.ErrOutOfRange) { // Retention was quicker.
				break
			}
			var batches []kafka.Batch
			for i := 0; err == nil && i < len(fetch.Batches) && r.from < r.to; i++ {
				r.from = fetch.Batches[i].Next
				if r.from <= r.limit {
					batches = append(batches, fetch.Batches[i])
				}
			}
			for err == nil && len(batches) > 0 {
				n := worker.ChunkLength(batches)
				_, err = collector.Collect(source.Submit(ctx, &worker.TopicChunk{Format: s.format, Partition: r.Partition, Batches: batches[:n]}))
				batches = batches[n:]
			}
			if err != nil {
				return err
			}
			r.from = max(r.from, fetch.Next)
		}
	}
	return nil
}

// planRereading takes the same share of each partition, and puts the latest ranges first.
func (s *setup) planRereading(ctx context.Context, inputs []kafka.Partition, from time.Time) ([]offsetRange, error) {
	var whole []offsetRange
	var records int64
	for _, input := range inputs {
		offsets, err := s.client.Offsets(ctx, input)
		if err == nil && s.monitor.Rules.Input.Time == nil { // Otherwise Kafka's timestamps need not be the records' times.
			offsets.Start, err = s.client.OffsetAt(ctx, input, from)
		}
		if err != nil {
			return nil, err
		}
		if offsets.Start < offsets.Stable {
			whole, records = append(whole, offsetRange{input, offsets.Start, offsets.Stable, offsets.Stable}), records+offsets.Stable-offsets.Start
		}
	}
	if records == 0 {
		return nil, nil
	}
	size, err := s.recordBytes(ctx, slices.MaxFunc(whole, func(a, b offsetRange) int { return int(a.to - a.from - (b.to - b.from)) }))
	share := float64(min(rereadRecords, rereadBytes/size)) / float64(records)
	if err != nil || share >= 1 {
		return whole, err
	}
	return thin(whole, share), nil
}

// thin keeps a share of each range. Half of that is its end, where the fault is, and the rest lies ever further back.
func thin(whole []offsetRange, share float64) (parts []offsetRange) {
	add := func(part func(r offsetRange, kept int64) (from, to int64)) {
		for i, r := range whole {
			from, to := part(r, max(int64(share*float64(r.to-r.from)), 8))
			from, to = max(from, r.from), min(to, r.limit)
			if from < to {
				parts, whole[i].limit = append(parts, offsetRange{r.Partition, from, to, r.limit}), from
			}
		}
	}
	add(func(r offsetRange, kept int64) (int64, int64) { return r.to - kept/2, r.to })
	for _, divisor := range []int64{64, 16, 4, 1} {
		add(func(r offsetRange, kept int64) (int64, int64) {
			from := min(r.to-(r.to-r.from)/divisor, r.limit-kept/8)
			return from, from + kept/8
		})
	}
	return parts
}

// recordBytes is the mean size of the last few records of a range.
func (s *setup) recordBytes(ctx context.Context, r offsetRange) (int, error) {
	const few = 32
	records, bytes := 0, 0
	err := store.NewCursor(s.client, r.Partition, max(r.from, r.to-few)).Read(ctx, time.Second/10, func(record *kafka.Scanner) error {
		records, bytes = records+1, bytes+len(record.Value)
		return nil
	})
	return 1 + bytes/max(records, 1), err
}
