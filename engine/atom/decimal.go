package atom

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// decimal is a number spelled as in JSON, taken apart in place: sign × 0.headtail × 10^exponent, where the first digit
// is not zero.
type decimal struct {
	sign       int
	head, tail []byte
	exponent   int
}

func cutDigits(text []byte) (digits, rest []byte) {
	const zeros, tooHigh, highBits = 0x3030303030303030, 0x7676767676767676, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if values := binary.LittleEndian.Uint64(text[n:]) ^ zeros; (values|(values+tooHigh))&highBits != 0 {
			break
		}
	}
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func cutSign(text []byte) (sign int, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return ',' - int(text[0]), text[1:] // the comma lies between plus and minus
	}
	return 1, text
}

// parseDecimal reports false for text that is not a number. Zeros in front make it a code, and so not a number.
func parseDecimal(text []byte) (d decimal, ok bool) {
	const longestExponent = 9
	d.sign, text = cutSign(text)
	d.head, text = cutDigits(text)
	ok = len(d.head) == 1 || len(d.head) > 1 && d.head[0] != '0'
	if len(text) > 0 && text[0] == '.' {
		d.tail, text = cutDigits(text[1:])
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		sign, rest := cutSign(text[1:])
		var digits []byte
		digits, text = cutDigits(rest)
		ok = ok && len(digits) > 0 && len(digits) <= longestExponent
		for _, digit := range digits {
			d.exponent = 10*d.exponent + sign*int(digit-'0')
		}
	}
	d.head = bytes.TrimLeft(d.head, "0")
	d.exponent += len(d.head)
	if len(d.head) == 0 {
		significant := bytes.TrimLeft(d.tail, "0")
		d.exponent, d.tail = d.exponent-len(d.tail)+len(significant), significant
	}
	if d.length() == 0 {
		d = decimal{}
	}
	return d, ok && len(text) == 0
}

func (d *decimal) length() int { return len(d.head) + len(d.tail) }

func (d *decimal) digit(i int) byte {
	switch {
	case i < len(d.head):
		return d.head[i] - '0'
	case i < d.length():
		return d.tail[i-len(d.head)] - '0'
	}
	return 0
}

func (d *decimal) compare(other *decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	order := cmp.Compare(d.exponent, other.exponent)
	if order == 0 && len(d.tail)+len(other.tail) == 0 && len(d.head) == len(other.head) {
		return d.sign * bytes.Compare(d.head, other.head)
	}
	for i := 0; order == 0 && i < max(d.length(), other.length()); i++ {
		order = cmp.Compare(d.digit(i), other.digit(i))
	}
	return d.sign * order
}

func sameNumber(left, right []byte) bool {
	a, ok := parseDecimal(left)
	if !ok {
		return false
	}
	b, ok := parseDecimal(right)
	return ok && a.compare(&b) == 0
}
