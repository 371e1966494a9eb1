package column

import (
	"bytes"
	"sync"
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

// stabilities covers the first two planes. It is several times as fast as the library's own quick check.
var stabilities = sync.OnceValue(func() *[2 << 16]stability {
	var all [2 << 16]stability
	for r := range all {
		all[r] = stabilityOf(rune(r))
	}
	return &all
})

func surelyComposed(text []byte) bool {
	if !unstableLeads.Meets(text) {
		return true
	}
	all, last := stabilities(), everywhere
	for _, r := range view(text) {
		if int(r) >= len(all) || all[r] == nowhere || all[r] == afterLetters && last == afterLetters {
			return false
		}
		last = all[r]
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
	for i := range b.Columns {
		if c := &b.Columns[i]; c.Kind == Text && !c.Derived {
			c.rewrite(unstableLeads, from, b.Len, Composed)
			if noBreaks.Plain {
				c.rewrite(noBreakLeads, from, b.Len, WithPlainSpaces)
			}
		}
	}
	for i := 0; noBreaks.OnDoubt != nil && i < len(b.Columns); i++ { // once its peers are composed too
		if c := &b.Columns[i]; c.Kind == Text && c.Spaces != nil && c.mayHave(noBreakLeads, from, b.Len) {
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
	for i := range cells { // The cells of long texts hold places, whose bytes mean nothing.
		if low, high := cells[i].Words(); cells[i].Short() && (low|high)&(everyByte*0x80) != 0 && set.Meets(cells[i][:]) {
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
