// Package dnf learns a disjunction of terms. It succeeds where the parity learner of Bi and Jackson (2004) stalls,
// and tolerates wrong labels.
package dnf

import (
	"context"

	"pacstream/engine/learn"
	"pacstream/engine/learn/parity"
	"pacstream/engine/lists"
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
	// Guards let a rule answer where a field is absent. If there are any, an abstention costs as much as a mistake.
	Guards []Guard
}

// Learn implements learn.Learner.
func (l Learner) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	plain := learn.NewTable(examples, len(l.Atoms))
	// Terms are grown on each of the tables, and judged on the first.
	tables := []learn.Table{plain}
	if len(l.Guards) > 0 {
		tables[0] = withGuards(plain, l.Guards).Strict()
	} else if plain.HasGaps() {
		tables = append(tables, plain.Strict())
	}
	judge := tables[0]
	poor := min(judge.Cost(nil), judge.Cost([]learn.Term{{}})) / 2
	var candidates [][]learn.Term
	cover, exact := monotoneCover(ctx, plain)
	if exact {
		candidates = append(candidates, cover)
	}
	if !exact || len(cover) <= fewTerms || judge.Cost(cover) > poor {
		for _, table := range tables {
			candidates = append(candidates, Grow(ctx, table, len(l.Atoms)))
		}
	}
	terms := judge.Choose(candidates)
	if cost := judge.Cost(terms); cost > poor && len(l.Atoms) <= parityAtoms {
		sum, err := parity.Logistic(ctx, lists.First(examples, parityExamples), len(l.Atoms), l.Epsilon)
		if err != nil {
			return nil, err
		}
		if f, parityCost := sum.Shorten(examples, len(l.Atoms)); parityCost < parityMargin*cost {
			return learn.NewRule(f, l.Atoms), nil
		}
	}
	// A rule that is never wrong, and answers often enough, is better left to abstain than made to guess.
	bare := l.unguarded(terms)
	if score := plain.Score(bare); score.Wrong == 0 && float64(score.Abstained) <= l.Epsilon*float64(score.Total()) {
		terms = bare
	}
	return learn.NewRule(l.formula(terms), l.Atoms), ctx.Err()
}
