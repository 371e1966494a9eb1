package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/tick"
	"pacstream/stream/worker"
)

// loader writes the records of files to an input topic.
type loader struct {
	Files
	client     *kafka.Client
	topic      string
	partitions []kafka.Partition
	encoder    *decode.Encoder

	schema   column.Schema
	document int
	time     *worker.TimeReader
	produced int64

	previous, oldest, newest int64 // event times
	restamped                int64
}

// Produce writes the files' records to the first input topic, in its format, spread evenly over its partitions and
// stamped with their event time. It returns how many it wrote.
func (f Files) Produce(ctx context.Context, m *monitor.Monitor) (int64, error) {
	rules := m.Rules
	if spec.IsPattern(rules.Input.Topics[0]) {
		return 0, rules.Place("input.topics").Errorf("records cannot be written to a pattern; put a topic's name first in input.topics")
	}
	l := &loader{Files: f, topic: rules.Input.Topics[0], previous: tick.NoTime}
	l.document = l.schema.Add(column.Field{Kind: column.Document})
	format, err := decode.NewFormat(rules.Input)
	if err != nil {
		return 0, err
	}
	if l.encoder, err = format.NewEncoder(); err != nil {
		return 0, err
	}
	if l.time, err = worker.NewTimeReader(m.Background, &l.schema); err != nil {
		return 0, err
	}
	// How a table's cell is read depends on its field's type, so the rules' fields are asked for as `check` would.
	if m.Related != nil {
		m.Related.NewExtractor(m.Source, &l.schema, related.Routing{})
		l.schema.Removals = false
	}
	if _, err := m.NewCounter(&l.schema, operators.Plans{}); err != nil {
		return 0, err
	}
	if l.client, err = kafka.Dial(ctx, rules.Kafka); err != nil {
		return 0, err
	}
	defer l.client.Close()
	if l.partitions, err = worker.InputPartitions(ctx, l.client.Partitions, l.topic); err != nil {
		return 0, err
	}
	if err := l.findStampable(ctx); err != nil {
		return 0, err
	}
	err = f.eachBatch(rules.Input, &l.schema, func(name string, batch *column.Batch) error { return l.send(ctx, name, batch) })
	if l.restamped > 0 {
		slog.Warn("stamped some records with the present, since their event time is in the future or beyond the topic's retention.ms",
			"topic", l.topic, "records", l.restamped)
	}
	return l.produced, err
}

func (l *loader) send(ctx context.Context, name string, batch *column.Batch) error {
	times := slices.Repeat([]int64{tick.NoTime}, batch.Len)
	l.time.Read(batch, times)
	messages := make([]kafka.Message, batch.Len)
	for row := range messages {
		ordinal := l.produced + int64(row)
		value, err := l.encode(batch, row, ordinal)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, batch.Offsets[row], err)
		}
		messages[row] = kafka.Message{
			Partition: l.partitions[ordinal%int64(len(l.partitions))], Value: value, Time: l.stamp(times[row]),
		}
	}
	if err := l.client.Append(ctx, messages); err != nil {
		return err
	}
	l.produced += int64(batch.Len)
	return nil
}

func (l *loader) encode(batch *column.Batch, row int, ordinal int64) (_ []byte, err error) {
	document := batch.Columns[l.document].Bytes(row)
	var hide []column.Path
	if l.Mask.Share > 0 {
		if hide, err = decode.Leaves(document); err != nil {
			return nil, err
		}
		hide = l.Mask.Hidden(hide, batch, ordinal, l.time)
	}
	return l.encoder.Encode(make([]byte, 0, len(document)), document, hide)
}

// stamp returns the zero time, which means now, for an event time that Kafka would refuse or that retention would
// delete at once. The monitor reads event time from the record, so that changes no verdict.
func (l *loader) stamp(t int64) time.Time {
	if t != tick.NoTime {
		l.previous = t
	}
	if l.previous == tick.NoTime {
		return time.Time{}
	}
	if l.previous < l.oldest || l.previous > l.newest {
		l.restamped++
		return time.Time{}
	}
	return time.UnixMilli(l.previous)
}

// findStampable sets the range of times that the topic will keep for at least a tenth of its retention.
func (l *loader) findStampable(ctx context.Context) error {
	config, err := l.client.Config(ctx, l.topic)
	if err != nil && !errors.Is(err, kafka.ErrDenied) {
		return err
	}
	const kafkaDefault = "604800000"
	retention, err := strconv.ParseInt(cmp.Or(config["retention.ms"], kafkaDefault), 10, 64)
	now := time.Now()
	l.newest = now.Add(time.Minute).UnixMilli()
	if retention >= 0 {
		l.oldest = max(now.UnixMilli()-retention/10*9, 0)
	}
	return err
}
