package column

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"pacstream/engine/bitmap"
)

// Selection is a set of the records in a run, which fill up to Overrun consecutive rows. A byte numbers them, and so
// indexes the run's arrays with no bounds check.
type Selection [Overrun / 64]uint64

// SelectFirst returns the records below a count.
func SelectFirst(count int) (s Selection) {
	for w := 0; 64*w < count; w++ {
		s[w] = bitmap.Range(w, 0, count)
	}
	return s
}

// Add puts in a record.
func (s *Selection) Add(record uint8) { s[record/64] |= 1 << (record % 64) }

// Has reports whether a record is selected.
func (s *Selection) Has(record uint8) bool { return s[record/64]>>(record%64)&1 != 0 }

// Include puts in the records of another.
func (s *Selection) Include(other *Selection) {
	s[0], s[1], s[2], s[3] = s[0]|other[0], s[1]|other[1], s[2]|other[2], s[3]|other[3]
}

// Exclude takes out the records of another.
func (s *Selection) Exclude(other *Selection) {
	s[0], s[1], s[2], s[3] = s[0]&^other[0], s[1]&^other[1], s[2]&^other[2], s[3]&^other[3]
}

// Empty reports whether no record is selected.
func (s *Selection) Empty() bool { return s[0]|s[1]|s[2]|s[3] == 0 }

// Count returns how many are.
func (s *Selection) Count() int {
	return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) + bits.OnesCount64(s[2]) + bits.OnesCount64(s[3])
}

// All yields the records in order.
func (s *Selection) All() iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for w := range s {
			for word := s[w]; word != 0; word &= word - 1 {
				if !yield(uint8(64*w + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Keep visits the records in order, and takes out those that fail. It is inlined, and so is a function literal given to it.
func (s *Selection) Keep(passes func(record uint8) bool) {
	for w := range s {
		for word := s[w]; word != 0; word &= word - 1 {
			if !passes(uint8(64*w + bits.TrailingZeros64(word))) {
				s[w] &^= word & -word
			}
		}
	}
}

// byteMasks holds, for each byte, a word whose bytes are all ones where its bits are set.
var byteMasks = func() (masks [256]uint64) {
	for b := range masks {
		for bit := range 8 {
			masks[b] |= uint64(b>>bit&1) * 0xff << (8 * bit)
		}
	}
	return masks
}()

// PutStates gives one state to the selected records of a run that starts at the row.
func (c *Column) PutStates(row int, some *Selection, state State) {
	states, eight := Window(c.States, row), everyByte*uint64(state)
	for w, word := range some {
		for at := uint8(64 * w); word != 0; at, word = at+8, word>>8 {
			group, mask := (*[8]State)(states[at&^7:]), byteMasks[uint8(word)]
			binary.LittleEndian.PutUint64(group[:], binary.LittleEndian.Uint64(group[:])&^mask|eight&mask)
		}
	}
}

// Window returns the cells of a run that starts at the row. It relies on the capacity that a batch gives its columns.
func Window[T any](cells []T, row int) *[Overrun]T { return (*[Overrun]T)(cells[row : row+Overrun]) }
