package column

import (
	"bytes"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/bitmap"
)

// Text is compared in Unicode's composed form (NFC), so that é is the same whether it is one character or two.

var (
	// unstableLeads start every character that NFC may change, or join to the one before. Accented Latin letters,
	// Cyrillic, Han and Hangul start with others.
	unstableLeads = bitmap.NewByteSet("\xcc\xcd\xce\xd2\xd6\xd7\xd8\xd9\xdb\xdc\xdd\xdf\xe0\xe1\xe2\xe3\xea\xef\xf0")
	noBreakLeads  = bitmap.NewByteSet("\xc2\xe2")
	unusualLeads  = unstableLeads.Union(noBreakLeads)
)

// stability says where NFC is sure to leave a character alone.
type stability uint8

const (
	nowhere      stability = iota
	afterLetters           // a mark that joins nothing, but may swap places with another
	everywhere
)

func stabilityOf(r rune) stability {
	switch character := string(r); {
	case norm.NFC.QuickSpanString(character) < len(character):
		return nowhere
	case norm.NFC.PropertiesString(character).BoundaryBefore():
		return everywhere
	}
	return afterLetters
}

// stabilities has the blocks of 256 characters that were met so far. It is several times as fast as the library's own quick check.
var stabilities [unicode.MaxRune>>8 + 1]atomic.Pointer[[256]stability]

func knownStability(r rune) stability {
	block := stabilities[r>>8].Load()
	if block == nil {
		block = new([256]stability)
		for i := range block {
			block[i] = stabilityOf(r&^0xff | rune(i))
		}
		stabilities[r>>8].Store(block)
	}
	return block[uint8(r)]
}

func surelyComposed(text []byte) bool {
	if !unstableLeads.Meets(text) {
		return true
	}
	last := everywhere
	for _, r := range view(text) {
		next := knownStability(r)
		if next == nowhere || next == afterLetters && last == afterLetters {
			return false
		}
		last = next
	}
	return true
}

// Composed returns the text in NFC: itself, unless that differs. Bytes that are no UTF-8 are no text, and stay.
func Composed(text []byte) []byte {
	if surelyComposed(text) || !utf8.Valid(text) {
		return text
	}
	return norm.NFC.Bytes(text)
}

// Folded is the form in which names and spellings match: composed, and with plain spaces for no-break ones.
func Folded(text []byte) []byte { return WithPlainSpaces(Composed(text)) }

// Compose brings the texts of the rows that were accepted since its last call into NFC, and applies NoBreaks to them.
// Seal calls it too.
func (b *Batch) Compose() {
	b.compose(b.NoBreaks)
	if b.Removals != nil {
		b.Removals.Compose()
	}
}

func (b *Batch) compose(noBreaks NoBreaks) {
	from := min(b.composed, b.Len)
	b.composed = b.Len
	if from == b.Len || b.schema.Records != nil { // which only borrows its texts
		return
	}
	spaced := make([]*Column, 0, 16)
	for i := range b.Columns {
		if c := &b.Columns[i]; c.Kind == Text && !c.Derived && c.mayHave(unusualLeads, from, b.Len) {
			c.rewrite(unstableLeads, from, b.Len, Composed)
			if noBreaks.Plain {
				c.rewrite(noBreakLeads, from, b.Len, WithPlainSpaces)
			}
			if noBreaks.OnDoubt != nil && c.Spaces != nil {
				spaced = append(spaced, c)
			}
		}
	}
	for _, c := range spaced { // once its peers are composed too
		if c.mayHave(noBreakLeads, from, b.Len) {
			c.maskDoubts(from, b.Len, noBreaks.OnDoubt)
		}
	}
	for _, list := range b.schema.lists {
		b.Columns[list.column].Elements.compose(noBreaks)
	}
}

// mayHave is true at least if some text in the rows has a byte of the set.
func (c *Column) mayHave(set *bitmap.ByteSet, from, to int) bool {
	cells := c.Cells[from:to]
	if len(c.text) == 0 {
		return set.Meets(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)*len(Cell{})))
	}
	var seen uint64
	for i := range cells { // The cells of long texts hold places, whose bytes mean nothing.
		low, high := cells[i].Words()
		seen |= (low | high) & -uint64(OneIf(high>>56 != 0))
	}
	for i := 0; seen&(everyByte*0x80) != 0 && i < len(cells); i++ {
		if cells[i].Short() && set.Meets(cells[i][:]) {
			return true
		}
	}
	return set.Meets(c.text)
}

// rewrite applies a change that leaves alone any text with no byte of the set.
func (c *Column) rewrite(leads *bitmap.ByteSet, from, to int, change func([]byte) []byte) {
	if !c.mayHave(leads, from, to) {
		return
	}
	for row := from; row < to; row++ {
		if c.States[row] != Observed {
			continue
		}
		text := c.Bytes(row)
		if changed := change(text); !bytes.Equal(changed, text) {
			c.PutText(row, changed)
		}
	}
}
