// Package decode turns Kafka messages and files into columns: JSON, Avro, tables and masked vectors, with or without
// the envelopes of Kafka Connect and Debezium. It converts only what a schema reads, and allocates nothing per record.
package decode

import (
	"context"
	"errors"
	"fmt"

	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// Header is a header of a Kafka record.
type Header struct{ Key, Value []byte }

// Message is a Kafka record. A nil Value is a tombstone.
type Message struct {
	Topic      string
	Partition  int
	Offset     int64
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

	Kept    bool // it is a delete or a truncate, and the schema asks for those
	Removal int  // if so, its row in the batch's Removals
}

// Format is how a topic's records are written. Workers share it.
type Format struct {
	input    schemas.Input
	schema   *avro.Schema // from input.Schema; MaskedExample for vectors
	registry *registry
}

// NewFormat checks the input's schema and prepares its registry's client, without calling on it.
func NewFormat(input schemas.Input) (*Format, error) {
	f := &Format{input: input}
	text := input.Schema
	switch input.Format {
	case schemas.JSON, "":
		return f, nil
	case schemas.Vector:
		text = schemas.MaskedExample
	case schemas.Avro:
		if text == "" && input.Registry == nil {
			return nil, errors.New("input.format avro needs input.schema or input.registry")
		}
	default:
		return nil, fmt.Errorf("unknown input.format %q", input.Format)
	}
	var err error
	if text != "" {
		if f.schema, err = avro.Parse(text); err != nil {
			return nil, fmt.Errorf("input.schema: %w", err)
		}
	}
	if input.Registry != nil {
		if f.registry, err = newRegistry(input.Registry); err != nil {
			return nil, fmt.Errorf("input.registry: %w", err)
		}
	}
	return f, nil
}

// Decoder decodes messages for one goroutine.
type Decoder struct {
	*records
	format   *Format
	metadata *metadata // nil if no column reads any
	programs *programs
	skip     Skip
}

// NewDecoder returns a decoder that fills batches of the schema.
func (f *Format) NewDecoder(schema *column.Schema) (*Decoder, error) {
	d := &Decoder{records: newRecords(f.input), format: f}
	for index, field := range schema.Fields {
		if !isMetadata(field.Path) {
			d.add(index, field)
			continue
		}
		if d.metadata == nil {
			d.metadata = &metadata{root: d.tree.Root()}
		}
		d.metadata.add(index, field)
	}
	d.prepare()
	if d.metadata != nil {
		d.metadata.prepare()
	}
	var err error
	d.programs, err = newPrograms(f, d.root)
	return d, err
}

// NeedsHeaders reports whether Decode looks at a message's Headers.
func (d *Decoder) NeedsHeaders() bool {
	return d.format.registry != nil || d.metadata != nil && d.metadata.headers != nil
}

// Decode appends one row to b, which is not full, or returns a Skip that is valid until the next call. An error is
// not the record's fault: the registry is down. Wait, and call again.
func (d *Decoder) Decode(ctx context.Context, m *Message, b *column.Batch) (*Skip, error) {
	d.begin(b)
	var rejected *route.Rejection
	switch format := d.format.input.Format; {
	case m.Value == nil:
		d.tombstone = true
	case len(m.Value) > route.MaxRecord:
		rejected = route.Reject(route.TooLarge, "the record is larger than %d MiB", route.MaxRecord>>20)
	case format == schemas.Avro || format == schemas.Vector && len(m.Value) > 0 && m.Value[len(m.Value)-1] == 0:
		var err error
		if rejected, err = d.decodeAvro(ctx, m, b); err != nil {
			b.Discard()
			return nil, err
		}
	case format == schemas.Vector:
		rejected = d.vector.read(m.Value, b.Len)
	case framed(m.Value): // by Confluent's serializer for JSON Schema
		rejected = d.readJSON(m.Value[frameLength:], b.Len)
	default:
		rejected = d.readJSON(m.Value, b.Len)
	}
	if d.metadata != nil {
		d.metadata.read(m, b.Len)
	}
	if d.end(b, m.Offset, rejected, &d.skip) {
		return &d.skip, nil
	}
	return nil, nil
}
