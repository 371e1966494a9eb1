// Package store keeps values of any size in Kafka partitions, in a versioned Avro envelope.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/linkedin/goavro/v2"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// partBytes leaves a wide margin under Kafka's default limit of 1 MB a message.
const partBytes = 512 << 10

// ErrNewerFormat reports a record that a later release wrote.
var ErrNewerFormat = errors.New("it was written by a newer pacstream; upgrade this instance")

var codec = sync.OnceValue(func() *goavro.Codec {
	codec, err := goavro.NewCodec(schemas.StoredSchema)
	if err != nil {
		panic(err)
	}
	return codec
})

type envelope struct {
	part, parts int
	body        []byte
}

func (e envelope) encode() []byte {
	const overhead = 16
	native := map[string]any{"format": schemas.StoredFormat, "part": e.part, "parts": e.parts, "body": e.body}
	encoded, err := codec().BinaryFromNative(make([]byte, 0, len(e.body)+overhead), native)
	if err != nil {
		panic(err)
	}
	return encoded
}

// decodeEnvelope returns a body that points into data.
func decodeEnvelope(data []byte) (envelope, error) {
	// The version comes first, so that it can be read whatever became of the rest.
	if format, _ := binary.Varint(data); format > schemas.StoredFormat {
		return envelope{}, fmt.Errorf("format %d: %w", format, ErrNewerFormat)
	}
	native, rest, err := codec().NativeFromBinary(data)
	fields, _ := native.(map[string]any)
	if err != nil || len(rest) > 0 || fields["format"] != int32(schemas.StoredFormat) {
		return envelope{}, wire.ErrCorrupt
	}
	return envelope{int(fields["part"].(int32)), int(fields["parts"].(int32)), fields["body"].([]byte)}, nil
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

// Append adds the messages that store a value. They must be written in one transaction.
func Append(messages []kafka.Message, to kafka.Partition, key string, value []byte) []kafka.Message {
	parts := max((len(value)+partBytes-1)/partBytes, 1)
	for part := range parts {
		body := value[part*partBytes : min((part+1)*partBytes, len(value))]
		messages = append(messages, kafka.Message{Partition: to, Key: partKey(key, part), Value: envelope{part, parts, body}.encode()})
	}
	return messages
}
