// Package prooftest makes formulas for tests of the proof systems, and evaluates them by brute force.
package prooftest

import (
	"math/rand/v2"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// Cube returns all the clauses over the variables 1 to n.
func Cube(n int) proof.Formula {
	var f proof.Formula
	for signs := range 1 << n {
		var c proof.Clause
		for v := range n {
			c = append(c, logic.Lit((v+1)*(1-signs>>v&1*2)))
		}
		f = append(f, c)
	}
	return f
}

// Pigeonhole says, in clauses, that each of holes+1 pigeons has a hole to itself.
func Pigeonhole(holes int) proof.Formula {
	var f proof.Formula
	sits := func(pigeon, hole int) logic.Lit { return logic.Lit(pigeon*holes + hole + 1) }
	for pigeon := range holes + 1 {
		var somewhere proof.Clause
		for hole := range holes {
			somewhere = append(somewhere, sits(pigeon, hole))
			for other := range pigeon {
				f = append(f, proof.Clause{-sits(pigeon, hole), -sits(other, hole)})
			}
		}
		f = append(f, somewhere)
	}
	return f
}

// Gadget is Cube(2) with each clause split over two fresh variables, so that conjunctions save width.
func Gadget() proof.Formula {
	var f proof.Formula
	for i, corner := range Cube(2) {
		a, d := corner.(proof.Clause)[0], corner.(proof.Clause)[1]
		b, c := logic.Lit(3+2*i), logic.Lit(4+2*i)
		f = append(f, proof.Clause{a, b}, proof.Clause{a, c}, proof.Clause{-b, -c, d})
	}
	return f
}

// Sum returns the literals, each times the coefficient.
func Sum(coefficient int64, lits ...logic.Lit) []logic.Term {
	terms := make([]logic.Term, len(lits))
	for i, l := range lits {
		terms[i] = logic.Term{Coefficient: coefficient, Lits: []logic.Lit{l}}
	}
	return terms
}

// Lits returns random literals over the variables 1 to vars. They may repeat or clash.
func Lits(random *rand.Rand, vars, count int) []logic.Lit {
	lits := make([]logic.Lit, count)
	for i := range lits {
		lits[i] = logic.Lit((1 + random.IntN(vars)) * (1 - 2*random.IntN(2)))
	}
	return lits
}

// Mixed returns random clauses with a few inequalities and equations, some with products. About half are satisfiable.
func Mixed(random *rand.Rand, vars int) proof.Formula {
	var f proof.Formula
	for range 2*vars + random.IntN(5*vars) {
		f = append(f, proof.Clause(Lits(random, vars, 2+min(random.IntN(4), 1))))
	}
	for range random.IntN(3) {
		var terms []logic.Term
		for range 3 + random.IntN(3) {
			terms = append(terms, logic.Term{Coefficient: random.Int64N(6) - 2, Lits: Lits(random, vars, 1+random.IntN(8)/7)})
		}
		if random.IntN(3) == 0 {
			f = append(f, proof.Equation{Terms: terms, Value: random.Int64N(3)})
		} else {
			f = append(f, proof.Inequality{Terms: terms, Bound: random.Int64N(3)})
		}
	}
	return f
}

// Reveal returns an assignment to the variables 1 to vars that also gives up to count hidden ones random values.
func Reveal(random *rand.Rand, given proof.Assignment, vars, count int) proof.Assignment {
	more := make(proof.Assignment, vars+1)
	copy(more, given)
	for _, l := range Lits(random, vars, count) {
		if more.Of(l) == proof.Hidden {
			more.Set(l)
		}
	}
	return more
}

// Satisfiable tries every completion of an assignment that has a place for each variable.
func Satisfiable(f proof.Formula, given proof.Assignment) bool {
	hidden := 1 + slices.Index(given[1:], proof.Hidden)
	if hidden == 0 {
		return !slices.ContainsFunc(f, func(c proof.Constraint) bool { return !holds(c, given) })
	}
	defer func() { given[hidden] = proof.Hidden }()
	return slices.ContainsFunc([]proof.Value{proof.False, proof.True}, func(v proof.Value) bool {
		given[hidden] = v
		return Satisfiable(f, given)
	})
}

func holds(c proof.Constraint, point proof.Assignment) bool {
	total := func(terms []logic.Term) (total int64) {
		for _, t := range terms {
			if !slices.ContainsFunc(t.Lits, func(l logic.Lit) bool { return point.Of(l) == proof.False }) {
				total += t.Coefficient
			}
		}
		return total
	}
	switch c := c.(type) {
	case proof.Inequality:
		return total(c.Terms) >= c.Bound
	case proof.Equation:
		return total(c.Terms) == c.Value
	}
	return slices.ContainsFunc(c.(proof.Clause), func(l logic.Lit) bool { return point.Of(l) == proof.True })
}
