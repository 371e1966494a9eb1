package route

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"pacstream/engine/column"
)

// The methods here write one field of many records. The rows of elements must be those of the last PutArrays.
// Those for numbers take every value for a usual one, and if one turns out not to be, write them all again singly.

// Nulls writes those of the values that are Null.
func (n *Node) Nulls(rows []int32, v *column.Values) {
	var some column.Indexes
	nulls := some.InState(v, len(rows), column.Null)
	for _, writers := range [...][]*column.Writer{n.writers, n.below} {
		for _, w := range writers {
			for _, i := range nulls {
				w.Column.States[rows[i]] = column.Null
			}
		}
	}
}

// Singly writes the values that are Null, and has each that is Observed written.
func (n *Node) Singly(rows []int32, v *column.Values, write func(row int, bits uint64)) {
	var some column.Indexes
	n.Nulls(rows, v)
	for _, i := range some.InState(v, len(rows), column.Observed) {
		write(int(rows[i]), v.Bits[i])
	}
}

// Texts writes values that are spans of the data. It reports whether it has seen them all to be UTF-8.
func (n *Node) Texts(rows []int32, v *column.Values, data []byte) (valid bool) {
	suspect := n.tree.base64 && slices.ContainsFunc(n.writers, func(w *column.Writer) bool { return w.Field().Kind == column.Number })
	if n.Leaf() && n.OnString == nil && !suspect {
		for _, w := range n.writers {
			valid = w.Texts(rows, v, data) || valid
		}
		return valid
	}
	n.Singly(rows, v, func(row int, span uint64) {
		from, to := column.Bounds(span)
		n.String(row, data[from:to])
	})
	return false
}

// putStates writes the states of a leaf's values, and returns where the short way takes their numbers.
func (n *Node) putStates(rows []int32, v *column.Values) *[column.MaxRows]float64 {
	for _, w := range n.writers {
		w.States(rows, v)
	}
	return (*[column.MaxRows]float64)(n.numbers[:])
}

// Ints writes signed integers for what they stand for.
func (n *Node) Ints(rows []int32, v *column.Values, logical Logical) {
	if factor := n.shortWay(logical); factor != 0 && n.Leaf() && column.PutIntegers(n.putStates(rows, v), rows, v, factor) {
		return
	}
	n.Singly(rows, v, func(row int, bits uint64) { n.LogicalInt(row, int64(bits), logical) })
}

// shortWay returns what turns such integers into the node's numbers, or zero.
func (n *Node) shortWay(logical Logical) (factor float64) {
	switch instants := n.takesTimes && logical.Meaning == Timestamp; {
	case n.TakesIntegers && logical.Meaning == Plain, instants && logical.Unit == time.Microsecond:
		return 1
	case instants && logical.Unit == time.Millisecond:
		return 1000
	}
	return 0
}

// Double is Float for 64 bits.
func (n *Node) Double(row int, bits uint64) {
	if number := math.Float64frombits(bits); n.TakesFractions && math.Abs(number) <= math.MaxFloat64 {
		n.PutNumber(row, number+0)
	} else {
		n.Float(row, number, 64)
	}
}

// Doubles writes floats of 64 bits.
func (n *Node) Doubles(rows []int32, v *column.Values) {
	if n.TakesFractions && n.Leaf() && column.PutDoubles(n.putStates(rows, v), rows, v) {
		return
	}
	n.Singly(rows, v, n.Double)
}

// Decimals is Unscaled for values that are spans of the data.
func (n *Node) Decimals(rows []int32, v *column.Values, data []byte, scale int) {
	if n.TakesFractions && n.Leaf() && uint(scale) < uint(len(PowersOfTen)) && putDecimals(n.putStates(rows, v), rows, v, data, PowersOfTen[scale]) {
		return
	}
	n.Singly(rows, v, func(row int, span uint64) {
		from, to := column.Bounds(span)
		n.Unscaled(row, data[from:to], int64(scale))
	})
}

// putDecimals reports whether each value has from one to eight bytes, and fewer than 16 digits.
func putDecimals(numbers *[column.MaxRows]float64, rows []int32, v *column.Values, data []byte, power float64) bool {
	const limit = 1 << 49 // below 10¹⁵
	var unusual uint64
	for i, row := range rows {
		span := v.Bits[uint8(i)]
		from, size := span>>32, uint32(span-span>>32)
		if span == 0 { // a null, for which any number will do
			size = 1
		}
		unscaled := int64(binary.BigEndian.Uint64(data[from:from+8:from+8])) >> (-8 * int32(size) & 63)
		numbers[row&(column.MaxRows-1)] = float64(unscaled) / power
		unusual |= uint64(size-1)>>3 | uint64(unscaled+limit)/(2*limit)
	}
	return unusual == 0
}

// Symbols are the names of an enum's numbers, from zero on.
type Symbols struct {
	text  []byte
	spans []uint64
}

// NewSymbols copies the names.
func NewSymbols(names [][]byte) (s Symbols) {
	for _, name := range names {
		s.spans, s.text = append(s.spans, column.Span(len(s.text), len(s.text)+len(name))), append(s.text, name...)
	}
	s.text = append(s.text, make([]byte, column.Padding)...)
	return s
}

// Symbols writes the names of the values, unless one has none. It reports whether it did, which uses the values up.
func (n *Node) Symbols(rows []int32, v *column.Values, s *Symbols) bool {
	numbers, highest := v.Bits[:len(rows)], uint64(0)
	for _, number := range numbers {
		highest = max(highest, number)
	}
	if highest >= uint64(len(s.spans)) {
		return false
	}
	for i, number := range numbers {
		var span uint64
		if named := s.spans[number]; v.States[uint8(i)] == column.Observed {
			span = named
		}
		numbers[i] = span
	}
	n.Texts(rows, v, s.text)
	return true
}

// PutArrays writes an array of each length that is Observed, and returns the row of the first element. The others follow
// it in order. It stops before an array whose elements the short ways would not reach together with those, and so may
// write none. If the node has an Each, it must have flat elements.
func (n *Node) PutArrays(rows []int32, states []column.State, lengths []uint64) (arrays, first int) {
	l, total := n.array, 0
	arrays = len(rows)
	if l != nil {
		first = l.writer.Column.Elements.Len
		room := column.MaxRows - first%column.MaxRows
		for arrays = 0; arrays < len(rows) && total+int(lengths[arrays]) <= room; arrays++ {
			total += int(lengths[arrays])
		}
	}
	if total > 0 {
		l.appendRow()
		l.writer.Column.Elements.Len += total - 1
	}
	onlyList := l != nil && len(n.writers) == 1 && n.OnNested == nil
	for i := 0; !onlyList && i < arrays; i++ {
		if states[i] == column.Observed {
			n.Opaque(int(rows[i]))
			n.putLength(int(rows[i]), int(lengths[i]))
		}
	}
	if l != nil {
		l.writer.Column.PutLists(rows[:arrays], states, lengths, first)
	}
	return arrays, first
}
