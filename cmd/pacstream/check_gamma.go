package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"pacstream/engine/proof/decide"
	"pacstream/schemas"
)

// fixedSample is the classical test of a rule: ε is what its validity leaves, and δ what its confidence leaves.
type fixedSample struct {
	decide.Test
	needed int
}

// complement makes 0.01 of 0.99, without the error that subtracting floats leaves.
func complement(share float64) float64 { return math.Round((1-share)*1e15) / 1e15 }

// fixedSamples returns the test of each rule, by name.
func fixedSamples(rules *schemas.Rules, gamma float64) (map[string]fixedSample, error) {
	tests := map[string]fixedSample{}
	for _, rule := range rules.Rules {
		test := decide.Test{Epsilon: complement(rule.Validity), Gamma: gamma, Delta: complement(rule.Confidence)}
		needed, err := test.Needed()
		if err != nil {
			return nil, fmt.Errorf("--gamma, for the rule %s: %w", rule.Name.Value, err)
		}
		tests[rule.Name.Value] = fixedSample{test, needed}
	}
	return tests, nil
}

// addDecision decides a rule or group on all its records in scope. More than are needed only make the answer
// surer, and the first few of a file are seldom a fair sample.
func addDecision(s *schemas.Standing, tests map[string]fixedSample) {
	test, ok := tests[s.Name]
	if !ok {
		return
	}
	counts := s.Outcomes
	if s.Reason == schemas.Contradicted && s.WithoutKnowledge != nil {
		counts = *s.WithoutKnowledge
	}
	d := &schemas.Decision{
		Answer: schemas.Reject, Epsilon: test.Epsilon, Gamma: test.Gamma, Delta: test.Delta, Needed: int64(test.needed),
		Records: counts.InScope(), Failed: counts.InScope() - counts.Proved, Allowed: int64(test.Allowed(int(counts.InScope()))),
	}
	if d.Records < d.Needed {
		d.Answer = schemas.TooFewRecords
	} else if d.Failed <= d.Allowed && !s.Reason.Broken() {
		d.Answer = schemas.Accept
	}
	s.Decision = d
}

func printDecisions(out io.Writer, status *schemas.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tDECISION\tEPSILON\tGAMMA\tDELTA\tNEEDED\tRECORDS\tNOT PROVED\tALLOWED")
	for s := range status.Standings() {
		d := s.Decision
		if d == nil {
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%v\t%v\t%v\t%s\t%s\t%s\t%s\n", standingName(s), d.Answer, d.Epsilon, d.Gamma, d.Delta,
			humanize.Comma(d.Needed), humanize.Comma(d.Records), humanize.Comma(d.Failed), humanize.Comma(d.Allowed))
	}
	fmt.Fprintln(table)
	printIntake(table, status)
	return table.Flush()
}
