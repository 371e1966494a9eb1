package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"pacstream/engine/bitmap"
)

//go:generate go run -C ../gen . -out ../table/bounds_amd64.s -stubs ../table/stubs_amd64.go -pkg table

// maxQuickLine keeps the positions in a line within 16 bits.
const maxQuickLine = 1<<16 - Slack

// bounds holds the position of each separator of a line, in two bytes, after one for the line's start.
type bounds []byte

func newBounds(width int) bounds {
	b := make(bounds, 2*(width+Slack))
	b[0], b[1] = 0xff, 0xff
	return b
}

// cell returns where a cell starts and ends.
func (b bounds) cell(index int) (from, to int) {
	both := (*[4]byte)(b[2*index : 2*index+4])
	return int(binary.LittleEndian.Uint16(both[:]) + 1), int(binary.LittleEndian.Uint16(both[2:]))
}

// places lists up to eight positions, in 16 bits each.
type places = struct {
	positions [2]uint64
	size      int // in bytes
}

// setBits holds the places of each byte's ones.
var setBits = func() (table [256]places) {
	for b := range table {
		for rest, n := uint8(b), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			table[b].positions[n/4] |= uint64(bits.TrailingZeros8(rest)) << (n % 4 * 16)
			table[b].size += 2
		}
	}
	return table
}()

// matches returns the places among eight bytes that equal the pattern's.
func matches(text []byte, pattern uint64) *places {
	const low, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	word := binary.LittleEndian.Uint64(text) ^ pattern
	return &setBits[^(word&low+low|word|low)*gather>>56]
}

// find splits a line, with Slack behind it, at every separator, and reports whether that gives the width.
func (b bounds) find(line []byte, separator byte, width int) bool {
	var size int
	if bitmap.HasAVX2 {
		size = separatorsAVX2(line, separator, b, 2*width, &setBits)
	} else {
		size = separatorsPortable(line, separator, b, 2*width)
	}
	if size < 2*width {
		return false
	}
	// The last block may have found separators of the next line.
	from, to := b.cell(width - 1)
	binary.LittleEndian.PutUint16(b[2*width:], uint16(len(line)))
	return from <= len(line) && (size == 2*width || to >= len(line))
}

// separatorsPortable fills the bounds from blocks of 32 bytes, with no branch on what they hold, and returns their size.
// It returns zero if they pass the most before the last block.
func separatorsPortable(line []byte, separator byte, b []byte, most int) int {
	const ones, eights = 0x0101010101010101, 0x0008000800080008
	pattern, size, base := ones*uint64(separator), 2, uint64(0)
	for at := 0; at < len(line); at += 32 {
		if size > most {
			return 0
		}
		block, out := (*[32]byte)(line[at:at+32]), (*[80]byte)(b[size:size+80])
		written := 0
		for i := 0; i < len(block); i += 16 {
			left, right := matches(block[i&16:], pattern), matches(block[i&16+8:], pattern)
			binary.LittleEndian.PutUint64(out[written&63:], left.positions[0]+base)
			binary.LittleEndian.PutUint64(out[written&63+8:], left.positions[1]+base)
			written, base = written+left.size, base+eights
			binary.LittleEndian.PutUint64(out[written&63:], right.positions[0]+base)
			binary.LittleEndian.PutUint64(out[written&63+8:], right.positions[1]+base)
			written, base = written+right.size, base+eights
		}
		size += written
	}
	return size
}

// simplyQuoted reports whether the line's only quotes enclose whole cells, so that find split it rightly.
func (b bounds) simplyQuoted(line []byte, width int) bool {
	quotes := bytes.Count(line, []byte{'"'})
	for i := range width {
		if from, to := b.cell(i); to-from >= 2 && line[from] == '"' && line[to-1] == '"' {
			quotes -= 2
		}
	}
	return quotes == 0
}
