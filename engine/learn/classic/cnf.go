// Package classic holds the textbook PAC learners, on masked examples: conjunctions and CNF of bounded width
// (Valiant 1984), decision trees, and halfspaces.
package classic

import (
	"context"
	"fmt"
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
	"pacstream/engine/learn/dnf"
	"pacstream/engine/logic"
)

// maxClauses is the most clauses that are tried one by one.
const maxClauses = 1 << 25

// CNF learns a conjunction of clauses of at most Width literals. With a width of 1 it learns a conjunction.
//
// It eliminates each clause that a positive example refutes, and keeps few enough of the rest to refute the
// negatives. If those do not suffice, some labels are wrong or the target is outside the class, and it settles for
// few mistakes.
type CNF struct {
	Atoms []learn.Atom
	Width int
}

// Learn implements learn.Learner.
func (c CNF) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	atoms := len(c.Atoms)
	clauses := logic.CountClauses(atoms, c.Width)
	if clauses > maxClauses {
		return nil, fmt.Errorf("%d atoms make %.3g clauses of width %d, and the limit is %d: lower the width or name fewer fields", atoms, clauses, c.Width, maxClauses)
	}
	// A clause is the negation of a term, so this is a DNF for the opposite labels.
	t := learn.NewTable(examples, atoms)
	t.Positive, t.Negative = t.Negative, t.Positive
	terms := learn.Cover(t.Positive, survivors(ctx, t, c.Width))
	if t.Score(terms).Wrong > 0 {
		if grown := dnf.Grow(ctx, t, c.Width); t.Cost(grown) < t.Cost(terms) {
			terms = grown
		}
	}
	rule := learn.Rule{Formula: learn.AnyOf(terms), Atoms: c.Atoms, Class: clauses * math.Ln2}
	rule.Op = learn.And
	for i := range rule.Of {
		rule.Of[i].Op = learn.Or
		for j := range rule.Of[i].Of {
			rule.Of[i].Of[j].Literal = rule.Of[i].Of[j].Literal.Not()
		}
	}
	if c.Width == 1 { // each atom is affirmed, denied or left out; all else is the one rule that is always false
		rule.Class = float64(atoms)*math.Log(3) + math.Log1p(math.Pow(3, -float64(atoms)))
	}
	return rule, ctx.Err()
}

// survivors lists the terms that some positive example proves and no negative one does, without extending any.
func survivors(ctx context.Context, t learn.Table, width int) []learn.Term {
	if t.Negative.Len == 0 {
		return []learn.Term{{}}
	}
	var found []learn.Term
	var extend func(term learn.Term, from int, positive, negative bitmap.Bitmap)
	extend = func(term learn.Term, from int, positive, negative bitmap.Bitmap) {
		for l := learn.Is(from); l < learn.Is(t.Atoms) && ctx.Err() == nil; l++ {
			pure := !learn.Meet(negative, t.Negative.Shows[l])
			if !pure && len(term)+1 == width || !learn.Meet(positive, t.Positive.Shows[l]) {
				continue
			}
			if longer := term.With(l); pure {
				found = append(found, slices.Clip(longer))
			} else {
				extend(longer, l.Var()+1, t.Positive.Proving(learn.Term{l}, positive), t.Negative.Proving(learn.Term{l}, negative))
			}
		}
	}
	extend(nil, 0, t.Positive.All, t.Negative.All)
	return found
}
