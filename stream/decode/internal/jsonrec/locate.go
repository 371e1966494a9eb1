package jsonrec

import (
	"bytes"
	"strings"
	"unicode"

	"pacstream/engine/column"
)

// fieldAt names the field that is being read where the valid start of a record ends. It is empty between fields.
func fieldAt(start []byte) string {
	type level struct {
		column.Step
		open bool // an element is under way, or a member whose key has been read
	}
	var levels []level
	for i := 0; i < len(start); i++ {
		last := len(levels) - 1
		switch c := start[i]; {
		case c == '{' || c == '[':
			levels = append(levels, level{column.Step{Element: c == '['}, c == '['})
		case last < 0:
		case c == '}' || c == ']':
			levels = levels[:last]
		case c == ',':
			levels[last].Index++
			levels[last].open = levels[last].Element
		case c == '"':
			end, _ := scanString(start, i)
			if end < 0 {
				i = len(start)
				break
			}
			if !levels[last].open {
				levels[last].Key, levels[last].open = nameOf(start[i+1:end-1]), true
			}
			i = end - 1
		}
	}
	var path column.Path
	for _, l := range levels[:min(len(levels), deepestNamed)] {
		if l.open {
			path = append(path, l.Step)
		}
	}
	return path.String()
}

const deepestNamed, longestName = 10, 64

// nameOf hides a key that is more likely data than a name, such as an address or a number.
func nameOf(key []byte) string {
	unusual := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("_$ -", r)
	}
	digits := 0
	for _, c := range key {
		if c-'0' <= 9 {
			digits++
		}
	}
	if len(key) > longestName || digits > 3 || bytes.ContainsFunc(key, unusual) {
		return "…"
	}
	return string(key)
}
