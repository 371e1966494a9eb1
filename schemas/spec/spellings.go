package spec

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Spellings gives, for each word in Unicode's composed form (NFC), how a rules file spells it.
type Spellings map[string]string

var (
	word   = regexp.MustCompile(`(?:\w|[^[:ascii:]])+`)
	escape = regexp.MustCompile(`\\u[[:xdigit:]]{4}`)
)

// Note adds the words of a text. Of several spellings, the composed one counts.
func (s Spellings) Note(text string) {
	if strings.Contains(text, `\u`) {
		text = escape.ReplaceAllStringFunc(text, func(escaped string) string {
			character, _ := strconv.Unquote(`"` + escaped + `"`)
			return character
		})
	}
	if utf8.RuneCountInString(text) == len(text) {
		return
	}
	for _, typed := range word.FindAllString(text, -1) {
		if composed := norm.NFC.String(typed); s[composed] != composed {
			s[composed] = typed
		}
	}
}

// Respell writes the words of a composed text as the file does.
func (s Spellings) Respell(text string) string {
	if len(s) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(text, func(composed string) string {
		if typed, ok := s[composed]; ok {
			return typed
		}
		return composed
	})
}
