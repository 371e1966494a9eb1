package rulesfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-yaml/token"
)

// joinColons undoes the lexer's splitting of HOST:PORT in a list inside braces, as in {brokers: [localhost:9092]}.
func joinColons(tokens token.Tokens) (joined token.Tokens) {
	var open []token.Type
	isPlain := func(t *token.Token) bool { return t.Indicator == token.NotIndicator && t.Type != token.InvalidType }
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			open = append(open, t.Type)
		case len(open) == 0:
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			open = open[:len(open)-1]
		case open[len(open)-1] == token.SequenceStartType && i+2 < len(tokens) && tokens[i+1].Type == token.MappingValueType:
			if after := tokens[i+2]; isPlain(t) && isPlain(after) && strings.HasPrefix(after.Origin, after.Value) {
				t = token.String(t.Value+":"+after.Value, t.Origin+":"+after.Origin, t.Position)
				i += 2
			}
		}
		joined.Add(t)
	}
	return joined
}

var (
	comment         = regexp.MustCompile(`\s+#`)
	textPastComment = regexp.MustCompile(`(?s)\s#.*\n\s*[^#\s]`)
	noBreakAfterKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\pL\pN_.-]+:)?\x{a0}`) }) // inside braces the lexer cuts the key off
	indentedItem    = regexp.MustCompile(`\n\s*-\s`)
)

var errNoBreakSpace = errors.New("this line has a no-break space (U+00A0), as text copied from a page may; use plain spaces")

// noBreakError is for one in a constant. It looks like a plain space, which it does not equal.
func (s span) noBreakError(offset int, toKeepIt string) error {
	return fmt.Errorf("%s: this is a no-break space (U+00A0 or U+202F), as text copied from a page may have; type a plain space or, if you mean it, %s",
		s.Locate(offset), toKeepIt)
}

// mend corrects or refuses a plain or double-quoted scalar that would otherwise be misread.
func (s span) mend(typed string) (span, error) {
	switch {
	case strings.Contains(typed, "\t"): // the lexer drops it, or the character after the value
		return s, s.Errorf(`this value has a tab inside; use a space, or \t in double quotes`)
	case !s.quoted && noBreakAfterKey().MatchString(s.Value):
		return s, s.Errorf("%w", errNoBreakSpace)
	case s.quoted || !strings.Contains(typed, "\n"):
	case indentedItem.MatchString(typed):
		return s, s.Errorf(`YAML joins a line below that starts with "- " to this value. If it is a list item, it is indented too far; if not, %s`, quoteHint)
	case textPastComment.MatchString(typed):
		return s, s.Errorf("this value goes on after a comment; move the comment to its end, or %s", quoteHint)
	default:
		// The lexer keeps comments once a line of the value has started with a dash, as one that starts with -> does.
		if at := comment.FindStringIndex(s.Value); at != nil {
			s.Value, s.next = s.Value[:at[0]], '#'
		}
	}
	return s, nil
}
