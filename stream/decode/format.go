package decode

import (
	"context"
	"fmt"
	"log/slog"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// messageFormats has, for each input.format, what checks the input's settings and prepares the format. The registry may be nil.
var messageFormats = map[spec.Format]func(spec.Input, *registry) (messageFormat, error){
	"":            newJSONFormat,
	spec.JSON:     newJSONFormat,
	spec.Avro:     newAvroFormat,
	spec.Protobuf: newProtobufFormat,
	spec.Vector:   newVectorFormat,
}

// messageFormat is one encoding of a topic's values. Goroutines share it.
type messageFormat interface {
	// compile returns a reader that fills the columns of the records.
	compile(*records) messageReader
	newWriter() (messageWriter, error)
}

// messageReader serves one goroutine.
type messageReader interface {
	// read writes the message's value to the row at hand. An error is not the message's fault, and it may be read again.
	read(context.Context, *Message) (*route.Rejection, error)
}

// messageSweeper is a messageReader that can also read many messages a field at a time.
type messageSweeper interface {
	// sweep reads what it can of the run. It returns false, having written nothing, if it does not try.
	sweep(*Run, *route.Run) bool
}

// messageWriter appends the value that holds a document. It serves one goroutine.
type messageWriter func(dst, document []byte) ([]byte, error)

// Format is how a topic's records are written. Workers share it.
type Format struct {
	input    spec.Input
	values   messageFormat
	registry *registry // nil if the input has none
	notes    notes
}

// NewFormat checks the input's schema and prepares its registry's client, without calling on it.
func NewFormat(input spec.Input) (_ *Format, err error) {
	prepare := messageFormats[input.Format]
	if prepare == nil {
		return nil, fmt.Errorf("unknown input.format %q", input.Format)
	}
	f := &Format{input: input, notes: notes{tell: func(note string) { slog.Warn(note) }}}
	if input.Registry != nil {
		f.registry, err = newRegistry(input.Registry)
		if err != nil {
			return nil, fmt.Errorf("input.registry: %w", err)
		}
	}
	f.values, err = prepare(input, f.registry)
	if err != nil {
		return nil, err
	}
	return f, nil
}
