package decode

import (
	"strings"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// change is what a Debezium event's op says.
type change uint8

const (
	noChange  change = iota
	rowChange        // a create, an update or a snapshot's read
	removal          // a delete, or a truncate or message, which have no row either
)

// locateInChange finds a field in a change event: before.… and $name are the event's own, and all else is in after.
func locateInChange(event *route.Node, path column.Path) (*route.Node, column.Path) {
	if len(path) == 0 || path[0].Key == "before" {
		return event, path
	}
	if name, own := strings.CutPrefix(path[0].Key, "$"); own {
		return event.Step(column.Step{Key: name}), path[1:]
	}
	return event.Step(column.Step{Key: "after"}), path
}

func (r *records) watchChanges() {
	r.root.Step(column.Step{Key: "op"}).OnString = func(op []byte) {
		switch string(op) {
		case "c", "u", "r":
			r.change = rowChange
		case "d", "t", "m":
			r.change = removal
		}
	}
	r.root.Reshape = r.flattenChange
}

// flattenChange makes an event's document read as its fields do: the row, then before and the $names that are read.
func (r *records) flattenChange(dst, event []byte) []byte {
	dst = append(dst, '{')
	for key, value := range jsonrec.Members(event) {
		switch name := key[1 : len(key)-1]; {
		case string(name) == "after":
			if len(value) > len("{}") && value[0] == '{' {
				dst = append(separate(dst), value[1:len(value)-1]...)
			}
		case string(name) == "before":
			dst = appendMember(dst, key, value)
		case r.root.Members[string(name)] != nil:
			dst = append(append(append(append(separate(dst), `"$`...), key[1:]...), ':'), value...)
		}
	}
	return append(dst, '}')
}

// wrapChange undoes flattenChange. A row with no $op was read from a snapshot.
func wrapChange(dst, document []byte) []byte {
	dst = append(dst, '{')
	after, op := []byte{'{'}, []byte(`"r"`)
	for key, value := range jsonrec.Members(document) {
		switch {
		case string(key) == `"$op"` && value[0] == '"':
			op = value
		case string(key) == `"$op"`:
		case string(key) == `"before"`:
			dst = appendMember(dst, key, value)
		case key[1] == '$':
			dst = appendMember(dst, append([]byte{'"'}, key[2:]...), value)
		default:
			after = appendMember(after, key, value)
		}
	}
	return append(appendMember(appendMember(dst, []byte(`"after"`), append(after, '}')), []byte(`"op"`), op), '}')
}

// separate puts a comma before any but the first item of an object or array.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendMember(dst, quotedKey, value []byte) []byte {
	return append(append(append(separate(dst), quotedKey...), ':'), value...)
}
