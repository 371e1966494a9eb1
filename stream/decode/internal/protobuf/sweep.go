package protobuf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/binrec"
	"pacstream/stream/decode/internal/route"
)

// A sweep has two stages for the messages at one place. The first finds their fields: a field at a time, for as long as
// they come in the order of their numbers, and then whatever is left of each message by scanning it. The second, in
// sweep_write.go, writes each field of all the messages.

// longestSwept keeps a swept record far from maxValues, which only reading it alone counts.
const longestSwept = 1 << 20

// idleAfter is in how many messages in a row a field must be unset before only scanning finds it.
const idleAfter = 4096

// turn is a field that a sweep looks for in every message.
type turn struct {
	*field
	step   *step // nil if nothing reads it
	form   binrec.Form
	missed int // the messages since it was last set
}

// compileTurns lists a message's fields by number. It returns nil if one is read under both its names.
func compileTurns(m *Message, steps []step) []turn {
	turns := []turn{}
	for _, f := range m.fields {
		turns = append(turns, turn{field: f, form: formOf(f)})
	}
	for i := range steps {
		t := &turns[steps[i].field.index]
		if t.step != nil {
			return nil
		}
		if steps[i].node != unreadNode {
			t.step = &steps[i]
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Compare(a.number, b.number) })
	return turns
}

// formOf expects repeated numbers to be packed.
func formOf(f *field) binrec.Form {
	form, wire := binrec.Form{Least: math.MinInt64, Most: math.MaxInt64}, f.wire
	switch {
	case f.repeated || wire == protowire.BytesType:
		form.Encoding, wire = binrec.Sized, protowire.BytesType
	case wire == protowire.Fixed32Type:
		form.Encoding, form.Width = binrec.Fixed, 4
	case wire == protowire.Fixed64Type:
		form.Encoding, form.Width = binrec.Fixed, 8
	case f.kind == protoreflect.Int32Kind:
		form.Most = math.MaxInt32
	}
	var tag [8]byte
	form.TagSize = int64(len(protowire.AppendTag(tag[:0], f.number, wire)))
	form.Tag = int64(binary.LittleEndian.Uint64(tag[:]))
	return form
}

// extended gives an int32 its sign. The kernel leaves those that need it, so the others take no step of their own.
func (t *turn) extended(bits uint64) uint64 {
	if t.kind == protoreflect.Int32Kind {
		return uint64(integer(t.kind, bits))
	}
	return bits
}

// level is the working memory for the messages at one depth.
type level struct {
	binrec.Cursors
	fields []found // by index
	// The items of the repeated field at hand, by message, and where those of each message start.
	sorted items
	starts [route.RunRecords + 1]uint32
	rounds *[8]column.Values // the first items of each message
	spare  column.Values
}

// found is one field of all the messages.
type found struct {
	column.Values
	filled bool // if not, it is unset in all, whatever Values holds
	// The occurrences of a repeated field. Its value is how many a message has.
	items    items
	unsorted bool // they are not in the order of their messages
}

// items are occurrences of a repeated field, and the message of each.
type items struct {
	spans    []uint64
	messages []uint8
}

func (s items) part(from, to int) items { return items{s.spans[from:to], s.messages[from:to]} }

func (s *items) keep(count int) { s.spans, s.messages = s.spans[:count], s.messages[:count] }

func (s *items) grow(room int) {
	s.spans, s.messages = slices.Grow(s.spans, room), slices.Grow(s.messages, room)
}

func (s *items) add(span uint64, message uint8) {
	s.spans = append(s.spans, span)
	s.messages = append(s.messages, message)
}

var unset = column.Values{States: [route.RunRecords]column.State(bytes.Repeat([]byte{column.Null}, route.RunRecords))}

func (f *found) values() *column.Values {
	if !f.filled {
		f.Values, f.unsorted, f.filled = unset, false, true
		f.items.keep(0)
	}
	return &f.Values
}

func (r *Reader) level() *level {
	for len(r.levels) <= r.depth {
		r.levels = append(r.levels, new(level))
	}
	return r.levels[r.depth]
}

// Sweep reads what it can of a run.
func (r *Reader) Sweep(p *Program, run *route.Run) {
	for i, end := range run.End {
		if end-run.At[i] > longestSwept {
			run.Leave(i)
		}
	}
	r.start(run.Data)
	r.program, r.keys, r.entries = p, r.keys[:0], r.entries[:0]
	l := r.level()
	l.Start(run)
	r.sweepMessages(&p.root, l)
	l.Finish()
}

// sweepMessages reads a message at each cursor, which it moves to the end.
func (r *Reader) sweepMessages(s *step, l *level) {
	m := s.field.message
	if s.turns == nil || l.Len < binrec.Fewest || r.depth >= binrec.MaxDepth {
		for i, row := range l.Rows() {
			if !r.value(s, value{bits: column.Span(int(l.At[i]), int(l.End[i])), last: 1}, int(row)) {
				l.Leave(i)
			}
		}
		l.At = l.End
		return
	}
	if len(l.fields) < len(m.fields) {
		l.fields = make([]found, len(m.fields))
	}
	for i := range s.turns {
		r.find(&s.turns[i], l)
	}
	for i, done := 0, l.AllAtEnd(); !done && i < l.Len; i++ {
		if l.At[i] < l.End[i] && !r.scanRest(s, l, i) {
			l.Leave(i)
		}
	}
	r.depth++
	r.writeMessages(s, l)
	r.depth--
}

// find moves past a field the cursors that stand at it.
func (r *Reader) find(t *turn, l *level) {
	f := &l.fields[t.index]
	f.filled = false
	if t.missed > idleAfter || t.wire == protowire.StartGroupType {
		return
	}
	v := &f.Values
	if t.repeated {
		l.findItems(t, f)
	} else {
		l.Read(&t.form, v)
		l.findLongNumbers(t, v)
	}
	f.filled = bytes.IndexByte(v.States[:l.Len], column.Observed) >= 0
	if !f.filled {
		t.missed += l.Len
		return
	}
	t.missed = 0
}

// checkUTF8 leaves the records whose string is not valid.
func (l *level) checkUTF8(v *column.Values) {
	var rests column.Rests
	for n := range rests.SkipASCII(l.Data, v.Bits[:l.Len]) {
		if from, to := column.Bounds(rests.Spans[n]); !utf8.Valid(l.Data[from:to]) {
			l.Leave(int(rests.Indexes[n]))
		}
	}
}

// findLongNumbers takes the varints that the kernel left, such as negative ones. Anything else that it left is malformed.
func (l *level) findLongNumbers(t *turn, v *column.Values) {
	for i := 0; ; i++ {
		next := bytes.IndexByte(v.States[i:l.Len], binrec.Unread)
		if next < 0 {
			return
		}
		i += next
		from := min(l.At[i]+uint32(t.form.TagSize), l.End[i])
		if bits, size := consumeNumber(t.wire, l.Data[from:l.End[i]]); size > 0 {
			v.States[i], v.Bits[i], l.At[i] = column.Observed, t.extended(bits), from+uint32(size)
		} else {
			v.States[i] = column.Null
			l.Leave(i)
		}
	}
}

// findItems takes the occurrences of a repeated field that come in a row: the first in every message, then the second,
// and so on while many have more. So only the ends of long arrays are branches that the processor cannot predict.
func (l *level) findItems(t *turn, f *found) {
	if l.rounds == nil {
		l.rounds = new([8]column.Values)
	}
	const everyByte = 0x0101010101010101
	var counts [route.RunRecords]uint8
	r, rounds := l.rounds, 0
	for more := l.Len; rounds < len(r) && 8*more >= l.Len; rounds++ {
		l.Read(&t.form, &r[rounds])
		more = bytes.Count(r[rounds].States[:l.Len], []byte{column.Observed})
		for i := 0; i < len(counts); i += 8 { // Of the three states, only Observed has the third bit.
			found := binary.LittleEndian.Uint64(r[rounds].States[i:]) >> 2 & everyByte
			binary.LittleEndian.PutUint64(counts[i:], binary.LittleEndian.Uint64(counts[i:])+found)
		}
	}
	all, known := &f.items, 0
	all.keep(0)
	all.grow(len(r) * l.Len)
	for n, count := range counts[:l.Len] {
		// Each message writes all rounds, and the next overwrites those that it lacks.
		i, spans, end := uint8(n), (*[len(r)]uint64)(all.spans[known:known+len(r)]), known+int(count)
		spans[0], spans[1], spans[2], spans[3] = r[0].Bits[i], r[1].Bits[i], r[2].Bits[i], r[3].Bits[i]
		spans[4], spans[5], spans[6], spans[7] = r[4].Bits[i], r[5].Bits[i], r[6].Bits[i], r[7].Bits[i]
		binary.LittleEndian.PutUint64(all.messages[known:known+len(r)], uint64(i)*everyByte)
		if int(count) == rounds {
			all.keep(end)
			l.addRest(all, t, i)
			all.grow(len(r) * l.Len)
			end = len(all.spans)
		}
		f.Bits[i], known = uint64(end-known), end
	}
	all.keep(known)
	f.States, f.unsorted = r[0].States, false
}

// addRest is findItems for one message.
func (l *level) addRest(all *items, t *turn, i uint8) {
	for {
		number, wire, head := protowire.ConsumeTag(l.Data[l.At[i]:l.End[i]])
		if number != t.number || wire != protowire.BytesType {
			return
		}
		value, size := protowire.ConsumeBytes(l.Data[int(l.At[i])+head : l.End[i]])
		if size < 0 {
			return
		}
		l.At[i] += uint32(head + size)
		all.add(column.Span(int(l.At[i])-len(value), int(l.At[i])), i)
	}
}

// scanRest adds the fields that are left in one message. It fails if one would merge with a value before it, or
// displace a string that is not yet checked.
func (r *Reader) scanRest(s *step, l *level, i int) bool {
	frame, ok := r.open(s.field.message, value{bits: column.Span(int(l.At[i]), int(l.End[i])), last: 1})
	defer r.close(frame)
	for n := 0; ok && n < len(s.turns); n++ {
		t := &s.turns[n]
		late := r.values[frame+t.index]
		if !late.isSet() {
			continue
		}
		f := &l.fields[t.index]
		v := f.values()
		bits := t.extended(late.bits)
		if t.repeated {
			bits = v.Bits[i] + r.addItems(f, uint8(i), late)
		} else if t.simple == noWireType || t.utf8 {
			ok = v.States[i] != column.Observed && late.next == 0
		}
		v.States[i], v.Bits[i], t.missed = column.Observed, bits, 0
	}
	l.At[i] = l.End[i]
	return ok
}

// addItems returns how many the chain has.
func (r *Reader) addItems(f *found, message uint8, chain value) (count uint64) {
	for more := true; more; chain, more = r.values[chain.next], chain.next != 0 {
		f.items.add(chain.bits, message)
		f.unsorted, count = true, count+1
	}
	return count
}
