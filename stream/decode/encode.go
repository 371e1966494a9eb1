package decode

import (
	"errors"
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
)

// Encoder turns documents into message values, for one goroutine.
type Encoder struct {
	write  messageWriter
	hidden []byte
}

// NewEncoder returns an encoder for the input's format. Given a registry, it registers the input's schema for the
// first topic.
func (f *Format) NewEncoder() (*Encoder, error) {
	write, err := f.values.newWriter()
	return &Encoder{write: write}, err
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
	return e.write(dst, document)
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
