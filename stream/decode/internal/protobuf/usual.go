package protobuf

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// usualTag says how scanUsual takes the field that a tag starts.
type usualTag struct {
	action action
	index  uint8
}

type action uint8

const (
	unusual action = iota
	setVarint
	setFixed64
	setFixed32
	setBytes
	setString
	chainBytes
	chainString
)

// noteUsual covers the fields numbered up to 15, which schemas give to those that are sent most, outside any oneof.
func (m *Message) noteUsual(f *field) {
	if f.number < 1 || f.number > 15 || f.oneof != 0 || f.index > 255 {
		return
	}
	wire := f.wire
	a := map[protowire.Type]action{protowire.VarintType: setVarint, protowire.Fixed64Type: setFixed64, protowire.Fixed32Type: setFixed32, protowire.BytesType: setBytes}[f.simple]
	if f.simple == noWireType && wire != protowire.StartGroupType {
		wire, a = protowire.BytesType, chainBytes // packed, if they are numbers
	}
	if f.utf8 {
		a++
	}
	m.usual[protowire.EncodeTag(f.number, wire)] = usualTag{a, uint8(f.index)}
}

// scanUsual is the inner loop. It returns where it meets anything that is unusual or malformed, or else the end. It calls
// nothing, and looks at whole words, and so at bytes behind the message, but does not heed those.
func (s *scanner) scanUsual(m *Message, frame int, data []byte, i int) int {
	const highBits, window = 0x8080808080808080, 9
	padded, values := data[:cap(data)], s.values
	for i < len(data) && i+window <= len(padded) && padded[i] < 0x80 {
		ahead := (*[window]byte)(padded[i:])
		tag, word := m.usual[ahead[0]&0x7f], binary.LittleEndian.Uint64(ahead[1:])
		next := len(data) + 1
		switch tag.action {
		case unusual:
		case setVarint:
			if word&0x80 == 0 {
				word, next = word&0x7f, i+2
			} else if ends := ^word & highBits; ends != 0 {
				word &= ends ^ (ends - 1)
				word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
				word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
				word, next = word&0x0fffffff|word>>32<<28, i+2+bits.TrailingZeros64(ends)/8
			}
		case setFixed64:
			next = i + 9
		case setFixed32:
			word, next = uint64(uint32(word)), i+5
		default:
			from, to := i+2, i+2+int(word&0x7f)
			if word&0x80 != 0 || to+8 > len(padded) {
				break
			}
			var seen uint64
			if tag.action == setString || tag.action == chainString {
				at := from
				for ; at+8 <= to; at += 8 {
					seen |= binary.LittleEndian.Uint64(padded[at : at+8])
				}
				seen |= binary.LittleEndian.Uint64(padded[at:at+8]) & (1<<(8*uint(to-at)&63) - 1)
			}
			if seen&highBits == 0 {
				word, next = span(from, to), to
			}
		}
		if next > len(data) {
			break
		}
		place := frame + int(tag.index)
		if first := &values[place]; tag.action < chainBytes || !first.isSet() {
			*first = value{bits: word, last: uint32(place)}
		} else if added := len(values); added < min(cap(values), maxValues) {
			values[first.last].next = uint32(added)
			first.last = uint32(added)
			values, s.values = values[:added+1], s.values[:added+1]
			values[added] = value{bits: word}
		} else {
			break
		}
		i = next
	}
	return i
}
