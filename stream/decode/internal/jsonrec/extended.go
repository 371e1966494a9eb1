package jsonrec

import (
	"bytes"
	"time"
)

// AppendPlain appends a valid value of MongoDB's extended JSON, with the wrappers of numbers, dates and ids taken off.
func AppendPlain(dst, value []byte) []byte {
	for i := 0; i < len(value); {
		next := i + 1
		switch value[i] {
		case '"':
			next, _ = scanString(value, i)
		case '{':
			if plain, end := appendUnwrapped(dst, value, i); end > 0 {
				dst, i = plain, end
				continue
			}
		}
		dst, i = append(dst, value[i:next]...), next
	}
	return dst
}

// appendUnwrapped returns where the wrapper at data[i] ends, or zero if there is none.
func appendUnwrapped(dst, data []byte, i int) (_ []byte, end int) {
	key, from := scanKey(data, i, true)
	if len(key) < 2 || key[1] != '$' {
		return dst, 0
	}
	start := len(dst)
	switch name, first := string(key), data[from]; {
	case name == `"$date"` && first == '{':
		if inner, _ := scanKey(data, from, true); string(inner) == `"$numberLong"` {
			dst, end = appendUnwrapped(dst, data, from)
		}
	case first == '{' || first == '[':
	case name == `"$date"`, name == `"$oid"`, name == `"$uuid"`, name == `"$symbol"`:
		end = skip(data, from, 0)
		dst = append(dst, data[from:end]...)
	case name == `"$numberInt"`, name == `"$numberLong"`, name == `"$numberDouble"`, name == `"$numberDecimal"`:
		end = skip(data, from, 0)
		number := bytes.Trim(data[from:end], `"`)
		if scanNumber(number, 0) != len(number) && !isNonFinite(number) {
			number = data[from:end]
		}
		dst = append(dst, number...)
	}
	if end == 0 || at(data, skipSpace(data, end)) != '}' {
		return dst[:start], 0
	}
	if milliseconds, ok := integer(dst[start:]); ok && string(key) == `"$date"` {
		dst = append(time.UnixMilli(milliseconds).UTC().AppendFormat(append(dst[:start], '"'), time.RFC3339Nano), '"')
	}
	return dst, skipSpace(data, end) + 1
}

func isNonFinite(text []byte) bool {
	_, end := scanNonFinite(text, 0)
	return end == len(text)
}
