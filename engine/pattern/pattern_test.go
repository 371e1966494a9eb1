package pattern

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
)

func textColumn(texts []string) *column.Column {
	b := column.NewBatch(&column.Schema{Fields: []column.Field{{Kind: column.Text}}})
	for row, text := range texts {
		b.Columns[0].PutText(row, []byte(text))
		b.Accept(0)
	}
	b.Seal()
	return &b.Columns[0]
}

func TestMatchesAsRegexpDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var expression func(depth int) string
	expression = func(depth int) (text string) {
		for range random.IntN(4) {
			part := pick("a", "b", "k", "[ab]", "[^a]", ".", `\d`, `\S`, "é", `\pL`, "^", "$", "(?s:.)", "(?i:k)", "[a-é]", `\x{fffd}`, `\n`)
			if random.IntN(30) == 0 {
				part = pick(`\b`, "(?m:$)")
			} else if depth > 0 && random.IntN(4) == 0 {
				part = "(" + expression(depth-1) + "|" + expression(depth-1) + ")"
			}
			text += part + pick("", "", "", "*", "+", "?", "{2}", "{1,3}", "*?")
		}
		return text
	}
	texts := make([]string, 203)
	for i := range texts {
		for range random.IntN(6) {
			texts[i] += pick("a", "a", "b", "b", "k", "K", "\u212a", "1", " ", "\n", "é", "世", "\xff", strings.Repeat("ab", random.IntN(42)))
		}
	}
	c, states, automata := textColumn(texts), make([]column.State, len(texts)), 0
	const patterns = 1000
	for range patterns {
		typed := pick("^", "^", "") + expression(2) + pick("$", "")
		p, oracle := MustCompile(typed), regexp.MustCompile(typed)
		if p.automaton != nil {
			automata++
		}
		p.MatchColumn(c, len(texts), states)
		if p.automaton != nil && p.automaton.small != nil {
			portable := make([]column.State, len(texts))
			p.automaton.small = nil
			p.MatchColumn(c, len(texts), portable)
			if !slices.Equal(states, portable) {
				t.Fatalf("%s: the kernels disagree", typed)
			}
		}
		for row, text := range texts {
			if want := oracle.MatchString(text); want != p.Match([]byte(text)) {
				t.Fatalf("%s on %+q should be %v", typed, text, want)
			}
			if want := oracle.Match(column.Composed([]byte(text))); want != (states[row] == column.True) {
				t.Fatalf("%s on %+q in a column should be %v", typed, text, want)
			}
		}
	}
	if automata < patterns/2 {
		t.Errorf("only %d patterns became automata", automata)
	}
}

func TestTooManyStatesAreLeftToRegexp(t *testing.T) {
	p := MustCompile(`[ab]*a[ab]{12}$`)
	if p.automaton != nil || !p.Match([]byte("ba"+strings.Repeat("b", 12))) {
		t.Error("the pattern should match, and have no automaton")
	}
}

func BenchmarkMatchColumn(b *testing.B) {
	for name, given := range map[string][2]string{
		"uuid":  {`^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$`, "%08x-17ad-35b3-af2a-ae46edb4545a"},
		"email": {`^[^@\s]+@[^@\s]+\.[a-z]{2,}$`, "first.last%d@example.org"},
	} {
		texts := make([]string, column.MaxRows)
		for i := range texts {
			texts[i] = fmt.Sprintf(given[1], i*i)
		}
		c, states, p := textColumn(texts), make([]column.State, len(texts)), MustCompile(given[0])
		for way, p := range map[string]*Pattern{"automaton": p, "regexp": {general: p.general}} {
			b.Run(name+"/"+way, func(b *testing.B) {
				for b.Loop() {
					p.MatchColumn(c, len(texts), states)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(texts)), "ns/record")
			})
		}
	}
}
