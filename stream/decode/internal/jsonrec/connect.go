package jsonrec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strconv"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// maxSchemaBytes bounds the text of the Connect schemas that one reader remembers.
const maxSchemaBytes = 8 << 20

// Typing is the part of a Connect schema, or of a JSON Schema, that leads to logical types. It is nil where there are none.
type Typing struct {
	logical route.Logical
	members map[string]*Typing
	each    *Typing // of an array's items or a map's values
	recurs  *Typing // further up, whose members this has too
}

func (t *Typing) member(key []byte) *Typing {
	switch {
	case t == nil:
		return nil
	case key != nil && t.members[string(key)] != nil:
		return t.members[string(key)]
	case t.each != nil:
		return t.each
	}
	return t.recurs.member(key)
}

type connectSchema struct {
	Name, Field   string
	Parameters    struct{ Scale json.Number }
	Fields        []*connectSchema
	Items, Values *connectSchema
}

func (s *connectSchema) typing() *Typing {
	if s == nil {
		return nil
	}
	scale, _ := strconv.Atoi(s.Parameters.Scale.String())
	t := &Typing{logical: route.LogicalNamed(s.Name, scale), members: map[string]*Typing{}, each: s.Items.typing()}
	if t.each == nil {
		t.each = s.Values.typing()
	}
	for _, field := range s.Fields {
		if member := field.typing(); member != nil {
			t.members[field.Field], t.members[string(column.Folded([]byte(field.Field)))] = member, member
		}
	}
	if t.logical.Meaning == route.Plain && t.each == nil && len(t.members) == 0 {
		return nil
	}
	return t
}

type connect struct {
	opening []byte // of the last wrapped record, up to its payload: the schema seldom changes
	typing  *Typing
	typed   bool // the last wrapped record had a schema
	known   map[string]*Typing
	size    int
}

func newConnect() *connect { return &connect{known: map[string]*Typing{}} }

// unwrap returns where the payload lies, and applies its schema. A record with no wrapper is its own payload.
func (r *Reader) unwrap(data []byte, i int) (from, to int, typed bool) {
	c := r.connect
	if last := len(data) - 1; len(c.opening) > 0 && bytes.HasPrefix(data, c.opening) && data[last] == '}' &&
		skip(data, len(c.opening), 0) == last {
		r.root.apply(c.typing)
		return len(c.opening), last, c.typed
	}
	var schema []byte
	schemaFirst := false
	key, next := []byte(nil), -1
	if at(data, i) == '{' {
		key, next = scanKey(data, i, true)
	}
	for ; isWrapperKey(key); key, next = scanKey(data, next, false) {
		start := next
		next = skip(data, start, 0)
		if next < 0 {
			break
		}
		if key[1] == 's' {
			schema, schemaFirst = data[start:next], to == 0
		} else {
			from, to = start, next
		}
	}
	if key != nil || to == 0 || next < 0 || skipSpace(data, next) < len(data) {
		r.root.apply(r.Typing)
		return i, len(data), false
	}
	c.typing, c.typed, c.opening = c.parse(schema), at(schema, 0) == '{', c.opening[:0]
	if schemaFirst {
		c.opening = append(c.opening, data[:from]...)
	}
	r.root.apply(c.typing)
	return from, to, c.typed
}

func isWrapperKey(quoted []byte) bool {
	return string(quoted) == `"schema"` || string(quoted) == `"payload"`
}

// unwrapRun does nothing unless the first record is wrapped, with its schema first. It then narrows the records to their
// payloads, leaves those that open otherwise, and applies the schema.
func (r *Reader) unwrapRun(run *route.Run) (typed bool) {
	c := r.connect
	opens := func(i int) bool {
		return run.At[i] < run.End[i] && bytes.HasPrefix(run.Data[run.At[i]:run.End[i]], c.opening)
	}
	if run.At[0] < run.End[0] && (len(c.opening) == 0 || !opens(0)) {
		r.unwrap(run.Data[run.At[0]:run.End[0]], 0)
		r.root.apply(nil)
	}
	if len(c.opening) == 0 || !opens(0) {
		return false
	}
	for i, end := range run.End {
		for end > run.At[i] && isSpace(run.Data[end-1]) {
			end--
		}
		if !opens(i) || run.Data[end-1] != '}' {
			run.Leave(i)
			continue
		}
		run.At[i], run.End[i] = run.At[i]+uint32(len(c.opening)), end-1
	}
	r.root.apply(c.typing)
	return c.typed
}

func (c *connect) parse(text []byte) *Typing {
	t, known := c.known[string(text)]
	if known {
		return t
	}
	var schema *connectSchema
	_ = json.Unmarshal(text, &schema) // the text is valid JSON; parts of an unexpected shape name no logical type
	c.size += len(text)
	if c.size > maxSchemaBytes {
		clear(c.known)
		c.size = len(text)
	}
	t = schema.typing()
	c.known[string(text)] = t
	return t
}

func (p *place) apply(t *Typing) {
	if p.typing == t {
		return
	}
	p.typing = t
	for key := range p.Members {
		p.members[key].place.apply(t.member([]byte(key)))
	}
	for _, element := range p.elements {
		element.apply(t.member(nil))
	}
	if p.each != nil {
		p.each.apply(t.member(nil))
	}
}

// logical writes a valid value by its logical type, unless it is not in that type's usual form.
func (r *Reader) logical(n *route.Node, logical route.Logical, value []byte, row int) bool {
	switch c := value[0]; {
	case logical.Meaning == route.Encrypted:
		if c == '"' { // only strings are
			n.Redact(row)
		}
		return c == '"'
	case c == '{' || c == '[':
		var digits, scale []byte
		if c == '{' {
			for key, member := range Members(value) {
				switch string(key) {
				case `"value"`:
					digits = member
				case `"scale"`:
					scale = member
				}
			}
		}
		if places, ok := integer(scale); !ok || !r.base64Decimal(n, digits, places, row) {
			n.Opaque(row)
		}
		return true
	case logical.Meaning == route.Decimal:
		return r.base64Decimal(n, value, int64(logical.Scale), row)
	}
	number, ok := integer(value)
	if ok {
		n.LogicalInt(row, number, logical)
	}
	return ok
}

func integer(value []byte) (int64, bool) {
	if len(value) == 0 || skipDigits(value, 1) < len(value) {
		return 0, false
	}
	number, err := strconv.ParseInt(string(value), 10, 64)
	return number, err == nil
}

func (r *Reader) base64Decimal(n *route.Node, value []byte, scale int64, row int) bool {
	if at(value, 0) != '"' {
		return false
	}
	var err error
	r.binary, err = base64.StdEncoding.AppendDecode(r.binary[:0], r.unquote(value))
	if err != nil {
		n.Opaque(row)
	} else {
		n.Unscaled(row, r.binary, scale)
	}
	return true
}
