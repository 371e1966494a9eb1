package lang

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pacstream/engine/column"
)

// noteSpaces records what a condition of the rules file makes of the spaces in each text that it reads. Conditions that
// were made from the data have no say, or they would change what a rule sees.
func (t *Types) noteSpaces(condition *Expr) {
	for e := range condition.withBodies() {
		if e.at.source == nil || !e.at.source.InRulesFile {
			continue
		}
		switch {
		case e.Op.Comparison():
			t.noteComparison(e)
		case e.Op == Distinct:
			for _, value := range e.Body {
				t.eachText(value, func(s *column.Spaces, _ way) { s.NoBreak = append(s.NoBreak, column.Differ) })
			}
		case e.Op == Matches || e.Calls("starts_with", "ends_with", "contains"):
			t.noteSearch(e)
		case e.Calls("len", "is_uuid", "is_email", "is_ip", "is_url"):
			t.eachText(e.Args[0], func(s *column.Spaces, w way) { w.notePadding(s, column.Differ) })
		}
	}
}

// way is how a field's text comes to be a value.
type way struct {
	recased, trimmed bool
}

// apply makes a test of the value into one of the field's text. It errs towards doubt.
func (w way) apply(tells func(text, plain []byte) bool) func(text, plain []byte) bool {
	if w == (way{}) {
		return tells
	}
	return func(text, plain []byte) bool {
		if w.trimmed {
			text, plain = bytes.TrimSpace(text), bytes.TrimSpace(plain)
		}
		if w.recased {
			return tells(bytes.ToLower(text), bytes.ToLower(plain)) || tells(bytes.ToUpper(text), bytes.ToUpper(plain))
		}
		return tells(text, plain)
	}
}

func (w way) notePadding(s *column.Spaces, tells func(text, plain []byte) bool) {
	if !w.trimmed {
		s.Padding = append(s.Padding, w.apply(tells))
	}
}

// eachText visits the fields whose text a value may be.
func (t *Types) eachText(value *Expr, visit func(*column.Spaces, way)) {
	switch {
	case value.Op.named():
		f := t.named(value)
		if f.read && f.kind() != column.Text {
			return
		}
		if f.spaces == nil {
			f.spaces = []*column.Spaces{{}}
		}
		visit(f.spaces[0], way{})
	case value.Op == Call && value.Function.passesText():
		for _, arg := range value.Args {
			t.eachText(arg, func(s *column.Spaces, w way) {
				visit(s, way{recased: w.recased || value.Calls("lower", "upper"), trimmed: w.trimmed || value.Calls("trim")})
			})
		}
	}
}

func (t *Types) noteComparison(e *Expr) {
	left := e.Args[0]
	if !left.Op.Constant() && t.Kind(left) != column.Text {
		return
	}
	var constants []string
	for _, right := range e.Args[1:] {
		switch {
		case right.Op == String:
			constants = append(constants, right.Text)
		case left.Op == String:
			t.noteConstants(right, []string{left.Text})
		default:
			t.notePair(left, right)
			t.notePair(right, left)
		}
	}
	t.noteConstants(left, constants)
}

func (t *Types) noteConstants(value *Expr, constants []string) {
	spaced, padded, named := map[string]bool{}, false, false
	for _, text := range constants {
		if strings.Contains(text, " ") {
			spaced[text] = true
		}
		padded, named = padded || strings.Trim(text, " \t") != text, named || strings.ContainsAny(text, column.NoBreakSpaces)
	}
	if len(spaced) == 0 && !padded && !named {
		return
	}
	tells := func(text, plain []byte) bool { return spaced[string(plain)] && column.Differ(text, plain) }
	t.eachText(value, func(s *column.Spaces, w way) {
		s.NoBreak, s.Named = append(s.NoBreak, w.apply(tells)), s.Named || named
		if padded {
			w.notePadding(s, column.Differ)
		}
	})
}

// notePair is for a value that is compared with another which is no constant.
func (t *Types) notePair(value, other *Expr) {
	t.eachText(value, func(s *column.Spaces, w way) {
		if other.Contains(func(part *Expr) bool { return part.Calls("trim") }) {
			w.notePadding(s, column.Differ)
		}
		switch {
		case value.Op == Field && other.Op == Field && other.Lookup == nil:
			s.Peers = append(s.Peers, other.Path)
		case !slices.EqualFunc(value.Fields(), other.Fields(), slices.Equal): // as in x = upper(x)
			s.NoBreak = append(s.NoBreak, column.Differ)
		}
	})
}

// escapedNoBreak matches the ways in which a pattern names a no-break space.
var escapedNoBreak = regexp.MustCompile(`(?i)\\x(a0|\{0*(a0|202f)\})|\\p\{?\^?Z`)

func (t *Types) noteSearch(e *Expr) {
	text, part := e.Args[0], e.Args[1]
	if part.Op != String {
		t.notePair(text, part)
		for _, value := range e.Args {
			t.eachText(value, func(s *column.Spaces, _ way) { s.NoBreak = append(s.NoBreak, column.Differ) })
		}
		return
	}
	pattern := part.Text
	switch {
	case e.Calls("starts_with"):
		pattern = "^" + regexp.QuoteMeta(pattern)
	case e.Calls("ends_with"):
		pattern = regexp.QuoteMeta(pattern) + "$"
	case e.Calls("contains"):
		pattern = regexp.QuoteMeta(pattern)
	}
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	tells := func(text, plain []byte) bool { return compiled().Match(text) != compiled().Match(plain) }
	named := strings.ContainsAny(pattern, column.NoBreakSpaces) || e.Op == Matches && escapedNoBreak.MatchString(pattern)
	t.eachText(text, func(s *column.Spaces, w way) {
		s.NoBreak, s.Named = append(s.NoBreak, w.apply(tells)), s.Named || named
		w.notePadding(s, tells)
	})
}
