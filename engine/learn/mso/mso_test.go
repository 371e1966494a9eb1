package mso

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
	"pacstream/engine/learn/text"
)

const (
	paperString = "baaaacabcaaaaaaaaabaaaaabaacaaaaaabaaaaaacaaaaabbacccaacbcba"
	// x is an a, and the nearest earlier other letter is b if it is before y, or else c.
	paperFormula = `a(x) and exists z (z < x and (b(z) and z < y or c(z) and z >= y) and forall w (z < w and w < x -> a(w)))`
)

var formulas = []string{
	paperFormula,
	`y1 <= x and x < y2 and exists z (z = x + 1 and b(z))`,
	`x >= y - 2 <-> c(x)`,
	`x != y and (b(u) -> x + 1 > u) and a(v) and v <= x`,
	`a(x) or exists x (c(x) and exists z (z = x - 1 and c(z)))`,
	// x is an even distance after y.
	`y <= x and exists E (y in E and x in E and forall u forall v (v = u + 1 -> (u in E <-> not v in E)))`,
}

func spell(letters string) *text.String {
	s := &text.String{Alphabet: []string{"a", "b", "c"}}
	for _, letter := range letters {
		s.Letters = append(s.Letters, text.Letter(letter-'a'))
	}
	return s
}

func randomString(random *rand.Rand, n int) *text.String {
	s := spell("")
	for range n {
		s.Letters = append(s.Letters, text.Letter(max(0, random.IntN(6)-3)))
	}
	return s
}

func mustIndex(tb testing.TB, source string, s *text.String, width int) *Index {
	x, err := newIndex(source, s, width)
	if err != nil {
		tb.Fatal(err)
	}
	return x
}

func mustLearn(tb testing.TB, x *Index, examples []learn.Example[text.Tuple]) Rule {
	h, err := x.Learn(tb.Context(), examples)
	if err != nil {
		tb.Fatal(err)
	}
	return h.(Rule)
}

func accepted(x *Index, values ...int) (positions []int) {
	for at := 1; at <= len(x.text.Letters); at++ {
		if (Rule{Values: values, index: x}).Classify(text.Tuple{at}) == learn.Yes {
			positions = append(positions, at)
		}
	}
	return positions
}

func example(at int, label bool) learn.Example[text.Tuple] {
	return learn.Example[text.Tuple]{Instance: text.Tuple{at}, Label: label}
}

func TestPaperStringWithParameter35(t *testing.T) {
	want := []int{2, 3, 4, 5, 20, 21, 22, 23, 24, 26, 27, 43, 44, 45, 46, 47, 54, 55}
	if got := accepted(mustIndex(t, paperFormula, spell(paperString), 1), 35); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParameters29To35AreEquivalentAndSolveTwoNegatives(t *testing.T) {
	x := mustIndex(t, paperFormula, spell(paperString), 1)
	for v := 1; v <= len(paperString); v++ {
		got, want := accepted(x, v), v >= 29 && v <= 35
		if slices.Equal(got, accepted(x, 35)) != want || (!slices.Contains(got, 30) && !slices.Contains(got, 38)) != want {
			t.Errorf("parameter %d accepts %v", v, got)
		}
	}
	rule := mustLearn(t, x, []learn.Example[text.Tuple]{example(30, false), example(38, false)})
	if !rule.Consistent || rule.Values[0] < 29 || rule.Values[0] > 35 {
		t.Errorf("got %s", rule)
	}
}

func TestPositives30And38AreInconsistent(t *testing.T) {
	examples := []learn.Example[text.Tuple]{example(30, true), example(38, true)}
	rule := mustLearn(t, mustIndex(t, paperFormula, spell(paperString), 1), examples)
	if score := learn.Test(rule.Classify, examples); rule.Consistent || score.Wrong != 1 {
		t.Errorf("%s scores %+v", rule, score)
	}
}

// holds is the meaning of a formula, by trying everything. A set is a mask of positions.
func (f *formula) holds(s *text.String, values map[string]int) bool {
	switch f.op {
	case isLetter:
		return s.At(values[f.left]) == f.letter
	case within:
		return values[f.right]>>(values[f.left]-1)&1 == 1
	case compares:
		d := values[f.right] + f.offset - values[f.left]
		return d < 0 && f.table&negative != 0 || d == 0 && f.table&zero != 0 || d > 0 && f.table&positive != 0
	case not:
		return !f.of[0].holds(s, values)
	case connects:
		a := f.of[0].holds(s, values)
		if !a && f.table == and {
			return false
		}
		b := f.of[1].holds(s, values)
		return map[int]bool{and: a && b, or: a || b, implies: !a || b, iff: a == b}[f.table]
	}
	first, last := 1, len(s.Letters)
	if isSet(f.left) {
		first, last = 0, 1<<len(s.Letters)-1
	}
	inner := maps.Clone(values)
	for v := first; v <= last; v++ {
		inner[f.left] = v
		if f.of[0].holds(s, inner) {
			return true
		}
	}
	return false
}

// placements lists every tuple of so many positions.
func placements(n, count int) [][]int {
	if count == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range placements(n, count-1) {
		for v := 1; v <= n; v++ {
			all = append(all, append(slices.Clip(shorter), v))
		}
	}
	return all
}

func TestAutomatonMeansWhatTheFormulaDoes(t *testing.T) {
	for i, source := range formulas {
		for seed := range 3 {
			s := randomString(learntest.Seeded(10*i+seed), 4+seed)
			x := mustIndex(t, source, s, 1+seed)
			f, _, _ := parse(source, s.Alphabet)
			for _, values := range placements(len(s.Letters), len(x.parameters)+1) {
				named := map[string]int{instance: values[0]}
				for p, name := range x.parameters {
					named[name] = values[p+1]
				}
				if got := (Rule{Values: values[1:], index: x}).Classify(values[:1]); got != learn.Known(f.holds(s, named)) {
					t.Fatalf("%s on %v with %v: got %v", source, s.Letters, named, got)
				}
			}
		}
	}
}

// naive runs the automaton over the whole string.
func naive(x *Index, values []int, at int) learn.Answer {
	state := int32(0)
	for offset, letter := range x.text.Letters {
		tracks := 0
		for track, position := range append(slices.Clip(values), at) {
			if position == offset+1 {
				tracks |= 1 << track
			}
		}
		state = x.monoid.automaton.step(state, x.class[letter]+x.monoid.letters*tracks)
	}
	return learn.Known(x.monoid.automaton.accepts[state])
}

func TestLearningAgreesWithBruteForce(t *testing.T) {
	for i, source := range formulas {
		for seed := range 6 {
			random := learntest.Seeded(100*i + seed)
			n := []int{300, 40, 150, 14, 100, 200}[i]
			x := mustIndex(t, source, randomString(random, n), 1+seed%3)
			all := placements(n, len(x.parameters))
			for round := range 4 {
				hidden := all[random.IntN(len(all))]
				var examples []learn.Example[text.Tuple]
				for range 8 {
					at := 1 + random.IntN(n)
					examples = append(examples, example(at, naive(x, hidden, at) == learn.Yes != (round == 0 && random.IntN(4) == 0)))
				}
				wrong := func(values []int) int {
					return learn.Test(func(at text.Tuple) learn.Answer { return naive(x, values, at[0]) }, examples).Wrong
				}
				least := len(examples)
				for _, values := range all {
					least = min(least, wrong(values))
					if least == 0 {
						break
					}
				}
				rule := mustLearn(t, x, examples)
				if wrong(rule.Values) != least || rule.Consistent != (least == 0) || learn.Test(rule.Classify, examples).Wrong != least {
					t.Fatalf("seed %d: %s errs %d times, and brute force %d", seed, rule, wrong(rule.Values), least)
				}
			}
		}
	}
}

// height also checks that the tree is a factorisation tree.
func height(t *testing.T, m *monoid, n *node) (most int) {
	for _, child := range n.children {
		if len(n.children) > 2 && (child.label != n.label || m.times(n.label, n.label) != n.label) {
			t.Fatal("a run is not of one idempotent label")
		}
		most = max(most, 1+height(t, m, child))
	}
	return most
}

func TestHeightDoesNotGrowWithTheString(t *testing.T) {
	var heights []int
	for _, n := range []int{10_000, 100_000} {
		x := mustIndex(t, paperFormula, randomString(learntest.Seeded(1), n), 1)
		heights = append(heights, height(t, x.monoid, x.root))
	}
	t.Log(heights)
	if heights[1] > heights[0]+3 {
		t.Errorf("heights %v", heights)
	}
}

func BenchmarkIndexAndLearn(b *testing.B) {
	for _, n := range []int{10_000, 1_000_000, 10_000_000} {
		random := learntest.Seeded(1)
		s := randomString(random, n)
		b.Run(fmt.Sprint("index/", n), func(b *testing.B) {
			for b.Loop() {
				mustIndex(b, paperFormula, s, leafLetters)
			}
		})
		x := mustIndex(b, paperFormula, s, leafLetters)
		var examples []learn.Example[text.Tuple]
		for range 20 {
			at := text.Tuple{1 + random.IntN(n)}
			examples = append(examples, example(at[0], Rule{Values: []int{n / 3}, index: x}.Classify(at) == learn.Yes))
		}
		b.Run(fmt.Sprint("learn/", n), func(b *testing.B) {
			for b.Loop() {
				mustLearn(b, x, examples)
			}
		})
	}
}

func TestFaultsAreNamedAndPlaced(t *testing.T) {
	for source, want := range map[string]string{
		"a(x) and d(x)":          `9: the string has no letter "d"`,
		"a(x) b(x)":              "5: expected and, or, -> or <->, but found b",
		"x in S":                 "5: expected a quantified set variable",
		"x < 5":                  "4: expected a variable in lower case, but found 5",
		"(x < y":                 "6: expected ), but found the end",
		"x < y + 1000":           "8: expected a number up to 64",
		strings.Repeat("(", 200): "100: the formula nests deeper",
	} {
		_, err := NewIndex(source, spell("abc"))
		var fault *SyntaxError
		if !errors.As(err, &fault) || !strings.HasPrefix(fmt.Sprint(fault.Offset, ": ", fault), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestRefusesFormulasThatExplode(t *testing.T) {
	for source, want := range map[string]string{
		"exists z (z = x + 40 and a(z))":                      "too large",
		strings.Repeat("exists z ", 12) + "(z < x and x < y)": "too many",
	} {
		if _, err := NewIndex(source, spell("abc")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range formulas {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		formula, _, err := parse(source, []string{"a", "b", "c"})
		var fault *SyntaxError
		if err == nil && formula == nil || err != nil && (!errors.As(err, &fault) || fault.Offset < 0 || fault.Offset > len(source)) {
			t.Errorf("got %v, %#v", formula, err)
		}
	})
}
