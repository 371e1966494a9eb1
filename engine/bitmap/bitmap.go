// Package bitmap holds one bit for each record of a batch, and the vector kernels that work on those bits.
package bitmap

import (
	"bytes"
	"iter"
	"math/bits"
	"unsafe"
)

// BlockWords is the unit in which bitmaps are allocated, so that kernels need no loop for a remainder.
const BlockWords = 8

// BlockRows is the number of rows in a block.
const BlockRows = 64 * BlockWords

// Bitmap holds row i in bit i%64 of word i/64. Bits past the end of a batch mean nothing: readers give a range.
type Bitmap []uint64

// Words is the length of a bitmap for the given number of rows: a whole number of blocks.
func Words(rows int) int { return (rows + BlockRows - 1) / BlockRows * BlockWords }

// New returns a bitmap of zeros for the given number of rows.
func New(rows int) Bitmap { return make(Bitmap, Words(rows)) }

// Get reports whether the row's bit is set.
func (b Bitmap) Get(row int) bool { return b[row>>6]>>(row&63)&1 != 0 }

// Set sets the row's bit.
func (b Bitmap) Set(row int) { b[row>>6] |= 1 << (row & 63) }

// Clear clears the row's bit.
func (b Bitmap) Clear(row int) { b[row>>6] &^= 1 << (row & 63) }

// Range returns the bits of word w that belong to rows from..to-1. The word must overlap that range.
func Range(w, from, to int) uint64 {
	word := ^uint64(0)
	if w == from>>6 {
		word <<= from & 63
	}
	if w == to>>6 {
		word &= 1<<(to&63) - 1
	}
	return word
}

// Within returns word w with only the bits of its Range.
func (b Bitmap) Within(w, from, to int) uint64 { return b[w] & Range(w, from, to) }

// Count returns the number of set bits among rows from..to-1.
func (b Bitmap) Count(from, to int) int {
	if from >= to {
		return 0
	}
	first, last := from>>6, (to-1)>>6
	n := bits.OnesCount64(b.Within(first, from, to))
	if first == last {
		return n
	}
	if middle := b[first+1 : last]; !middle.empty() {
		for _, word := range middle {
			n += bits.OnesCount64(word)
		}
	}
	return n + bits.OnesCount64(b.Within(last, from, to))
}

// Any reports whether a bit is set among rows from..to-1.
func (b Bitmap) Any(from, to int) bool {
	if from >= to {
		return false
	}
	first, last := from>>6, (to-1)>>6
	return b.Within(first, from, to)|b.Within(last, from, to) != 0 || first < last && !b[first+1:last].empty()
}

// empty compares memory, which the runtime does with vectors: words are all zero if the first is and each equals the next.
func (b Bitmap) empty() bool { return len(b) == 0 || b[0] == 0 && b[1:].Equal(b[:len(b)-1]) }

// Equal reports whether two bitmaps have the same words.
func (b Bitmap) Equal(other Bitmap) bool { return bytes.Equal(b.bytes(), other.bytes()) }

func (b Bitmap) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b))), 8*len(b))
}

// Ones yields, in order, the rows among from..to-1 whose bit is set.
func (b Bitmap) Ones(from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w := from >> 6; w<<6 < to; w++ {
			for word := b.Within(w, from, to); word != 0; word &= word - 1 {
				if !yield(w<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Next returns the first of the rows from..to-1 whose bit is set, or else to.
func (b Bitmap) Next(from, to int) int {
	for row := range b.Ones(from, to) {
		return row
	}
	return to
}
