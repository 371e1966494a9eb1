package offline

import (
	"context"
	"errors"
	"fmt"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
	"pacstream/stream/worker"
)

var errEnough = errors.New("the visitor wants no more")

// Batches decodes the files in order, on one goroutine, until the visitor returns false. Each batch is sealed, and is
// overwritten by the next.
func (f Files) Batches(input spec.Input, schema *column.Schema, visit func(*operators.Batch) bool) error {
	ordinal := int64(0)
	return unlessEnough(f.eachBatch(input, schema, func(name string, batch *column.Batch) error {
		f.Mask.Apply(batch, operators.Span{To: batch.Len}, ordinal, &worker.TimeReader{})
		batch.Seal()
		ordinal += int64(batch.Len)
		if !visit(&operators.Batch{Batch: batch, Source: operators.Source{Name: name, Partition: operators.NoPartition}}) {
			return errEnough
		}
		return nil
	}))
}

// eachBatch fills one batch from the files again and again.
func (f Files) eachBatch(input spec.Input, schema *column.Schema, visit func(name string, batch *column.Batch) error) error {
	batch, chunk := column.NewBatch(schema), &decode.Chunk{}
	return f.eachFile(input, func(name string, file *decode.File) error {
		reader, err := file.NewReader(schema)
		for more := false; err == nil; {
			if !more {
				if err := file.Next(chunk); err != nil {
					return err
				}
				reader.Start(chunk)
			}
			batch.Reset()
			var skips []decode.Skip
			if skips, more, err = reader.Read(batch); err != nil {
				return err
			}
			for _, s := range skips {
				if s.Cause == decode.Rejected && f.Rejected != nil {
					f.Rejected(name, s)
				}
			}
			err = visit(name, batch)
		}
		return err
	})
}

// RecordAt reads one record of a topic into a sealed batch. It joins no group and commits nothing.
func RecordAt(ctx context.Context, rules *spec.Rules, at operators.Position, schema *column.Schema) (*column.Batch, error) {
	if spec.IsPattern(at.Name) {
		return nil, errors.New("that is a pattern; name one topic with --topic")
	}
	format, err := decode.NewFormat(rules.Input)
	if err != nil {
		return nil, err
	}
	decoder, err := format.NewDecoder(schema)
	if err != nil {
		return nil, err
	}
	message, err := fetchMessage(ctx, rules.Kafka, kafka.Partition{Topic: at.Name, Index: at.Partition}, at.Offset)
	if err != nil {
		return nil, err
	}
	batch := column.NewBatch(schema)
	switch skip, err := decoder.Decode(ctx, message, batch); {
	case err != nil:
		return nil, err
	case skip != nil && skip.Cause == decode.Rejected:
		return nil, fmt.Errorf("the record is rejected: %s", skip.Detail)
	case skip != nil && skip.Kept:
		batch.Seal()
		return batch.Removals, nil
	case skip != nil:
		return nil, errors.New("the record is a tombstone or a delete, which no rule judges")
	}
	batch.Seal()
	return batch, nil
}

func fetchMessage(ctx context.Context, config spec.Kafka, p kafka.Partition, offset int64) (*decode.Message, error) {
	client, err := kafka.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	count, err := client.Partitions(ctx, p.Topic)
	if err != nil {
		return nil, err
	}
	if p.Index < 0 || p.Index >= count {
		return nil, fmt.Errorf("the topic has partitions 0 to %d", count-1)
	}
	offsets, err := client.Offsets(ctx, p)
	if err != nil {
		return nil, err
	}
	if offset < offsets.Start || offset >= offsets.Stable {
		return nil, fmt.Errorf("the partition holds only the offsets from %d up to, but not including, %d", offsets.Start, offsets.Stable)
	}
	var m *decode.Message
	err = store.NewCursor(client, p, offset).Read(ctx, 0, func(s *kafka.Scanner) error {
		m = &decode.Message{Topic: p.Topic, Partition: p.Index, Timestamp: s.Timestamp}
		m.Offset, m.Key, m.Value, m.Headers = s.Offset, s.Key, s.Value, worker.AppendHeaders(nil, s)
		return errEnough
	})
	if m != nil && m.Offset == offset {
		return m, nil
	}
	if err == nil || errors.Is(err, errEnough) {
		err = errors.New("no committed record has that offset")
	}
	return nil, err
}
