package decode

import (
	"context"

	"github.com/twmb/franz-go/pkg/sr"

	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/protobuf"
	"pacstream/stream/decode/internal/route"
)

// keyReader fills the columns of $key and of the fields within it.
type keyReader struct {
	node       *route.Node
	json       *jsonrec.Reader
	avro       *avro.Reader
	protobuf   *protobuf.Reader
	registered *writerSchemas // nil if there is no registry
}

func newKeyReader(node *route.Node, registry *registry) *keyReader {
	return &keyReader{node, jsonrec.NewReader(node, true), avro.NewReader(node), protobuf.NewReader(node), newWriterSchemas(registry, node, true)}
}

// unframeKey returns the id of the key's schema, or nil, and what follows it.
func unframeKey(m *Message) (id, body []byte) {
	header, _ := lastHeader(m, keySchemaHeader)
	if id, _ := cutID(header); validID(id) && m.Key != nil {
		return id, m.Key
	}
	if framed(m.Key) && likelyID(m.Key) {
		return m.Key[:frameLength], m.Key[frameLength:]
	}
	return nil, m.Key
}

// ready reports whether the key can be read with no call on the registry.
func (k *keyReader) ready(m *Message) bool {
	if k.registered == nil {
		return true
	}
	id, _ := unframeKey(m)
	return id == nil || k.registered.known(m.Topic, id) != nil
}

// read takes a key that it cannot decode as plain bytes, since an integer may well start as a frame does.
func (k *keyReader) read(ctx context.Context, m *Message, row int) (err error) {
	id, body := unframeKey(m)
	var schema *writerSchema
	if id != nil && k.registered != nil {
		schema, _, err = k.registered.fetch(ctx, m.Topic, id)
	}
	var decoded bool
	switch {
	case err != nil:
		return err
	case schema != nil && schema.program != nil:
		decoded = k.readAvro(schema.program, m.Key, body, row)
	case schema != nil && schema.protobuf != nil:
		decoded = k.readProtobuf(schema, m, row)
	case schema != nil && schema.kind == sr.TypeJSON:
		decoded = k.readObject(schema.encrypted, body, row) || k.readScalar(body, row)
	case schema == nil:
		decoded = k.readObject(nil, body, row) || id != nil && len(body) > 0 && body[0] == '"' && k.readScalar(body, row)
	}
	if decoded {
		return nil
	}
	k.node.Forget(row)
	if id != nil {
		k.node.Unreadable(row)
	}
	putBytes(k.node, m.Key, row)
	return nil
}

func (k *keyReader) readAvro(program *avro.Program, key, body []byte, row int) bool {
	end, rejected := k.avro.Read(program, body, 0, row)
	if rejected == nil {
		k.node.String(row, key) // a record has no other text
	}
	return end == len(body) && (rejected == nil || rejected.Kind == route.NotAnObject)
}

func (k *keyReader) readProtobuf(schema *writerSchema, m *Message, row int) bool {
	_, indexes, body := unframeProtobuf(m, keySchemaHeader, m.Key)
	message := schema.message(indexes, k.node)
	if message == nil || k.protobuf.Read(message.program, body, 0, row) != nil {
		return false
	}
	k.node.String(row, m.Key)
	return true
}

func (k *keyReader) readObject(typing *jsonrec.Typing, body []byte, row int) bool {
	if len(body) == 0 || body[0] != '{' {
		return false
	}
	if !k.node.Leaf() {
		k.json.Typing = typing
		if _, rejected := k.json.Read(body, row); rejected != nil {
			return false
		}
	}
	k.node.String(row, body)
	return true
}

func (k *keyReader) readScalar(body []byte, row int) bool {
	if jsonrec.Validate(body) != nil {
		return false
	}
	if body[0] == '"' && body[len(body)-1] == '"' {
		body = jsonrec.Text(body)
	}
	k.node.String(row, body)
	return true
}
