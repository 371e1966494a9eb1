package column

import (
	"bytes"
	"encoding/binary"
)

// Padding is how many bytes must follow the last text of some Values, since texts are copied in whole words.
const Padding = 64

// Values are those of one field in several records, as their format holds them. They go with a list of rising rows.
type Values struct {
	States [Overrun]State  // Observed, Null, or Unnamed for a value that is yet to be read
	Bits   [Overrun]uint64 // a number or a Span; zero unless it is Observed
}

// AllObserved is the States of values that are all there. It is only read.
var AllObserved = [Overrun]State(bytes.Repeat([]byte{Observed}, Overrun))

// Span says where some bytes start and end.
func Span(from, to int) uint64 { return uint64(from)<<32 | uint64(to) }

// Bounds undoes Span.
func Bounds(span uint64) (from, to int) { return int(span >> 32), int(uint32(span)) }

// Indexes is a reusable list of indexes into Values.
type Indexes [Overrun]uint8

// InState lists those of the first values that have the state. Like the other loops here it has no branch that depends
// on a value, which the processor could not predict.
func (s *Indexes) InState(v *Values, count int, state State) []uint8 {
	n := 0
	for i, other := range v.States[:count] {
		s[uint8(n)] = uint8(i)
		n += OneIf(other == state)
	}
	return s[:n]
}

// OneIf compiles to no branch.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// States writes only the states of the values.
func (w *Writer) States(rows []int32, v *Values) {
	states := w.Column.States
	if n := len(rows); n > 0 && int(rows[n-1]-rows[0]) == n-1 {
		copy(states[rows[0]:], v.States[:n])
		return
	}
	for i, row := range rows {
		states[row] = v.States[uint8(i)]
	}
}

// Texts is String for values that are spans of the data. A Size needs those that are not ASCII listed.
func (w *Writer) Texts(rows []int32, v *Values, data []byte, notASCII []uint8) {
	var some Indexes
	met := ^Lengths(0)
	w.States(rows, v)
	switch w.field.Kind {
	case Presence:
	case Text:
		met = w.Column.putTexts(rows, v, data)
	case Size:
		w.putSizes(rows, v, data, notASCII)
	default:
		times := w.field.Kind == Time && w.field.Layout == ""
		for _, i := range some.InState(v, len(rows), Observed) {
			from, to := Bounds(v.Bits[i])
			if text := data[from:to]; !times || w.lengths.Admit(text) || !w.putUsualTime(int(rows[i]), text) {
				w.String(int(rows[i]), text)
			}
		}
		return
	}
	if met&w.lengths == 0 {
		return
	}
	for _, i := range some.ofLengths(v, len(rows), w.lengths) {
		if from, to := Bounds(v.Bits[i]); v.States[i] == Observed && (w.field.Kind == Presence || w.Masked(data[from:to])) {
			w.String(int(rows[i]), data[from:to])
		}
	}
}

func (s *Indexes) ofLengths(v *Values, count int, lengths Lengths) []uint8 {
	n := 0
	for i, span := range v.Bits[:count] {
		s[uint8(n)] = uint8(i)
		n += OneIf(lengths&(1<<((span-span>>32)&63)) != 0)
	}
	return s[:n]
}

func (w *Writer) putSizes(rows []int32, v *Values, data []byte, notASCII []uint8) {
	numbers := w.Column.Numbers
	for i, row := range rows {
		from, to := Bounds(v.Bits[uint8(i)])
		numbers[row] = float64(to - from)
	}
	for _, i := range notASCII {
		from, to := Bounds(v.Bits[i])
		w.String(int(rows[i]), data[from:to])
	}
}

// putTexts returns the lengths that it met.
func (c *Column) putTexts(rows []int32, v *Values, data []byte) (met Lengths) {
	var sizes uint64
	for _, span := range v.Bits[:len(rows)] {
		size := span - span>>32
		met, sizes = met|1<<(size&63), sizes|size
	}
	if met&(1<<(MaxShort+1)-1) != 0 || uint32(sizes) >= 64 {
		c.putShort(rows, v, data)
	}
	if uint32(sizes) > MaxShort {
		c.putLong(rows, v, data)
	}
	return met
}

// putShort takes every text for a short one.
func (c *Column) putShort(rows []int32, v *Values, data []byte) {
	cells := c.Cells
	for i, row := range rows {
		from, to := Bounds(v.Bits[uint8(i)])
		cells[row].SetShort((*[MaxShort + 1]byte)(data[from:from+MaxShort+1:from+MaxShort+1]), to-from)
	}
}

// putLong copies a fixed number of bytes where it can, which takes no call.
func (c *Column) putLong(rows []int32, v *Values, data []byte) {
	for i, row := range rows {
		from, to := Bounds(v.Bits[uint8(i)])
		switch used := len(c.text); {
		case to-from <= MaxShort:
		case to-from > Padding || used+Padding > min(cap(c.text), maxText):
			c.PutText(int(row), data[from:to])
		default:
			cell, text := &c.Cells[row], *(*[Padding]byte)(data[from : from+Padding])
			binary.LittleEndian.PutUint64(cell[:8], uint64(used))
			binary.LittleEndian.PutUint64(cell[8:], uint64(to-from))
			*(*[Padding]byte)(c.text[used : used+Padding]) = text
			c.text = c.text[:used+to-from]
		}
	}
}
