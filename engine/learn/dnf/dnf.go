// Package dnf learns a disjunction of terms. It succeeds where the parity learner of Bi and Jackson (2004) stalls,
// and tolerates wrong labels.
package dnf

import (
	"context"

	"pacstream/engine/learn"
	"pacstream/engine/learn/parity"
)

const (
	// fewTerms is the size up to which an exact cover is worth trying to shorten.
	fewTerms = 64
	// A sum of parities is quick to try over so many atoms, on so many of the examples.
	parityAtoms, parityExamples = 32, 12_500
	// parityMargin is how much cheaper a sum of parities must be, since it is harder to read.
	parityMargin = 0.75
)

// Learner tries up to three methods and keeps the rule of least learn.Cost: an exact monotone cover, terms grown
// against noise, and, for a target that no short list of terms describes, a logistic sum of parities.
type Learner struct {
	Atoms   []learn.Atom
	Epsilon float64 // the error that is good enough
}

// Learn implements learn.Learner.
func (l Learner) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	table := learn.NewTable(examples, len(l.Atoms))
	poor := min(table.Cost(nil), table.Cost([]learn.Term{{}})) / 2
	terms, exact := monotoneCover(ctx, table)
	if !exact || len(terms) <= fewTerms || table.Cost(terms) > poor {
		if grown := Grow(ctx, table, len(l.Atoms)); !exact || table.Cost(grown) < table.Cost(terms) {
			terms = grown
		}
	}
	if cost := table.Cost(terms); cost > poor && len(l.Atoms) <= parityAtoms {
		sum, err := parity.Logistic(ctx, examples[:min(len(examples), parityExamples)], len(l.Atoms), l.Epsilon)
		if err != nil {
			return nil, err
		}
		if f, parityCost := sum.Shorten(examples, len(l.Atoms)); parityCost < parityMargin*cost {
			return learn.NewRule(f, l.Atoms), nil
		}
	}
	return learn.NewRule(learn.AnyOf(terms), l.Atoms), ctx.Err()
}
