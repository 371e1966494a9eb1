package decode

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"pacstream/stream/decode/internal/avro"
	"pacstream/stream/decode/internal/protobuf"
	"pacstream/stream/decode/internal/route"
)

// frameLength is that of Confluent's prefix: a zero and a schema id.
const frameLength = 5

// These headers hold such a frame, or a one and a GUID.
const valueSchemaHeader, keySchemaHeader = "__value_schema_id", "__key_schema_id"

// schemaID is a frame or the value of a schema header, padded with zeros.
type schemaID [17]byte

func framed(value []byte) bool { return len(value) >= frameLength && value[0] == 0 }

// likelyID reports whether a frame's id is one that a registry would give: they count from 1, or from 100001.
func likelyID(frame []byte) bool {
	id := binary.BigEndian.Uint32(frame[1:])
	return 0 < id && id < 1<<24
}

func validID(id []byte) bool {
	return framed(id) && len(id) == frameLength || len(id) == len(schemaID{}) && id[0] == 1
}

// cutID splits the value of a schema header, in which Protobuf's indexes follow the id. The id is not nil, but may be invalid.
func cutID(header []byte) (id, rest []byte) {
	switch {
	case framed(header):
		return header[:frameLength], header[frameLength:]
	case len(header) >= len(schemaID{}):
		return header[:len(schemaID{})], header[len(schemaID{}):]
	}
	return []byte{}, nil
}

// lastHeader returns the value of the message's last header of that name.
func lastHeader(m *Message, name string) (value []byte, found bool) {
	for _, h := range slices.Backward(m.Headers) {
		if string(h.Key) == name {
			return h.Value, true
		}
	}
	return nil, false
}

// looksLikeProtobuf reports whether the value is a frame, the indexes of a message type, and then well-formed fields.
func looksLikeProtobuf(value []byte) bool {
	if !framed(value) || !likelyID(value) {
		return false
	}
	_, rest := protobuf.CutIndexes(value[frameLength:])
	for len(rest) > 0 {
		_, _, size := protowire.ConsumeField(rest)
		if size == len(rest) || size < 0 {
			return size > 0
		}
		rest = rest[size:]
	}
	return false
}

// writerSchema is a registered schema, compiled for the columns under one root.
type writerSchema struct {
	*registered
	program  *avro.Program             // if it is Avro
	messages map[string]*writerMessage // if it is Protobuf, those met so far, by their indexes
}

type writerMessage struct {
	*protobuf.Record
	program *protobuf.Program
}

// message returns nil if a Protobuf schema has none with those indexes.
func (w *writerSchema) message(indexes []byte, root *route.Node) *writerMessage {
	if known := w.messages[string(indexes)]; known != nil {
		return known
	}
	record := w.protobuf.At(indexes)
	if record == nil {
		return nil
	}
	w.messages[string(indexes)] = &writerMessage{record, protobuf.Compile(record.Message, root)}
	return w.messages[string(indexes)]
}

// writerSchemas holds those that one goroutine has met, in either keys or values.
type writerSchemas struct {
	registry *registry
	root     *route.Node
	keys     bool
	cache    *simplelru.LRU[schemaRequest, *writerSchema]
	lastUsed schemaRequest
	last     *writerSchema
}

// newWriterSchemas returns nil if there is no registry.
func newWriterSchemas(r *registry, root *route.Node, keys bool) *writerSchemas {
	if r == nil {
		return nil
	}
	cache, _ := simplelru.NewLRU[schemaRequest, *writerSchema](cachedSchemas, nil) // it fails only for a size below one
	return &writerSchemas{registry: r, root: root, keys: keys, cache: cache}
}

// known returns the schema with a valid id, or nil if that takes a call on the registry.
func (w *writerSchemas) known(topic string, id []byte) *writerSchema {
	request := schemaRequest{topic: topic, key: w.keys}
	copy(request.id[:], id)
	if w.last == nil || request != w.lastUsed {
		w.last, _ = w.cache.Get(request)
		w.lastUsed = request
	}
	return w.last
}

// fetch returns the schema, or why records with its id are rejected, or an error that is worth retrying.
func (w *writerSchemas) fetch(ctx context.Context, topic string, id []byte) (*writerSchema, *route.Rejection, error) {
	id, _ = cutID(id)
	if !validID(id) {
		return nil, route.Reject(route.UnknownSchema, "the header %s holds no schema id", valueSchemaHeader), nil
	}
	if w.known(topic, id) == nil {
		schema, rejected, err := w.registry.schema(ctx, w.lastUsed)
		if schema == nil {
			return nil, rejected, err
		}
		w.last = &writerSchema{registered: schema, messages: map[string]*writerMessage{}}
		if schema.kind == sr.TypeAvro {
			w.last.program = avro.Compile(schema.avro, w.root)
		}
		w.cache.Add(w.lastUsed, w.last)
	}
	return w.last, nil, nil
}

// sharedHeaderID returns the schema id in the headers of a run's first message, and leaves those that differ in that.
func sharedHeaderID(messages *Run, run *route.Run) (id []byte, found bool) {
	if !messages.HasHeaders {
		return nil, false
	}
	id, found = lastHeader(messages.Message(0), valueSchemaHeader)
	for i := range run.At {
		if other, has := lastHeader(messages.Message(i), valueSchemaHeader); has != found || !bytes.Equal(other, id) {
			run.Leave(i)
		}
	}
	return id, found
}

// passPrefix moves the records past the prefix, and leaves those that lack it.
func passPrefix(run *route.Run, prefix []byte) {
	if len(prefix) == 0 {
		return
	}
	var padded [8]byte // Most prefixes fit in a word, which takes no call to compare.
	size := copy(padded[:], prefix)
	head, mask, tail := binary.LittleEndian.Uint64(padded[:]), uint64(1)<<(8*size)-1, prefix[size:]
	data, ends := run.Data, run.End[:len(run.At)]
	for i, place := range run.At {
		at, to := int(place), int(place)+len(prefix)
		if to <= int(ends[i]) && at+8 <= len(data) && binary.LittleEndian.Uint64(data[at:at+8])&mask == head &&
			(len(tail) == 0 || bytes.Equal(data[at+8:to], tail)) {
			run.At[i] = uint32(to)
		} else {
			run.Leave(i)
		}
	}
}
