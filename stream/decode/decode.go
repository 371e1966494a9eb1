// Package decode turns Kafka messages and files into columns: JSON, Avro, Protobuf, Parquet, tables and masked vectors,
// with or without the envelopes of Kafka Connect and Debezium. It converts only what a schema reads, and allocates
// nothing per record.
package decode

import (
	"context"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Header is a header of a Kafka record.
type Header struct{ Key, Value []byte }

// Message is a Kafka record. A nil Value is a tombstone.
type Message struct {
	Topic      string
	Partition  int
	Offset     int64
	Timestamp  int64 // in milliseconds since 1970; negative if it has none
	Key, Value []byte
	Headers    []Header
}

// Cause is why a record gave no row.
type Cause uint8

// The causes.
const (
	Tombstone Cause = iota
	Delete
	Rejected
)

// Skip is a record that gave no row.
type Skip struct {
	Cause  Cause
	Kind   string // one of a few fixed phrases, for counting
	Detail string // this record's cause and place, with none of its values
	Row    int    // the batch's Len when it was met
	Offset int64

	Kept    bool // it is a delete, a truncate or a tombstone, and the schema asks for those
	Removal int  // if so, its row in the batch's Removals
}

// Decoder decodes messages for one goroutine.
type Decoder struct {
	*records
	values      messageReader
	metadata    *metadata // nil if no column reads any
	hasRegistry bool
	skip        Skip
}

// NewDecoder returns a decoder that fills batches of the schema.
func (f *Format) NewDecoder(schema *column.Schema) (*Decoder, error) {
	d := &Decoder{records: newRecords(f.input, &f.notes), hasRegistry: f.registry != nil}
	for index, field := range schema.Decoded() {
		if !isMetadata(field.Path) {
			d.add(index, field)
			continue
		}
		if d.metadata == nil {
			d.metadata = &metadata{root: d.tree.Root()}
		}
		d.metadata.add(index, field)
	}
	d.prepare(f.input, schema)
	if d.metadata != nil {
		d.metadata.prepare(f.registry)
	}
	d.values = f.values.compile(d.records)
	return d, nil
}

// NeedsHeaders reports whether Decode looks at a message's Headers.
func (d *Decoder) NeedsHeaders() bool {
	return d.hasRegistry || d.metadata != nil && d.metadata.headers != nil
}

// Decode appends one row to b, which is not full, or returns a Skip that is valid until the next call. An error is
// not the record's fault: the registry is down. Wait, and call again.
func (d *Decoder) Decode(ctx context.Context, m *Message, b *column.Batch) (_ *Skip, err error) {
	d.begin(b)
	var rejected *route.Rejection
	switch {
	case m.Value == nil:
		d.tombstone = true
	case len(m.Value) > route.MaxRecord:
		rejected = route.Reject(route.TooLarge, "the record is larger than %d MiB", route.MaxRecord>>20)
	default:
		rejected, err = d.values.read(ctx, m)
	}
	if d.tombstone && d.changes == nil && b.Removals != nil { // Debezium's follow a delete, which is kept already.
		d.target.Discard()
		d.aimAt(b.Removals)
		d.tombstone = true
	}
	if d.metadata != nil && err == nil {
		err = d.metadata.read(ctx, m, d.target.Len)
	}
	if err != nil {
		d.restart()
		return nil, err
	}
	if d.end(m.Offset, rejected, &d.skip) {
		return &d.skip, nil
	}
	return nil, nil
}
