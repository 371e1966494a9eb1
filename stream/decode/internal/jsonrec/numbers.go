package jsonrec

import (
	"encoding/binary"
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// numberForm is how a number is spelled. Each form has a kernel, which takes small integers too.
type numberForm uint8

const (
	smallInteger numberForm = iota // of up to seven characters
	longInteger
	decimal
)

// Numbers reads the numbers of one field, as JSON spells them, by the kernel that has suited them so far.
type Numbers struct{ usual numberForm }

// Read moves the selected records past the short numbers that they stand at, and keeps only those records selected.
// Unless fractions are wanted, it takes only integers.
func (n *Numbers) Read(run *route.Run, some *column.Selection, fractions bool, numbers *[route.RunRecords]float64) {
	rest, count := *some, some.Count()
	vector := vectorsSuit(run) && 6*count > len(run.At) // a vector kernel takes as long for few records as for all
	switch selected := (*[4]uint64)(some); {
	case vector && n.usual == smallInteger:
		smallIntegersAVX2(run.Data, run.At, selected, numbers)
	case vector && n.usual == longInteger:
		longIntegersAVX2(run.Data, run.At, selected, numbers)
	case vector && fractions:
		smallDecimalsAVX2(run.Data, run.At, selected, numbers)
	case n.usual != longInteger:
		smallNumbersPortable(run, some, fractions && n.usual == decimal, numbers)
	default:
		*some = column.Selection{}
	}
	rest.Exclude(some)
	if rest.Empty() {
		return
	}
	places, last := run.Places(), n.usual
	rest.Keep(func(i uint8) bool {
		number, size, form := shortNumber(run.Data, int(places[i]))
		if size == 0 || form == decimal && !fractions {
			return false
		}
		numbers[i], places[i], last = number, places[i]+uint32(size), max(last, form)
		return true
	})
	if 8*rest.Count() > count {
		n.usual = last
	}
	some.Include(&rest)
}

// vectorsSuit reports whether the vector kernels can read a run. They may miss what lies within their reach of the data's end.
func vectorsSuit(run *route.Run) bool { return bitmap.HasAVX2 && len(run.Data) > maxLead+vectorBytes }

const vectorBytes = 32

var (
	// leastOfLength is the least value that so many digits have, if no zero leads others.
	leastOfLength = [8]int64{math.MaxInt64, 0, 10, 100, 1e3, 1e4, 1e5, 1e6}
	goesOn        = [256]bool{'.': true, 'e': true, 'E': true}
)

// smallNumbersPortable reads those of up to seven characters. A minus sign passes for a zero in front of the digits.
func smallNumbersPortable(run *route.Run, some *column.Selection, fractions bool, numbers *[route.RunRecords]float64) {
	data, places := slices.Clip(run.Data), run.Places()
	some.Keep(func(i uint8) bool {
		from := uint(places[i])
		if from+8 > uint(len(data)) {
			return false
		}
		word := binary.LittleEndian.Uint64(data[from : from+8])
		sign := column.OneIf(byte(word) == '-')
		word += uint64(sign) * ('0' - '-')
		whole := route.LeadingDigits(word)
		if !fractions {
			value, _ := route.Digits(word, whole)
			if whole > 7 || goesOn[byte(word>>(8*whole&63))] || value < leastOfLength[(whole-sign)&7] {
				return false
			}
			numbers[i], places[i] = signed(value, sign), uint32(from)+uint32(whole)
			return true
		}
		point, kept := column.OneIf(byte(word>>(8*whole&63)) == '.'), uint64(1)<<(8*whole&63)-1
		word = word&kept | word>>(8*point&63)&^kept
		count := route.LeadingDigits(word)
		value, _ := route.Digits(word, count)
		// One digit before the point may be a zero.
		if count+point > 7 || goesOn[byte(word>>(8*count&63))] || whole == sign || count-whole < point || value < leastOfLength[(count-sign)&7] && whole-sign > 1 {
			return false
		}
		numbers[i], places[i] = signed(value, sign)/route.PowersOfTen[(count-whole)&7], uint32(from)+uint32(count+point)
		return true
	})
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

// shortNumber reads the usual number, eight digits at a time: an integer of up to 15 digits, or a decimal of up to 8
// and 7. For anything else the size is zero.
func shortNumber(data []byte, i int) (number float64, size int, form numberForm) {
	const reach = 32
	if i+reach > cap(data) {
		return 0, 0, 0
	}
	window := (*[reach]byte)(data[i : i+reach])
	sign := 0
	if window[0] == '-' {
		sign = 1
	}
	head := binary.LittleEndian.Uint64(window[sign:])
	first := route.LeadingDigits(head) & 15
	if first == 0 {
		return 0, 0, 0
	}
	point := 0
	if window[sign+first] == '.' {
		point, form = 1, decimal
	}
	tail := binary.LittleEndian.Uint64(window[sign+first+point:])
	second := route.LeadingDigits(tail)
	size = sign + first + point + second
	after := window[size&(reach-1)]
	if first > 1 && byte(head) == '0' || second < point || second > 7 || goesOn[after] || i+size >= len(data) {
		return 0, 0, 0
	}
	if size > 7 {
		form = max(form, longInteger)
	}
	var digits int64
	if first+second <= 8 {
		kept := uint64(1)<<(8*uint(first)) - 1
		digits, _ = route.Digits(head&kept|tail<<(8*uint(first)), first+second)
	} else {
		high, _ := route.Digits(head, first)
		low, _ := route.Digits(tail, second)
		digits = high*int64(route.PowersOfTen[second&7]) + low
	}
	return signed(digits, sign) / route.PowersOfTen[second&-point&7], size, form
}

// sweepNumbers reads short numbers into the node, which may be nil.
func (r *Reader) sweepNumbers(t *turn, n *route.Node, run *route.Run, some *column.Selection) {
	switch {
	case n == nil:
		t.numbers.Read(run, some, true, &r.numbers)
	case n.TakesIntegers:
		t.numbers.Read(run, some, n.TakesFractions, n.Numbers(run.Row))
		n.ObserveEach(run.Row, some)
	default:
		t.numbers.Read(run, some, false, &r.numbers)
		for i := range some.All() {
			if run.At[i] < run.End[i] { // or else it ran into the next record
				n.Int(run.Row+int(i), int64(r.numbers[i]))
			}
		}
	}
}
