package column

import (
	"bytes"
	"strconv"
	"unsafe"
)

const (
	// maxDigits bounds the length of a number's spelling, and maxMagnitude its power of ten either way.
	maxDigits    = 1000
	maxMagnitude = 308
	// exactDigits is how many decimal digits a float64 always gives back.
	exactDigits = 15
)

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Small reports whether a float64 gives the integer back exactly.
func Small(value int64) bool { return uint64(value+1<<53) <= 1<<54 }

const mostHundredths = 1e12

// Hundredths returns 100 times a number that is not Long, and whether that is exactly a whole number below 10¹².
func Hundredths(number float64) (hundredths float64, exact bool) {
	const rounder = 0x1.8p52 // a sum with this has no fraction
	hundredths = 100*number + rounder - rounder
	return hundredths, hundredths/100 == number && hundredths < mostHundredths && hundredths > -mostHundredths
}

// IsPlain reports whether the text is a number spelled just as a Text column would spell it.
func IsPlain(text []byte) bool {
	if whole, rest := cutDigits(text); len(rest) == 0 && len(whole) > 0 && len(whole) <= maxMagnitude {
		return whole[0] != '0' || len(whole) == 1
	}
	var buffer [32]byte
	digits, ok := appendPlain(buffer[:0], text)
	return ok && bytes.Equal(digits, text)
}

// view lends the bytes to a function that wants a string and does not keep it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// parseShort reads the usual number, of few digits and no exponent, as mantissa / 10^scale.
func parseShort(text []byte) (mantissa int64, scale int, ok bool) {
	digits, sign := text, int64(1)
	if len(text) > 0 && text[0] == '-' {
		digits, sign = text[1:], -1
	}
	if len(digits) == 0 || len(digits) > exactDigits {
		return 0, 0, false
	}
	for i, c := range digits {
		switch {
		case isDigit(c):
			mantissa = mantissa*10 + int64(c-'0')
		case c == '.' && scale == 0 && i+1 < len(digits):
			scale = len(digits) - 1 - i
		default:
			return 0, 0, false
		}
	}
	return sign * mantissa, scale, true
}

// appendPlain appends the one spelling that a number has here: no exponent, no plus and no spare zeros. It fails for
// what is no number, and for a number past the limits.
func appendPlain(dst, text []byte) ([]byte, bool) {
	if len(text) == 0 || len(text) > maxDigits {
		return dst, false
	}
	d, ok := ParseDecimal(text)
	if ok && len(d.head) > 0 && d.Exponent == len(d.head) && len(text) <= maxMagnitude && isDigit(text[0]) { // perhaps plain already
		if len(text) == len(d.head) || len(text) == d.Length()+1 && len(d.tail) > 0 && text[len(text)-1] != '0' {
			return append(dst, text...), true
		}
	}
	whole, fraction, point := d.head, d.tail, d.Exponent
	switch {
	case !ok || point > maxMagnitude+1 || point < -maxMagnitude-exactDigits:
		return dst, false
	case d.Sign == 0:
		return append(dst, '0'), true
	case d.Sign < 0:
		dst = append(dst, '-')
	}
	fraction = bytes.TrimRight(fraction, "0")
	if len(fraction) == 0 {
		whole = bytes.TrimRight(whole, "0")
	}
	if point <= 0 {
		return append(append(appendZeros(append(dst, "0."...), -point), whole...), fraction...), true
	}
	at, count := len(dst)+point, len(whole)+len(fraction)
	dst = append(append(dst, whole...), fraction...)
	if point >= count {
		return appendZeros(dst, point-count), true
	}
	dst = append(dst, 0)
	copy(dst[at+1:], dst[at:])
	dst[at] = '.'
	return dst, true
}

// atoi reads digits, and saturates at a billion.
func atoi(digits []byte) int {
	var n int64
	for _, c := range digits {
		n = min(n*10+int64(c-'0'), 1e9)
	}
	return int(n)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// putPlain stores a number as its nearest float64, and its digits too if that does not give them back.
func (w *Writer) putPlain(row int, digits []byte) {
	if mantissa, scale, ok := parseShort(digits); ok {
		w.Column.PutNumber(row, float64(mantissa)/powersOfTen[scale])
		return
	}
	nearest, err := strconv.ParseFloat(view(digits), 64)
	if err != nil {
		w.set(row, Wrong)
		return
	}
	w.text = strconv.AppendFloat(w.text[:0], nearest, 'f', -1, 64)
	if bytes.Equal(w.text, digits) {
		w.Column.PutNumber(row, nearest)
	} else {
		w.Column.PutLong(row, nearest, digits)
	}
}

// appendProduct appends a plain number times a positive factor below 10^18, with leading zeros.
func appendProduct(dst, digits []byte, factor uint64) []byte {
	const carryDigits = 18
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	from := len(dst)
	dst = append(appendZeros(dst, carryDigits), digits...)
	var carry uint64
	for i := len(dst) - 1; i >= from; i-- {
		if dst[i] != '.' {
			carry += uint64(dst[i]-'0') * factor
			dst[i], carry = '0'+byte(carry%10), carry/10
		}
	}
	return dst
}

// Truth is the state of an observed Boolean.
func Truth(holds bool) State {
	if holds {
		return True
	}
	return Observed
}
