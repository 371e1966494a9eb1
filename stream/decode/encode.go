package decode

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/schemas"
	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/jsonrec"
)

// Encoder turns documents into message values, for one goroutine.
type Encoder struct {
	input           schemas.Input
	avro            *avro.Encoder
	masked          bool   // the Avro schema is MaskedExample
	prefix          []byte // Confluent's frame
	hidden, wrapped []byte
}

// NewEncoder returns an encoder for the input's format. Given a registry, it registers the input's schema for the
// first topic.
func (f *Format) NewEncoder() (*Encoder, error) {
	e := &Encoder{input: f.input}
	if f.input.Format != schemas.Avro {
		return e, nil
	}
	if f.schema == nil {
		return nil, errors.New("writing Avro needs input.schema")
	}
	e.avro, e.masked = avro.NewEncoder(f.schema), f.schema.Masked()
	var err error
	if f.input.Registry != nil && len(f.input.Topics) > 0 {
		e.prefix, err = Register(context.Background(), f.input.Registry, f.input.Topics[0], f.input.Schema)
	}
	return e, err
}

// Encode appends the value that Decode reads to the same columns as the document's record gave, but with the hidden
// fields absent.
func (e *Encoder) Encode(dst, document []byte, hide []column.Path) ([]byte, error) {
	if err := checkDocument(document); err != nil {
		return dst, err
	}
	if len(hide) > 0 {
		names := make(map[string]bool, len(hide))
		for _, path := range hide {
			names[path.String()] = true
		}
		e.hidden = appendHidden(e.hidden[:0], document, nil, names)
		document = e.hidden
	}
	switch {
	case e.input.Format == schemas.Vector:
		return appendVector(dst, document)
	case e.masked:
		symbols, err := appendVector(nil, document)
		if err != nil {
			return dst, err
		}
		e.wrapped = append(e.wrapped[:0], `{"values":[`...)
		for _, symbol := range symbols {
			e.wrapped = appendSymbol(separate(e.wrapped), symbol)
		}
		e.wrapped = append(e.wrapped, "]}"...)
		document = e.wrapped
	case e.input.Envelope == schemas.Debezium:
		e.wrapped = wrapChange(e.wrapped[:0], document)
		document = e.wrapped
	case e.input.Envelope == schemas.Connect && e.avro == nil:
		return append(append(append(dst, `{"schema":null,"payload":`...), document...), '}'), nil
	}
	if e.avro == nil {
		return append(dst, document...), nil
	}
	return e.avro.Encode(append(dst, e.prefix...), document)
}

func checkDocument(document []byte) error {
	if rejected := jsonrec.Validate(document); rejected != nil {
		return errors.New(rejected.Detail)
	}
	if document[0] != '{' {
		return errors.New("the record is not an object")
	}
	return nil
}

// appendHidden copies the value with the given name, and puts null for what is hidden. Going by names lets the path
// a.b hide a table's column "a.b".
func appendHidden(dst, value, name []byte, hidden map[string]bool) []byte {
	switch {
	case name != nil && hidden[string(name)]:
		return append(dst, "null"...)
	case value[0] == '{':
		if name != nil {
			name = append(name, '.')
		}
		dst = append(dst, '{')
		for key, member := range jsonrec.Members(value) {
			dst = appendHidden(appendMember(dst, key, nil), member, append(name, jsonrec.Unquote(key)...), hidden)
		}
		return append(dst, '}')
	case value[0] == '[':
		dst = append(dst, '[')
		var index int64
		for element := range jsonrec.Elements(value) {
			dst = appendHidden(separate(dst), element, append(strconv.AppendInt(append(name, '['), index, 10), ']'), hidden)
			index++
		}
		return append(dst, ']')
	}
	return append(dst, value...)
}

// Leaves returns the paths of a document's scalars and nulls, in order.
func Leaves(document []byte) ([]column.Path, error) {
	if err := checkDocument(document); err != nil {
		return nil, err
	}
	return appendLeaves(nil, document, nil), nil
}

func appendLeaves(leaves []column.Path, value []byte, path column.Path) []column.Path {
	switch value[0] {
	case '{':
		for key, member := range jsonrec.Members(value) {
			leaves = appendLeaves(leaves, member, append(path, column.Step{Key: jsonrec.Unquote(key)}))
		}
	case '[':
		index := 0
		for element := range jsonrec.Elements(value) {
			leaves = appendLeaves(leaves, element, append(path, column.Step{Index: index, Element: true}))
			index++
		}
	default:
		leaves = append(leaves, slices.Clone(path))
	}
	return leaves
}
