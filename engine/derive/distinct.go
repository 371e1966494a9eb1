package derive

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

func (q *quantifier) compare(b *column.Batch, out *column.Column) {
	members, hidden := 0, false
	q.seen.reset()
	q.each(b, q.outer.wanted, func(segments []segment) {
		q.inner.Fill(q.frame)
		q.hashes.fill(q.frame, q.values)
		for i := range segments {
			s := &segments[i]
			if members == 0 && s.last && !s.partial && q.hashes.differ(s.from, s.to) {
				out.States[s.row] = column.True
				continue
			}
			for row := s.from; row < s.to; row++ {
				hidden = !q.seen.add(q.frame, q.values, row, members) || hidden
				members++
			}
			if s.last {
				_, _, repeats := q.seen.twins()
				out.States[s.row] = settled(!repeats, repeats || s.partial || hidden && members > 1)
				members, hidden = 0, false
				q.seen.reset()
			}
		}
	})
}

// rowHashes settles the usual list, whose members are few, shown and different, without comparing any two of them.
type rowHashes struct {
	byRow  [column.MaxRows]uint64
	masked [column.MaxRows / 64]uint64
	// Both count rows from 1. met holds the last row with each value of a hash's top bits. suspect holds, for the first
	// so many rows, the last that is masked or that a later one among them may equal.
	met     [1 << 14]uint16
	suspect [column.MaxRows + 1]uint16
}

var textSeed = maphash.MakeSeed()

// fill gives equal hashes to the rows that have equal values in the columns.
func (h *rowHashes) fill(b *column.Batch, columns []int) {
	hashes := h.byRow[:b.Len]
	clear(hashes)
	clear(h.masked[:])
	clear(h.met[:])
	for _, index := range columns {
		switch c := &b.Columns[index]; {
		case c.Kind == column.Boolean:
			for row, state := range c.States[:len(hashes)] {
				hashes[row] = mix(hashes[row], uint64(state))
			}
		case c.Numbers != nil:
			for row, number := range c.Numbers[:len(hashes)] {
				hashes[row] = mix(hashes[row], math.Float64bits(number+0))
			}
		default:
			mixTexts(hashes, c)
		}
		for w, observed := range b.Columns[index].Observed[:bitmap.Words(b.Len)] {
			h.masked[w] |= ^observed
		}
	}
	var suspect uint16
	for row, hash := range hashes {
		met := &h.met[hash>>(64-14)]
		suspect, *met = max(suspect, *met), uint16(row+1)
		if bitmap.Bitmap(h.masked[:]).Get(row) {
			suspect = uint16(row + 1)
		}
		h.suspect[row+1] = suspect
	}
}

const odd = 0x9e3779b97f4a7c15

func mix(hash, value uint64) uint64 { return (hash ^ value ^ value>>32) * odd }

func mixTexts(hashes []uint64, c *column.Column) {
	cells := c.Cells[:len(hashes)]
	for row := range cells {
		if low, high := cells[row].Words(); cells[row].Short() {
			hashes[row] = mix(hashes[row], low+high*odd)
		} else if c.Observed.Get(row) {
			hashes[row] = mix(hashes[row], maphash.Bytes(textSeed, c.Bytes(row)))
		}
	}
}

// differ reports true only if the rows all show their values, and no two have the same.
func (h *rowHashes) differ(from, to int) bool { return int(h.suspect[to]) <= from }

// valueSet holds the values of a list's members, spelled so that equal values have equal bytes.
type valueSet struct {
	spelled []byte
	entries []entry
}

type entry struct{ member, from, to int }

func (v *valueSet) reset() { v.spelled, v.entries = v.spelled[:0], v.entries[:0] }

// add reports false, and adds nothing, if the row masks one of the columns.
func (v *valueSet) add(b *column.Batch, columns []int, row, member int) bool {
	from := len(v.spelled)
	for _, index := range columns {
		c := &b.Columns[index]
		switch state := c.States[row]; {
		case !c.Observed.Get(row):
			v.spelled = v.spelled[:from]
			return false
		case c.Kind == column.Boolean:
			v.spelled = append(v.spelled, state)
		case c.Numbers != nil && state != column.Long:
			v.spelled = binary.LittleEndian.AppendUint64(append(v.spelled, 0), math.Float64bits(c.Numbers[row]+0))
		default:
			text := c.Bytes(row)
			v.spelled = append(binary.AppendUvarint(v.spelled, uint64(len(text)+1)), text...)
		}
	}
	v.entries = append(v.entries, entry{member, from, len(v.spelled)})
	return true
}

// twins returns two members that have the same values, if there are such.
func (v *valueSet) twins() (first, second int, found bool) {
	const few = 12
	order := func(a, b entry) int { return bytes.Compare(v.spelled[a.from:a.to], v.spelled[b.from:b.to]) }
	reach := few
	if len(v.entries) > few {
		slices.SortFunc(v.entries, order)
		reach = 1
	}
	for i, later := range v.entries {
		for _, earlier := range v.entries[max(i-reach, 0):i] {
			if string(v.spelled[earlier.from:earlier.to]) == string(v.spelled[later.from:later.to]) {
				return min(earlier.member, later.member), max(earlier.member, later.member), true
			}
		}
	}
	return 0, 0, false
}
