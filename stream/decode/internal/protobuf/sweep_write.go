package protobuf

import (
	"bytes"
	"slices"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// writeMessages is the second stage of a sweep. It uses the found values up.
func (r *Reader) writeMessages(s *step, l *level) {
	m := s.field.message
	if len(m.oneofs) > 0 {
		r.writeOneofs(s, l)
	}
	switch {
	case !s.node.Watched() || m.meaning == wrapper:
	case m.meaning == record:
		for _, row := range l.Rows() {
			s.node.Opaque(int(row))
		}
	case m.meaning != timestamp || !l.writeTimestamps(s.node):
		r.writeWellKnown(m, s.node, l)
	}
	for i := range s.turns {
		switch t, f := &s.turns[i], &l.fields[s.turns[i].index]; {
		case t.step == nil && !f.filled:
		case t.repeated:
			r.writeRepeated(t, l, f)
		case t.message != nil:
			r.writeNested(t, l, f.values())
		case t.step != nil:
			if t.implicit {
				f.values().States = column.AllObserved
			}
			r.writeScalars(t.field, t.step.node, l, f.values())
		case t.utf8:
			l.checkUTF8(f.values())
		}
	}
}

// writeOneofs leaves the messages in which one field of a oneof displaces another.
func (r *Reader) writeOneofs(s *step, l *level) {
	m := s.field.message
	var some column.Indexes
	for place := len(m.fields); place < len(m.fields)+len(m.oneofs); place++ {
		chosen := &l.spare
		*chosen = unset
		for _, f := range m.fields {
			if f.oneof != place || !l.fields[f.index].filled {
				continue
			}
			for _, i := range some.InState(l.fields[f.index].values(), l.Len, column.Observed) {
				if chosen.States[i] == column.Observed {
					l.Leave(int(i))
				}
				chosen.States[i], chosen.Bits[i] = column.Observed, uint64(f.index)
			}
		}
		if i := slices.IndexFunc(s.oneofs, func(o oneof) bool { return o.place == place }); i >= 0 {
			s.oneofs[i].node.Symbols(l.Rows(), chosen, &m.names)
		}
	}
}

// writeTimestamps reports whether they are all in whole microseconds, and so could be written together.
func (l *level) writeTimestamps(n *route.Node) bool {
	seconds, nanos, micros := l.fields[0].values(), l.fields[1].values(), &l.spare
	var unusual uint64
	for i, whole := range seconds.Bits[:l.Len] {
		fraction := nanos.Bits[i] / 1000
		micros.Bits[i] = whole*1e6 + fraction
		unusual |= whole>>38 | (nanos.Bits[i] - 1000*fraction) | (1e6-1-fraction)>>63
	}
	if unusual != 0 {
		return false
	}
	micros.States = column.AllObserved
	n.Ints(l.Rows(), micros, route.Logical{Meaning: route.Timestamp, Unit: time.Microsecond})
	return true
}

func (r *Reader) writeWellKnown(m *Message, n *route.Node, l *level) {
	frame := len(r.values)
	for i, row := range l.Rows() {
		for index := range m.fields {
			r.values = append(r.values, value{bits: l.fields[index].values().Bits[i]})
		}
		r.wellKnown(m, frame, n, int(row))
		r.values = r.values[:frame]
	}
}

func (r *Reader) writeScalars(f *field, n *route.Node, l *level, v *column.Values) {
	rows := l.Rows()
	switch f.kind {
	case protoreflect.StringKind, protoreflect.BytesKind:
		if valid := !f.encrypted && n.Texts(rows, v, r.data); f.utf8 && !valid {
			l.checkUTF8(v)
		}
		if !f.encrypted {
			return
		}
	case protoreflect.EnumKind:
		if !f.enum.null && n.Symbols(rows, v, &f.enum.symbols) {
			return
		}
	case protoreflect.DoubleKind:
		n.Doubles(rows, v)
		return
	case protoreflect.BoolKind, protoreflect.FloatKind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
	default:
		asFound := f.kind == protoreflect.Int32Kind || f.kind == protoreflect.Int64Kind
		for i := 0; !asFound && i < len(rows); i++ {
			v.Bits[i] = uint64(integer(f.kind, v.Bits[i]))
		}
		n.Ints(rows, v, route.Logical{})
		return
	}
	n.Singly(rows, v, func(row int, bits uint64) { r.scalar(f, value{bits: bits}, n, row) })
}

func (r *Reader) writeNested(t *turn, l *level, v *column.Values) {
	s, inner := t.step, r.level()
	if l.Consecutive && bytes.Equal(v.States[:l.Len], column.AllObserved[:l.Len]) {
		inner.Enter(&l.Cursors, column.AllIndexes[:l.Len], v.Bits[:], int(l.Row[0]))
	} else {
		var some column.Indexes
		set := some.InState(v, l.Len, column.Observed)
		inner.Within(&l.Cursors, len(set))
		for n, i := range set {
			inner.Place(uint8(n), i, l.Row[i], uint32(v.Bits[i]>>32), uint32(v.Bits[i]))
		}
	}
	if s == nil {
		s = r.program.unread(t.field)
	} else if inner.Len < l.Len {
		s.node.Nulls(l.Rows(), v)
	}
	r.sweepMessages(s, inner)
}

// keptItems bounds the memory that each of a schema's fields holds on to after a huge array.
const keptItems = 1 << 15

// sort orders the items of a field by message, and keeps the order within each.
func (l *level) sort(f *found) {
	var total uint32
	for i, count := range f.values().Bits[:l.Len] {
		total += uint32(count)
		l.starts[i+1] = total
	}
	l.sorted = f.items
	if f.unsorted {
		l.sorted = items{slices.Clone(f.items.spans), slices.Clone(f.items.messages)}
		next := l.starts
		for n, i := range f.items.messages {
			l.sorted.spans[next[i]], l.sorted.messages[next[i]] = f.items.spans[n], i
			next[i]++
		}
	}
	if cap(f.items.spans) > keptItems {
		f.items = items{}
	}
}

// writeRepeated sweeps the items if they are texts or messages, and read alike.
func (r *Reader) writeRepeated(t *turn, l *level, f *found) {
	s := t.step
	l.sort(f)
	switch {
	case t.wire != protowire.BytesType, s != nil && (t.isMap || s.elements != nil || s.each != nil && !s.node.HasFlatElements()):
		for i := range l.Len {
			r.writeOneRepeated(t, l, i)
		}
		return
	case s == nil:
		r.sweepItems(r.program.unread(t.field), l, l.sorted, 0)
		return
	}
	each := s.each
	if each == nil {
		each = r.program.unread(t.field)
	}
	for done := 0; done < l.Len; {
		arrays, first := s.node.PutArrays(l.Rows()[done:], column.AllObserved[:], f.Bits[done:])
		if arrays == 0 {
			r.writeOneRepeated(t, l, done)
		}
		r.sweepItems(each, l, l.sorted.part(int(l.starts[done]), int(l.starts[done+arrays])), first)
		done += max(arrays, 1)
	}
}

// writeOneRepeated chains the items of one message, as scanning it would.
func (r *Reader) writeOneRepeated(t *turn, l *level, i int) {
	var chain value
	var ok bool
	frame := len(r.values)
	for _, span := range slices.Backward(l.sorted.spans[l.starts[i]:l.starts[i+1]]) {
		if from, to := column.Bounds(span); t.utf8 && !utf8.Valid(l.Data[from:to]) {
			l.Leave(i)
		}
		if chain.isSet() {
			r.values = append(r.values, chain)
			chain.next = uint32(len(r.values) - 1)
		}
		chain.bits, chain.last = span, 1
	}
	if t.step != nil {
		ok = r.field(t.step, chain, int(l.Row[i]))
	} else {
		ok = r.checkField(t.field, chain)
	}
	r.values = r.values[:frame]
	if !ok {
		l.Leave(i)
	}
}

// sweepItems reads them into rows from the given one on.
func (r *Reader) sweepItems(each *step, l *level, all items, row int) {
	inner := r.level()
	for done := 0; done < len(all.spans); done += route.RunRecords {
		some := all.part(done, min(done+route.RunRecords, len(all.spans)))
		inner.Enter(&l.Cursors, some.messages, some.spans, row+done)
		r.sweepElements(each, inner)
	}
}

func (r *Reader) sweepElements(each *step, l *level) {
	if each.field.message != nil {
		r.sweepMessages(each, l)
		return
	}
	v := &l.spare
	v.States = column.AllObserved
	for i, at := range l.At[:l.Len] {
		v.Bits[i] = column.Span(int(at), int(l.End[i]))
	}
	if each.node != unreadNode {
		r.writeScalars(each.field, each.node, l, v)
	} else if each.field.utf8 {
		l.checkUTF8(v)
	}
}
