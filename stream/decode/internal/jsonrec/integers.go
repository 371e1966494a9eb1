package jsonrec

import (
	"pacstream/engine/bitmap"
	"pacstream/stream/decode/internal/route"
)

//go:generate go run -C ../gen . -out ../jsonrec/kernels_amd64.s -stubs ../jsonrec/stubs_amd64.go -pkg jsonrec

// readIntegers takes words of text, and gives the size and the value of the JSON integer that each starts with. The
// size is zero unless the integer ends within the word. All three slices have room for a multiple of four.
func readIntegers(words, sizes []uint64, numbers []float64) {
	if bitmap.HasAVX2 {
		n := (len(words) + 3) &^ 3
		integersAVX2(words[:n], sizes[:n], numbers[:n])
		return
	}
	integersPortable(words, sizes, numbers)
}

// readDecimals is readIntegers for numbers that may have a fraction. It needs AVX2, and mirrors shortNumber.
func readDecimals(words, sizes []uint64, numbers []float64) {
	n := (len(words) + 3) &^ 3
	decimalsAVX2(words[:n], sizes[:n], numbers[:n])
}

func integersPortable(words, sizes []uint64, numbers []float64) {
	for i, word := range words {
		digits, sign := unsigned(word)
		count := route.LeadingDigits(digits)
		sizes[i] = 0
		if wholeAndSmall(digits, sign, count) {
			number, _ := route.Digits(digits, count)
			sizes[i], numbers[i] = uint64(sign+count), signed(number, sign)
		}
	}
}

// unsigned drops a minus sign from a word of text, and returns how many it dropped. These steps are apart so that each is inlined.
func unsigned(word uint64) (digits uint64, sign int) {
	if byte(word) == '-' {
		sign = 1
	}
	return word >> (8 * sign), sign
}

// wholeAndSmall reports whether the word's leading digits are all of a JSON number.
func wholeAndSmall(word uint64, sign, digits int) bool {
	after := byte(word >> (8 * digits & 63))
	return digits > 0 && sign+digits < 8 && after != '.' && after|0x20 != 'e' && (byte(word) != '0' || digits == 1)
}

func signed(number int64, sign int) float64 { return float64(number ^ -int64(sign) + int64(sign)) }
