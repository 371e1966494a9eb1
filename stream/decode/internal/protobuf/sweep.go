package protobuf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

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
	}
	var tag [8]byte
	form.TagSize = int64(len(protowire.AppendTag(tag[:0], f.number, wire)))
	form.Tag = int64(binary.LittleEndian.Uint64(tag[:]))
	return form
}

// level is the working memory for the messages at one depth.
type level struct {
	binrec.Cursors
	fields []found // by index
	// The items of the repeated field at hand, by message, and where those of each message start.
	sorted []item
	starts [route.RunRecords + 1]uint32
	rounds *[8]column.Values // the first items of each message
	spare  column.Values
}

// found is one field of all the messages.
type found struct {
	column.Values
	filled bool // if not, it is unset in all, whatever Values holds
	// The occurrences of a repeated field. Its value is how many a message has.
	items    []item
	unsorted bool // they are not in the order of their messages
}

type item struct {
	span    uint64
	message uint8
}

var unset = column.Values{States: [route.RunRecords]column.State(bytes.Repeat([]byte{column.Null}, route.RunRecords))}

func (f *found) values() *column.Values {
	if !f.filled {
		f.Values, f.items, f.unsorted, f.filled = unset, f.items[:0], false, true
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
	var some column.Indexes
	for _, i := range column.NotASCII(l.Data, v.Bits[:l.Len], &some) {
		if from, to := column.Bounds(v.Bits[i]); !utf8.Valid(l.Data[from:to]) {
			l.Leave(int(i))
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
			v.States[i], v.Bits[i], l.At[i] = column.Observed, bits, from+uint32(size)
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
	rounds := 0
	for more := l.Len; rounds < len(l.rounds) && 8*more >= l.Len; rounds++ {
		l.Read(&t.form, &l.rounds[rounds])
		more = bytes.Count(l.rounds[rounds].States[:l.Len], []byte{column.Observed})
	}
	items := f.items[:0]
	for n := range l.Len {
		i, known, count := uint8(n), len(items), 0
		items = slices.Grow(items, len(l.rounds))
		room := (*[len(l.rounds)]item)(items[known : known+len(l.rounds)])
		for k := range l.rounds[:rounds] {
			span := l.rounds[k].Bits[i]
			room[k], count = item{span, i}, count+column.OneIf(span != 0)
		}
		items = items[:known+count]
		if count == rounds {
			items = l.addRest(items, t, i)
			count = len(items) - known
		}
		f.Bits[i], f.States[i] = uint64(count), column.Null|column.Observed*column.State(column.OneIf(count > 0))
	}
	f.items, f.unsorted = items, false
}

// addRest is findItems for one message.
func (l *level) addRest(items []item, t *turn, i uint8) []item {
	for {
		number, wire, head := protowire.ConsumeTag(l.Data[l.At[i]:l.End[i]])
		if number != t.number || wire != protowire.BytesType {
			return items
		}
		value, size := protowire.ConsumeBytes(l.Data[int(l.At[i])+head : l.End[i]])
		if size < 0 {
			return items
		}
		l.At[i] += uint32(head + size)
		items = append(items, item{column.Span(int(l.At[i])-len(value), int(l.At[i])), i})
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
		if t.repeated {
			late.bits = v.Bits[i] + r.addItems(f, uint8(i), late)
		} else if t.simple == noWireType || t.utf8 {
			ok = v.States[i] != column.Observed && late.next == 0
		}
		v.States[i], v.Bits[i], t.missed = column.Observed, late.bits, 0
	}
	l.At[i] = l.End[i]
	return ok
}

// addItems returns how many the chain has.
func (r *Reader) addItems(f *found, message uint8, chain value) (count uint64) {
	for more := true; more; chain, more = r.values[chain.next], chain.next != 0 {
		f.items, f.unsorted, count = append(f.items, item{chain.bits, message}), true, count+1
	}
	return count
}
