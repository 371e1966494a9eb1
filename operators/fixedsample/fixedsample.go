// Package fixedsample accepts or rejects rules by the classical test of PAC semantics, which takes one look at a
// number of records that is fixed beforehand.
package fixedsample

import (
	"fmt"
	"math"

	"pacstream/engine/proof/decide"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Test is that of one rule: ε is what its validity leaves, and δ what its confidence leaves.
type Test struct {
	decide.Test
	Records int // that it needs in scope
}

// Tests holds the test of each rule, by name.
type Tests map[string]Test

// complement makes 0.01 of 0.99, without the error that subtracting floats leaves.
func complement(share float64) float64 { return math.Round((1-share)*1e15) / 1e15 }

// New returns the tests that decide to within gamma.
func New(rules *spec.Rules, gamma float64) (Tests, error) {
	tests := Tests{}
	for _, rule := range rules.Rules {
		test := decide.Test{Epsilon: complement(rule.Validity), Gamma: gamma, Delta: complement(rule.Confidence)}
		needed, err := test.Needed()
		if err != nil {
			return nil, fmt.Errorf("for the rule %s: %w", rule.Name.Value, err)
		}
		tests[rule.Name.Value] = Test{test, needed}
	}
	return tests, nil
}

// Decide decides a rule or group on all its records in scope. More than are needed only make the answer
// surer, and the first few of a file are seldom a fair sample.
func (tests Tests) Decide(s *schemas.Standing) {
	test, ok := tests[s.Name]
	if !ok {
		return
	}
	counts := s.Outcomes
	if s.Reason == schemas.Contradicted && s.WithoutKnowledge != nil {
		counts = *s.WithoutKnowledge
	}
	d := &schemas.Decision{
		Answer: schemas.Reject, Epsilon: test.Epsilon, Gamma: test.Gamma, Delta: test.Delta, Needed: int64(test.Records),
		Records: counts.InScope(), Failed: counts.InScope() - counts.Proved, Allowed: int64(test.Allowed(int(counts.InScope()))),
	}
	if d.Records < d.Needed {
		d.Answer = schemas.TooFewRecords
	} else if d.Failed <= d.Allowed && !s.Reason.Broken() {
		d.Answer = schemas.Accept
	}
	s.Decision = d
}
