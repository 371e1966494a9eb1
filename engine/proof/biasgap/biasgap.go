// Package biasgap refutes a formula over a distribution with a bias gap: it learns narrow clauses, uses them to shorten
// the formula, and searches for a narrow proof. After Juba, "Restricted Distribution Automatizability in PAC-Semantics"
// (ITCS 2015).
//
// All of it rests on values being hidden at random. If hiding depends on the values, false clauses are learned.
package biasgap

import (
	"fmt"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/decide"
)

// A Result is a decision that rests on learned clauses. It is wrong with at most the sum of the two Deltas.
type Result struct {
	decide.Decision
	Learned []logic.Clause
	// Error bounds how often an accepted query is false: the test's Epsilon and Gamma, and Eta for each learned clause.
	Error float64
}

// Run learns from all but the last examples, and with those, as many as the test needs, decides the query.
// The query's system is resolution or PCR, with a width or degree of up to twice the learner's Width.
func Run(learner Learner, test decide.Test, q decide.Query, examples []proof.Assignment) (Result, error) {
	toLearn, err := learner.Needed()
	if err != nil {
		return Result{}, err
	}
	toTest, err := test.Needed()
	if err != nil {
		return Result{}, err
	}
	split := len(examples) - toTest
	if split < toLearn {
		return Result{}, fmt.Errorf("%w: learning needs %d and the test %d, and there are %d", decide.ErrTooFew, toLearn, toTest, len(examples))
	}
	learned, err := learner.Learn(examples[:split])
	if err != nil {
		return Result{}, err
	}
	var e Eliminator
	e.Add(learned...)
	q.Background = append(e.ShortenAll(q.Background), proof.FromClauses(learned)...)
	q.Negation = e.ShortenAll(q.Negation)
	decision, err := test.Run(q, slices.Values(examples[split:]))
	return Result{decision, learned, min(test.Epsilon+test.Gamma+learner.Eta*float64(len(learned)), 1)}, err
}
