package avro

import (
	"encoding/binary"
	"math"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

//go:generate go run -C ../gen . -out ../avro/varints_amd64.s -stubs ../avro/stubs_amd64.go -pkg avro

// unread is the state of a record that the kernel did not move: its varint has over three bytes, or its string needs
// more than a copy, or its union's tag is unusual, or the buffer is about to end.
const unread = column.Unnamed

// reach is how far the kernel looks: over a tag, a varint and a short text, with some to spare.
const reach = 8 + len(column.Cell{})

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

// readVarints moves each record past a field, and gives its state. It also gives integers as numbers and strings as
// cells, unless those slices are empty; they mean something only where the state is Observed.
func readVarints(form *varintForm, data []byte, at []uint32, states []column.State, numbers []float64, cells []column.Cell) {
	whole := 0
	if bitmap.HasAVX512 && form.last >= 0 {
		whole = len(at) &^ 15
		varintsAVX512(form, data, at[:whole], states[:whole], numbers, column.Raw(cells), &column.Shapes)
	} else if bitmap.HasAVX2 && form.last >= 0 {
		whole = len(at) &^ 7
		varintsAVX2(form, data, at[:whole], states[:whole], numbers, column.Raw(cells), &column.Shapes)
	}
	varintsPortable(form, data, at[whole:], states[whole:], numbers[min(whole, len(numbers)):], cells[min(whole, len(cells)):])
}

// varintsPortable has a loop for each kind of field, so that each keeps its variables in registers.
func varintsPortable(form *varintForm, data []byte, at []uint32, states []column.State, numbers []float64, cells []column.Cell) {
	if form.longest < 0 {
		integersPortable(form, data, at, states[:len(at)], numbers)
	} else {
		stringsPortable(form, data, at, states[:len(at)], cells)
	}
}

func integersPortable(form *varintForm, data []byte, at []uint32, states []column.State, numbers []float64) {
	for i, place := range at {
		from := uint(place)
		if int32(place) > form.last {
			states[i] = unread
			continue
		}
		word := binary.LittleEndian.Uint32(data[from : from+4 : from+4])
		branch, zigzag, size := splitVarint(form, word)
		if branch != 0 || size > 4 {
			states[i], at[i] = nullOrUnread(branch, from)
			continue
		}
		states[i], at[i] = column.Observed, uint32(from)+size
		if i < len(numbers) {
			numbers[i] = float64(int32(zigzag>>1 ^ -(zigzag & 1)))
		}
	}
}

func stringsPortable(form *varintForm, data []byte, at []uint32, states []column.State, cells []column.Cell) {
	for i, place := range at {
		from := uint(place)
		if int32(place) > form.last {
			states[i] = unread
			continue
		}
		window := (*[reach]byte)(data[from : from+uint(reach) : from+uint(reach)])
		branch, zigzag, size := splitVarint(form, binary.LittleEndian.Uint32(window[:]))
		length := zigzag >> 1
		if branch|zigzag&1|form.masks&(1<<(length&31)) != 0 || size > 4 || length > uint32(form.longest) {
			states[i], at[i] = nullOrUnread(branch, from)
			continue
		}
		states[i], at[i] = column.Observed, uint32(from)+size+length
		if i < len(cells) {
			cells[i].SetShort((*[len(column.Cell{})]byte)(window[size&7:]), int(length))
		}
	}
}

// splitVarint returns how the tag differs from the form's, the varint that follows, and the size of both. That is over
// four if the varint has over three bytes.
func splitVarint(form *varintForm, word uint32) (branch, zigzag, size uint32) {
	branch = word&form.tagMask ^ form.tag
	word >>= 8 * form.start & 8
	if word&0x8080 != 0x8080 {
		more := word >> 7 & 1
		return branch, word&0x7f | word>>1&0x3f80&-more, form.start + 1 + more
	}
	return branch, word&0x7f | word>>1&0x3f80 | word>>2&0x1fc000, form.start + 3 + word>>22&2
}

func nullOrUnread(branch uint32, from uint) (column.State, uint32) {
	if branch == 2 {
		return column.Null, uint32(from) + 1
	}
	return unread, uint32(from)
}
