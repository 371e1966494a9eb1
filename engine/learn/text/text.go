// Package text learns rules about positions in a string by local access (Grohe, Löding and Ritzert 2017): it reads
// only the letters at the examples. Formulas use letters, order, and positions as parameters.
package text

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Letter is an index into an alphabet.
type Letter = uint8

// String is a string whose positions count from 1.
type String struct {
	Alphabet []string // the name of each letter
	Letters  []Letter
}

// At returns the letter at a position.
func (s *String) At(position int) Letter { return s.Letters[position-1] }

var plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_]*$`) })

// Predicate spells "the variable is at this letter".
func (s *String) Predicate(l Letter, variable string) string {
	name := s.Alphabet[l]
	if !plainName().MatchString(name) {
		name = strconv.Quote(name)
	}
	return name + "(" + variable + ")"
}

// Tuple is an instance: positions within the string. All tuples of one task have the same length.
type Tuple []int

// Parameter is a position that a rule names. The examples cannot tell it from any other from Low to High.
type Parameter struct {
	Value int `json:"value"`
	Low   int `json:"low"`
	High  int `json:"high"`
}

// Test is an atomic formula about the instance's position number Of: that it is at a letter, or else that it is at
// most another of its positions, or else at most a constant.
type Test struct {
	Of     int
	Letter *Letter `json:",omitempty"`
	Other  *int    `json:",omitempty"`
	AtMost int     `json:",omitempty"`
}

func (t Test) holds(s *String, x Tuple) bool {
	switch {
	case t.Letter != nil:
		return s.At(x[t.Of]) == *t.Letter
	case t.Other != nil:
		return x[t.Of] <= x[*t.Other]
	}
	return x[t.Of] <= t.AtMost
}

func (t Test) atom(s *String, arity int) learn.Atom {
	name := func(i int) string {
		if arity == 1 {
			return "x"
		}
		return fmt.Sprint("x", i+1)
	}
	x := name(t.Of)
	switch {
	case t.Letter != nil:
		return learn.Atom{True: s.Predicate(*t.Letter, x), False: "not " + s.Predicate(*t.Letter, x)}
	case t.Other != nil:
		return learn.Atom{True: x + " <= " + name(*t.Other), False: x + " > " + name(*t.Other)}
	}
	return learn.Atom{True: fmt.Sprint(x, " <= ", t.AtMost), False: fmt.Sprint(x, " >= ", t.AtMost+1)}
}

// Rule is a quantifier-free formula. Its exported fields are all that is needed to restore it with On.
type Rule struct {
	Formula    learn.Formula // over Tests
	Tests      []Test
	Arity      int
	Parameters []Parameter

	text *String
}

// On returns the rule as a hypothesis about the string that it was learned on.
func (r Rule) On(s *String) Rule {
	r.text = s
	return r
}

func (r Rule) row(x Tuple) learn.Row {
	return lists.Map(r.Tests, func(test Test) learn.Answer { return learn.Known(test.holds(r.text, x)) })
}

// Classify implements learn.Hypothesis.
func (r Rule) Classify(x Tuple) learn.Answer { return r.Formula.Classify(r.row(x)) }

// String spells the rule as a formula.
func (r Rule) String() string {
	atoms := lists.Map(r.Tests, func(test Test) learn.Atom { return test.atom(r.text, r.Arity) })
	return r.Formula.Text(atoms)
}

// LogClass implements learn.Hypothesis: the formula's length over all the tests that there are.
func (r Rule) LogClass() float64 {
	return r.Formula.Length(r.Arity * (len(r.text.Alphabet) + r.Arity + len(r.text.Letters)))
}

// literal adds a test to the rule, and returns the literal that affirms it.
func (r *Rule) literal(t Test) logic.Code {
	r.Tests = append(r.Tests, t)
	return learn.Is(len(r.Tests) - 1)
}

// finish sets the formula, and finds for each constant in it the range that the examples leave open.
func (r *Rule) finish(terms []learn.Term, examples []learn.Example[Tuple]) {
	r.Formula = learn.AnyOf(terms)
	for _, term := range terms {
		var among []Tuple // the examples at the term's letters
		for _, e := range examples {
			if !slices.ContainsFunc(term, func(l logic.Code) bool {
				test := r.Tests[l.Var()]
				return test.Letter != nil && test.holds(r.text, e.Instance) == l.Negative()
			}) {
				among = append(among, e.Instance)
			}
		}
		for _, l := range slices.Sorted(slices.Values(term)) {
			if test := r.Tests[l.Var()]; test.Letter == nil && test.Other == nil {
				if p := r.bound(test, l.Negative(), among); !slices.Contains(r.Parameters, p) {
					r.Parameters = append(r.Parameters, p)
				}
			}
		}
	}
}

// bound returns the constant of a test as it is printed, with the range over which no example would cross it.
func (r *Rule) bound(test Test, lower bool, among []Tuple) Parameter {
	p := Parameter{test.AtMost, 0, len(r.text.Letters)}
	for _, x := range among {
		if at := x[test.Of]; at <= test.AtMost {
			p.Low = max(p.Low, at)
		} else {
			p.High = min(p.High, at-1)
		}
	}
	if lower {
		return Parameter{p.Value + 1, p.Low + 1, p.High + 1}
	}
	return p
}

// Spot is a position with the count of each label that the examples give it.
type Spot struct{ Position, Positives, Negatives int }

// Spots gathers examples of one position each, in the order of the string.
func Spots(examples []learn.Example[Tuple]) []Spot {
	sorted := slices.Clone(examples)
	slices.SortFunc(sorted, func(a, b learn.Example[Tuple]) int { return a.Instance[0] - b.Instance[0] })
	var spots []Spot
	for _, e := range sorted {
		if len(spots) == 0 || spots[len(spots)-1].Position != e.Instance[0] {
			spots = append(spots, Spot{Position: e.Instance[0]})
		}
		if last := &spots[len(spots)-1]; e.Label {
			last.Positives++
		} else {
			last.Negatives++
		}
	}
	return spots
}
