// Package decide is the classical fixed-sample decision of PAC semantics: the algorithm DecidePAC of Juba, "Implicit
// Learning of Common Sense for Reasoning" (IJCAI 2013).
package decide

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"pacstream/engine/proof"
	"pacstream/engine/proof/search"
)

// A Test decides, wrongly with probability at most Delta, between two cases. It rejects a query that is true less than
// 1-Epsilon-Gamma of the time. It accepts one that has a proof within the bounds from premises that the examples
// witness at least 1-Epsilon+Gamma of the time. Rejection means "not shown", not "false".
type Test struct{ Epsilon, Gamma, Delta float64 }

// Needed returns the number of examples that the test takes, or what is wrong with its parameters.
func (t Test) Needed() (int, error) {
	needed := math.Ceil(-math.Log(t.Delta) / (2 * t.Gamma * t.Gamma))
	switch {
	case !(t.Epsilon >= 0 && t.Epsilon < 1):
		return 0, fmt.Errorf("epsilon must be at least 0 and below 1, not %v", t.Epsilon)
	case !(t.Gamma > 0 && t.Gamma < 1):
		return 0, fmt.Errorf("gamma must be between 0 and 1, not %v", t.Gamma)
	case !(t.Delta > 0 && t.Delta < 1):
		return 0, fmt.Errorf("delta must be between 0 and 1, not %v", t.Delta)
	case needed > math.MaxInt32:
		return 0, fmt.Errorf("gamma %v is too small: it needs %.3g records", t.Gamma, needed)
	}
	return int(needed), nil
}

// Allowed returns how many of the examples may fail if the query is to be accepted.
func (t Test) Allowed(examples int) int {
	const rounding = 1 + 1e-12 // 0.29 × 100 is 29, though just below it in floating point
	return int(t.Epsilon * float64(examples) * rounding)
}

// A Query is a claim to be proved, by refuting its negation together with the background.
type Query struct {
	Background, Negation proof.Formula
	System               proof.System
	Budget               proof.Budget // for each search
}

// A Decision is the result of a Test.
type Decision struct {
	Accepted bool
	Examples int // those read: as many as the test needs
	Allowed  int // the most failures that acceptance allows
	Failed   int // the examples for which the query was not proved
	// OverBudget counts the failures whose search was cut short.
	OverBudget int
	// Contradictions counts the examples that refute the background alone. From them anything would follow, so they
	// fail unless the query is proved without the background.
	Contradictions int
}

// ErrTooFew says that the examples ran out.
var ErrTooFew = errors.New("too few records")

// Run decides the query from the first examples, which must be drawn independently.
func (t Test) Run(q Query, examples iter.Seq[proof.Assignment]) (Decision, error) {
	needed, err := t.Needed()
	if err != nil {
		return Decision{}, err
	}
	j, err := newJudge(q)
	if err != nil {
		return Decision{}, err
	}
	d := Decision{Allowed: t.Allowed(needed)}
	for example := range examples {
		d.count(j.judge(example))
		if d.Examples == needed {
			d.Accepted = d.Failed <= d.Allowed
			return d, nil
		}
	}
	return d, fmt.Errorf("%w: the test needs %d, and there are %d", ErrTooFew, needed, d.Examples)
}

func (d *Decision) count(r result) {
	d.Examples++
	if r.outcome != proof.Refuted {
		d.Failed++
	}
	if r.outcome == proof.OverBudget {
		d.OverBudget++
	}
	if r.contradiction {
		d.Contradictions++
	}
}

type result struct {
	outcome       proof.Outcome
	contradiction bool
}

type judge struct {
	both, background, negation *search.Prover
	results                    *lru.Cache[string, result]
	key                        []byte
}

func newJudge(q Query) (j judge, err error) {
	const cachedRestrictions = 1 << 14
	j.both, err = search.New(slices.Concat(q.Background, q.Negation), q.System, q.Budget)
	if err != nil {
		return j, err
	}
	j.background, err = search.New(q.Background, q.System, q.Budget)
	if err != nil {
		return j, err
	}
	j.negation, err = search.New(q.Negation, q.System, q.Budget)
	if err != nil {
		return j, err
	}
	j.results, err = lru.New[string, result](cachedRestrictions)
	return j, err
}

func (j *judge) judge(example proof.Assignment) result {
	j.key = j.both.AppendKey(j.key[:0], example)
	r, cached := j.results.Get(string(j.key))
	if cached {
		return r
	}
	r.outcome = j.both.Refute(example)
	if r.outcome != proof.NotRefuted && j.background.Refute(example) == proof.Refuted {
		r = result{j.negation.Refute(example), true}
	}
	j.results.Add(string(j.key), r)
	return r
}
