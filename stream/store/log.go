package store

import (
	"context"
	"slices"
	"time"

	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/stream/kafka"
)

// Entry is a stored value, put together from its parts.
type Entry struct {
	Key    string
	Value  []byte // nil if the key was deleted
	Offset int64  // of its first part
	Next   int64  // the offset after its last
	parts  int
}

// Log reads the entries of one partition in order.
type Log struct {
	// Recycled says that the reader gives the values to spare.Bytes when it is done with them.
	Recycled bool

	cursor  *Cursor
	partial Entry
}

// NewLog starts at the given offset, or at the partition's start if that offset is not in it.
func NewLog(client Reader, partition kafka.Partition, offset int64) *Log {
	return &Log{cursor: NewCursor(client, partition, offset)}
}

// Read returns the entries that one fetch completes.
func (l *Log) Read(ctx context.Context, wait time.Duration) (entries []Entry, err error) {
	err = l.cursor.Read(ctx, wait, func(s *kafka.Scanner) (err error) {
		entries, err = l.assemble(entries, &s.Record)
		return err
	})
	return entries, err
}

// Follow visits the entries of each fetch that has some, until that or a fetch fails.
func (l *Log) Follow(ctx context.Context, visit func([]Entry) error) error {
	for {
		entries, err := l.Read(ctx, time.Second)
		if err == nil && len(entries) > 0 {
			err = visit(entries)
		}
		if err != nil {
			return err
		}
	}
}

// Cursor is where the log has been read to.
func (l *Log) Cursor() *Cursor { return l.cursor }

// mostPresized keeps a corrupt count of parts from claiming memory.
const mostPresized = 16

// newValue has the format, and room for all the parts.
func (l *Log) newValue(first envelope) []byte {
	format, size := wire.Join(first.format, nil), min(max(first.parts, 1), mostPresized)*len(first.body)
	if l.Recycled {
		return append(spare.Bytes.Take(len(format)+size), format...)
	}
	return slices.Grow(format, size)
}

// assemble passes over a part whose earlier parts are gone, to retention or to a later value's compaction.
func (l *Log) assemble(entries []Entry, r *kafka.Record) ([]Entry, error) {
	key := wholeKey(r.Key)
	if r.Value == nil {
		if len(key) == len(r.Key) {
			entries = append(entries, Entry{Key: key, Offset: r.Offset, Next: r.Offset + 1})
		}
		return entries, nil
	}
	e, err := decodeEnvelope(r.Value)
	if err != nil {
		return nil, err
	}
	if e.part == 0 {
		l.partial = Entry{Key: key, Value: l.newValue(e), Offset: r.Offset}
	} else if l.partial.Key != key || l.partial.parts != e.part {
		return entries, nil
	}
	l.partial.Value, l.partial.Next = append(l.partial.Value, e.body...), r.Offset+1
	l.partial.parts++
	if l.partial.parts == e.parts {
		entries, l.partial = append(entries, l.partial), Entry{}
	}
	return entries, nil
}
