package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/tick"
)

// InputPartitions returns the partitions of an input topic.
func InputPartitions(ctx context.Context, count func(context.Context, string) (int, error), topic string) (partitions []kafka.Partition, err error) {
	n, err := count(ctx, topic)
	if errors.Is(err, kafka.ErrNoTopic) {
		err = fmt.Errorf("%w; pacstream never creates an input topic, so create it or correct input.topics", err)
	}
	for index := range n {
		partitions = append(partitions, kafka.Partition{Topic: topic, Index: index})
	}
	return partitions, err
}

// SourceOf names a partition as operators do.
func SourceOf(p kafka.Partition) operators.Source {
	return operators.Source{Name: p.Topic, Partition: p.Index}
}

// TopicChunk is some record batches of one partition.
type TopicChunk struct {
	Format    *decode.Format
	Partition kafka.Partition
	Batches   []kafka.Batch
}

// ChunkRecords spreads the cost of a job, and does not quite fill a column batch, so that a worker knows it is the last.
const ChunkRecords = column.MaxRows - 1

// ChunkLength is how many of the batches make the first chunk.
func ChunkLength(batches []kafka.Batch) (n int) {
	for records := 0; n < len(batches) && (n == 0 || records+batches[n].Records <= ChunkRecords); n++ {
		records += batches[n].Records
	}
	return n
}

// Source names the partition.
func (c *TopicChunk) Source() operators.Source { return SourceOf(c.Partition) }

var scanners = sync.Pool{New: func() any { return new(kafka.Scanner) }}

// EachRejected reads again the messages that the chunk's job rejected. What it shows is valid until visit returns.
// A batch that was rejected whole shows as one empty record.
func (c *TopicChunk) EachRejected(rejected []Rejection, visit func(decode.Skip, *kafka.Record, []kafka.Header) error) error {
	s := scanners.Get().(*kafka.Scanner)
	defer scanners.Put(s)
	batches, started := c.Batches, false
	for _, r := range rejected {
		for batches[0].Next <= r.offset {
			batches, started = batches[1:], false
		}
		skip := r.Skip()
		if skip.Kind == batchTooLarge {
			if err := visit(skip, &kafka.Record{Timestamp: time.Now().UnixMilli()}, nil); err != nil {
				return err
			}
			continue
		}
		if !started {
			if err := s.Start(&batches[0]); err != nil {
				return err
			}
			started = true
		}
		for more := s.Next(); more && s.Offset < r.offset; {
			more = s.Next()
		}
		if err := errors.Join(visit(skip, &s.Record, s.Headers()), s.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (c *TopicChunk) open(w *worker) (chunkReader, error) {
	if w.messages == nil {
		decoder, err := c.Format.NewDecoder(w.schema)
		if err != nil {
			return nil, err
		}
		w.messages = newMessageReader(decoder)
	}
	r := w.messages
	r.batches, r.started = c.Batches, false
	r.message.Topic, r.message.Partition = c.Partition.Topic, c.Partition.Index
	return r.read, nil
}

// messageReader decodes Kafka records where they lie in the fetch's buffer.
type messageReader struct {
	decoder *decode.Decoder
	scanner kafka.Scanner
	small   kafka.Gatherer
	run     decode.Run
	message decode.Message
	batches []kafka.Batch
	started bool
}

func newMessageReader(decoder *decode.Decoder) *messageReader {
	r := &messageReader{decoder: decoder}
	r.run.Message = r.selected
	return r
}

func (r *messageReader) read(ctx context.Context, b *column.Batch, times []int64) (skips []tick.Skip, more bool, err error) {
	s := &r.scanner
	for ; len(r.batches) > 0; r.batches, r.started = r.batches[1:], false {
		if !r.started {
			skips, err = r.readSmall(ctx, b, times, skips)
			if err != nil || len(r.batches) == 0 || b.Full() {
				return skips, len(r.batches) > 0, err
			}
			if err := s.Start(&r.batches[0]); errors.Is(err, kafka.ErrBatchTooLarge) {
				skips = append(skips, rejectBatch(&r.batches[0], b.Len))
				continue
			} else if err != nil {
				return nil, false, err
			}
			r.started = true
		}
		for !b.Full() && s.Scan(min(b.Room(), decode.RunRecords), decode.RunBytes) > 0 {
			skips, err = r.readRun(ctx, b, times, skips)
			if err != nil {
				return nil, false, err
			}
		}
		if err := s.Err(); err != nil {
			return nil, false, err
		}
		if b.Full() {
			return skips, true, nil
		}
	}
	return skips, false, nil
}

// readSmall decodes the small batches that come next, many to a run.
func (r *messageReader) readSmall(ctx context.Context, b *column.Batch, times []int64, skips []tick.Skip) (_ []tick.Skip, err error) {
	for err == nil {
		taken := r.small.Gather(&r.scanner, r.batches, b.Room(), decode.RunBytes)
		if taken == 0 {
			break
		}
		r.batches = r.batches[taken:]
		skips, err = r.readRun(ctx, b, times, skips)
	}
	return skips, err
}

const batchTooLarge = "batch too large"

// rejectBatch passes over a batch that no attempt could unpack.
func rejectBatch(batch *kafka.Batch, row int) tick.Skip {
	detail := fmt.Sprintf("the batch of %d records that starts here unpacks to more than 256 MiB", batch.Records)
	return tick.Skip{Skip: decode.Skip{Cause: decode.Rejected, Kind: batchTooLarge, Detail: detail, Row: row, Offset: batch.First()}, More: int64(batch.Records - 1)}
}

// readRun decodes the scanner's run.
func (r *messageReader) readRun(ctx context.Context, b *column.Batch, times []int64, skips []tick.Skip) (_ []tick.Skip, err error) {
	run := &r.scanner.Run
	times = times[:b.Len+run.Len]
	for i, row := 0, times[b.Len:]; i < len(row); i++ {
		row[i] = recordTime(run.Timestamps[uint8(i)])
	}
	r.run.Data, r.run.HasHeaders = run.Data, run.HasHeaders
	r.run.From, r.run.To, r.run.Offsets = run.From[:run.Len], run.To[:run.Len], run.Offsets[:run.Len]
	r.decoder.Sweep(&r.run, b, func(i int) bool {
		var skipped *decode.Skip
		skipped, err = r.decoder.Decode(ctx, r.selected(i), b)
		if err != nil {
			skipped, err = r.retry(ctx, b)
		}
		if skipped != nil {
			skips, times = append(skips, tick.Skip{Skip: *skipped}), slices.Delete(times, b.Len, b.Len+1)
		}
		return err == nil
	})
	return skips, err
}

func recordTime(timestamp int64) int64 {
	if uint64(timestamp) > latestTime {
		return tick.NoTime
	}
	return timestamp
}

// selected returns a message of the run, which is valid until the next call.
func (r *messageReader) selected(i int) *decode.Message {
	s, m := &r.scanner, &r.message
	s.Select(i)
	m.Offset, m.Timestamp, m.Key, m.Value, m.Headers = s.Offset, s.Timestamp, s.Key, s.Value, m.Headers[:0]
	if s.Run.HasHeaders && r.decoder.NeedsHeaders() {
		m.Headers = AppendHeaders(m.Headers, s)
	}
	return m
}

// retry waits out trouble that is not the record's fault, such as a schema registry that is down.
func (r *messageReader) retry(ctx context.Context, b *column.Batch) (*decode.Skip, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 200 * time.Millisecond, MaxInterval: 10 * time.Second, Multiplier: 2}
	return backoff.Retry(ctx, func() (*decode.Skip, error) { return r.decoder.Decode(ctx, &r.message, b) },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
			slog.WarnContext(ctx, "cannot decode yet; waiting", "topic", r.message.Topic, "partition", r.message.Partition, "error", err)
		}))
}

// AppendHeaders adds those of the scanner's record.
func AppendHeaders(headers []decode.Header, s *kafka.Scanner) []decode.Header {
	for _, h := range s.Headers() {
		headers = append(headers, decode.Header(h))
	}
	return headers
}

// InputTopics replaces each pattern in input.topics with what it matches now. It fails if that leaves no topic.
func InputTopics(ctx context.Context, list func(context.Context) ([]string, error), rules *spec.Rules) ([]string, error) {
	if !slices.ContainsFunc(rules.Input.Topics, spec.IsPattern) {
		return rules.Input.Topics, nil
	}
	existing, err := list(ctx)
	if err != nil {
		return nil, err
	}
	topics, unmatched := rules.MatchTopics(existing)
	if len(topics) == 0 {
		return nil, rules.Place("input.topics").Errorf("no topic that this login may describe matches %s; in a pattern, * is any text, "+
			"? is one character and a dot is only a dot", strings.Join(unmatched, " or "))
	}
	for _, pattern := range unmatched {
		slog.WarnContext(ctx, "a pattern in input.topics matches no topic", "pattern", pattern)
	}
	return topics, nil
}
