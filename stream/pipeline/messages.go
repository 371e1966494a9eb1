package pipeline

import (
	"bytes"
	"context"
	"log/slog"
	"strconv"
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
)

// topicChunk is some record batches of one fetch.
type topicChunk struct {
	format    *decode.Format
	partition kafka.Partition
	batches   []kafka.Batch
}

// chunkRecords spreads the cost of a job, and does not quite fill a column batch, so that a worker knows it is the last.
const chunkRecords = column.MaxRows - 1

// splitFetch groups record batches into chunks that each fill about one column batch.
func splitFetch(format *decode.Format, partition kafka.Partition, batches []kafka.Batch) []*topicChunk {
	var chunks []*topicChunk
	for len(batches) > 0 {
		n := chunkLength(batches)
		chunks, batches = append(chunks, &topicChunk{format, partition, batches[:n]}), batches[n:]
	}
	return chunks
}

// chunkLength is how many of the batches make the first chunk.
func chunkLength(batches []kafka.Batch) (n int) {
	for records := 0; n < len(batches) && (n == 0 || records+batches[n].Records <= chunkRecords); n++ {
		records += batches[n].Records
	}
	return n
}

func (c *topicChunk) source() operators.Source {
	return operators.Source{Name: c.partition.Topic, Partition: c.partition.Index}
}

func (c *topicChunk) open(w *worker) (chunkReader, error) {
	if w.messages == nil {
		decoder, err := c.format.NewDecoder(w.schema)
		if err != nil {
			return nil, err
		}
		w.messages = &messageReader{decoder: decoder}
	}
	r := w.messages
	r.batches, r.started = c.batches, false
	r.message.Topic, r.message.Partition = c.partition.Topic, c.partition.Index
	return r.read, nil
}

// messageReader decodes Kafka records where they lie in the fetch's buffer.
type messageReader struct {
	decoder *decode.Decoder
	scanner kafka.Scanner
	message decode.Message
	batches []kafka.Batch
	started bool
}

func (r *messageReader) read(ctx context.Context, b *column.Batch, times []int64) (skips []skip, more bool, err error) {
	s, m, needsMetadata := &r.scanner, &r.message, r.decoder.NeedsMetadata()
	for ; len(r.batches) > 0; r.batches, r.started = r.batches[1:], false {
		if !r.started {
			if err := s.Start(&r.batches[0]); err != nil {
				return nil, false, err
			}
			r.started = true
		}
		for !b.Full() && s.Next() {
			m.Offset, m.Value = s.Offset, s.Value
			if needsMetadata {
				m.Key, m.Headers = s.Key, appendHeaders(m.Headers[:0], s)
			}
			if times[b.Len] = s.Timestamp; s.Timestamp < 0 || s.Timestamp > latestTime {
				times[b.Len] = noTime
			}
			skipped, err := r.decoder.Decode(ctx, m, b)
			if err != nil {
				if skipped, err = r.retry(ctx, b, err); err != nil {
					return nil, false, err
				}
			}
			if skipped != nil {
				skips = append(skips, r.skip(skipped))
			}
		}
		if b.Full() {
			return skips, true, nil
		}
		if err := s.Err(); err != nil {
			return nil, false, err
		}
	}
	return skips, false, nil
}

// retry waits out trouble that is not the record's fault, such as a schema registry that is down.
func (r *messageReader) retry(ctx context.Context, b *column.Batch, err error) (skipped *decode.Skip, _ error) {
	for pause := shortestPause; err != nil; pause = min(2*pause, longestPause) {
		if ctx.Err() == nil {
			slog.Warn("cannot decode yet; waiting", "topic", r.message.Topic, "partition", r.message.Partition, "error", err)
		}
		if !sleep(ctx, pause) {
			return nil, ctx.Err()
		}
		skipped, err = r.decoder.Decode(ctx, &r.message, b)
	}
	return skipped, nil
}

// The headers that a dead letter gains.
const (
	kindHeader      = "pacstream.kind"
	causeHeader     = "pacstream.cause"
	topicHeader     = "pacstream.topic"
	partitionHeader = "pacstream.partition"
	offsetHeader    = "pacstream.offset"
	timeHeader      = "pacstream.time"
)

// skip makes a dead letter of a rejected message. It is stamped with the present, or retention could drop it at once.
func (r *messageReader) skip(skipped *decode.Skip) skip {
	if skipped.Cause != decode.Rejected {
		return skip{Skip: *skipped}
	}
	s := &r.scanner
	letter := &kafka.Message{Key: bytes.Clone(s.Key), Value: bytes.Clone(s.Value)}
	for _, h := range s.Headers() {
		letter.Headers = append(letter.Headers, kafka.Header{Key: bytes.Clone(h.Key), Value: bytes.Clone(h.Value)})
	}
	for _, h := range [][2]string{
		{kindHeader, skipped.Kind}, {causeHeader, skipped.Detail}, {topicHeader, r.message.Topic},
		{partitionHeader, strconv.Itoa(r.message.Partition)}, {offsetHeader, strconv.FormatInt(s.Offset, 10)},
		{timeHeader, time.UnixMilli(s.Timestamp).UTC().Format(time.RFC3339Nano)},
	} {
		letter.Headers = append(letter.Headers, kafka.Header{Key: []byte(h[0]), Value: []byte(h[1])})
	}
	return skip{*skipped, letter}
}
