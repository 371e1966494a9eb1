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
			s, length := p.automaton.start, g.lengths[i]
			if length > 0 {
				s = g.trails[i][min(length, trailBytes)-1]
			}
			matches := p.automaton.accepts[s]
			if length > trailBytes || s == beyondASCII {
				matches = p.finish(s, texts.Bytes(row), min(length, trailBytes))
			}
			out[row] = column.Truth(matches)
		}
	}
}

const (
	groupTexts = 6
	trailBytes = 64 // past which it pays to notice that a result is settled
)

// group is texts that are matched side by side, since each look-up waits for the last. All go on for as long as the
// longest lasts, and each byte is overwritten with the state after it, so no branch depends on where a text ends.
type group struct {
	trails        [groupTexts][trailBytes]byte
	rows, lengths [groupTexts]int
	len, longest  int
}

// gather takes the next observed texts, and returns the row after them.
func (g *group) gather(texts *column.Column, row, rows int) int {
	n, longest := 0, 0
	for ; row < rows && n < groupTexts; row++ {
		if texts.States[row]&column.Observed != column.Observed {
			continue
		}
		text := texts.Bytes(row)
		if cap(text) >= trailBytes {
			g.trails[n] = [trailBytes]byte(text[:trailBytes])
		} else {
			copy(g.trails[n][:], text)
		}
		g.rows[n], g.lengths[n], longest = row, len(text), max(longest, len(text))
		n++
	}
	g.len, g.longest = n, longest
	return row
}

func (g *group) run(a *automaton) {
	next, t := a.next, &g.trails
	s0, s1, s2, s3, s4, s5 := a.start, a.start, a.start, a.start, a.start, a.start
	for i := range min(uint(g.longest), trailBytes) {
		s0 = next[t[0][i]][s0]
		t[0][i] = s0
		s1 = next[t[1][i]][s1]
		t[1][i] = s1
		s2 = next[t[2][i]][s2]
		t[2][i] = s2
		s3 = next[t[3][i]][s3]
		t[3][i] = s3
		s4 = next[t[4][i]][s4]
		t[4][i] = s4
		s5 = next[t[5][i]][s5]
		t[5][i] = s5
	}
}
