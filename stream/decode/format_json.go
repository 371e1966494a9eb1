package decode

import (
	"context"

	"github.com/twmb/franz-go/pkg/sr"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// jsonFormat needs no schema. It asks a registry, if there is one, only which fields are encrypted.
type jsonFormat struct {
	envelope spec.Envelope
	registry *registry
}

func newJSONFormat(input spec.Input, registry *registry) (messageFormat, error) {
	return &jsonFormat{input.Envelope, registry}, nil
}

func (f *jsonFormat) newWriter() (messageWriter, error) {
	return func(dst, document []byte) ([]byte, error) {
		switch f.envelope {
		case spec.Debezium:
			return wrapChange(dst, document), nil
		case spec.Connect:
			return append(append(append(dst, `{"schema":null,"payload":`...), document...), '}'), nil
		}
		return append(dst, document...), nil
	}, nil
}

type jsonMessages struct {
	*records
	registered *writerSchemas // nil if there is no registry
}

func (f *jsonFormat) compile(r *records) messageReader {
	return &jsonMessages{r, newWriterSchemas(f.registry, r.root, false)}
}

func (j *jsonMessages) read(ctx context.Context, m *Message) (*route.Rejection, error) {
	value := m.Value
	id, identified := lastHeader(m, valueSchemaHeader)
	if framed(value) {
		id, value, identified = value[:frameLength], value[frameLength:], true
	}
	j.json.Typing = nil
	if identified && j.registered != nil {
		schema, rejected, err := j.registered.fetch(ctx, m.Topic, id)
		switch {
		case schema == nil:
			return rejected, err
		case schema.kind != sr.TypeJSON:
			return schema.rejectAs(spec.JSON), nil
		}
		j.json.Typing = schema.encrypted
	}
	rejected := j.readJSON(value)
	if rejected != nil && looksLikeProtobuf(m.Value) {
		rejected = route.Reject(route.WrongFormat, "the record is not JSON: it looks like Protobuf in Confluent's framing, which needs input.format protobuf")
	}
	return rejected, nil
}

func (j *jsonMessages) sweep(messages *Run, run *route.Run) bool {
	if !j.json.Sweeps() {
		return false
	}
	var id []byte
	var identified bool
	if j.registered != nil {
		id, identified = sharedHeaderID(messages, run)
	}
	first := messages.Message(0)
	if framed(first.Value) {
		id, identified = first.Value[:frameLength], true
		passPrefix(run, id)
	}
	if identified && j.registered != nil {
		if !validID(id) {
			return false
		}
		if schema := j.registered.known(first.Topic, id); schema == nil || schema.kind != sr.TypeJSON || schema.encrypted != nil {
			return false
		}
	}
	j.json.Sweep(run)
	return true
}
