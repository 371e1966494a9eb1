package pipeline

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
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
		w.messages = newMessageReader(decoder)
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

func (r *messageReader) read(ctx context.Context, b *column.Batch, times []int64) (skips []skip, more bool, err error) {
	s := &r.scanner
	for ; len(r.batches) > 0; r.batches, r.started = r.batches[1:], false {
		if !r.started {
			if err := s.Start(&r.batches[0]); err != nil {
				return nil, false, err
			}
			r.started = true
		}
		for !b.Full() && s.Scan(min(b.Room(), decode.RunRecords), decode.RunBytes) > 0 {
			if skips, err = r.readRun(ctx, b, times, skips); err != nil {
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

// readRun decodes the scanner's run.
func (r *messageReader) readRun(ctx context.Context, b *column.Batch, times []int64, skips []skip) (_ []skip, err error) {
	run := &r.scanner.Run
	times = times[:b.Len+run.Len]
	for i, row := 0, times[b.Len:]; i < len(row); i++ {
		row[i] = recordTime(run.Timestamps[uint8(i)])
	}
	r.run.Data, r.run.HasHeaders = run.Data, run.HasHeaders
	r.run.From, r.run.To, r.run.Offsets = run.From[:run.Len], run.To[:run.Len], run.Offsets[:run.Len]
	r.decoder.Sweep(&r.run, b, func(i int) bool {
		var skipped *decode.Skip
		if skipped, err = r.decoder.Decode(ctx, r.selected(i), b); err != nil {
			skipped, err = r.retry(ctx, b, err)
		}
		if skipped != nil {
			skips, times = append(skips, r.skip(skipped)), slices.Delete(times, b.Len, b.Len+1)
		}
		return err == nil
	})
	return skips, err
}

func recordTime(timestamp int64) int64 {
	if uint64(timestamp) > latestTime {
		return noTime
	}
	return timestamp
}

// selected returns a message of the run, which is valid until the next call.
func (r *messageReader) selected(i int) *decode.Message {
	s, m := &r.scanner, &r.message
	s.Select(i)
	m.Offset, m.Key, m.Value, m.Headers = s.Offset, s.Key, s.Value, m.Headers[:0]
	if s.Run.HasHeaders && r.decoder.NeedsHeaders() {
		m.Headers = appendHeaders(m.Headers, s)
	}
	return m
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
