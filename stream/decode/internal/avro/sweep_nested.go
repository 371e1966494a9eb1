package avro

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/binrec"
)

func (r *Reader) sweepRecords(s *step, l *level, depth int) {
	r.sweepFields(s.steps, l, depth+1)
	if s.node != nil && s.node.Watched() {
		for _, row := range l.Rows() {
			s.node.Opaque(int(row))
		}
	}
}

// sweepNullable reads records that may be null.
func (r *Reader) sweepNullable(s *step, l *level, depth int) {
	var some column.Indexes
	l.Read(&s.form, &l.values)
	present, inner := some.InState(&l.values, l.Len, column.Observed), r.level(depth)
	inner.Within(&l.Cursors, len(present))
	for n, i := range present {
		inner.Place(uint8(n), i, l.Row[i], l.At[i], l.End[i])
	}
	inner.Consecutive = l.Consecutive && inner.Len == l.Len
	if s.node != nil && inner.Len < l.Len {
		s.node.Nulls(l.Rows(), &l.values)
	}
	r.sweepRecords(s.inBranch(), inner, depth)
	for n, i := range present {
		l.At[i] = inner.At[n]
	}
}

// sweepArrays reads the arrays that come in one block, and marks the others as unread.
func (r *Reader) sweepArrays(field []step, l *level, depth int) {
	s, v, starts := &field[0], &l.values, l.At
	l.Read(&s.form, v)
	lengths := v.Bits[:l.Len]
	for i, length := range lengths {
		if length > uint64(l.End[i]-l.At[i]) { // each element takes a byte at least
			v.States[i], lengths[i], l.At[i] = unread, 0, starts[i]
		}
	}
	for done := 0; done < l.Len; {
		arrays, first := l.Len, 0
		if s.node != nil {
			arrays, first = s.node.PutArrays(l.Rows()[done:], v.States[done:], lengths[done:])
		}
		if arrays == 0 {
			lengths[done], l.At[done] = 0, starts[done]
			r.advance(field, l, done, depth)
		}
		r.sweepElements(s.inBranch().each, l, done, done+arrays, first, depth)
		done += max(arrays, 1)
	}
	if s.node != nil {
		s.node.Nulls(l.Rows(), v)
	}
	suspect := s.node != nil && s.branch.holdsScalars()
	for i, length := range lengths {
		if length == 0 {
			continue
		}
		at := l.At[i]
		l.At[i]++
		if at >= l.End[i] || l.Data[at] != 0 || suspect && s.branch.mayBePlaceholder(l.Data[starts[i]+uint32(s.start):at+1]) {
			v.States[i], l.At[i] = unread, starts[i]
		}
	}
}

// sweepElements reads the elements at some cursors into rows from the given one on. Only reading an element tells where
// the next one starts, so it takes the first of every array, then the second, and so on.
func (r *Reader) sweepElements(each []step, l *level, from, to, row, depth int) {
	inner, lengths, filled := r.level(depth), &l.values.Bits, 0
	for i := from; i < to; i++ {
		inner.Place(uint8(filled), uint8(i), int32(row), l.At[i], l.End[i])
		row, filled = row+int(lengths[i]), filled+int(min(lengths[i], 1))
	}
	inner.Within(&l.Cursors, filled)
	depth++
	done := uint64(0)
	for inner.Len >= binrec.Fewest {
		r.sweepFields(each, inner, depth)
		done++
		n := 0
		for k, i := range inner.Outer() {
			l.At[i] = inner.At[k]
			inner.Row[k]++
			inner.Move(uint8(k), uint8(n))
			n += int((done - lengths[i]) >> 63) // one if there are more, with no branch
		}
		inner.Len = n
	}
	if each[0].onlyFields {
		each, depth = each[0].steps, depth+1
	}
	for k, i := range inner.Outer() {
		for range lengths[i] - done {
			r.advance(each, inner, k, depth)
			inner.Row[k]++
		}
		l.At[i] = inner.At[k]
	}
}
