// Package pattern matches a regular expression against a column of texts. Most patterns become a table-driven
// automaton that takes one look-up for each byte. Package regexp defines the result, and takes the other patterns.
package pattern

import (
	"regexp"
	"unicode/utf8"

	"pacstream/engine/column"
)

// Pattern is a compiled regular expression. It is immutable.
type Pattern struct {
	general   *regexp.Regexp
	automaton *automaton // may be nil
}

// MustCompile takes an expression that package regexp accepts.
func MustCompile(expression string) *Pattern {
	general := regexp.MustCompile(expression)
	return &Pattern{general, newAutomaton(expression)}
}

// Match reports whether the pattern matches anywhere in the text.
func (p *Pattern) Match(text []byte) bool {
	if p.automaton == nil {
		return p.general.Match(text)
	}
	return p.finish(p.automaton.start, text, 0)
}

// finish goes on from the state that text[:from] led to.
func (p *Pattern) finish(s state, text []byte, from int) bool {
	const stride = 32 // bytes between looks at whether the result is settled
	a := p.automaton
	for rest := text[from:]; len(rest) > 0 && s >= firstOpen; {
		n := min(len(rest), stride)
		for _, c := range rest[:n] {
			s = a.next[c][s]
		}
		rest = rest[n:]
	}
	if s != beyondASCII {
		return a.accepts[s]
	}
	if !a.uniform {
		return p.general.Match(text)
	}
	for s = a.start; len(text) > 0 && s >= firstOpen; {
		if c := text[0]; c < utf8.RuneSelf {
			s, text = a.next[c][s], text[1:]
		} else {
			_, size := utf8.DecodeRune(text)
			s, text = a.afterOther[s], text[size:]
		}
	}
	return a.accepts[s]
}

// MatchColumn writes, for each observed row of a sealed column of texts, whether it matches.
func (p *Pattern) MatchColumn(texts *column.Column, rows int, out []column.State) {
	if p.automaton == nil {
		for row := range texts.Observed.Ones(0, rows) {
			out[row] = column.Truth(p.general.Match(texts.Bytes(row)))
		}
		return
	}
	var g group
	for row := 0; row < rows; {
		row = g.gather(texts, row, rows)
		g.run(p.automaton)
		for i, row := range g.rows[:g.len] {
			s, length := g.states[i], int(g.lengths[i])
			matches := p.automaton.accepts[s]
			if length == headBytes || s == beyondASCII {
				matches = p.finish(s, texts.Bytes(row), length)
			}
			out[row] = column.Truth(matches)
		}
	}
}
