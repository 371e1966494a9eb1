package decode

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// metadata fills the columns that read the Kafka record rather than its value.
type metadata struct {
	root                           *route.Node
	key, topic, partition, headers *route.Node // nil if not read
	keyFields                      *jsonrec.Reader
	topicName                      []byte
}

func isMetadata(path column.Path) bool {
	return len(path) > 0 && slices.Contains([]string{"$key", "$topic", "$partition", "$headers"}, path[0].Key)
}

func (m *metadata) add(index int, field column.Field) {
	path := field.Path[1:]
	if field.Path[0].Key == "$headers" && len(path) > 1 { // a header's name may have dots
		path = column.Keys(path.String())
	}
	m.root.Step(field.Path[0]).Add(path, index, field)
}

func (m *metadata) prepare() {
	parts := m.root.Members
	m.key, m.topic, m.partition, m.headers = parts["$key"], parts["$topic"], parts["$partition"], parts["$headers"]
	if m.key != nil && m.key.Members != nil {
		m.keyFields = jsonrec.NewReader(m.key, true)
	}
}

func (m *metadata) read(message *Message, row int) {
	if m.key != nil {
		m.readKey(message.Key, row)
	}
	if m.topic != nil {
		m.topicName = append(m.topicName[:0], message.Topic...)
		m.topic.String(row, m.topicName)
	}
	if m.partition != nil {
		m.partition.Int(row, int64(message.Partition))
	}
	if m.headers == nil {
		return
	}
	m.headers.Null(row)
	if len(message.Headers) > 0 {
		m.headers.Opaque(row)
	}
	m.headers.Forget(row)
	for _, header := range message.Headers {
		if node := m.headers.Members[string(header.Key)]; node != nil {
			putBytes(node, header.Value, row)
		}
	}
}

func (m *metadata) readKey(key []byte, row int) {
	if m.keyFields != nil && len(key) > 0 && key[0] == '{' {
		if _, rejected := m.keyFields.Read(key, row); rejected != nil {
			m.key.Forget(row)
		}
	}
	putBytes(m.key, key, row)
}

func putBytes(node *route.Node, value []byte, row int) {
	if value == nil {
		node.Null(row)
	} else {
		node.String(row, value)
	}
}
