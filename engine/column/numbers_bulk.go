package column

import (
	"math"
	"unsafe"

	"pacstream/engine/bitmap"
)

// PutDoubles writes floats, given by their bits, to rising rows, with 0 for -0. It reports whether all are finite.
func PutDoubles(numbers *[MaxRows]float64, rows []int32, v *Values) (finite bool) {
	done, finite := putVectors(doublesAVX2, numbers, rows, v, 1, math.Inf(1))
	for i := done; i < len(rows); i++ {
		number := math.Float64frombits(v.Bits[uint8(i)]) + 0
		numbers[rows[i]&(MaxRows-1)], finite = number, finite && math.Abs(number) <= math.MaxFloat64
	}
	return finite
}

// PutIntegers is PutDoubles for signed integers times a whole factor. It reports whether the floats hold all exactly.
func PutIntegers(numbers *[MaxRows]float64, rows []int32, v *Values, factor float64) (exact bool) {
	done, exact := putVectors(integersAVX2, numbers, rows, v, factor, 1<<53)
	for i := done; i < len(rows); i++ {
		number := float64(int64(v.Bits[uint8(i)])) * factor
		numbers[rows[i]&(MaxRows-1)], exact = number, exact && math.Abs(number) < 1<<53
	}
	return exact
}

// putVectors has a kernel write most of the values, if their rows follow one another. It returns how many.
func putVectors(kernel func([]float64, []uint64, float64, float64) bool, numbers *[MaxRows]float64, rows []int32, v *Values, factor, limit float64) (done int, within bool) {
	done = len(rows) &^ 3
	if !bitmap.HasAVX2 || done == 0 || !consecutive(rows) {
		return 0, true
	}
	return done, kernel(numbers[rows[0]&(MaxRows-1):][:done], v.Bits[:done], factor, limit)
}

// Multiply multiplies each number by its factor. It reports whether the products are all below 2⁵³ in size.
func Multiply(numbers, factors []float64) (small bool) {
	done, small := 0, true
	if bitmap.HasAVX2 && len(numbers) >= 4 {
		done = len(numbers) &^ 3
		small = productsAVX2(numbers[:done], unsafe.Slice((*uint64)(unsafe.Pointer(&factors[:done][0])), done), 1, 1<<53)
	}
	for i := done; i < len(numbers); i++ {
		numbers[i] *= factors[i]
		small = small && math.Abs(numbers[i]) < 1<<53
	}
	return small
}

// Exceeding returns the rows of a word in which the column's float is greater than the other's.
func (c *Column) Exceeding(other *Column, word int) (rows uint64) {
	left, right := (*[64]float64)(c.Numbers[64*word:]), (*[64]float64)(other.Numbers[64*word:])
	if bitmap.HasAVX2 {
		return exceedingAVX2(left, right)
	}
	for i := range left {
		rows |= uint64(OneIf(left[i] > right[i])) << i
	}
	return rows
}

// consecutive takes rising rows.
func consecutive(rows []int32) bool {
	return len(rows) > 0 && int(rows[len(rows)-1]-rows[0]) == len(rows)-1
}

// Scaled multiplies the numbers of one word of a sealed column by 1 or 100. It returns the rows that show a number for
// which the result is exactly a whole number, below 2⁵³ or 10¹².
func (c *Column) Scaled(word int, scale float64, out *[64]float64) (exact uint64) {
	switch numbers := (*[64]float64)(c.Numbers[64*word : 64*word+64]); {
	case scale == 1 && bitmap.HasAVX2:
		exact = wholeAVX2(numbers, 1, 1<<53, out)
	case scale == 1:
		exact = scaledPortable(numbers, 1, 1<<53, out)
	case bitmap.HasAVX2:
		exact = scaledAVX2(numbers, scale, mostHundredths, out)
	default:
		exact = scaledPortable(numbers, scale, mostHundredths, out)
	}
	return exact & c.Observed[word] &^ c.Long[word]
}

func scaledPortable(numbers *[64]float64, scale, limit float64, out *[64]float64) (exact uint64) {
	for i, number := range numbers {
		out[i] = math.RoundToEven(number * scale)
		exact |= uint64(OneIf(out[i]/scale == number)&OneIf(math.Abs(out[i]) < limit)) << i
	}
	return exact
}
