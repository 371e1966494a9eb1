// Package parity learns monotone DNF as the sign of a sum of parities (Bi and Jackson 2004), with the fast
// Walsh–Hadamard transform. True is +1 and false −1; a parity is +1 when an even number of its atoms are true.
package parity

import (
	"errors"
	"maps"
	"math/bits"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/learn/linear"
	"pacstream/engine/logic"
)

// maxAtoms is the width of a mask.
const maxAtoms = 64

// Sum is a weighted sum of parities. It says yes where it is positive.
type Sum struct {
	Atoms   []int          // the atom that each bit of a mask stands for
	Weights map[uint64]int // by mask; the empty mask is the constant
}

// Masks lists the parities in ascending order.
func (s Sum) Masks() []uint64 { return slices.Sorted(maps.Keys(s.Weights)) }

// Literals returns the atoms of a parity.
func (s Sum) Literals(mask uint64) []logic.Code {
	var literals []logic.Code
	for ; mask != 0; mask &= mask - 1 {
		literals = append(literals, learn.Is(s.Atoms[bits.TrailingZeros64(mask)]))
	}
	return literals
}

func (s Sum) votes() []linear.Vote {
	var votes []linear.Vote
	for _, mask := range s.Masks() {
		if mask != 0 {
			votes = append(votes, linear.Vote{Odd: s.Literals(mask), Weight: -float64(s.Weights[mask])})
		}
	}
	return votes
}

// Formula says exactly what the sum does, given that only its constant is odd.
func (s Sum) Formula() learn.Formula {
	f := linear.Tally(s.votes(), 0.5)
	// With votes of total weight t, of which v are in favour, the sum is constant + 2·(2v − t).
	total := 0
	for _, w := range f.Weights {
		total += w
	}
	f.Need = min(max((2*total-s.Weights[0]+4)/4, 0), total+1)
	return f
}

// Shorten returns a formula with weights as small as the examples allow, and its learn.Cost.
func (s Sum) Shorten(examples []learn.Example[learn.Row], atoms int) (learn.Formula, float64) {
	return linear.Round(s.votes(), learn.Transpose(examples, atoms), linear.Signs(examples))
}

// maxExpansion is the longest term that is expanded: one of k literals has 2^k parities.
const maxExpansion = 16

var errNoExpansion = errors.New("only a DNF or a vote over at most 64 atoms, with terms of at most 16 literals, can be written as a sum of parities")

// Expand writes a disjunction of terms, or a weighted vote of parities, as a sum with the same sign everywhere.
func Expand(f learn.Formula) (Sum, error) {
	s := Sum{Weights: map[uint64]int{}}
	longest := 0
	if f.Op == learn.Or {
		var ok bool
		f, ok = multiplyOut(f)
		if !ok {
			return Sum{}, errNoExpansion
		}
	}
	for _, part := range f.Of {
		for _, leaf := range part.Of {
			if !slices.Contains(s.Atoms, leaf.Literal.Var()) {
				s.Atoms = append(s.Atoms, leaf.Literal.Var())
			}
		}
		longest = max(longest, len(part.Of))
	}
	slices.Sort(s.Atoms)
	if len(s.Atoms) > maxAtoms || f.Op != learn.AtLeast && (f.Op != learn.Or || longest > maxExpansion) {
		return Sum{}, errNoExpansion
	}
	s.Weights[0] = -1
	if f.Op == learn.AtLeast {
		s.Weights[0] = 3 - 4*f.Need
	}
	for i, part := range f.Of {
		var mask, negated uint64
		for _, leaf := range part.Of {
			bit := uint64(1) << slices.Index(s.Atoms, leaf.Literal.Var())
			mask |= bit
			if leaf.Literal.Negative() {
				negated |= bit
			}
		}
		if f.Op == learn.AtLeast {
			s.Weights[0] += 2 * f.Weights[i]
			s.Weights[mask] -= 2 * f.Weights[i] * sign(negated)
			continue
		}
		for subset := mask; ; subset = (subset - 1) & mask {
			s.Weights[subset] += sign(subset&^negated) << (longest + 1 - len(part.Of))
			if subset == 0 {
				break
			}
		}
	}
	maps.DeleteFunc(s.Weights, func(_ uint64, weight int) bool { return weight == 0 })
	return s, nil
}

// multiplyOut turns terms that hold disjunctions of literals, as guards make them, into plain ones. It reports false if
// a term is too long to expand.
func multiplyOut(f learn.Formula) (learn.Formula, bool) {
	var all []learn.Term
	for _, part := range f.Of {
		if len(part.Of) > maxExpansion {
			return f, false
		}
		terms := []learn.Term{{}}
		for _, factor := range part.Of {
			choices := factor.Of
			if factor.Op == learn.Leaf {
				choices = []learn.Formula{factor}
			}
			var longer []learn.Term
			for _, term := range terms {
				for _, choice := range choices {
					if slices.Contains(term, choice.Literal) {
						longer = append(longer, term)
					} else if !slices.Contains(term, choice.Literal.Not()) {
						longer = append(longer, term.With(choice.Literal))
					}
				}
			}
			terms = longer
		}
		all = append(all, terms...)
	}
	return learn.AnyOf(all), true
}

// sign is (−1)^popcount.
func sign(mask uint64) int { return 1 - 2*(bits.OnesCount64(mask)&1) }
