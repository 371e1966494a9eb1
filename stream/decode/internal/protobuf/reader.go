package protobuf

import (
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Reader runs programs for one goroutine.
type Reader struct {
	scanner
	document *route.Document
	keys     []byte     // a stack: those of the maps under way, as text
	entries  []mapEntry // a stack: those of the maps that are being rendered

	// For the sweep under way.
	program *Program
	levels  []*level // by depth
}

// NewReader returns a reader for the programs that were compiled for the root.
func NewReader(root *route.Node) *Reader { return &Reader{document: root.NewDocument()} }

// Read writes the message that fills data[from:] to the row.
func (r *Reader) Read(p *Program, data []byte, from, row int) *route.Rejection {
	r.start(data)
	r.keys, r.entries = r.keys[:0], r.entries[:0]
	if r.value(&p.root, value{bits: column.Span(from, len(data)), last: 1}, row) {
		return nil
	}
	return r.rejection()
}

// field reads a field, set or not.
func (r *Reader) field(s *step, v value, row int) (ok bool) {
	switch f := s.field; {
	case f.isMap:
		ok = r.mapOf(s, v, row)
	case f.repeated:
		ok = r.array(s, v, row)
	case v.isSet() || f.implicit:
		return r.value(s, v, row)
	default:
		s.node.Null(row)
		return true
	}
	if ok && s.node.HasDocument() {
		r.document.JSON = r.document.JSON[:0]
		ok = r.renderField(s.field, v)
		s.node.PutDocument(row, r.document.JSON)
	}
	return ok
}

// value reads one value. One that is unset is its type's zero.
func (r *Reader) value(s *step, v value, row int) bool {
	m := s.field.message
	if m == nil {
		r.scalar(s.field, v, s.node, row)
		return true
	}
	frame, ok := r.open(m, v)
	switch {
	case !ok:
	case s.field.encrypted && m.meaning == wrapper:
		s.node.Redact(row)
	case !m.meaning.transparent():
		ok = r.message(s, frame, row)
	case r.content(m, frame) == nil:
		s.node.Null(row)
	default:
		index := r.content(m, frame).index
		ok = r.field(&s.fields[index], r.values[frame+index], row)
	}
	r.close(frame)
	return ok
}

func (r *Reader) message(s *step, frame, row int) bool {
	m := s.field.message
	for i := range s.fields {
		inner := &s.fields[i]
		f := inner.field
		if v := r.values[frame+f.index]; f.simple != noWireType && (f.implicit || v.isSet()) {
			r.scalar(f, v, inner.node, row)
		} else if !r.field(inner, v, row) {
			return r.within(f)
		}
	}
	for _, o := range s.oneofs {
		if chosen := r.values[frame+o.place]; chosen.isSet() {
			o.node.String(row, m.fields[chosen.bits].name)
		} else {
			o.node.Null(row)
		}
	}
	switch {
	case !r.checkFields(s.unread, frame):
		return false
	case m.meaning != record:
		r.wellKnown(m, frame, s.node, row)
		return true
	}
	s.node.Opaque(row)
	if !s.node.HasDocument() {
		return true
	}
	r.document.JSON = r.document.JSON[:0]
	ok := r.renderFields(m, frame)
	s.node.PutDocument(row, r.document.JSON)
	return ok
}

func (r *Reader) array(s *step, v value, row int) bool {
	list, index, wanted := s.node.StartArray(row), -1, 0
	ok := r.eachItem(s.field, v, func(item value) bool {
		index++
		elementRow, kept := list.Next()
		if wanted < len(s.elements) && s.node.Elements[wanted].Index == index {
			wanted++
			if !r.value(&s.elements[wanted-1], item, row) {
				return false
			}
		}
		if kept {
			return r.value(s.each, item, elementRow)
		}
		return r.checkValue(s.field, item)
	})
	s.node.Opaque(row)
	list.End()
	return ok
}

func (r *Reader) mapOf(s *step, v value, row int) bool {
	entry := s.field.message
	s.node.Opaque(row)
	return r.eachItem(s.field, v, func(item value) bool {
		frame, ok := r.open(entry, item)
		if ok {
			from := len(r.keys)
			r.appendKey(entry.fields[0], r.values[frame])
			member := s.members[string(s.node.Key(r.keys[from:]))]
			r.keys = r.keys[:from]
			if member != nil {
				member.node.Forget(row) // of two entries with one key, the last counts
				ok = r.value(member, r.values[frame+1], row)
			} else {
				ok = r.checkValue(entry.fields[1], r.values[frame+1])
			}
		}
		r.close(frame)
		return ok
	})
}

func (r *Reader) appendKey(f *field, v value) {
	switch f.kind {
	case protoreflect.StringKind:
		r.keys = append(r.keys, r.bytes(v)...)
	case protoreflect.BoolKind:
		r.keys = strconv.AppendBool(r.keys, v.bits != 0)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		r.keys = strconv.AppendUint(r.keys, v.bits, 10)
	default:
		r.keys = strconv.AppendInt(r.keys, integer(f.kind, v.bits), 10)
	}
}

func integer(kind protoreflect.Kind, bits uint64) int64 {
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return int64(int32(bits))
	case protoreflect.Uint32Kind:
		return int64(uint32(bits))
	case protoreflect.Sint32Kind:
		return protowire.DecodeZigZag(uint64(uint32(bits)))
	case protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(bits)
	}
	return int64(bits)
}

func (r *Reader) scalar(f *field, v value, n *route.Node, row int) {
	switch f.kind {
	case protoreflect.StringKind, protoreflect.BytesKind:
		if f.encrypted {
			n.Redact(row)
		} else {
			n.String(row, r.bytes(v))
		}
	case protoreflect.BoolKind:
		n.Bool(row, v.bits != 0)
	case protoreflect.EnumKind:
		f.enum.write(int32(v.bits), n, row)
	case protoreflect.FloatKind:
		n.Float(row, float64(math.Float32frombits(uint32(v.bits))), 32)
	case protoreflect.DoubleKind:
		n.Double(row, v.bits)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		n.Unsigned(row, v.bits)
	default:
		if number := integer(f.kind, v.bits); n.TakesIntegers && column.Small(number) {
			n.PutNumber(row, float64(number))
		} else {
			n.Int(row, number)
		}
	}
}

// write gives a number that the schema does not name as it is.
func (e *enum) write(number int32, n *route.Node, row int) {
	switch {
	case e.null:
		n.Null(row)
	case uint(number) < uint(len(e.low)):
		n.String(row, e.low[number])
	case e.names[number] != nil:
		n.String(row, e.names[number])
	default:
		n.Int(row, int64(number))
	}
}

// wellKnown writes a message that stands for one value. If it is out of its range, no type can read it.
func (r *Reader) wellKnown(m *Message, frame int, n *route.Node, row int) {
	const longestSeconds = math.MaxInt64/int64(time.Second) - 1
	parts := r.values[frame:]
	part := func(i int) int64 { return int64(int32(parts[i].bits)) }
	span := route.Logical{Meaning: route.Span, Unit: time.Nanosecond}
	switch seconds := int64(parts[0].bits); {
	case m.meaning == timestamp && uint64(part(1)) < 1e9:
		n.Timestamp(row, time.Unix(seconds, part(1)), time.RFC3339Nano)
	case m.meaning == duration && -longestSeconds <= seconds && seconds <= longestSeconds && -1e9 < part(1) && part(1) < 1e9:
		n.LogicalInt(row, seconds*1e9+part(1), span)
	case m.meaning == timeOfDay && uint64(part(0)) <= 24 && uint64(part(1)) < 60 && uint64(part(2)) <= 60 && uint64(part(3)) < 1e9:
		n.LogicalInt(row, ((part(0)*60+part(1))*60+part(2))*1e9+part(3), span)
	case m.meaning == date:
		day := time.Date(int(part(0)), time.Month(part(1)), int(part(2)), 0, 0, 0, 0, time.UTC)
		if part(0) > 0 && int64(day.Month()) == part(1) && int64(day.Day()) == part(2) {
			n.Timestamp(row, day, time.DateOnly)
		} else {
			n.Opaque(row)
		}
	case (m.meaning == binaryDecimal || m.meaning == textDecimal) && len(r.bytes(parts[0])) == 0:
		n.Int(row, 0)
	case m.meaning == binaryDecimal:
		n.Unscaled(row, r.bytes(parts[0]), part(2))
	case m.meaning == textDecimal:
		n.Decimal(row, r.bytes(parts[0]))
	default:
		n.Opaque(row)
	}
}
