package bitmap

import (
	"encoding/binary"
	"unsafe"
)

// ByteSet is a set of bytes beyond ASCII. For each low half of a byte, it has a bit for each high half.
type ByteSet [16]byte

// NewByteSet returns the set of the given bytes, which are 0x80 or more.
func NewByteSet(members string) *ByteSet {
	var s ByteSet
	for _, c := range []byte(members) {
		s[c&15] |= highHalves[c>>4]
	}
	return &s
}

var highHalves = [16]byte{8: 1, 2, 4, 8, 16, 32, 64, 128}

// Union returns the set of the bytes in either.
func (s ByteSet) Union(other *ByteSet) *ByteSet {
	for i := range s {
		s[i] |= other[i]
	}
	return &s
}

// Has reports whether the byte is in the set.
func (s *ByteSet) Has(c byte) bool { return s[c&15]&highHalves[c>>4] != 0 }

// Meets reports whether the text has a byte of the set.
func (s *ByteSet) Meets(text []byte) bool {
	const block = 64
	if !HasAVX2 || len(text) < block {
		return s.meetsPortable(text)
	}
	var found [32]byte
	meetAVX2(unsafe.Slice((*[block]byte)(text), len(text)/block), (*[16]byte)(s), &highHalves, &found)
	return found != [32]byte{} || s.meetsPortable(text[len(text)/block*block:])
}

func (s *ByteSet) meetsPortable(text []byte) bool {
	const highBits = 0x8080808080808080
	var found byte
	for ; len(text) >= 16; text = text[16:] {
		if (binary.LittleEndian.Uint64(text)|binary.LittleEndian.Uint64(text[8:]))&highBits != 0 {
			for _, c := range text[:16] {
				found |= s[c&15] & highHalves[c>>4]
			}
		}
	}
	for _, c := range text {
		found |= s[c&15] & highHalves[c>>4]
	}
	return found != 0
}
