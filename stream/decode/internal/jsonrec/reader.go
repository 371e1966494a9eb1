// Package jsonrec reads JSON records into columns. It validates all of a record, converts only the values that are
// read, and expects each key to follow the one that it followed last time.
package jsonrec

import (
	"bytes"
	"encoding/binary"
	"iter"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Keys that no column reads are remembered too, to predict their order, but only so many and only short ones.
const maxKeys, maxLead = 1 << 14, 256

// Reader reads records for one goroutine.
type Reader struct {
	// Typing applies to the records that carry no schema of their own.
	Typing *Typing
	// Base64Decimals says that a string in such a record may be a decimal in base64.
	Base64Decimals bool

	root     *place
	row      int
	keys     int
	flat     []flatValue
	text     []byte // an unescaped string
	binary   []byte // a decoded one
	document *route.Document
	connect  *connect // nil unless records may come in Kafka Connect's wrapper

	// The working memory of sweeps.
	numbers [route.RunRecords]float64
	texts   texts
	arrays  []*arrays // by depth
	unread  int       // places that were made to sweep objects which nothing reads
}

// place is a node, with what the reader has learned of the objects found there.
type place struct {
	*route.Node
	typing   *Typing // from a Connect schema; nil for most
	start    member  // stands before the first member
	other    member  // stands for the keys that are not remembered
	members  map[string]*member
	elements []*place
	each     *place
	order    order
}

// member is a key, with the guess of what comes after its value.
type member struct {
	place *place // nil if nothing reads it
	flat  *place // a nested place that a key such as "a.b" also feeds

	next *member
	lead lead
}

type flatValue struct {
	place *place
	at    int
}

// NewReader returns a reader that fills the columns under root. If wrapped, records may be {schema, payload}.
func NewReader(root *route.Node, wrapped bool) *Reader {
	r := &Reader{root: newPlace(root, map[*route.Node]*place{}), document: root.NewDocument()}
	r.texts.States = column.AllObserved
	if wrapped {
		r.connect = newConnect()
	}
	return r
}

func newPlace(node *route.Node, places map[*route.Node]*place) *place {
	p := &place{Node: node}
	places[node] = p
	if node.Members != nil {
		p.members = map[string]*member{}
	}
	for key, child := range node.Members {
		p.members[key] = &member{place: newPlace(child, places)}
	}
	for _, element := range node.Elements {
		p.elements = append(p.elements, newPlace(element.Node, places))
	}
	if node.Each != nil {
		p.each = newPlace(node.Each, places)
	}
	for key, nested := range node.Flat {
		if p.members == nil {
			break
		}
		if p.members[key] == nil {
			p.members[key] = &member{}
		}
		p.members[key].flat = places[nested]
	}
	return p
}

// Read writes one record to the row. It reports a null in place of a wrapped record, which is a tombstone.
func (r *Reader) Read(data []byte, row int) (null bool, rejected *route.Rejection) {
	r.row, r.flat = row, r.flat[:0]
	i, end, typed := skipSpace(data, 0), len(data), false
	if r.connect != nil {
		i, end, typed = r.unwrap(data, i)
	} else if r.root.typing != r.Typing {
		r.root.apply(r.Typing)
	}
	r.root.SuspectBase64(r.Base64Decimals && !typed)
	null, rejected = r.read(data[:end], i)
	r.root.SuspectBase64(false)
	return null, rejected
}

func (r *Reader) read(record []byte, i int) (null bool, rejected *route.Rejection) {
	if at(record, i) != '{' {
		rejected = finish(record, skip(record, i, 0))
		if rejected != nil {
			return false, rejected
		}
		if r.connect != nil && record[i] == 'n' {
			return true, nil
		}
		return false, route.Reject(route.NotAnObject, "the record is valid JSON, but not an object")
	}
	rejected = finish(record, r.value(r.root, record, i, 0))
	if rejected != nil {
		return false, rejected
	}
	for _, flat := range r.flat {
		if !flat.place.Present(r.row) {
			r.value(flat.place, record, flat.at, 1)
		}
	}
	return false, nil
}

func (r *Reader) value(p *place, data []byte, i, depth int) int {
	if depth > 0 {
		p.Forget(r.row) // of two members with one key, the last counts
	}
	return r.firstValue(p, data, i, depth)
}

// firstValue is value where nothing has been written yet.
func (r *Reader) firstValue(p *place, data []byte, i, depth int) int {
	c := at(data, i)
	if c != '{' && c != '[' || p.typing != nil && p.typing.logical.Meaning == route.VariableDecimal {
		return r.scalar(p.Node, p.typing, data, i, r.row)
	}
	var end int
	switch {
	case depth >= route.MaxDepth:
		return tooDeep
	case c == '{' && p.members != nil:
		end = r.object(p, data, i, depth+1)
		p.Opaque(r.row)
	case c == '[' && (p.elements != nil || p.ReadsArray()):
		end = r.array(p, data, i, depth+1)
	default:
		end = skipNested(data, i, depth)
		p.Opaque(r.row)
	}
	if end >= 0 && (p.HasDocument() || depth > 0 && mayBePlaceholder(p.typing, data[i:end])) {
		r.document.JSON = r.document.JSON[:0]
		r.render(p.typing, data, i)
		if r.document.Redacted() {
			p.Redact(r.row)
		} else {
			p.PutDocument(r.row, r.document.JSON)
		}
	}
	return end
}

// mayBePlaceholder rules out most arrays and objects as Debezium's stand-ins for a value that it could not read.
func mayBePlaceholder(t *Typing, nested []byte) bool {
	if t != nil && t.each != nil && t.each.logical.Meaning != route.Plain {
		return bytes.Count(nested, []byte{','}) >= route.PlaceholderItems-1
	}
	return route.MayStartPlaceholder(nested[skipSpace(nested, 1):])
}

func (r *Reader) object(p *place, data []byte, i, depth int) int {
	row := r.row
	for m := &p.start; ; {
		switch rest := data[i:]; {
		case at(rest, 0) == '}' && m != &p.start:
			return i + 1
		case m.next != nil && (len(rest) >= 16 && len(m.lead.text) <= 16 && m.lead.heads((*[16]byte)(rest)) || bytes.HasPrefix(rest, m.lead.text)):
			i += len(m.lead.text)
			m = m.next
		default:
			m, i = r.learn(p, m, data, i)
			if m == nil {
				return i
			}
		}

		// Small integers are most values, so they are read here.
		c := at(data, i)
		if c <= ' ' {
			i = skipSpace(data, i)
			c = at(data, i)
		}
		if m.flat != nil {
			r.flat = append(r.flat, flatValue{m.flat, i})
		}
		child := m.place
		if c-'-' <= '9'-'-' && i+8 <= len(data) && (child == nil || child.TakesIntegers && child.simple()) {
			word, sign := unsigned(binary.LittleEndian.Uint64(data[i:]))
			if count := route.LeadingDigits(word); wholeAndSmall(word, sign, count) {
				i += sign + count
				if child != nil {
					number, _ := route.Digits(word, count)
					child.PutNumber(row, signed(number, sign))
				}
				continue
			}
		}
		switch {
		case child == nil:
			i = skip(data, i, depth)
		case c == '"' && child.simple():
			i = r.string(child.Node, data, i, row)
		case c != '{' && c != '[' && child.simple():
			i = r.scalar(child.Node, nil, data, i, row)
		default:
			i = r.value(child, data, i, depth)
		}
		if i < 0 {
			return i
		}
	}
}

func (p *place) simple() bool { return p.typing == nil && p.members == nil && p.elements == nil }

// learn reads the key that was not foreseen, and returns its member and its value's start; or nil and the object's end.
func (r *Reader) learn(p *place, previous *member, data []byte, i int) (*member, int) {
	quoted, next := scanKey(data, i, previous == &p.start)
	if quoted == nil {
		return nil, next
	}
	key := r.unquote(quoted)
	m := p.members[string(p.Key(key))]
	switch {
	case m != nil:
	case r.keys < maxKeys && len(key) < maxLead:
		m = &member{}
		p.members[string(key)] = m
		r.keys++
	default:
		m = &p.other
	}
	if next-i <= maxLead {
		previous.next = m
		previous.lead.set(data[i:next])
	}
	return m, next
}

// unquote returns the text of a valid string, which lasts until the next call.
func (r *Reader) unquote(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	r.text = unescape(r.text[:0], text)
	return r.text
}

func (r *Reader) array(p *place, data []byte, i, depth int) int {
	row := r.row
	array := p.StartArray(row)
	for index, wanted := 0, 0; i >= 0; index++ {
		more, start := scanElement(data, i, index == 0)
		i = start
		if !more {
			break
		}
		if element, ok := array.Next(); ok {
			r.row = element
			i, r.row = r.firstValue(p.each, data, start, depth), row
		}
		if wanted < len(p.Elements) && p.Elements[wanted].Index == index {
			i = r.value(p.elements[wanted], data, start, depth)
			wanted++
		} else if i == start {
			i = skip(data, start, depth)
		}
	}
	p.Opaque(row)
	array.End()
	return i
}

// ReadNested writes the text to the row if it is one valid array or object, and reports whether it is.
func (r *Reader) ReadNested(text []byte, row int) bool {
	if c := at(text, 0); c != '[' && c != '{' || Validate(text) != nil {
		return false
	}
	r.row = row
	return r.value(r.root, text, 0, 1) >= 0
}

// Keys yields the keys of a valid object. Each lasts until the next.
func Keys(object []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var text []byte
		for key := range Members(object) {
			text = unescape(text[:0], key[1:len(key)-1])
			if !yield(text) {
				return
			}
		}
	}
}

func (r *Reader) scalar(n *route.Node, t *Typing, data []byte, i, row int) int {
	if t != nil && t.logical.Meaning != route.Plain {
		if end := skip(data, i, 1); end < 0 || r.logical(n, t.logical, data[i:end], row) {
			return end
		}
	}
	switch at(data, i) {
	case '"':
		return r.string(n, data, i, row)
	case 'n':
		n.Null(row)
		return scanWord(data, i, "null")
	case 't':
		n.Bool(row, true)
		return scanWord(data, i, "true")
	case 'f':
		n.Bool(row, false)
		return scanWord(data, i, "false")
	}
	switch number, size, form := shortNumber(data, i); {
	case size > 0 && n.TakesFractions:
		n.PutNumber(row, number)
		return i + size
	case size > 0 && form != decimal:
		n.Int(row, int64(number))
		return i + size
	}
	end := scanNumber(data, i)
	if end >= 0 {
		n.Decimal(row, data[i:end])
	} else if number, next := scanNonFinite(data, i); next >= 0 {
		n.Float(row, number, 64)
		return next
	}
	return end
}

func (r *Reader) string(n *route.Node, data []byte, i, row int) int {
	end, escaped := scanString(data, i)
	if escaped {
		n.String(row, r.unquote(data[i:end]))
	} else if end >= 0 {
		n.String(row, data[i+1:end-1])
	}
	return end
}
