package avro

import (
	"encoding/binary"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

//go:generate go run -C ../../../../engine/bitmap/gen . -out ../../../stream/decode/internal/avro/varints_amd64.s -stubs ../../../stream/decode/internal/avro/stubs_amd64.go -pkg avro

// unread is the state of a record that was not moved: its varint has over three bytes, or is no length, or the union's
// tag is unusual, or the buffer ends.
const unread = column.Unnamed

// varints holds one integer, or the length of one string, for each record of a run. It is zero unless Observed.
type varints struct {
	values [route.RunRecords]int32
	states [route.RunRecords]column.State
}

// varintForm is the kernel's constants.
type varintForm = struct {
	last           uint32 // the last place with four bytes behind it
	start          uint32
	tag, tagMask   uint32
	sized          uint32 // all ones if so many bytes follow
	observed, null uint32
}

// read moves each record past the step's field, and also gives the values as numbers.
func (v *varints) read(s *step, data []byte, at []uint32, numbers []float64) {
	if len(data) < 4 {
		clear(v.states[:len(at)])
		clear(v.values[:len(at)])
		return
	}
	form := varintForm{uint32(len(data) - 4), uint32(s.start), uint32(s.tag), uint32(s.tagMask), 0, uint32(column.Observed), uint32(column.Null)}
	if s.shortcut >= skipString {
		form.sized = ^uint32(0)
	}
	numbers, whole := numbers[:len(at)], 0
	if hasAVX2 {
		whole = len(at) &^ 7
		varintsAVX2(&form, data, at[:whole], v.values[:whole], numbers, v.states[:whole])
	}
	varintsPortable(&form, data, at[whole:], v.values[whole:], numbers[whole:], v.states[whole:])
}

func varintsPortable(form *varintForm, data []byte, at []uint32, values []int32, numbers []float64, states []column.State) {
	values, numbers, states = values[:len(at)], numbers[:len(at)], states[:len(at)]
	for i, place := range at {
		state, value := unread, int32(0)
		if place <= form.last {
			word := binary.LittleEndian.Uint32(data[place:])
			branch := word&form.tagMask ^ form.tag
			word >>= 8 * form.start & 31
			second := uint32(int32(word<<24) >> 31)
			third := second & uint32(int32(word<<16)>>31)
			zigzag := word&0x7f | word>>1&0x3f80&second | word>>2&0x1fc000&third
			if branch|third&word&(1<<23)|zigzag&1&form.sized == 0 {
				state, value = column.Observed, int32(zigzag>>1^-(zigzag&1))
				at[i] = place + form.start + 1 - second - third + uint32(value)&form.sized
			} else if branch == 2 {
				state, at[i] = column.Null, place+1
			}
		}
		states[i], values[i], numbers[i] = state, value, float64(value)
	}
}
