package route

import "math/bits"

const ones = 0x0101010101010101

// LeadingDigits counts the digits with which eight bytes of text begin. The first byte is the word's lowest.
func LeadingDigits(word uint64) int {
	word ^= ones * '0'
	return bits.TrailingZeros64((word+ones*0x76|word)&(ones*0x80)) >> 3
}

// Digits returns the value of the first one to eight bytes of such a word, and whether all of them are digits.
func Digits(word uint64, count int) (value int64, ok bool) {
	word = (word ^ ones*'0') << ((64 - 8*count) & 63)
	pairs := word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(fours * (10000<<32 + 1) >> 32), (word+ones*0x76|word)&(ones*0x80) == 0
}
