package column

import (
	"bytes"
	"slices"
)

// Spaces is what some conditions make of the spaces in a text. Two kinds of space may be meant or not: a no-break space,
// and the padding around a table's cell. They leave a value in doubt only where a condition would notice.
type Spaces struct {
	// Each tells whether a condition gives another result for a text without its padding, or with plain spaces.
	Padding, NoBreak []func(text, plain []byte) bool
	// Peers are the fields with which it is compared.
	Peers []Path
	// Named says that a condition spells out a no-break space, and so takes it for a character of its own.
	Named bool
}

// Differ is the test of a condition that may notice any difference.
func Differ(text, plain []byte) bool { return !bytes.Equal(text, plain) }

// KeySpaces are those of a field that is compared with its like in other records.
var KeySpaces = []*Spaces{{NoBreak: []func(text, plain []byte) bool{Differ}}}

// MindsPadding reports whether NoticesPadding can be true.
func (f *Field) MindsPadding() bool {
	return slices.ContainsFunc(f.Spaces, func(s *Spaces) bool { return len(s.Padding) > 0 })
}

// NoticesPadding reports whether a condition tells a cell from the same without the spaces around it.
func (f *Field) NoticesPadding(padded, trimmed []byte) bool {
	padded, trimmed = Composed(padded), Composed(trimmed)
	return slices.ContainsFunc(f.Spaces, func(s *Spaces) bool { return anyTells(s.Padding, padded, trimmed) })
}

func anyTells(tests []func(text, plain []byte) bool, text, plain []byte) bool {
	return slices.ContainsFunc(tests, func(tells func(text, plain []byte) bool) bool { return tells(text, plain) })
}

// NoBreakSpaces are the usual one and the narrow one.
const NoBreakSpaces = "\u00a0\u202f"

// WithPlainSpaces returns the text with a plain space for each no-break one: itself, if it has none.
func WithPlainSpaces(text []byte) []byte {
	if !noBreakLeads.Meets(text) {
		return text
	}
	for _, space := range [...][]byte{[]byte(NoBreakSpaces[:2]), []byte(NoBreakSpaces[2:])} {
		if bytes.Contains(text, space) {
			text = bytes.ReplaceAll(text, space, []byte{' '})
		}
	}
	return text
}

// NoBreaks says how a batch reads no-break spaces. With the zero value they are characters of their own.
type NoBreaks struct {
	Plain bool // they are plain spaces
	// OnDoubt, if set, has each value stored as Wrong for which a condition would notice the choice. It is told of the
	// first such record of each column, among the rows that are composed together.
	OnDoubt func(field Path, offset int64)
}

func (c *Column) maskDoubts(from, to int, tell func(field Path, offset int64)) {
	if slices.ContainsFunc(c.Spaces, func(s *Spaces) bool { return s.Named }) {
		return
	}
	var doubted []int
	for row := from; row < to; row++ {
		if c.States[row] != Observed {
			continue
		}
		text := c.Bytes(row)
		if plain := WithPlainSpaces(text); len(plain) != len(text) && c.noticesNoBreak(row, text, plain) {
			c.States[row], doubted = Wrong, append(doubted, row)
		}
	}
	c.batch.tellFirst(c.Path, doubted, tell)
}

// tellFirst passes on a field's path from the record, and the offset of the first record that has one of some rising rows.
func (b *Batch) tellFirst(path Path, rows []int, tell func(field Path, offset int64)) {
	if len(rows) == 0 {
		return
	}
	list := b.list
	if list == nil {
		tell(path, b.Offsets[rows[0]])
		return
	}
	var holders []int
	for outer, state := range list.States[:list.batch.Len] {
		m := list.Members(outer)
		if i, _ := slices.BinarySearch(rows, m.From); state == Observed && i < len(rows) && rows[i] < m.To {
			holders = append(holders, outer)
		}
	}
	list.batch.tellFirst(slices.Concat(list.Path, Path{{Each: true}}, path), holders, tell)
}

func (c *Column) noticesNoBreak(row int, text, plain []byte) bool {
	for _, s := range c.Spaces {
		if anyTells(s.NoBreak, text, plain) {
			return true
		}
		for _, peer := range s.Peers {
			for _, i := range c.batch.schema.byName[peer.String()] {
				other := &c.batch.Columns[i]
				if other.Kind == Text && other.States[row] == Observed && Differ(other.Bytes(row), text) && !Differ(WithPlainSpaces(other.Bytes(row)), plain) {
					return true
				}
			}
		}
	}
	return false
}
