package protobuf

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// maxValues bounds the memory for the repeated values of the messages under way. Packed ones take none.
const maxValues = 1 << 22

// value is one occurrence of a field. Later occurrences, which extend an array or merge into a message, are chained to it.
type value struct {
	bits uint64 // a number as it was sent, or the column.Span of some bytes
	next uint32 // in scanner.values, or zero
	last uint32 // of the chain; zero if the field is unset
}

func (v value) isSet() bool { return v.last != 0 }

func (v value) bounds() (from, to int) { return column.Bounds(v.bits) }

// scanner splits messages into their fields. Fields may come in any order and more than once, so nothing is read until
// its whole message has been split.
type scanner struct {
	data []byte
	// values is a stack. A message's frame has a place for each field and then for each oneof, which holds the index of
	// its field that is set. The rest of the chains follow.
	values []value
	depth  int

	kind, problem string   // of the rejection
	path          []string // to where it was met, from the inside out
}

func (s *scanner) start(data []byte) {
	s.data, s.values, s.depth, s.path = data, append(s.values[:0], value{}), 0, s.path[:0]
}

func (s *scanner) fail(kind, format string, args ...any) bool {
	s.kind, s.problem = kind, fmt.Sprintf(format, args...)
	return false
}

// within notes that the failure lies in a field.
func (s *scanner) within(f *field) bool {
	const longest = 8
	if f != nil {
		s.path = append(s.path[max(len(s.path)-longest+1, 0):], string(f.name))
	}
	return false
}

func (s *scanner) rejection() *route.Rejection {
	if len(s.path) == 0 {
		return route.Reject(s.kind, "%s", s.problem)
	}
	slices.Reverse(s.path)
	return route.Reject(s.kind, "%s, in the field `%s`", s.problem, strings.Join(s.path, "."))
}

func (s *scanner) malformed(f *field, at int) bool {
	s.fail(route.MalformedProtobuf, "the record is cut short or damaged at byte %d", at+1)
	return s.within(f)
}

func (s *scanner) bytes(v value) []byte {
	from, to := v.bounds()
	return s.data[from:to]
}

// open splits a message, with all that merges into it, and returns where its frame starts. Call close when done with it.
func (s *scanner) open(m *Message, v value) (frame int, ok bool) {
	frame = len(s.values)
	s.depth++
	if s.depth > route.MaxDepth {
		return frame, s.fail(route.TooDeep, "%s", route.RejectDepth().Detail)
	}
	more := len(m.fields) + len(m.oneofs)
	s.values = slices.Grow(s.values, more)[:len(s.values)+more]
	clear(s.values[len(s.values)-more:])
	for ; s.scan(m, frame, v); v = s.values[v.next] {
		if v.next == 0 {
			return frame, true
		}
	}
	return frame, false
}

func (s *scanner) close(frame int) { s.values, s.depth = s.values[:frame], s.depth-1 }

// scan is the inner loop.
func (s *scanner) scan(m *Message, frame int, v value) bool {
	i, end := v.bounds()
	data := s.data[:end]
	for i < len(data) {
		start, tag, size := i, uint64(data[i]), 1
		if tag >= 0x80 {
			tag, size = protowire.ConsumeVarint(data[i:])
		}
		number, wire := tag>>3, protowire.Type(tag&7)
		var f *field
		if number < uint64(len(m.byNumber)) {
			f = m.byNumber[number]
		} else if len(m.sparse) > 0 {
			f = m.sparse[number]
		}
		i += size
		if size < 0 || number-1 >= uint64(protowire.MaxValidNumber) || i >= len(data) {
			return s.malformed(f, start)
		}

		from, bits, size := i, uint64(data[i]), 1
		switch wire {
		case protowire.VarintType:
			if bits >= 0x80 {
				bits, size = protowire.ConsumeVarint(data[i:])
			}
		case protowire.BytesType:
			if bits >= 0x80 {
				bits, size = protowire.ConsumeVarint(data[i:])
			}
			if size < 0 || bits > uint64(len(data)-i-size) {
				return s.malformed(f, start)
			}
			from, size = i+size, size+int(bits)
			bits = column.Span(from, i+size)
			if f != nil && f.utf8 && !column.IsASCII(data, from, i+size) && !utf8.Valid(data[from:i+size]) {
				s.fail(route.MalformedProtobuf, "the string at byte %d is not UTF-8", start+1)
				return s.within(f)
			}
		case protowire.StartGroupType:
			var group []byte
			group, size = protowire.ConsumeGroup(protowire.Number(number), data[i:])
			bits = column.Span(i, i+len(group))
		default:
			bits, size = consumeNumber(wire, data[i:])
		}
		i += size
		switch {
		case size < 0:
			return s.malformed(f, start)
		case f == nil:
		case wire == f.simple:
			s.values[frame+f.index] = value{bits: bits, last: 1}
		case wire == f.wire && f.message != nil || wire == f.wire && !f.repeated:
			if !s.keep(m, f, frame, bits) {
				return false
			}
		case f.repeated && f.message == nil && (wire == f.wire || wire == protowire.BytesType):
			if !s.keep(m, f, frame, column.Span(from, i)) { // a single number is as good as a packed run of one
				return false
			}
		default:
			// Protobuf's own libraries would take the field as unset, and so a rule would judge a zero that nobody sent.
			s.fail(route.MalformedProtobuf, "byte %d starts a value that is no %v, so the record may have another schema", start+1, f.kind)
			return s.within(f)
		}
	}
	return true
}

// consumeNumber returns a negative size for anything else.
func consumeNumber(wire protowire.Type, data []byte) (bits uint64, size int) {
	switch wire {
	case protowire.VarintType:
		return protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		narrow, size := protowire.ConsumeFixed32(data)
		return uint64(narrow), size
	}
	return 0, -1
}

// keep stores a value that belongs to a oneof, or that adds to those before it.
func (s *scanner) keep(m *Message, f *field, frame int, bits uint64) bool {
	if f.oneof != 0 {
		if chosen := s.values[frame+f.oneof]; chosen.isSet() && int(chosen.bits) != f.index {
			displaced := m.fields[chosen.bits]
			if displaced.message != nil && !s.checkField(displaced, s.values[frame+displaced.index]) {
				return false
			}
			s.values[frame+displaced.index] = value{}
		}
		s.values[frame+f.oneof] = value{bits: uint64(f.index), last: 1}
	}
	first := &s.values[frame+f.index]
	switch {
	case !first.isSet() || f.message == nil && !f.repeated:
		*first = value{bits: bits, last: uint32(frame + f.index)}
	case len(s.values) > maxValues:
		s.fail(route.TooLarge, "the record has more than %d repeated values", maxValues)
		return s.within(f)
	default:
		added := uint32(len(s.values))
		s.values[first.last].next = added
		first.last = added
		s.values = append(s.values, value{bits: bits})
	}
	return true
}

// eachItem visits the values of a repeated field, until that returns false.
func (s *scanner) eachItem(f *field, v value, visit func(value) bool) bool {
	for more := v.isSet(); more; v, more = s.values[v.next], v.next != 0 {
		if f.wire == protowire.BytesType || f.message != nil {
			if !visit(value{bits: v.bits, last: 1}) {
				return false
			}
			continue
		}
		for from, to := v.bounds(); from < to; {
			bits, size := consumeNumber(f.wire, s.data[from:to])
			if size < 0 {
				return s.malformed(nil, from)
			}
			if !visit(value{bits: bits, last: 1}) {
				return false
			}
			from += size
		}
	}
	return true
}

// checkField validates a field that nothing reads, so that whether a record is rejected does not depend on the rules.
func (s *scanner) checkField(f *field, v value) bool {
	if f.repeated {
		return s.eachItem(f, v, func(item value) bool { return s.checkValue(f, item) }) || s.within(f)
	}
	return s.checkValue(f, v) || s.within(f)
}

func (s *scanner) checkValue(f *field, v value) bool {
	if f.message == nil || !v.isSet() {
		return true
	}
	frame, ok := s.open(f.message, v)
	ok = ok && s.checkFields(f.message.checked, frame)
	s.close(frame)
	return ok
}

func (s *scanner) checkFields(fields []*field, frame int) bool {
	for _, f := range fields {
		if v := s.values[frame+f.index]; v.isSet() && !s.checkField(f, v) {
			return false
		}
	}
	return true
}

// content returns the field that a transparent message stands for, or nil.
func (s *scanner) content(m *Message, frame int) *field {
	if m.meaning == wrapper {
		return m.fields[0]
	}
	if chosen := s.values[frame+m.fields[0].oneof]; chosen.isSet() && m.fields[0].oneof != 0 {
		return m.fields[chosen.bits]
	}
	return nil
}
