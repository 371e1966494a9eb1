package contract

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"pacstream/engine/lang"
)

// What ECMA-262 means by \s, \S and the dot, which is not what RE2 does.
const (
	ecmaSpace    = `\t-\r\p{Z}\x{feff}`
	ecmaNonSpace = `\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}` +
		`\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	ecmaDot = `[^\n\r\x{2028}\x{2029}]`
)

// ecmaToken is an escape, the opening of a group or class, or one character.
var ecmaToken = lazyRegexp(`(?s)\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\[upP]\{[^{}]*\}|\\x[[:xdigit:]]{2}|\\.|\(\?(?:<?[=!]|[:<])?|\[\^?|.`)

// matches tests a text against a regular expression of ECMA-262, anywhere in the text.
func matches(p place, pattern string) (condition, error) {
	translated, err := toRE2(pattern)
	if err == nil {
		_, err = regexp.Compile(translated)
	}
	if err != nil {
		return never, fmt.Errorf("RE2 cannot match this pattern: %s", lang.Shorten(err.Error(), 120))
	}
	return atom("matches(" + p.String() + ", " + lang.Quote(translated) + ")"), nil
}

func toRE2(pattern string) (string, error) {
	var out strings.Builder
	inClass := false
	tokens := ecmaToken().FindAllString(pattern, -1)
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch {
		case token[0] == '\\':
			var err error
			token, err = escapeToRE2(token, inClass)
			if err != nil {
				return "", err
			}
		case inClass && token[0] == '[':
			token = `\` + token // or RE2 would see a class such as [:alpha:]
		case inClass:
			inClass = token != "]"
		case token[0] == '[' && i+1 < len(tokens) && tokens[i+1] == "]":
			token, i = map[string]string{"[": `[^\s\S]`, "[^": `[\s\S]`}[token], i+1
		case token[0] == '[':
			inClass = true
		case token == ".":
			token = ecmaDot
		case strings.HasPrefix(token, "(?") && token != "(?:" && token != "(?<":
			return "", errors.New("it has " + token)
		}
		out.WriteString(token)
	}
	return out.String(), nil
}

func escapeToRE2(escape string, inClass bool) (string, error) {
	switch body := escape[1:]; {
	case body == "s" && inClass:
		return ecmaSpace, nil
	case body == "s":
		return "[" + ecmaSpace + "]", nil
	case body == "S" && inClass:
		return ecmaNonSpace, nil
	case body == "S":
		return "[^" + ecmaSpace + "]", nil
	case body == "b" && inClass:
		return `\x08`, nil
	case strings.HasPrefix(body, "u{"):
		return `\x` + body[1:], nil
	case len(body) > 1 && body[0] == 'u':
		var units []uint16
		for digits := range strings.SplitSeq(body[1:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the token has only such digits
			units = append(units, uint16(unit))
		}
		if chars := utf16.Decode(units); len(chars) == 1 && (len(units) == 2 || !utf16.IsSurrogate(rune(units[0]))) {
			return fmt.Sprintf(`\x{%x}`, chars[0]), nil
		}
	case sameEscape().MatchString(body):
		return escape, nil
	}
	return "", errors.New("it has " + escape)
}

// sameEscape matches what follows the backslash in the escapes that mean the same in both.
var sameEscape = lazyRegexp(`^([bBdDwWfnrtv[:punct:] ]|[pP]\{.*|x..)$`)

// lazyRegexp spares every other command a millisecond at launch.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
