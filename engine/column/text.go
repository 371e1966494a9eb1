package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// MaxShort is the length of the longest text that lies in its cell.
const MaxShort = 15

// Cell is where a column keeps one text. A short text lies in the cell itself, padded with zeros and followed by its
// length plus one, so short texts are equal just if their cells are. For a longer one the last byte is zero.
type Cell [MaxShort + 1]byte

// Words returns the cell as two numbers.
func (c *Cell) Words() (low, high uint64) {
	return binary.LittleEndian.Uint64(c[:8]), binary.LittleEndian.Uint64(c[8:])
}

// Short reports whether the text lies in the cell.
func (c *Cell) Short() bool { return c[MaxShort] != 0 }

// shortForms holds, for each length, the masks of the two words and the last byte.
var shortForms = func() (forms [MaxShort + 1]struct{ low, high, length uint64 }) {
	for n := range forms {
		forms[n].low, forms[n].high, forms[n].length = 1<<(8*n)-1, 1<<(8*max(n-8, 0))-1, uint64(n+1)<<56
	}
	return forms
}()

// SetShort stores the first bytes of a window, up to MaxShort of them.
func (c *Cell) SetShort(window *[MaxShort + 1]byte, length int) {
	form := &shortForms[length&MaxShort]
	binary.LittleEndian.PutUint64(c[:8], binary.LittleEndian.Uint64(window[:8])&form.low)
	binary.LittleEndian.PutUint64(c[8:], binary.LittleEndian.Uint64(window[8:])&form.high|form.length)
}

// Shapes holds, for each length, the bytes of a cell that a text fills, and then the cell of as many zeros.
var Shapes = func() (shapes [MaxShort + 1][32]byte) {
	for n := range shapes {
		empty := ShortCell(make([]byte, n))
		copy(shapes[n][:], bytes.Repeat([]byte{0xff}, n))
		copy(shapes[n][len(empty):], empty[:])
	}
	return shapes
}()

// Raw returns the cells' memory as the vector kernels take it.
func Raw(cells []Cell) [][MaxShort + 1]byte {
	return unsafe.Slice((*[MaxShort + 1]byte)(unsafe.SliceData(cells)), cap(cells))[:len(cells)]
}

// ShortCell returns the cell of a text of up to MaxShort bytes.
func ShortCell(text []byte) (cell Cell) {
	cell[MaxShort] = byte(copy(cell[:MaxShort], text) + 1)
	return cell
}

// PutText stores a copy of the text.
func (c *Column) PutText(row int, text []byte) {
	c.States[row] = Observed
	switch cell := &c.Cells[row]; {
	case len(text) > MaxShort:
		from := len(c.text)
		binary.LittleEndian.PutUint64(cell[:8], uint64(from))
		binary.LittleEndian.PutUint64(cell[8:], uint64(len(text)))
		if from+len(text)+Padding > cap(c.text) { // Append alone would grow it by quarters, and leave four times its size in garbage.
			c.text = slices.Grow(c.text, len(text)+Padding+min(from, maxText/4))
		}
		c.text = append(c.text, text...)
		if from > maxText {
			c.batch.room = min(c.batch.room, row+1)
		}
	case cap(text) > MaxShort:
		cell.SetShort((*[MaxShort + 1]byte)(text[:MaxShort+1]), len(text))
	default:
		*cell = ShortCell(text)
	}
}

// Bytes returns an observed text, or the digits of a Long number. They are valid until the row is written again, or
// the batch is reset.
func (c *Column) Bytes(row int) []byte {
	cell := &c.Cells[row]
	if cell.Short() {
		return cell[:cell[MaxShort]-1]
	}
	from, length := cell.Words()
	return c.text[from : from+length]
}

// Head returns where an observed text starts, with whatever follows it, and its length.
func (c *Column) Head(row int) (head *[Padding]byte, length int) {
	cells := c.Cells[row : row+Padding/len(Cell{})]
	if cells[0].Short() {
		return (*[Padding]byte)(unsafe.Pointer(&cells[0])), int(cells[0][MaxShort] - 1)
	}
	from, size := cells[0].Words()
	return (*[Padding]byte)(c.text[from : from+Padding]), int(size)
}

const everyByte = 0x0101010101010101

// Characters is utf8.RuneCount, but passes ASCII eight bytes at a time.
func Characters(text []byte) int {
	count, _, _ := countCharacters(text)
	return count
}

// composedLength counts the characters of the text in NFC, and reports whether it is UTF-8. It starts with so many of ASCII.
func composedLength(text []byte, ascii int) (count int, valid bool) {
	count, unstable, invalid := countCharacters(text[ascii:])
	if unstable {
		return Characters(Composed(text)), !invalid
	}
	return ascii + count, !invalid
}

// countCharacters also reports whether NFC may change some character, or join it to the one before.
func countCharacters(text []byte) (count int, unstable, invalid bool) {
	count = len(text)
	for i := 0; i < len(text); {
		if i+8 <= len(text) {
			high := binary.LittleEndian.Uint64(text[i:]) & (everyByte * 0x80)
			if high == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(high) / 8
		} else if len(text) >= 8 && binary.LittleEndian.Uint64(text[len(text)-8:])&(everyByte*0x80) == 0 {
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if size > 1 && unstableLeads.Has(text[i]) {
			unstable = unstable || knownStability(r) != everywhere
		}
		i, count, invalid = i+size, count-(size-1), invalid || size == 1 && r == utf8.RuneError
	}
	return count, unstable, invalid
}
