package binrec

import (
	"encoding/binary"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

//go:generate go run -C ../gen . -out ../binrec/fields_amd64.s -stubs ../binrec/stubs_amd64.go -pkg binrec

// The encodings of a value.
const (
	Varint = iota // of up to eight bytes
	Sized         // such a varint, and so many bytes; the value is their column.Span
	Fixed         // Width bytes, lowest first
)

// Form describes a field. It has a value if its first TagSize bytes are Tag, lowest first. If not, it is null if those
// bytes are Null under NullMask, and takes NullSize bytes.
type Form = struct {
	Encoding, Width          int64
	Tag, TagSize             int64
	Null, NullMask, NullSize int64
	Zigzag                   int64 // one if varints have their sign in the lowest bit
	Least, Most              int64 // of the number or the length
}

// Unread is the state of a field that Read did not pass, since it does not fit the form or its record.
const Unread = column.Unnamed

// window is how many bytes the kernel looks at for one field.
const window = 16

// Read moves each cursor past a field, and gives its value.
func (c *Cursors) Read(form *Form, v *column.Values) {
	switch {
	case c.Len == 0:
	case bitmap.HasAVX512:
		fieldsAVX512(form, c.Data, c.At[:c.Len], &c.End, &v.States, &v.Bits, &splits[form.TagSize])
	case bitmap.HasAVX2:
		fieldsAVX2(form, c.Data, c.At[:c.Len], &c.End, &v.States, &v.Bits, &splits[form.TagSize])
	default:
		c.readPortable(form, v)
	}
}

// splits holds, for each size of a tag, the shuffle that turns a window into the word behind the tag, and the tag.
var splits = func() (all [8][window]byte) {
	const zero = 0x80
	for size := range all {
		for i := range 8 {
			all[size][i], all[size][8+i] = byte(size+i), zero
			if i < size {
				all[size][8+i] = byte(i)
			}
		}
	}
	return all
}()

func (c *Cursors) readPortable(f *Form, v *column.Values) {
	tagMask, valueMask, last := int64(1)<<(8*f.TagSize)-1, uint64(1)<<(8*f.Width)-1, int64(len(c.Data)-window)
	for n, place := range c.At[:c.Len] {
		i, from := uint8(n), min(int64(place), last)
		at, end, ahead := int64(place), int64(c.End[i]), (*[window]byte)(c.Data[from:from+window:from+window])
		v.States[i], v.Bits[i] = Unread, 0
		if tag := int64(binary.LittleEndian.Uint64(ahead[:])) & tagMask; tag != f.Tag || at >= end {
			if tag&f.NullMask == f.Null {
				v.States[i], c.At[i] = column.Null, place+uint32(f.NullSize)
			}
			continue
		}
		word := binary.LittleEndian.Uint64(ahead[f.TagSize&7:])
		value, size := int64(word&valueMask), f.Width
		if f.Encoding != Fixed {
			value, size = int64(word&0x7f), 1
			if word&0x80 != 0 {
				size = int64(VarintSize(word))
				value = int64(VarintValue(word, int(size)))
			}
			value = value>>(f.Zigzag&1) ^ -(value & f.Zigzag)
		}
		next, bits := at+f.TagSize+size, uint64(value)
		if f.Encoding == Sized {
			next, bits = next+value, column.Span(int(next), int(next+value))
		}
		if size <= 8 && next <= end && f.Least <= value && value <= f.Most {
			v.States[i], v.Bits[i], c.At[i] = column.Observed, bits, uint32(next)
		}
	}
}

// VarintSize returns the bytes of the varint at the bottom of a word, or 9 if it goes on.
func VarintSize(word uint64) int { return bits.TrailingZeros64(^word&0x8080808080808080)/8 + 1 }

// VarintValue decodes such a varint of up to 8 bytes, by closing the gaps between ever longer pieces.
func VarintValue(word uint64, size int) uint64 {
	word &= 0x7f7f7f7f7f7f7f7f >> ((64 - 8*size) & 63)
	word = word&0x007f007f007f007f | word>>1&0x3f803f803f803f80
	word = word&0x00003fff00003fff | word>>2&0x0fffc0000fffc000
	return word&0x0fffffff | word>>32<<28
}
