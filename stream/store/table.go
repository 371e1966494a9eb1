package store

import (
	"context"
	"time"

	"pacstream/stream/kafka"
)

// Table is a compacted partition, seen as a map from keys to values.
type Table struct {
	log   *Log
	parts map[string]int // of the values that have several
}

// NewTable returns a table of which nothing has been read.
func NewTable(client Reader, partition kafka.Partition) *Table {
	return NewTableFrom(client, partition, 0)
}

// NewTableFrom returns a table that has only the keys written from the given offset on.
func NewTableFrom(client Reader, partition kafka.Partition, offset int64) *Table {
	return &Table{log: NewLog(client, partition, offset), parts: map[string]int{}}
}

// Offset is where the next read begins.
func (t *Table) Offset() int64 { return t.log.cursor.offset }

// TakeOver returns the whole table to a new owner, who must have fenced the old one. It reads to the high watermark,
// since a committed transaction can stand behind one that is still open.
func (t *Table) TakeOver(ctx context.Context) (map[string][]byte, error) {
	offsets, err := t.log.cursor.client.Offsets(ctx, t.log.cursor.partition)
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for t.log.cursor.offset < offsets.End {
		if err := t.read(ctx, time.Second/10, values); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Changes returns what whole transactions have changed since the last call, waiting up to the given time for some.
// A deleted key has a nil value. After an error the table is spent.
func (t *Table) Changes(ctx context.Context, wait time.Duration) (map[string][]byte, error) {
	values := map[string][]byte{}
	for ; ; wait = 0 {
		if err := t.read(ctx, wait, values); err != nil {
			return nil, err
		}
		if t.log.cursor.AtEnd() {
			return values, nil
		}
	}
}

func (t *Table) read(ctx context.Context, wait time.Duration, into map[string][]byte) error {
	entries, err := t.log.Read(ctx, wait)
	for _, entry := range entries {
		into[entry.Key] = entry.Value
		t.noteParts(entry.Key, entry.parts)
	}
	return err
}

func (t *Table) noteParts(key string, parts int) {
	if parts > 1 {
		t.parts[key] = parts
	} else {
		delete(t.parts, key)
	}
}

// Put adds the messages that set a key, or delete it if the value is nil, and that delete the parts it no longer has.
func (t *Table) Put(messages []kafka.Message, key string, value []byte) []kafka.Message {
	before := len(messages)
	if value != nil {
		messages = Append(messages, t.log.cursor.partition, key, value)
	}
	parts := len(messages) - before
	for stale := parts; stale < max(t.parts[key], 1); stale++ {
		messages = append(messages, kafka.Message{Partition: t.log.cursor.partition, Key: partKey(key, stale)})
	}
	t.noteParts(key, parts)
	return messages
}
