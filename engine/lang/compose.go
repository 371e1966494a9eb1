package lang

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Composition is a part of a text, from one byte up to another, as it reads in Unicode's composed form (NFC).
type Composition struct {
	From, To int
	With     string
}

// Compositions yields, in order, the changes that compose a typed text. That may be or hold a pattern, so they spare
// the ends of a range that NFC would move: [aU+0300-U+036F] must not start at à, nor [U+F900-U+FAFF] at U+8C48.
func Compositions(text string) iter.Seq[Composition] {
	return func(yield func(Composition) bool) {
		for from := norm.NFC.QuickSpanString(text); from < len(text); {
			to := from + norm.NFC.NextBoundaryInString(text[from:], true)
			part, composed := text[from:to], norm.NFC.String(text[from:to])
			rest, startsRange := strings.CutPrefix(text[to:], "-")
			end, _ := utf8.DecodeRuneInString(rest)
			inRange := startsRange && unicode.IsMark(end) || utf8.RuneCountInString(part) == 1 && (startsRange || strings.HasSuffix(text[:from], "-"))
			if composed != part && !inRange && !yield(Composition{from, to, composed}) {
				return
			}
			from = to
		}
	}
}

// appendComposed appends a typed text with its Compositions made.
func appendComposed(dst []byte, text string) []byte {
	done := 0
	for c := range Compositions(text) {
		dst, done = append(append(dst, text[done:c.From]...), c.With...), c.To
	}
	return append(dst, text[done:]...)
}
