package protobuf

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/stream/decode/internal/route"
)

// longestSwept keeps a swept record far from maxValues, which only reading it alone counts.
const longestSwept = 1 << 20

// turn is a field that a sweep looks for in every record.
type turn struct {
	*field
	step      *step  // nil if nothing reads it
	tag, mask uint64 // its first bytes, lowest first
	tagSize   uint32
}

// compileTurns lists a message's fields by number, in which order writers send them. It returns nil if the fields
// depend on each other, as those of a oneof do, or if one is read under both its names.
func compileTurns(m *Message, steps []step) (turns []turn) {
	if m.meaning != record || len(m.oneofs) > 0 {
		return nil
	}
	for _, f := range m.fields {
		var word [8]byte
		size := len(protowire.AppendTag(word[:0], f.number, f.wire))
		turns = append(turns, turn{field: f, tag: binary.LittleEndian.Uint64(word[:]), mask: 1<<(8*size) - 1, tagSize: uint32(size)})
	}
	for i := range steps {
		t := &turns[steps[i].field.index]
		if t.step != nil {
			return nil
		}
		t.step = &steps[i]
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Compare(a.number, b.number) })
	return turns
}

// level is the working memory for the messages at one depth.
type level struct {
	set, unset [route.RunRecords]uint8
	bits       [route.RunRecords]uint64 // of each record's value
	ends       [route.RunRecords]uint32
	elements   route.ElementRun
}

// restingRuns is for how many runs a program goes a record at a time, once a field at a time has failed on most.
const restingRuns = 64

// Sweep reads what it can of a run: a field at a time where the records allow, and the others one by one.
func (r *Reader) Sweep(p *Program, run *route.Run) {
	for i, end := range run.End {
		if run.At[i] > end || end-run.At[i] > longestSwept {
			run.Leave(i)
		}
	}
	trial := &r.trial
	trial.Start(run.Data, run.At, run.End, run.Row)
	tries := p.root.turns != nil && p.resting == 0
	if tries {
		r.start(run.Data)
		r.keys, r.entries = r.keys[:0], r.entries[:0]
		r.sweepMessages(&p.root, trial, trial.All())
		trial.Finish()
	} else {
		trial.LeaveAll()
	}
	p.resting = max(p.resting-1, 0)
	if n := len(run.At); tries && 2*trial.Left.Count(0, n) > n {
		p.resting = restingRuns
	}
	for i := trial.NextLeft(0); i < len(run.At); i = trial.NextLeft(i + 1) {
		if tries {
			p.root.node.Forget(run.Row + i)
		}
		if !run.Left.Get(i) && r.Read(p, run.Data[:run.End[i]], int(run.At[i]), run.Row+i) != nil {
			run.Leave(i)
		}
	}
}

// sweepMessages moves the records through a message each. One with fields out of order, or unknown, stops short of its end.
func (r *Reader) sweepMessages(s *step, run *route.Run, some []uint8) {
	for len(r.levels) <= r.depth {
		r.levels = append(r.levels, new(level))
	}
	l := r.levels[r.depth]
	r.depth++
	for i := range s.turns {
		switch t := &s.turns[i]; {
		case t.simple != noWireType:
			r.sweepScalars(t, l, run, some)
		case t.message == nil || t.isMap || t.wire != protowire.BytesType || t.step == nil || r.depth >= route.MaxDepth:
			r.readEach(s.field.message, t, run, some)
		case !t.repeated:
			r.sweepNested(t, l, run, some)
		case t.step.each != nil && t.step.each.turns != nil && t.step.elements == nil && t.step.node.HasFlatElements():
			r.sweepRepeated(t, l, run, some)
		default:
			r.readEach(s.field.message, t, run, some)
		}
	}
	r.depth--
	for i := 0; s.node.Watched() && i < len(some); i++ {
		s.node.Opaque(run.Row + int(some[i]))
	}
}

// opens reports whether the turn's tag is at a place. It misses one near the end of the data, which leaves that record.
func (t *turn) opens(data []byte, at int) bool {
	var word uint64
	if at+8 <= len(data) {
		word = binary.LittleEndian.Uint64(data[at : at+8])
	}
	return word&t.mask == t.tag
}

// split moves past the turn's tag the records that stand at it, with no branch that depends on that.
func (t *turn) split(l *level, run *route.Run, some []uint8) (set, unset []uint8) {
	data, places, found := run.Data, run.Places(), 0
	for n, i := range some {
		here := bit(t.opens(data, int(places[i]))) & bit(places[i] < run.End[i])
		l.set[uint8(found)], l.unset[uint8(n-found)] = i, i
		places[i], found = places[i]+t.tagSize&-here, found+int(here)
	}
	return l.set[:found], l.unset[:len(some)-found]
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// take moves past a single value the records that have one, and returns them. It writes the field of the others as unset.
func (r *Reader) take(t *turn, l *level, run *route.Run, some []uint8) []uint8 {
	set, unset := t.split(l, run, some)
	for i := 0; t.step != nil && i < len(unset); i++ {
		r.field(t.step, value{}, run.Row+int(unset[i]))
	}
	whole, places := set[:0], run.Places()
	for _, i := range set {
		at, rest := int(places[i]), run.Data[min(places[i], run.End[i]):run.End[i]]
		var bits uint64
		var size int
		switch {
		case t.wire == protowire.BytesType:
			var from int
			from, size = consumeBytes(rest)
			bits = span(at+from, at+size)
		case t.wire == protowire.Fixed64Type && len(rest) >= 8:
			bits, size = binary.LittleEndian.Uint64(rest), 8
		default:
			bits, size = consumeNumber(t.wire, rest)
		}
		if size < 0 {
			run.Leave(int(i))
			continue
		}
		l.bits[i], places[i], whole = bits, uint32(at+size), append(whole, i)
	}
	return whole
}

// consumeBytes returns the bounds of what follows a length. The second is negative if that is cut short, or if the length
// has over three bytes, as none in a swept record needs. It is inlined.
func consumeBytes(data []byte) (from, to int) {
	for length := 0; from < min(len(data), 3); {
		c := data[from]
		length |= int(c&0x7f) << (7 * from & 31)
		from++
		if c < 0x80 && from+length <= len(data) {
			return from, from + length
		} else if c < 0x80 {
			break
		}
	}
	return 0, -1
}

func (r *Reader) sweepScalars(t *turn, l *level, run *route.Run, some []uint8) {
	set := r.take(t, l, run, some)
	for _, i := range set {
		v := value{bits: l.bits[i]}
		switch from, to := v.bounds(); {
		case t.utf8 && !isASCII(run.Data, from, to) && !utf8.Valid(run.Data[from:to]):
			run.Leave(int(i))
		case t.step == nil:
		case t.kind == protoreflect.StringKind && !t.encrypted:
			t.step.node.String(run.Row+int(i), run.Data[from:to])
		default:
			r.scalar(t.field, v, t.step.node, run.Row+int(i))
		}
	}
}

func (r *Reader) sweepNested(t *turn, l *level, run *route.Run, some []uint8) {
	set := r.take(t, l, run, some)
	if t.step.turns == nil {
		for _, i := range set {
			if !r.value(t.step, value{bits: l.bits[i], last: 1}, run.Row+int(i)) {
				run.Leave(int(i))
			}
		}
		return
	}
	for _, i := range set {
		from, to := value{bits: l.bits[i]}.bounds()
		l.ends[i], run.At[i], run.End[i] = run.End[i], uint32(from), uint32(to)
	}
	r.sweepMessages(t.step, run, set)
	for _, i := range set {
		if run.At[i] != run.End[i] {
			run.Leave(int(i))
		}
		run.End[i] = l.ends[i]
	}
}

func (r *Reader) sweepRepeated(t *turn, l *level, run *route.Run, some []uint8) {
	e, node := &l.elements, t.step.node
	sweep := func(elements *route.Run) { r.sweepMessages(t.step.each, elements, elements.All()) }
	clear(e.Failed[:])
	for _, i := range some {
		array := node.StartArray(run.Row + int(i))
		record := run.Data[:run.End[i]]
		for at := int(run.At[i]); at+int(t.tagSize) < len(record) && t.opens(run.Data, at); at = int(run.At[i]) {
			at += int(t.tagSize)
			from, to := consumeBytes(record[at:])
			if to < 0 {
				break
			}
			if e.Due() {
				e.Sweep(run.Data, sweep)
			}
			row, _ := array.Next() // a record of longestSwept has too few for any to be dropped
			e.Add(i, row, at+from, at+to)
			run.At[i] = uint32(at + to)
		}
		node.Opaque(run.Row + int(i))
		array.End()
	}
	e.Sweep(run.Data, sweep)
	for _, i := range some {
		if e.Failed[i] {
			run.Leave(int(i))
		}
	}
}

// readEach takes any field, a record at a time. The values that it has in a row are by themselves a message of their type.
func (r *Reader) readEach(m *Message, t *turn, run *route.Run, some []uint8) {
	for _, i := range some {
		from, to, end := int(run.At[i]), int(run.At[i]), int(run.End[i])
		for to < end {
			number, _, size := protowire.ConsumeField(run.Data[to:end])
			if size < 0 || number != t.number {
				break
			}
			to += size
		}
		if to == from {
			if t.step != nil {
				r.field(t.step, value{}, run.Row+int(i))
			}
			continue
		}
		r.depth-- // since open counts the message again
		frame, ok := r.open(m, value{bits: span(from, to), last: 1})
		if v := r.values[frame+t.index]; t.step != nil {
			ok = ok && r.field(t.step, v, run.Row+int(i))
		} else {
			ok = ok && r.checkField(t.field, v)
		}
		r.close(frame)
		r.depth++
		run.At[i] = uint32(to)
		if !ok {
			run.Leave(int(i))
		}
	}
}
