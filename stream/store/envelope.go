// Package store keeps values of any size in Kafka partitions, in a versioned Avro envelope.
package store

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/linkedin/goavro/v2"

	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// partBytes leaves a wide margin under Kafka's default limit of 1 MB a message.
const partBytes = 512 << 10

var codec = sync.OnceValue(func() *goavro.Codec {
	codec, err := goavro.NewCodec(schemas.StoredSchema)
	if err != nil {
		panic(err)
	}
	return codec
})

type envelope struct {
	format      wire.Format
	part, parts int
	body        []byte
}

// natives spares a map for each value, which would be larger than most values.
var natives = sync.Pool{New: func() any { return map[string]any{} }}

func (e envelope) encode() []byte {
	const overhead = 16
	native := natives.Get().(map[string]any)
	defer natives.Put(native)
	defer clear(native)
	native["format"], native["part"], native["parts"], native["body"] = int(e.format), e.part, e.parts, e.body
	encoded, err := codec().BinaryFromNative(spare.Bytes.Take(len(e.body)+overhead), native)
	if err != nil {
		panic(err)
	}
	return encoded
}

// decodeEnvelope returns a body that points into data.
func decodeEnvelope(data []byte) (envelope, error) {
	// The version comes first, so that it can be read whatever became of the rest.
	format, _ := binary.Varint(data)
	if format > int64(wire.Latest) {
		return envelope{}, fmt.Errorf("format %d: %w", format, wire.ErrNewerFormat)
	}
	native, rest, err := codec().NativeFromBinary(data)
	fields, _ := native.(map[string]any)
	if err != nil || len(rest) > 0 || format < int64(wire.Original) {
		return envelope{}, wire.ErrCorrupt
	}
	return envelope{wire.Format(format), int(fields["part"].(int32)), int(fields["parts"].(int32)), fields["body"].([]byte)}, nil
}

// Each part has a key of its own, or compaction would keep only the last.
const partSeparator = "\x00"

func partKey(key string, part int) []byte {
	if part > 0 {
		key += partSeparator + strconv.Itoa(part)
	}
	return []byte(key)
}

func wholeKey(key []byte) string {
	whole, _, _ := strings.Cut(string(key), partSeparator)
	return whole
}

// Append adds the messages that store a value that package wire has encoded. They must be written in one transaction.
// They have a copy of it, in memory that may go to spare.Bytes once they are written.
func Append(messages []kafka.Message, to kafka.Partition, key string, value []byte) []kafka.Message {
	format, value := wire.Split(value)
	parts := max((len(value)+partBytes-1)/partBytes, 1)
	for part := range parts {
		body := value[part*partBytes : min((part+1)*partBytes, len(value))]
		messages = append(messages, kafka.Message{Partition: to, Key: partKey(key, part), Value: envelope{format, part, parts, body}.encode()})
	}
	return messages
}
