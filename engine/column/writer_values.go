package column

import (
	"bytes"
	"math/bits"

	"pacstream/engine/bitmap"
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

// AllIndexes lists every value. It is only read.
var AllIndexes = func() (all Indexes) {
	for i := range all {
		all[i] = uint8(i)
	}
	return all
}()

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
	if consecutive(rows) {
		copy(states[rows[0]:], v.States[:len(rows)])
		return
	}
	for i, row := range rows {
		states[row] = v.States[uint8(i)]
	}
}

// Texts is String for values that are spans of the data. It reports whether it has seen them all to be UTF-8.
func (w *Writer) Texts(rows []int32, v *Values, data []byte) (valid bool) {
	met := ^Lengths(0)
	w.States(rows, v)
	switch w.field.Kind {
	case Presence:
	case Text:
		met, valid = w.Column.putTexts(rows, v.Bits[:len(rows)], data)
	case Size:
		valid = w.Column.putSizes(rows, v, data)
	default:
		var some Indexes
		times := w.field.Kind == Time && w.field.Layout == ""
		for _, i := range some.InState(v, len(rows), Observed) {
			from, to := Bounds(v.Bits[i])
			if text := data[from:to]; !times || w.lengths.Admit(text) || !w.putUsualTime(int(rows[i]), text) {
				w.String(int(rows[i]), text)
			}
		}
		return false
	}
	if met&w.lengths == 0 {
		return valid
	}
	for first := 0; first < len(rows); first += 64 {
		suspects := ofLengths((*[64]uint64)(v.Bits[first:]), w.lengths) & bitmap.Range(first/64, 0, len(rows))
		for ; suspects != 0; suspects &= suspects - 1 {
			i := first + bits.TrailingZeros64(suspects)
			from, to := Bounds(v.Bits[i])
			if v.States[i] == Observed && (to-from == len(notANumber) && w.field.Kind == Presence || w.Masked(data[from:to])) {
				w.String(int(rows[i]), data[from:to])
			}
		}
	}
	return valid
}

func ofLengths(spans *[64]uint64, lengths Lengths) uint64 {
	if bitmap.HasAVX2 {
		return ofLengthsAVX2(spans, uint64(lengths))
	}
	return ofLengthsPortable(spans, uint64(lengths))
}

func ofLengthsPortable(spans *[64]uint64, lengths uint64) (found uint64) {
	for i, span := range spans {
		found |= lengths >> ((span - span>>32) & 63) & 1 << i
	}
	return found
}

// putSizes reports whether all the texts are UTF-8.
func (c *Column) putSizes(rows []int32, v *Values, data []byte) (valid bool) {
	numbers, valid := c.Numbers, true
	for i, row := range rows {
		from, to := Bounds(v.Bits[uint8(i)])
		numbers[row] = float64(to - from)
	}
	var rests Rests
	for n := range rests.SkipASCII(data, v.Bits[:len(rows)]) {
		i := rests.Indexes[n]
		from, to := Bounds(v.Bits[i])
		rest, _ := Bounds(rests.Spans[n])
		length, isText := composedLength(data[from:to], rest-from)
		numbers[rows[i]], valid = float64(length), valid && isText
	}
	return valid
}

// covers has, so many bytes before its middle, the mask of as many bytes.
var covers = [2 * Padding]byte(append(bytes.Repeat([]byte{0xff}, Padding), make([]byte, Padding)...))

// putTexts returns the lengths that it met, and whether it has seen all the texts to be ASCII.
func (c *Column) putTexts(rows []int32, spans []uint64, data []byte) (met Lengths, ascii bool) {
	if !bitmap.HasAVX2 || len(rows) == 0 {
		return c.putTextsPortable(rows, spans, data)
	}
	room := c.text[:len(c.text):max(min(cap(c.text), maxText), len(c.text))]
	done, used, lengths, highBits := copyTextsAVX2(Raw(c.Cells[:rows[len(rows)-1]+1]), rows, spans[:len(rows)], data, room, &Shapes, &covers)
	c.text = c.text[:used]
	met, ascii = c.putTextsPortable(rows[done:], spans[done:], data)
	return met | Lengths(lengths), ascii && highBits == 0
}

func (c *Column) putTextsPortable(rows []int32, spans []uint64, data []byte) (met Lengths, ascii bool) {
	seen, used := uint64(0), len(c.text)
	for i, row := range rows {
		from, to := Bounds(spans[i])
		met |= 1 << ((to - from) & 63)
		if cell := &c.Cells[row]; to-from <= MaxShort {
			cell.SetShort((*[MaxShort + 1]byte)(data[from:from+MaxShort+1]), to-from)
			low, high := cell.Words()
			seen |= low | high
		} else {
			c.PutText(int(row), data[from:to])
		}
	}
	return met, seen&(everyByte*0x80) == 0 && (used == len(c.text) || IsASCII(c.text, used, len(c.text)))
}
