package decode

import (
	"bytes"
	"cmp"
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
	removal          // a delete or a truncate
	message          // which is about no row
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

// changes follows the Debezium event at hand.
type changes struct {
	event         *route.Node
	op            change
	hasRow        bool // after is an object
	before, after *image

	// swept holds what the events of a run showed, by the low byte of their rows.
	swept [route.RunRecords]sighting
}

// sighting is a set of things that were met in an event.
type sighting uint8

const (
	sawRowChange sighting = 1 << iota
	sawRow
	sawRemoval
	sawUnusual // another op, or a row in a string
)

// image is the row before or after a change. For MongoDB it is JSON in a string.
type image struct {
	*route.Node
	name           string
	json           *jsonrec.Reader
	text, plain    []byte
	inText, needed bool
}

// watchChanges follows the last column that is added under the event.
func watchChanges(event *route.Node) *changes {
	c := &changes{event: event}
	c.before, c.after = c.watchImage("before"), c.watchImage("after")
	c.after.OnNested = func(row int) {
		c.hasRow = true
		c.swept[uint8(row)] |= sawRow
	}
	event.Step(column.Step{Key: "op"}).OnString = func(row int, op []byte) {
		saw := sawUnusual
		switch string(op) {
		case "c", "u", "r":
			c.op, saw = rowChange, sawRowChange
		case "d", "t":
			c.op, saw = removal, sawRemoval
		case "m":
			c.op = message
		}
		c.swept[uint8(row)] |= saw
	}
	event.Reshape = c.flatten
	return c
}

func (c *changes) watchImage(name string) *image {
	i := &image{Node: c.event.Step(column.Step{Key: name}), name: name}
	i.json, i.needed = jsonrec.NewReader(i.Node, false), !i.Leaf() || i.HasDocument() || c.event.HasDocument()
	i.OnString = func(row int, text []byte) {
		i.text, i.inText = append(i.text[:0], text...), true
		c.swept[uint8(row)] |= sawUnusual
	}
	return i
}

func (c *changes) reset() {
	c.op, c.before.inText, c.after.inText, c.hasRow = noChange, false, false, false
}

// leaveUnusual follows a sweep. It keeps only the events that bring a new row, and returns the removals among the others.
func (c *changes) leaveUnusual(run *route.Run) (removals column.Selection) {
	for i := range run.At {
		saw := c.swept[uint8(run.Row+i)]
		if saw == sawRowChange|sawRow {
			continue
		}
		if saw&^sawRow == sawRemoval && !run.Left.Get(i) {
			removals.Add(uint8(i))
		}
		run.Leave(i)
	}
	return removals
}

// finish reads the rows that came as text. An event that should have a new row and lacks it would pass for a row
// with every field absent, so it is rejected.
func (c *changes) finish(row int) *route.Rejection {
	rejected := cmp.Or(c.before.readText(row), c.after.readText(row))
	switch {
	case c.op != rowChange:
		return nil
	case rejected == nil && c.after.needed && !c.hasRow:
		return route.Reject(route.NotAChange, `the event has no row in "after"; for MongoDB, set Debezium's capture.mode to change_streams_update_full`)
	}
	return rejected
}

func (i *image) readText(row int) *route.Rejection {
	if !i.inText || !i.needed {
		return nil
	}
	rejected := jsonrec.Validate(i.text)
	if rejected == nil {
		i.plain = jsonrec.AppendPlain(i.plain[:0], i.text)
		_, rejected = i.json.Read(i.plain, row)
	}
	if rejected != nil {
		i.Unreadable(row)
		return route.Reject(rejected.Kind, "in the text of %q: %s", i.name, rejected.Detail)
	}
	return nil
}

// object returns the image's value in an event's document, out of its string if it is in one.
func (i *image) object(value []byte) []byte {
	if value[0] != '"' || jsonrec.Validate(i.text) != nil {
		return value
	}
	i.plain = jsonrec.AppendPlain(i.plain[:0], bytes.TrimSpace(i.text))
	return i.json.Document(i.plain)
}

// flatten makes an event's document read as its fields do: the row, then before and the $names that are read.
func (c *changes) flatten(dst, event []byte) []byte {
	dst = append(dst, '{')
	for key, value := range jsonrec.Members(event) {
		switch name := key[1 : len(key)-1]; {
		case string(name) == "after":
			if row := c.after.object(value); len(row) > len("{}") && row[0] == '{' {
				dst = append(separate(dst), row[1:len(row)-1]...)
			}
		case string(name) == "before":
			dst = appendMember(dst, key, c.before.object(value))
		case c.event.Members[string(name)] != nil:
			dst = append(append(append(append(separate(dst), `"$`...), key[1:]...), ':'), value...)
		}
	}
	return append(dst, '}')
}

// wrapChange undoes flatten. A row with no $op was read from a snapshot.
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
