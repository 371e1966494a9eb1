package route

import "bytes"

// EndsLine reports whether the carriage return at data[i] ends a line by itself, with no line feed. Two may come
// before one, where text was converted for Windows twice. Unless the data is the last of its file, a return near its end
// is left for later.
func EndsLine(data []byte, i int, last bool) bool {
	rest := bytes.TrimPrefix(data[i+1:], []byte{'\r'})
	if len(rest) == 0 {
		return last
	}
	return rest[0] != '\n'
}

// NextLoneReturn returns the index of the first such carriage return from the given index on, or -1.
func NextLoneReturn(data []byte, from int, last bool) int {
	for {
		next := bytes.IndexByte(data[from:], '\r')
		if next < 0 {
			return -1
		}
		if EndsLine(data, from+next, last) {
			return from + next
		}
		from += next + 1
	}
}

// MendLineEnds turns each of them into a line feed.
func MendLineEnds(data []byte, last bool) {
	for i := NextLoneReturn(data, 0, last); i >= 0; i = NextLoneReturn(data, i+1, last) {
		data[i] = '\n'
	}
}
