package schemas

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isHidden reports whether a character shows nothing itself, and may move, mirror or hide what follows it.
func isHidden(char rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d' // which spell words in some scripts, and emoji
	if char < utf8.RuneSelf {
		return unicode.IsControl(char)
	}
	return char <= 0xffff && char != nonJoiner && char != joiner && unicode.In(char, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Visible spells out control characters as \uXXXX, so that a record's text cannot change how the text around it reads.
// Compact JSON keeps its meaning.
func Visible(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var shown strings.Builder
	for _, char := range text {
		if isHidden(char) {
			fmt.Fprintf(&shown, `\u%04x`, char)
		} else {
			shown.WriteRune(char)
		}
	}
	return shown.String()
}

// Abridged cuts the middle out of a long value, since such values often differ only at one end.
func Abridged(value string) string {
	const head, tail = 56, 24
	if utf8.RuneCountInString(value) <= head+tail {
		return value
	}
	chars := []rune(value)
	return string(chars[:head]) + "…" + string(chars[len(chars)-tail+1:])
}

// Quoted is a record's value as it stands in a sentence.
func Quoted(value string) string { return Visible(string(AppendString(nil, Abridged(value)))) }
