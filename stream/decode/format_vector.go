package decode

import (
	"context"

	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/route"
)

// vectorFormat reads masked vectors as text, as JSON or as the Avro record MaskedExample, and writes them as text.
type vectorFormat struct{ examples messageFormat }

func newVectorFormat(input spec.Input, registry *registry) (messageFormat, error) {
	input.Schema = schemas.MaskedExample
	examples, err := newAvroFormat(input, registry)
	return &vectorFormat{examples}, err
}

func (*vectorFormat) newWriter() (messageWriter, error) { return appendVector, nil }

type vectorMessages struct {
	*records
	examples messageReader
}

func (f *vectorFormat) compile(r *records) messageReader {
	return &vectorMessages{r, f.examples.compile(r)}
}

func (v *vectorMessages) read(ctx context.Context, m *Message) (*route.Rejection, error) {
	if len(m.Value) > 0 && m.Value[len(m.Value)-1] == 0 { // as only an Avro array does
		return v.examples.read(ctx, m)
	}
	return v.readVector(m.Value), nil
}

// appendMaskedExample appends the JSON of the Avro record that holds a document's fields x1, x2, ….
func appendMaskedExample(dst, document []byte) ([]byte, error) {
	symbols, err := appendVector(nil, document)
	dst = append(dst, `{"values":[`...)
	for _, symbol := range symbols {
		dst = appendSymbol(separate(dst), symbol)
	}
	return append(dst, "]}"...), err
}
