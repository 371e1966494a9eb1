package jsonrec

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"pacstream/stream/decode/internal/route"
)

// The scanning functions take the index where something starts and return the index after it. A negative result is
// tooDeep, or else the complement of the index of the offending byte.
const tooDeep = math.MinInt

func rejection(data []byte, failure int) *route.Rejection {
	switch {
	case failure == tooDeep:
		return route.RejectDepth()
	case len(data) == 0:
		return route.Reject(route.MalformedJSON, "the record is empty")
	}
	where := ""
	if field := fieldAt(data[:min(^failure, len(data))]); field != "" {
		where = ", in the field `" + field + "`"
	}
	switch {
	case ^failure >= len(data):
		return route.Reject(route.MalformedJSON, "the record is cut short after %d bytes%s", len(data), where)
	case data[^failure] >= utf8.RuneSelf && !utf8.Valid(data):
		return route.Reject(route.MalformedJSON, "the text is not UTF-8 at byte %d%s", ^failure+1, where)
	}
	return route.Reject(route.MalformedJSON, "unexpected character at byte %d%s", ^failure+1, where)
}

// at returns zero, which fits nowhere in JSON, past the end.
func at(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func skipSpace(data []byte, i int) int {
	for uint(i) < uint(len(data)) && data[i] <= ' ' && isSpace(data[i]) {
		i++
	}
	return i
}

func skipDigits(data []byte, i int) int {
	for at(data, i)-'0' <= 9 {
		i++
	}
	return i
}

// special marks the first of eight bytes that is a quote, a backslash, a control character or not ASCII.
func special(word uint64) uint64 {
	const ones = 0x0101010101010101
	return ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ') | word) & (ones * 0x80)
}

// scanString starts at the opening quote.
func scanString(data []byte, i int) (end int, escaped bool) {
	for i++; ; {
		for i+8 <= len(data) {
			if found := special(binary.LittleEndian.Uint64(data[i:])); found != 0 {
				i += bits.TrailingZeros64(found) >> 3
				break
			}
			i += 8
		}
		switch c := at(data, i); {
		case c == '"':
			return i + 1, escaped
		case c < ' ':
			return ^i, false
		case c == '\\':
			i, escaped = scanEscape(data, i+1), true
			if i < 0 {
				return i, false
			}
		case c < utf8.RuneSelf:
			i++
		default:
			_, size := utf8.DecodeRune(data[i:])
			if size == 1 {
				return ^i, false
			}
			i += size
		}
	}
}

func scanEscape(data []byte, i int) int {
	switch at(data, i) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		for j := i + 1; j <= i+4; j++ {
			if c := at(data, j); c-'0' > 9 && (c|0x20)-'a' > 5 {
				return ^j
			}
		}
		return i + 5
	}
	return ^i
}

// unescape appends the text between the quotes of a valid string.
func unescape(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte{'\\'})
		dst = append(dst, before...)
		if !found {
			return dst
		}
		if after[0] != 'u' {
			dst, text = append(dst, "\"\\/\b\f\n\r\t"[bytes.IndexByte([]byte(`"\/bfnrt`), after[0])]), after[1:]
			continue
		}
		r := codeUnit(after[1:])
		text = after[5:]
		if utf16.IsSurrogate(r) && bytes.HasPrefix(text, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, codeUnit(text[2:])); pair != utf8.RuneError {
				r, text = pair, text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

func codeUnit(hex []byte) rune {
	unit, _ := strconv.ParseUint(string(hex[:4]), 16, 16)
	return rune(unit)
}

func scanNumber(data []byte, i int) int {
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		i = someDigits(data, i)
	}
	if i < 0 {
		return i
	}
	if at(data, i) == '.' {
		i = someDigits(data, i+1)
		if i < 0 {
			return i
		}
	}
	if at(data, i)|0x20 != 'e' {
		return i
	}
	i++
	if at(data, i) == '-' || at(data, i) == '+' {
		i++
	}
	return someDigits(data, i)
}

func someDigits(data []byte, i int) int {
	if end := skipDigits(data, i); end > i {
		return end
	}
	return ^i
}

func scanWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return ^i
}

// scanKey starts at an object's opening brace or after one of its values. It returns the next key, in its quotes, and
// where its value starts; or no key, and the end of the object.
func scanKey(data []byte, i int, first bool) (key []byte, next int) {
	if first {
		i++
	}
	i = skipSpace(data, i)
	switch {
	case at(data, i) == '}':
		return nil, i + 1
	case first:
	case at(data, i) == ',':
		i = skipSpace(data, i+1)
	default:
		return nil, ^i
	}
	if at(data, i) != '"' {
		return nil, ^i
	}
	end, _ := scanString(data, i)
	if end < 0 {
		return nil, end
	}
	colon := skipSpace(data, end)
	if at(data, colon) != ':' {
		return nil, ^colon
	}
	return data[i:end], skipSpace(data, colon+1)
}

// scanElement is scanKey for arrays.
func scanElement(data []byte, i int, first bool) (more bool, next int) {
	if first {
		i++
	}
	i = skipSpace(data, i)
	switch {
	case at(data, i) == ']':
		return false, i + 1
	case first:
		return true, i
	case at(data, i) == ',':
		return true, skipSpace(data, i+1)
	}
	return false, ^i
}

// skip validates a value that nothing reads.
func skip(data []byte, i, depth int) int {
	switch at(data, i) {
	case '"':
		i, _ = scanString(data, i)
		return i
	case 'n':
		return scanWord(data, i, "null")
	case 't':
		return scanWord(data, i, "true")
	case 'f':
		return scanWord(data, i, "false")
	case '{', '[':
		return skipNested(data, i, depth)
	}
	if _, size, _ := shortNumber(data, i); size > 0 {
		return i + size
	}
	end := scanNumber(data, i)
	if end < 0 {
		if _, next := scanNonFinite(data, i); next >= 0 {
			return next
		}
	}
	return end
}

// scanNonFinite reads the words that Python, among others, writes for the numbers that JSON lacks.
func scanNonFinite(data []byte, i int) (number float64, end int) {
	switch at(data, i) {
	case 'N':
		return math.NaN(), scanWord(data, i, "NaN")
	case 'I':
		return math.Inf(1), scanWord(data, i, "Infinity")
	case '-':
		return math.Inf(-1), scanWord(data, i, "-Infinity")
	}
	return 0, -1
}

func skipNested(data []byte, i, depth int) int {
	if depth >= route.MaxDepth {
		return tooDeep
	}
	object := data[i] == '{'
	for first := true; i >= 0; first = false {
		var more bool
		if object {
			var key []byte
			key, i = scanKey(data, i, first)
			more = key != nil
		} else {
			more, i = scanElement(data, i, first)
		}
		if !more {
			break
		}
		i = skip(data, i, depth+1)
	}
	return i
}

// Members yields the keys, in their quotes, and the values of an object. It stops at what is not valid JSON.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, i := scanKey(object, 0, true); key != nil; key, i = scanKey(object, i, false) {
			from := i
			i = skip(object, i, 1)
			if i < 0 || !yield(key, object[from:i]) {
				return
			}
		}
	}
}

// Elements is Members for an array.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func(value []byte) bool) {
		for more, i := scanElement(array, 0, true); more; more, i = scanElement(array, i, false) {
			from := i
			i = skip(array, i, 1)
			if i < 0 || !yield(array[from:i]) {
				return
			}
		}
	}
}

// Validate checks that the data is one JSON value.
func Validate(data []byte) *route.Rejection {
	return finish(data, skip(data, skipSpace(data, 0), 0))
}

// finish checks that the value which ended at i was whole, and that only space follows it.
func finish(data []byte, i int) *route.Rejection {
	if i >= 0 {
		i = skipSpace(data, i)
		if i == len(data) {
			return nil
		}
		i = ^i
	}
	return rejection(data, i)
}

// Unquote returns the text of a valid string.
func Unquote(quoted []byte) string { return string(unescape(nil, quoted[1:len(quoted)-1])) }

// Text is Unquote that copies only a string with escapes.
func Text(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return unescape(nil, text)
}
