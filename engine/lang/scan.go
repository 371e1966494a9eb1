package lang

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	symbolToken           // an operator, a bracket or a keyword, in its canonical spelling
	wordToken
	nameToken // in backticks
	stringToken
	numberToken // a duration too
)

type token struct {
	kind  tokenKind
	text  string // without quotes and escapes; what was typed of it is in Unicode's composed form (NFC)
	typed string
	at    place
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end"
	}
	if t.kind == stringToken || t.kind == nameToken {
		return shorten(t.typed)
	}
	return `"` + shorten(t.typed) + `"`
}

var keywords = []string{"and", "or", "not", "xor", "in", "true", "false", "null"}

// symbols lists each spelling before its prefixes. One with advice is a habit from elsewhere.
var symbols = []struct{ typed, means, advice string }{
	{typed: "<->"}, {typed: "->"},
	{typed: "<=>", advice: `write <-> for "if and only if"`},
	{typed: "=>", advice: `write -> for "implies", or >= for "at least"`},
	{typed: "=<", advice: "write <="},
	{typed: "<>", advice: "write !="},
	{typed: "===", advice: "write ="},
	{typed: "!==", advice: "write !="},
	{typed: "=~", advice: `write matches(field, "regexp")`},
	{typed: "==", means: "="}, {typed: "&&", means: "and"}, {typed: "||", means: "or"},
	{typed: "!="}, {typed: "<="}, {typed: ">="}, {typed: "!", means: "not"},
	{typed: "="}, {typed: "<"}, {typed: ">"}, {typed: "+"}, {typed: "-"}, {typed: "*"}, {typed: "/"}, {typed: remainder},
	{typed: "("}, {typed: ")"}, {typed: "["}, {typed: "]"}, {typed: ","}, {typed: "."},
}

// strays gives advice on characters that are no part of the language.
var strays = map[string]string{
	"“”„‘’«»´": `use straight quotes, " or '`,
	"–—−":      "write -",
	"&∧":       "write and",
	"|∨":       "write or",
	"~¬":       "write not",
	"≤":        "write <=",
	"≥":        "write >=",
	"≠":        "write !=",
	"→⇒":       "write ->",
	"↔⇔":       "write <->",
	"×":        "write *",
	"{}":       "write a list as (a, b)",
}

type scanner struct {
	source *Source
	offset int
}

func isWordStart(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == '$' }
func isWordPart(r rune) bool  { return isWordStart(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
func isDigit(b byte) bool     { return '0' <= b && b <= '9' }

func (s *scanner) next() (token, error) {
	rest := strings.TrimLeftFunc(s.source.Text[s.offset:], unicode.IsSpace)
	s.offset = len(s.source.Text) - len(rest)
	t := token{at: place{s.source, s.offset}}
	if rest == "" {
		return t, nil
	}
	var err error
	switch first, _ := utf8.DecodeRuneInString(rest); {
	case first == '"' || first == '\'':
		err = t.readString(rest)
	case first == '`':
		err = t.readName(rest)
	case isDigit(rest[0]) || len(rest) > 1 && first == '.' && isDigit(rest[1]):
		t.readNumber(rest)
	case isWordStart(first):
		t.readWord(rest)
	default:
		err = t.readSymbol(rest, first)
	}
	s.offset += len(t.typed)
	return t, err
}

func (t *token) readWord(rest string) {
	after := strings.TrimLeftFunc(rest, isWordPart)
	for strings.HasPrefix(after, "{") { // a variable within a name, as in x{i}
		tail, closed := strings.CutPrefix(strings.TrimLeftFunc(after[1:], isWordPart), "}")
		if !closed {
			break
		}
		after = strings.TrimLeftFunc(tail, isWordPart)
	}
	t.typed = rest[:len(rest)-len(after)]
	t.kind, t.text = wordToken, norm.NFC.String(t.typed)
	if lower := strings.ToLower(t.typed); slices.Contains(keywords, lower) {
		t.kind, t.text = symbolToken, lower
	}
}

// readNumber takes all that could belong to a number or a duration, so that a bad one is reported whole.
func (t *token) readNumber(rest string) {
	end := len(rest)
	for i, r := range rest {
		signsExponent := (r == '+' || r == '-') && rest[i-1]|0x20 == 'e'
		if !isWordPart(r) && !signsExponent && r != '.' {
			end = i
			break
		}
	}
	t.kind, t.text, t.typed = numberToken, rest[:end], rest[:end]
}

func (t *token) readSymbol(rest string, first rune) error {
	for _, symbol := range symbols {
		if !strings.HasPrefix(rest, symbol.typed) {
			continue
		}
		if symbol.advice != "" {
			return t.at.errorf("%s is not an operator: %s", symbol.typed, symbol.advice)
		}
		t.kind, t.text, t.typed = symbolToken, symbol.typed, symbol.typed
		if symbol.means != "" {
			t.text = symbol.means
		}
		return nil
	}
	for characters, advice := range strays {
		if strings.ContainsRune(characters, first) {
			return t.at.errorf("unexpected %c: %s", first, advice)
		}
	}
	return t.at.errorf("unexpected character %q; a field with it in its name goes in `backticks`", first)
}

// readName reads a name in backticks, within which two backticks stand for one.
func (t *token) readName(rest string) error {
	for i := 1; i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], "``"):
			i++
		case rest[i] == '`':
			t.kind, t.typed, t.text = nameToken, rest[:i+1], norm.NFC.String(strings.ReplaceAll(rest[1:i], "``", "`"))
			return nil
		}
	}
	return t.at.errorf("this field name has no closing `")
}

// readString keeps the backslash of an escape that it does not know, so that "\d+" is the regexp that it looks like.
func (t *token) readString(rest string) error {
	var text []byte
	escaped := 0 // where the last escape ends in text
	compose := func() { text = appendComposed(text[:escaped], string(text[escaped:])) }
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == rest[0]:
			compose()
			t.kind, t.typed, t.text = stringToken, rest[:i+1], string(text)
			return nil
		case c != '\\' || i+1 == len(rest):
			text = append(text, c)
		case rest[i+1] == '"' || rest[i+1] == '\'':
			i++
			text = append(text, rest[i])
		default:
			r, _, tail, err := strconv.UnquoteChar(rest[i:], 0)
			if err != nil || !strings.ContainsRune(`\nrtu`, rune(rest[i+1])) {
				text = append(text, c)
				continue
			}
			compose()
			text, i = utf8.AppendRune(text, r), len(rest)-len(tail)-1
			escaped = len(text)
		}
	}
	if strings.ContainsAny(rest, "”’") {
		return t.at.errorf("this string ends in a curly quote: use a straight one, %c", rest[0])
	}
	return t.at.errorf("this string has no closing %c", rest[0])
}

// shorten keeps a message to a line or so.
func shorten(text string) string { return Shorten(text, 80) }

// Shorten cuts a text that is longer than so many bytes, and marks the cut.
func Shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
