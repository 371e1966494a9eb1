package avro

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

//go:generate go run -C ../gen . -out ../avro/varints_amd64.s -stubs ../avro/stubs_amd64.go -pkg avro

// unread is the state of a record that the kernel did not move: its varint has over three bytes, or its string needs
// more than a copy, or its union's tag is unusual, or the buffer is about to end.
const unread = column.Unnamed

// reach is how far the kernel looks: over a tag, a varint and a short text.
const reach = 4 + len(column.Cell{})

// varintForm describes a field that is an integer or a string.
type varintForm = struct {
	last           int32 // the last place with reach bytes behind it
	start          uint32
	tag, tagMask   uint32
	longest        int32  // string; negative for an integer
	masks          uint32 // the lengths, modulo 32, of strings to leave unread
	observed, null uint32 // the states
}

func (s *step) describe(form *varintForm, data []byte, to *route.Short) {
	form.last, form.start, form.tag, form.tagMask = int32(min(len(data), math.MaxInt32)-reach), uint32(s.start), uint32(s.tag), uint32(s.tagMask)
	form.longest, form.masks, form.observed, form.null = math.MaxInt32, uint32(to.Masks|to.Masks>>32), uint32(column.Observed), uint32(column.Null)
	switch {
	case s.shortcut <= readInteger:
		form.longest = -1
	case to.Cells != nil:
		form.longest, form.masks = column.MaxShort, uint32(to.Masks)
	}
}

// cellShapes holds, for each length, the bytes of a cell that a text fills, and then the cell of as many zeros.
var cellShapes = func() (shapes [column.MaxShort + 1][32]byte) {
	for n := range shapes {
		empty := column.ShortCell(make([]byte, n))
		copy(shapes[n][:], bytes.Repeat([]byte{0xff}, n))
		copy(shapes[n][len(empty):], empty[:])
	}
	return shapes
}()

// readVarints moves each record past a field, and gives its state. It also gives integers as numbers and strings as
// cells, unless those slices are empty; they mean something only where the state is Observed.
func readVarints(form *varintForm, data []byte, at []uint32, states []column.State, numbers []float64, cells []column.Cell) {
	whole := 0
	if bitmap.HasAVX2 && form.last >= 0 {
		whole = len(at) &^ 7
		varintsAVX2(form, data, at[:whole], states[:whole], numbers, column.Raw(cells), &cellShapes)
	}
	varintsPortable(form, data, at[whole:], states[whole:], numbers[min(whole, len(numbers)):], cells[min(whole, len(cells)):])
}

func varintsPortable(form *varintForm, data []byte, at []uint32, states []column.State, numbers []float64, cells []column.Cell) {
	for i, place := range at {
		states[i] = unread
		if int32(place) > form.last {
			continue
		}
		window := (*[reach]byte)(data[place:])
		word := binary.LittleEndian.Uint32(window[:])
		branch := word&form.tagMask ^ form.tag
		word >>= 8 * form.start & 8
		stops := ^word & 0x808080
		if branch|(stops-1)>>31 != 0 {
			if branch == 2 {
				states[i], at[i] = column.Null, place+1
			}
			continue
		}
		word &= stops ^ (stops - 1)
		zigzag := word&0x7f | word>>1&0x3f80 | word>>2&0x1fc000
		value, size := int32(zigzag>>1^-(zigzag&1)), form.start+uint32(bits.TrailingZeros32(stops)+1)/8
		switch {
		case i < len(numbers):
			numbers[i] = float64(value)
		case form.longest < 0:
		case uint32(value) > uint32(form.longest) || form.masks>>(value&31)&1 != 0:
			continue
		default:
			if i < len(cells) {
				cells[i].SetShort((*[len(column.Cell{})]byte)(window[size:]), int(value))
			}
			size += uint32(value)
		}
		states[i], at[i] = column.Observed, place+size
	}
}
