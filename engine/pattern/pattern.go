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
			s = a.next[s][c]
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
			s, text = a.next[s][c], text[1:]
		} else {
			_, size := utf8.DecodeRune(text)
			s, text = a.afterOther[s], text[size:]
		}
	}
	return a.accepts[s]
}

// MatchColumn writes, for each observed row of a sealed column of texts, whether it matches.
func (p *Pattern) MatchColumn(texts *column.Column, rows int, out []column.State) {
	truth := func(matches bool) column.State {
		if matches {
			return column.True
		}
		return column.Observed
	}
	// Each look-up waits for the last, so four texts go side by side for as long as the shortest lasts.
	var group [4]int
	n := 0
	for row := range rows {
		if !texts.Observed.Get(row) {
			continue
		}
		group[n] = row
		n++
		if p.automaton == nil {
			out[row], n = truth(p.general.Match(texts.Bytes(row))), 0
		} else if n == len(group) {
			some := [...][]byte{texts.Bytes(group[0]), texts.Bytes(group[1]), texts.Bytes(group[2]), texts.Bytes(group[3])}
			states, read := p.automaton.runFour(&some)
			for i, row := range group {
				out[row] = truth(p.finish(states[i], some[i], read))
			}
			n = 0
		}
	}
	for _, row := range group[:n] {
		out[row] = truth(p.Match(texts.Bytes(row)))
	}
}

func (a *automaton) runFour(texts *[4][]byte) (states [4]state, read int) {
	const longest = 64 // past which it pays to notice that a result is settled
	read = min(len(texts[0]), len(texts[1]), len(texts[2]), len(texts[3]), longest)
	t0, t1, t2, t3 := texts[0][:read], texts[1][:read], texts[2][:read], texts[3][:read]
	next, s0, s1, s2, s3 := a.next, a.start, a.start, a.start, a.start
	for i := range t0 {
		s0, s1, s2, s3 = next[s0][t0[i]], next[s1][t1[i]], next[s2][t2[i]], next[s3][t3[i]]
	}
	return [...]state{s0, s1, s2, s3}, read
}
