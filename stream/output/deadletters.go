package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

// The headers that a dead letter gains.
const (
	kindHeader      = "pacstream.kind"
	causeHeader     = "pacstream.cause"
	topicHeader     = "pacstream.topic"
	partitionHeader = "pacstream.partition"
	offsetHeader    = "pacstream.offset"
	timeHeader      = "pacstream.time"
	cutHeader       = "pacstream.cut"
)

const (
	// headerRoom is ample for those headers, and for what Kafka puts around a record.
	headerRoom = 4 << 10
	// defaultMessageBytes is Kafka's max.message.bytes.
	defaultMessageBytes = 1<<20 + 12
	longestRetention    = 7 * 24 * time.Hour
	// cautiousRetention stands for that of an input whose settings may not be read.
	cautiousRetention = time.Hour
)

// KeepsDeadLetters is false under `rejected: off`.
func (p *Publisher) KeepsDeadLetters() bool { return p.output.Rejected != spec.Off }

// limits are the settings of a topic that matter to dead letters.
type limits struct {
	messageBytes int64
	retention    time.Duration // at most longestRetention
}

func limitsOf(ctx context.Context, admin Admin, topic string) (limits, error) {
	config, err := admin.Config(ctx, topic)
	setting := func(name string, otherwise int64) int64 {
		if n, err := strconv.ParseInt(config[name], 10, 64); err == nil && n >= 0 {
			return n
		}
		return otherwise
	}
	retention := min(setting("retention.ms", longestRetention.Milliseconds()), longestRetention.Milliseconds())
	return limits{setting("max.message.bytes", defaultMessageBytes), time.Duration(retention) * time.Millisecond}, err
}

// openDeadLetters asks for a topic that takes what the inputs take, and keeps it no longer than they do.
func (p *Publisher) openDeadLetters(ctx context.Context, admin Admin, inputs []string) error {
	wanted, hidden := limits{retention: longestRetention}, []string(nil)
	for _, topic := range inputs {
		input, err := limitsOf(ctx, admin, topic)
		if errors.Is(err, kafka.ErrDenied) {
			hidden = append(hidden, topic)
		} else if err != nil {
			return err
		}
		wanted = limits{max(wanted.messageBytes, input.messageBytes), min(wanted.retention, input.retention)}
	}
	retention := wanted.retention
	if hidden != nil {
		retention = min(retention, cautiousRetention)
	}
	topic := kafka.Topic{Name: p.output.Rejected, Config: map[string]string{"cleanup.policy": "delete"}, Preferred: map[string]string{
		"max.message.bytes": fmt.Sprint(wanted.messageBytes + headerRoom), "retention.ms": fmt.Sprint(retention.Milliseconds()),
		"segment.ms": fmt.Sprint(max(retention/4, 10*time.Minute).Milliseconds()), // Kafka deletes only whole segments.
	}}
	if err := p.open(ctx, admin, topic); err != nil {
		return err
	}
	got, err := limitsOf(ctx, admin, topic.Name)
	switch {
	case errors.Is(err, kafka.ErrDenied):
	case err != nil:
		return err
	case got.retention > wanted.retention:
		slog.WarnContext(ctx, "dead letters are kept longer than the input; lower the topic's retention.ms, or set output.rejected to off",
			"topic", topic.Name, "input", wanted.retention)
	case hidden != nil && got.retention == cautiousRetention:
		slog.InfoContext(ctx, "dead letters are kept for an hour, since the input's retention.ms cannot be read without DescribeConfigs",
			"topic", topic.Name, "inputs", hidden)
	}
	p.letterBytes.Store(got.messageBytes)
	return nil
}

// Refused says that the topic would not take a dead letter of this size, though its settings seemed to allow it.
func (p *Publisher) Refused(size int) {
	p.letterBytes.Store(min(p.letterBytes.Load(), int64(size/2+headerRoom)))
}

// Size is about the bytes that a message takes in a batch.
func Size(m *kafka.Message) int {
	const lengths = 6
	size := len(m.Key) + len(m.Value)
	for _, h := range m.Headers {
		size += len(h.Key) + len(h.Value) + lengths
	}
	return size
}

// DeadLetter copies a rejected record, as far as it fits. It is stamped with the present, or retention could drop it at once.
func (p *Publisher) DeadLetter(input kafka.Partition, skip decode.Skip, r *kafka.Record, headers []kafka.Header) kafka.Message {
	const mostDetail = headerRoom / 2
	letter := kafka.Message{Key: r.Key, Value: r.Value, Headers: headers}
	ours := append(make([][2]string, 0, 7), [][2]string{
		{kindHeader, skip.Kind}, {causeHeader, skip.Detail[:min(len(skip.Detail), mostDetail)]}, {topicHeader, input.Topic},
		{partitionHeader, strconv.Itoa(input.Index)}, {offsetHeader, strconv.FormatInt(skip.Offset, 10)},
		{timeHeader, time.UnixMilli(r.Timestamp).UTC().Format(time.RFC3339Nano)},
	}...)
	if size, room := Size(&letter), max(int(p.letterBytes.Load())-headerRoom, 0); size > room {
		ours = append(ours, [2]string{cutHeader, strconv.Itoa(size)})
		letter.Value = nil
		if Size(&letter) > room {
			letter = kafka.Message{}
		}
		letter.Value = r.Value[:min(len(r.Value), room-Size(&letter))]
	}
	copied := kafka.Message{Key: bytes.Clone(letter.Key), Value: bytes.Clone(letter.Value), Headers: make([]kafka.Header, 0, len(letter.Headers)+len(ours))}
	for _, h := range letter.Headers {
		copied.Headers = append(copied.Headers, kafka.Header{Key: bytes.Clone(h.Key), Value: bytes.Clone(h.Value)})
	}
	for _, h := range ours {
		copied.Headers = append(copied.Headers, kafka.Header{Key: []byte(h[0]), Value: []byte(h[1])})
	}
	return p.route(p.output.Rejected, copied)
}

// LastDeadLetters describes the last few of each partition of their topic, latest first.
func (p *Publisher) LastDeadLetters(ctx context.Context, reader store.Reader) (letters []schemas.DeadLetter, err error) {
	const lastOffsets = 12
	if !p.KeepsDeadLetters() {
		return nil, nil
	}
	for index := range p.Partitions(p.output.Rejected) {
		partition := kafka.Partition{Topic: p.output.Rejected, Index: index}
		offsets, err := reader.Offsets(ctx, partition)
		if err != nil {
			return nil, err
		}
		cursor := store.NewCursor(reader, partition, max(offsets.Stable-lastOffsets, offsets.Start))
		for done := false; !done; done = done || cursor.AtEnd() {
			err := cursor.Read(ctx, 0, func(s *kafka.Scanner) error {
				done = s.Offset >= offsets.Stable
				if !done {
					letters = append(letters, describe(headerValues(s.Headers())))
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	slices.Reverse(letters)
	return letters, nil
}

// headerValues keeps the last of each name, which is ours if the original record had one too.
func headerValues(headers []kafka.Header) map[string]string {
	values := map[string]string{}
	for _, header := range headers {
		values[string(header.Key)] = string(header.Value)
	}
	return values
}

func describe(h map[string]string) schemas.DeadLetter {
	return schemas.DeadLetter{Place: fmt.Sprintf("topic %s, partition %s, offset %s", h[topicHeader], h[partitionHeader], h[offsetHeader]), Cause: h[causeHeader]}
}
