package column

import (
	"encoding/binary"

	"pacstream/engine/bitmap"
)

//go:generate go run -C ../gen . -out ../column/kernels_amd64.s -stubs ../column/stubs_amd64.go -pkg column

// NotASCII lists the spans of the data that have other bytes. At least Padding bytes follow each.
func NotASCII(data []byte, spans []uint64, list *Indexes) []uint8 {
	if bitmap.HasAVX2 && len(data) >= Padding {
		return list[:notASCIIAVX2(data, spans[:min(len(spans), len(list))], (*[Overrun]uint8)(list))]
	}
	return notASCIIPortable(data, spans, list)
}

func notASCIIPortable(data []byte, spans []uint64, list *Indexes) []uint8 {
	n := 0
	for i, span := range spans {
		from, to := Bounds(span)
		list[uint8(n)] = uint8(i)
		if !IsASCII(data, from, to) {
			n++
		}
	}
	return list[:n]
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
