package related

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// value is a field that travels in a row. Its path starts at the record or the element that has it.
type value struct {
	column.Field
	elements []value // of a list
}

func valuesOf(schema *column.Schema) (values []value) {
	for index, field := range schema.Decoded() {
		v := value{Field: field}
		if field.Kind.IsList() {
			v.elements = valuesOf(schema.Elements(index))
		}
		values = append(values, v)
	}
	return sorted(values)
}

// sorted has each value once, in an order that no edit of the rules changes by accident.
func sorted(values []value) []value {
	slices.SortStableFunc(values, func(a, b value) int { return strings.Compare(describeField(a.Field), describeField(b.Field)) })
	var distinct []value
	for _, v := range values {
		if last := len(distinct) - 1; last >= 0 && describeField(distinct[last].Field) == describeField(v.Field) {
			distinct[last].elements = sorted(slices.Concat(distinct[last].elements, v.elements))
		} else {
			distinct = append(distinct, v)
		}
	}
	return distinct
}

func describeField(f column.Field) string {
	if f.Kind.IsList() { // One path has one list, whatever its spellings.
		f.Redacted = nil
	}
	return fmt.Sprintf("%q %d %t %t %t %d %q %q", f.Path, f.Kind, f.Integer, f.Loose, f.Textual, f.Unit, f.Layout, f.Redacted)
}

func describeFields(fields []column.Field) []string {
	return lists.Map(fields, describeField)
}

func describe(values []value) (parts []string) {
	for _, v := range values {
		parts = append(parts, describeField(v.Field), fmt.Sprintf("%q", describe(v.elements)))
	}
	return parts
}

// columns is where some values lie in a batch.
type columns []valueColumn

type valueColumn struct {
	index    int
	elements columns
}

// bind adds the values of whatever a path leads to, and returns their columns in the innermost batch on that path.
func bind(schema *column.Schema, within column.Path, values []value) (bound columns) {
	for _, v := range values {
		v.Path = slices.Concat(within, v.Path)
		each := column.Step{Each: true}
		if v.Kind == column.Keyset {
			each = column.EachKey
		}
		bound = append(bound, valueColumn{schema.AddInElements(v.Field), bind(schema, append(slices.Clip(v.Path), each), v.elements)})
	}
	return bound
}

func observed(state column.State) bool { return state&column.Observed == column.Observed }

func appendSized(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// sizeFrom puts the length of what follows a byte of dst in that byte's place.
func sizeFrom(dst []byte, at int) []byte {
	var size [binary.MaxVarintLen64]byte
	if length := len(dst) - at - 1; length >= 0x80 {
		return slices.Replace(dst, at, at+1, binary.AppendUvarint(size[:0], uint64(length))...)
	}
	dst[at] = byte(len(dst) - at - 1)
	return dst
}

func cutNumber(data []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(data[i]&0x7f) << (7 * i & 63)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
}

func cutSized(data []byte) (text, rest []byte) {
	n, data := cutNumber(data)
	return data[:n:n], data[n:]
}

// inHundredths joins the state of a number that is written as a count of those, in three bytes and not eight. Most
// amounts and small integers are.
const inHundredths column.State = 1 << 7

func appendNumber(dst []byte, state column.State, number float64) []byte {
	if count := int64(number*100 + 0.5); uint64(count) < 1<<24 && math.Float64bits(float64(count)/100) == math.Float64bits(number) {
		return binary.LittleEndian.AppendUint32(dst, uint32(count)<<8|uint32(state|inHundredths))
	}
	return binary.LittleEndian.AppendUint64(append(dst, state), math.Float64bits(number))
}

// cutFloat takes data that begins with the number's state.
func cutFloat(data []byte) (float64, []byte) {
	if data[0]&inHundredths == 0 {
		return math.Float64frombits(binary.LittleEndian.Uint64(data[1:])), data[9:]
	}
	return float64(binary.LittleEndian.Uint32(data)>>8) / 100, data[4:]
}

// encode appends the values of a row.
func (cs columns) encode(dst []byte, b *column.Batch, row int) []byte {
	for i := range cs {
		c := &b.Columns[cs[i].index]
		state := c.States[row]
		if observed(state) && c.Numbers != nil {
			dst = appendNumber(dst, state, c.Numbers[row])
		} else {
			dst = append(dst, state)
		}
		switch {
		case !observed(state), c.Numbers != nil && state != column.Long:
		case c.Kind.IsList():
			m := c.Members(row)
			size := uint64(m.To-m.From) << 1
			if m.Partial {
				size++
			}
			dst = binary.AppendUvarint(dst, size)
			for element := m.From; element < m.To; element++ {
				dst = cs[i].elements.encode(dst, c.Elements, element)
			}
		case c.Cells != nil:
			dst = appendSized(dst, c.Bytes(row))
		}
	}
	return dst
}

// encodeWithin withholds the values of a row if they are too long to travel. It keeps which of them are there.
func (cs columns) encodeWithin(dst []byte, b *column.Batch, row, limit int) []byte {
	if whole := cs.encode(dst, b, row); len(whole)-len(dst) <= limit {
		return whole
	}
	for i := range cs {
		state := b.Columns[cs[i].index].States[row]
		switch own := cs[i:i+1].encode(dst, b, row); {
		case len(own)-len(dst) <= limit/len(cs) || !observed(state):
			dst = own
		default:
			dst = append(dst, column.Wrong)
		}
	}
	return dst
}

func (cs columns) encodeSized(dst []byte, b *column.Batch, row, limit int) []byte {
	return sizeFrom(cs.encodeWithin(append(dst, 0), b, row, limit), len(dst))
}

// decode writes the values to a row, and returns what follows them.
func (cs columns) decode(data []byte, b *column.Batch, row int) []byte {
	var text []byte
	for i := range cs {
		c := &b.Columns[cs[i].index]
		state := data[0] &^ inHundredths
		c.States[row] = state
		if observed(state) && c.Numbers != nil {
			c.Numbers[row], data = cutFloat(data)
		} else {
			data = data[1:]
		}
		switch {
		case state == column.Long:
			text, data = cutSized(data)
			c.PutLong(row, c.Numbers[row], text)
		case !observed(state), c.Numbers != nil:
		case c.Kind.IsList():
			var size uint64
			size, data = cutNumber(data)
			from := c.Elements.Len
			for range size >> 1 {
				data = cs[i].elements.decode(data, c.Elements, c.Elements.Append())
			}
			c.PutMembers(row, column.Members{From: from, To: c.Elements.Len, Partial: size&1 != 0})
		case c.Cells != nil:
			text, data = cutSized(data)
			c.PutText(row, text)
		}
	}
	return data
}

func (cs columns) withhold(b *column.Batch, row int) {
	for i := range cs {
		b.Columns[cs[i].index].States[row] = column.Redacted
	}
}
