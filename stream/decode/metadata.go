package decode

import (
	"context"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// metadata fills the columns that read the Kafka record rather than its value.
type metadata struct {
	root                                 *route.Node
	topic, partition, timestamp, headers *route.Node // nil if not read
	key                                  *keyReader
	topicName, document                  []byte
}

func isMetadata(path column.Path) bool {
	return len(path) > 0 && slices.Contains([]string{"$key", "$topic", "$partition", "$timestamp", "$headers"}, path[0].Key)
}

func (m *metadata) add(index int, field column.Field) {
	path := field.Path[1:]
	if field.Path[0].Key == "$headers" && len(path) > 1 { // a header's name may have dots
		path = column.Keys(path.String())
	}
	m.root.Step(field.Path[0]).Add(path, index, field)
}

func (m *metadata) prepare(registry *registry) {
	parts := m.root.Members
	m.topic, m.partition, m.timestamp, m.headers = parts["$topic"], parts["$partition"], parts["$timestamp"], parts["$headers"]
	if key := parts["$key"]; key != nil {
		m.key = newKeyReader(key, registry)
	}
}

// readIfReady is read for a message that needs no call on the registry. For another it returns false.
func (m *metadata) readIfReady(message *Message, row int) bool {
	return (m.key == nil || m.key.ready(message)) && m.read(context.Background(), message, row) == nil
}

// read fails only for the registry's trouble.
func (m *metadata) read(ctx context.Context, message *Message, row int) error {
	if m.topic != nil {
		m.topicName = append(m.topicName[:0], message.Topic...)
		m.topic.String(row, m.topicName)
	}
	if m.partition != nil {
		m.partition.Int(row, int64(message.Partition))
	}
	if m.timestamp != nil && message.Timestamp < 0 {
		m.timestamp.Null(row)
	} else if m.timestamp != nil {
		m.timestamp.LogicalInt(row, message.Timestamp, route.Logical{Meaning: route.Timestamp, Unit: time.Millisecond})
	}
	if m.headers != nil {
		m.readHeaders(message, row)
	}
	if m.key != nil {
		return m.key.read(ctx, message, row)
	}
	return nil
}

func (m *metadata) readHeaders(message *Message, row int) {
	m.headers.Null(row)
	if len(message.Headers) > 0 {
		m.headers.Opaque(row)
		if m.headers.HasDocument() {
			m.document = appendHeaders(m.document[:0], message.Headers)
			m.headers.PutDocument(row, m.document)
		}
	}
	m.headers.Forget(row)
	for _, header := range message.Headers {
		if node := m.headers.Members[string(m.headers.Key(header.Key))]; node != nil {
			putBytes(node, header.Value, row)
		}
	}
}

// appendHeaders writes them as a JSON object.
func appendHeaders(dst []byte, headers []Header) []byte {
	dst = append(dst, '{')
	for _, header := range headers {
		if header.Value != nil {
			dst = column.AppendQuoted(append(column.AppendQuoted(separate(dst), header.Key), ':'), header.Value)
		}
	}
	return append(dst, '}')
}

func putBytes(node *route.Node, value []byte, row int) {
	if value == nil {
		node.Null(row)
	} else {
		node.String(row, value)
	}
}
