package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/route"
)

// The single-object encoding starts with a marker and a fingerprint.
const singleMarker, singleLength = "\xc3\x01", 10

func singleObject(value []byte) bool {
	return len(value) >= singleLength && string(value[:len(singleMarker)]) == singleMarker
}

// avroFormat has the input's own schema, a registry, or both.
type avroFormat struct {
	input    spec.Input
	own      *avro.Schema
	registry *registry
}

func newAvroFormat(input spec.Input, registry *registry) (_ messageFormat, err error) {
	f := &avroFormat{input: input, registry: registry}
	switch {
	case input.Schema != "":
		f.own, err = avro.Parse(input.Schema)
		if err != nil {
			return nil, fmt.Errorf("input.schema: %w", err)
		}
	case registry == nil:
		return nil, errors.New("input.format avro needs input.schema or input.registry")
	}
	return f, nil
}

// newWriter registers the input's schema for the first topic, if there is a registry.
func (f *avroFormat) newWriter() (_ messageWriter, err error) {
	if f.own == nil {
		return nil, errors.New("writing Avro needs input.schema")
	}
	var prefix, wrapped []byte
	if f.registry != nil && len(f.input.Topics) > 0 {
		prefix, err = Register(context.Background(), f.input.Registry, f.input.Topics[0], f.input.Schema)
	}
	encoder, masked := avro.NewEncoder(f.own), f.own.Masked()
	return func(dst, document []byte) (_ []byte, err error) {
		switch {
		case masked:
			wrapped, err = appendMaskedExample(wrapped[:0], document)
			document = wrapped
		case f.input.Envelope == spec.Debezium:
			wrapped = wrapChange(wrapped[:0], document)
			document = wrapped
		}
		if err != nil {
			return dst, err
		}
		return encoder.Encode(append(dst, prefix...), document)
	}, err
}

type avroMessages struct {
	*records
	own        *avro.Schema
	ownProgram *avro.Program
	registered *writerSchemas // nil if there is no registry
}

func (f *avroFormat) compile(r *records) messageReader {
	a := &avroMessages{records: r, own: f.own, registered: newWriterSchemas(f.registry, r.root, false)}
	if f.own != nil {
		a.ownProgram = avro.Compile(f.own, r.root)
	}
	return a
}

func (a *avroMessages) read(ctx context.Context, m *Message) (*route.Rejection, error) {
	value := m.Value
	if id, found := lastHeader(m, valueSchemaHeader); found && a.registered != nil {
		return a.readRegistered(ctx, m, id, 0)
	}
	single := singleObject(value)
	switch {
	case a.own == nil && framed(value):
		return a.readRegistered(ctx, m, value[:frameLength], frameLength)
	case a.own == nil:
		return route.Reject(route.MalformedAvro, "the record has no schema id, in its first bytes or a header; for bare records, set input.schema"), nil
	case single && a.own.HasFingerprint(binary.LittleEndian.Uint64(value[2:])):
		return a.readWhole(a.ownProgram, value, singleLength), nil
	case framed(value):
		return a.readFramedOrBare(ctx, m)
	}
	rejected := a.readWhole(a.ownProgram, value, 0)
	if rejected != nil && single {
		rejected = route.Reject(route.UnknownSchema, "the record is in single-object encoding, with another schema's fingerprint")
	}
	return rejected, nil
}

// readFramedOrBare settles a leading zero, which may be a frame's or the first field's.
func (a *avroMessages) readFramedOrBare(ctx context.Context, m *Message) (*route.Rejection, error) {
	value := m.Value
	if a.registered != nil {
		if bare := a.avro.Fits(a.own, value); !bare || likelyID(value) {
			rejected, err := a.readRegistered(ctx, m, value[:frameLength], frameLength)
			if rejected == nil || !bare {
				return rejected, err
			}
			a.restart()
		}
		return a.readWhole(a.ownProgram, value, 0), nil
	}
	rejected := a.readWhole(a.ownProgram, value, 0)
	switch {
	case !likelyID(value):
	case a.avro.Fits(a.own, value[frameLength:]) && rejected == nil:
		rejected = route.Reject(route.UnknownSchema, "the record fits the schema both bare and in Confluent's framing; set input.registry, or use single-object encoding")
	case rejected != nil && looksLikeProtobuf(value):
		rejected.Detail += "; it may be Protobuf, which needs input.format protobuf, or Avro in Confluent's framing, which needs input.registry"
	case rejected != nil:
		rejected.Detail += "; it may be in Confluent's framing, which needs input.registry"
	}
	return rejected, nil
}

func (a *avroMessages) readRegistered(ctx context.Context, m *Message, id []byte, from int) (*route.Rejection, error) {
	schema, rejected, err := a.registered.fetch(ctx, m.Topic, id)
	switch {
	case schema == nil:
		return rejected, err
	case schema.avro == nil:
		return schema.rejectAs(spec.Avro), nil
	}
	return a.readWhole(schema.program, m.Value, from), nil
}

func (a *avroMessages) readWhole(p *avro.Program, value []byte, from int) *route.Rejection {
	end, rejected := a.readAvro(p, value, from)
	if rejected == nil && end < len(value) {
		return route.Reject(route.MalformedAvro, "%d bytes follow the record, so it may have another schema", len(value)-end)
	}
	return rejected
}

func (a *avroMessages) sweep(messages *Run, run *route.Run) bool {
	program := a.unframe(messages, run)
	if program == nil || !program.Sweeps() {
		return false
	}
	a.avro.Sweep(program, run)
	return true
}

// unframe moves each record past the framing that the first one has, leaves those that have another, and returns the
// program that read would try first on them all. It returns nil if that takes a call on the registry.
func (a *avroMessages) unframe(messages *Run, run *route.Run) *avro.Program {
	var id []byte
	var inHeader bool
	if a.registered != nil {
		id, inHeader = sharedHeaderID(messages, run)
	}
	first := messages.Message(0)
	switch value := first.Value; {
	case inHeader:
	case a.registered != nil && framed(value):
		if a.own == nil || likelyID(value) {
			id = value[:frameLength]
			passPrefix(run, id)
		}
	case a.own != nil && singleObject(value) && a.own.HasFingerprint(binary.LittleEndian.Uint64(value[2:])):
		passPrefix(run, value[:singleLength])
		return a.ownProgram
	case a.own != nil:
		a.leaveFramed(run)
		return a.ownProgram
	}
	if !validID(id) || a.registered.known(first.Topic, id) == nil {
		return nil
	}
	return a.registered.last.program
}

// leaveFramed keeps only the records that can be nothing but bare.
func (a *avroMessages) leaveFramed(run *route.Run) {
	data, ends := run.Data, run.End[:len(run.At)]
	for i, at := range run.At {
		if at >= ends[i] || data[at] != 0 && data[at] != singleMarker[0] {
			continue
		}
		if value := data[at:ends[i]]; singleObject(value) || framed(value) && (a.registered != nil || likelyID(value)) {
			run.Leave(i)
		}
	}
}
