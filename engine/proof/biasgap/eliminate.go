package biasgap

import (
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// An Eliminator shortens clauses and monomials with clauses that are known to hold. Wherever those hold, what it returns
// is equivalent to what it was given. The zero value knows no clauses.
type Eliminator struct {
	containing map[logic.Lit][]logic.Clause
}

// Add makes clauses known, without copying them.
func (e *Eliminator) Add(known ...logic.Clause) {
	if e.containing == nil {
		e.containing = map[logic.Lit][]logic.Clause{}
	}
	for _, c := range known {
		for _, l := range c {
			e.containing[l] = append(e.containing[l], c)
		}
	}
}

// Shorten returns a copy of the clause without each literal l for which "not l, or some of the others" is known.
// Literals are tried in order. One pass is enough, since a deletion never enables another.
func (e *Eliminator) Shorten(c logic.Clause) logic.Clause {
	left, short := setOf(c), logic.Clause{}
	for _, l := range c {
		if !left[l] {
			continue
		}
		delete(left, l)
		if !e.knows(l.Not(), left) {
			left[l], short = true, append(short, l)
		}
	}
	return short
}

// Subsumes says whether a known clause is part of the given one.
func (e *Eliminator) Subsumes(c logic.Clause) bool {
	lits := setOf(c)
	return slices.ContainsFunc(c, func(l logic.Lit) bool { return e.knows(l, lits) })
}

// knows says whether some known clause consists of the literal and any of the others.
func (e *Eliminator) knows(l logic.Lit, others map[logic.Lit]bool) bool {
	return slices.ContainsFunc(e.containing[l], func(known logic.Clause) bool {
		return !slices.ContainsFunc(known, func(m logic.Lit) bool { return m != l && !others[m] })
	})
}

func setOf(c logic.Clause) map[logic.Lit]bool {
	set := make(map[logic.Lit]bool, len(c))
	for _, l := range c {
		set[l] = true
	}
	return set
}

// ShortenAll shortens each clause of the formula, and each monomial of its equations and inequalities.
func (e *Eliminator) ShortenAll(f proof.Formula) proof.Formula {
	short := make(proof.Formula, len(f))
	for i, c := range f {
		switch c := c.(type) {
		case proof.Clause:
			short[i] = proof.Clause(e.Shorten(logic.Clause(c)))
		case proof.Inequality:
			short[i] = proof.Inequality{Terms: e.shortenTerms(c.Terms), Bound: c.Bound}
		case proof.Equation:
			short[i] = proof.Equation{Terms: e.shortenTerms(c.Terms), Value: c.Value}
		}
	}
	return short
}

// shortenTerms uses that a monomial is 0 just when the clause of its negated literals is true.
func (e *Eliminator) shortenTerms(terms []logic.Term) []logic.Term {
	var short []logic.Term
	for _, t := range terms {
		if zero := negated(t.Lits); !e.Subsumes(zero) {
			short = append(short, logic.Term{Coefficient: t.Coefficient, Lits: negated(e.Shorten(zero))})
		}
	}
	return short
}

func negated(lits []logic.Lit) []logic.Lit {
	return lists.Map(lits, logic.Lit.Not)
}
