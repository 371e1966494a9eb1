package route

import "math/bits"

const ones = 0x0101010101010101

// LeadingDigits counts the digits with which eight bytes of text begin. The first byte is the word's lowest.
func LeadingDigits(word uint64) int {
	word ^= ones * '0'
	return bits.TrailingZeros64((word+ones*0x76|word)&(ones*0x80)) >> 3
}

// Digits returns the value of the first one to eight digits of such a word, without a branch.
func Digits(word uint64, count int) int64 {
	word = word << ((64 - 8*count) & 63) & (ones * 0x0f) * (10<<8 + 1) >> 8
	word = word & 0x00ff00ff00ff00ff * (100<<16 + 1) >> 16
	return int64(word & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32)
}
