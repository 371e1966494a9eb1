package column

import (
	"encoding/binary"

	"pacstream/engine/bitmap"
)

//go:generate go run -C ../gen . -out ../column/kernels_amd64.s -stubs ../column/stubs_amd64.go -pkg column

// Rests is what is left of some spans behind the ASCII that they start with.
type Rests struct {
	Indexes // of the spans
	Spans   [Overrun]uint64
}

// SkipASCII returns how many of the spans have a rest. Very long ones may keep some of their ASCII. At least Padding
// bytes of the data follow each.
func (r *Rests) SkipASCII(data []byte, spans []uint64) int {
	// A block of every text at a time, since the processor could not predict where each one ends.
	const mostBlocks = 4
	if !bitmap.HasAVX2 || len(data) < Padding {
		return r.skipASCIIPortable(data, spans)
	}
	indexes, kept := (*[Overrun]uint8)(&AllIndexes), (*[Overrun]uint8)(&r.Indexes)
	spans = spans[:min(len(spans), Overrun)]
	for block := 0; block < mostBlocks && len(spans) > 0; block++ {
		spans, indexes = r.Spans[:skipASCIIAVX2(data, spans, indexes, &r.Spans, kept)], kept
	}
	return len(spans)
}

// skipASCIIPortable skips only whole texts.
func (r *Rests) skipASCIIPortable(data []byte, spans []uint64) (n int) {
	for i, span := range spans {
		from, to := Bounds(span)
		r.Indexes[uint8(n)], r.Spans[uint8(n)] = uint8(i), span
		n += OneIf(!IsASCII(data, from, to))
	}
	return n
}

// IsASCII says no unless 16 bytes lie behind the text, within the data's capacity. It looks at those, but does not heed them.
func IsASCII(data []byte, from, to int) bool {
	if to+16 > cap(data) {
		return false
	}
	var seen uint64
	for data = data[:to+16]; from+16 <= to; from += 16 {
		block := (*[16]byte)(data[from : from+16])
		seen |= binary.LittleEndian.Uint64(block[:8]) | binary.LittleEndian.Uint64(block[8:])
	}
	var tail Cell
	tail.SetShort((*[16]byte)(data[from:from+16]), to-from)
	low, high := tail.Words()
	return (seen|low|high)&(everyByte*0x80) == 0
}
