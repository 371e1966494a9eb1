package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// Decimal is a number taken apart in place: Sign × 0.digits × 10^Exponent, where the first digit is not zero.
type Decimal struct {
	Sign, Exponent int
	head, tail     []byte // the digits before and after the point, as it was written
}

// ParseDecimal reads digits with an optional sign, point and exponent. An absurd exponent saturates.
func ParseDecimal(text []byte) (d Decimal, ok bool) {
	d.Sign, text = cutSign(text)
	d.head, text = cutManyDigits(text)
	if len(text) > 0 && text[0] == '.' {
		d.tail, text = cutManyDigits(text[1:])
	}
	ok = d.Length() > 0
	if len(text) > 0 && text[0]|0x20 == 'e' {
		sign, rest := cutSign(text[1:])
		var digits []byte
		digits, text = cutDigits(rest)
		d.Exponent, ok = sign*atoi(digits), ok && len(digits) > 0
	}
	d.head = trimZeros(d.head)
	d.Exponent += len(d.head)
	if len(d.head) == 0 {
		significant := trimZeros(d.tail)
		d.Exponent, d.tail = d.Exponent-len(d.tail)+len(significant), significant
	}
	if d.Length() == 0 {
		d = Decimal{}
	}
	return d, ok && len(text) == 0
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	return digits
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// cutManyDigits is cutDigits by eight bytes at a time.
func cutManyDigits(text []byte) (digits, rest []byte) {
	const zeros, tooHigh, highBits = 0x3030303030303030, 0x7676767676767676, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if values := binary.LittleEndian.Uint64(text[n:]) ^ zeros; (values|(values+tooHigh))&highBits != 0 {
			break
		}
	}
	_, rest = cutDigits(text[n:])
	return text[:len(text)-len(rest)], rest
}

func cutSign(text []byte) (sign int, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return ',' - int(text[0]), text[1:] // the comma lies between plus and minus
	}
	return 1, text
}

// Length is the number of digits.
func (d *Decimal) Length() int { return len(d.head) + len(d.tail) }

// Digit returns the value of a digit, counted from the first. Zeros follow the last.
func (d *Decimal) Digit(i int) byte {
	switch {
	case i < len(d.head):
		return d.head[i] - '0'
	case i < d.Length():
		return d.tail[i-len(d.head)] - '0'
	}
	return 0
}

// Compare orders two numbers exactly.
func (d *Decimal) Compare(other *Decimal) int {
	if d.Sign != other.Sign {
		return cmp.Compare(d.Sign, other.Sign)
	}
	order := cmp.Compare(d.Exponent, other.Exponent)
	if order == 0 && len(d.tail)+len(other.tail) == 0 && len(d.head) == len(other.head) {
		return d.Sign * bytes.Compare(d.head, other.head)
	}
	for i := 0; order == 0 && i < max(d.Length(), other.Length()); i++ {
		order = cmp.Compare(d.Digit(i), other.Digit(i))
	}
	return d.Sign * order
}

// SameNumber reports whether two texts spell one number. Zeros in front make a text a code, and so not a number.
func SameNumber(left, right []byte) bool {
	a, ok := parseUnlessCode(left)
	if !ok {
		return false
	}
	b, ok := parseUnlessCode(right)
	return ok && a.Compare(&b) == 0
}

func parseUnlessCode(text []byte) (Decimal, bool) {
	const farthest = 1e8 // well short of where exponents saturate
	_, unsigned := cutSign(text)
	if len(unsigned) == 0 || !isDigit(unsigned[0]) || len(unsigned) > 1 && unsigned[0] == '0' && isDigit(unsigned[1]) {
		return Decimal{}, false
	}
	d, ok := ParseDecimal(text)
	return d, ok && max(d.Exponent, -d.Exponent) < farthest
}
