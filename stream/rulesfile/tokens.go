package rulesfile

import (
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
)

const (
	blanks        = " \t\n"
	noBreakSpaces = column.NoBreakSpaces
	quoteHint     = "put the whole value in single quotes, and double any single quote inside it"
)

// source is a cursor that follows the lexer's tokens through the file. The lexer's own positions drift after tabs,
// trailing spaces and line breaks, and say nothing of the inside of a scalar.
type source struct {
	file, text           string
	offset, line, column int
}

// span is a token as it stands in the file.
type span struct {
	spec.Text
	quoted   bool
	next     byte  // the first character after it on its last line, other than a blank
	noBreaks []int // where the value has no-break spaces that were typed as they are, and not as escapes
}

func (s *source) rest() string { return s.text[s.offset:] }

func (s *source) advance(bytes int) {
	passed := s.rest()[:min(bytes, len(s.rest()))]
	s.offset += len(passed)
	if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
		s.line, s.column, passed = s.line+strings.Count(passed, "\n"), 1, passed[i+1:]
	}
	s.column += utf8.RuneCountInString(passed)
}

func (s *source) skipBlanks() { s.advance(len(s.rest()) - len(strings.TrimLeft(s.rest(), blanks))) }

func (s *source) here() spec.Text {
	return spec.Text{File: s.file, Marks: []spec.Mark{{Line: s.line, Column: s.column}}}
}

// follow finds every token in the file, and refuses what YAML would read otherwise than its author meant.
func (s *source) follow(tokens token.Tokens) (map[*token.Token]span, error) {
	if len(tokens) > maxTokens {
		return nil, s.here().Errorf("the file has more than the limit of %d YAML tokens (keys, values and punctuation)", maxTokens)
	}
	spans := make(map[*token.Token]span, len(tokens))
	var open nesting
	for _, t := range tokens {
		s.skipBlanks()
		switch t.Type {
		case token.CommentType:
			s.advance(strings.IndexByte(s.rest(), '\n') + 1)
			continue
		case token.TagType:
			return nil, s.here().Errorf("YAML reads a leading ! as a tag; %s", quoteHint)
		case token.InvalidType:
			return nil, s.syntaxError(s.here(), t.Error)
		}
		found, err := s.match(t)
		if err != nil {
			return nil, err
		}
		switch {
		case found.quoted && !strings.ContainsRune("\n#:,]}", rune(found.next)):
			return nil, found.Errorf("YAML ends a value that starts with a quote at the closing quote; %s", quoteHint)
		case open.brackets > 0 && t.Indicator == token.NotIndicator && (found.next == '[' || found.next == '{'):
			return nil, found.Errorf("inside [ ] or { }, YAML ends a value at %c; %s", found.next, quoteHint)
		}
		spans[t] = found
		if err := open.step(t, spans); err != nil {
			return nil, found.Errorf("%w", err)
		}
	}
	s.skipBlanks()
	if s.rest() != "" {
		return nil, s.unreadable()
	}
	return spans, nil
}

func (s *source) unreadable() error { return s.here().Errorf("YAML cannot read this; %s", quoteHint) }

// match moves past one token. Apart from blanks and escapes, its value has the same characters as the file.
func (s *source) match(t *token.Token) (span, error) {
	found := span{Text: s.here(), quoted: t.Indicator == token.QuotedScalarIndicator}
	found.Value = t.Value
	start := s.offset
	if found.quoted {
		s.advance(1)
		found.Marks[0].Column++
	}
	line, column := s.line, s.column // where the last mark puts the next character
	for offset, r := range t.Value {
		if strings.ContainsRune(blanks, r) {
			column++
			continue
		}
		width := s.seek(r, t.Type)
		if width == 0 {
			return found, s.unreadable()
		}
		if width == utf8.RuneLen(r) && s.rest()[0] != '\\' && strings.ContainsRune(noBreakSpaces, r) {
			found.noBreaks = append(found.noBreaks, offset)
		}
		if line != s.line || column != s.column {
			found.Marks = append(found.Marks, spec.Mark{Offset: offset, Line: s.line, Column: s.column})
		}
		line, column = s.line, s.column+1
		s.advance(width)
	}
	if found.quoted {
		s.seek('"', t.Type)
		s.advance(1)
	}
	if after := strings.TrimLeft(s.rest(), " \t"); after != "" {
		found.next = after[0]
	}
	if t.Type == token.SingleQuoteType || inBlockScalar(t) {
		return found, nil
	}
	return found.mend(s.text[start:s.offset])
}

func inBlockScalar(t *token.Token) bool {
	header := t.Prev
	if header != nil && header.Type == token.CommentType {
		header = header.Prev
	}
	return header != nil && header.Indicator == token.BlockScalarIndicator
}

// seek moves past blanks, escaped ones too, and returns how many bytes spell r there, or 0 if they do not.
func (s *source) seek(r rune, style token.Type) int {
	for {
		s.skipBlanks()
		rest := s.rest()
		switch {
		case style == token.SingleQuoteType && strings.HasPrefix(rest, "''"):
			return 2
		case style == token.DoubleQuoteType && strings.HasPrefix(rest, `\`):
			width, blank := escapeWidth(rest)
			if !blank {
				return width
			}
			s.advance(width)
		case strings.HasPrefix(rest, string(r)):
			return utf8.RuneLen(r)
		default:
			return 0
		}
	}
}

// escapeWidth measures the escape that starts text, and says whether it stands for a blank or for nothing.
func escapeWidth(text string) (width int, blank bool) {
	digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[text[1]]
	if digits == 0 {
		return 2, strings.ContainsRune("nt"+blanks, rune(text[1]))
	}
	code := strings.ToLower(strings.TrimLeft(text[2:min(2+digits, len(text))], "0"))
	if digits == 4 && len(code) == 4 && code >= "d800" && code <= "dbff" {
		return 12, false // a surrogate pair
	}
	return 2 + digits, code == "9" || code == "a" || code == "20"
}

// syntaxError words the parser's complaint for someone who was writing a rule, not YAML.
func (s *source) syntaxError(at spec.Text, complaint string) error {
	lines := strings.SplitN(s.text, "\n", at.Marks[0].Line+1)
	line := lines[min(at.Marks[0].Line, len(lines))-1]
	switch {
	case strings.Contains(line, "password:"): // the complaint may quote a character
		return at.Errorf("this line is not valid YAML; for a password, %s", passwordHint)
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return at.Errorf("YAML does not allow tabs for indentation; use spaces")
	case strings.Contains(line, "\u00a0"):
		return at.Errorf("%w", errNoBreakSpace)
	case strings.HasPrefix(strings.TrimSpace(line), "//"):
		return at.Errorf("neither YAML nor JSON has // comments; remove this one, or start it with #")
	case strings.HasPrefix(line, "```"):
		return at.Errorf("this is a Markdown code fence; remove the lines that start with ```")
	}
	complaint, _, _ = strings.Cut(complaint, `: "`) // what follows is quoted from the file
	return at.Errorf("not valid YAML: %s. Check the indentation and brackets. If a value starts with punctuation or holds \": \", %s",
		complaint, quoteHint)
}
