package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
)

//go:generate go run -C ../gen . -out ../table/separators_amd64.s -stubs ../table/stubs_amd64.go -pkg table

// separators lists where the separators of some rows are, whether or not quotes enclose them.
type separators struct {
	places  []uint32 // and after them one that lies beyond any text
	through int      // how far the text has been searched
}

const (
	// block is the bytes that are searched at once.
	block = 32
	// lookahead spreads the cost of starting a search over some rows.
	lookahead = 1 << 10
)

// restart keeps only the first places, and goes on from a point in the text.
func (s *separators) restart(kept, from int) {
	s.places, s.through = append(s.places[:kept], math.MaxUint32), from
}

// skipTo returns the index of the first place at or after a point in the text, given that of an earlier one.
func (s *separators) skipTo(index, point int) int {
	if s.through < point {
		s.restart(index, point)
	}
	for int(s.places[index]) < point {
		index++
	}
	return index
}

// search goes at least as far as the end. The data has Slack behind it.
func (s *separators) search(data []byte, separator byte, end int) {
	size := (min(end+lookahead, len(data)) - s.through + block - 1) / block * block
	count := len(s.places) - 1
	text, places := data[s.through:s.through+size], slices.Grow(s.places, size+8)
	if found := places[count:cap(places)]; bitmap.HasAVX2 {
		count += separatorsAVX2(text, separator, s.through, found, &setBits)
	} else {
		count += separatorsPortable(text, separator, s.through, found)
	}
	s.places = places
	s.restart(count, s.through+size)
}

// setBits holds the places of each byte's ones.
var setBits = func() (table [256][8]uint32) {
	for b := range table {
		for rest, n := uint8(b), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			table[b][n] = uint32(bits.TrailingZeros8(rest))
		}
	}
	return table
}()

// separatorsPortable lists and counts those of whole blocks, which begin at the start. It may write eight places too many.
func separatorsPortable(text []byte, separator byte, start int, found []uint32) (count int) {
	const ones, low, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	pattern, base := ones*uint64(separator), uint32(start)
	for ; len(text) >= 8; text, base = text[8:], base+8 {
		word := binary.LittleEndian.Uint64(text) ^ pattern
		matches := ^(word&low + low | word | low)
		in, out := &setBits[matches*gather>>56], (*[8]uint32)(found[count:count+8])
		number := int(matches >> 7 * ones >> 56)
		out[0], out[1], out[2], out[3] = in[0]+base, in[1]+base, in[2]+base, in[3]+base
		if number > 4 {
			out[4], out[5], out[6], out[7] = in[4]+base, in[5]+base, in[6]+base, in[7]+base
		}
		count += number
	}
	return count
}
