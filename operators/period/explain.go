package period

import (
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Judged is one group's period, or several in a row that are all alike.
type Judged struct {
	rule     *rule
	From, To time.Time
	Periods  int64
	Key      verdict.Key
	findings findings
}

func (o *Operator) index(name string) int {
	return slices.IndexFunc(o.rules, func(r *rule) bool { return r.Rule.Name.Value == name })
}

// Has reports whether the named rule is about periods.
func (o *Operator) Has(name string) bool { return o.index(name) >= 0 }

// Explaining returns an operator for one rule that it Has, which shows each period that it judges.
func (o *Operator) Explaining(name string, visit func(Judged)) *Operator {
	i, only := o.index(name), *o
	only.rules, only.observe = o.rules[i:i+1], visit
	return &only
}

// Subject describes the rule that is being explained.
func (o *Operator) Subject() schemas.Subject {
	r := o.rules[0]
	s := schemas.Subject{Rule: r.Rule.Name.Value, Expect: r.written.Expect.String(), ProofSystem: schemas.Exact}
	if r.written.When != nil {
		s.When = r.written.When.String()
	}
	return s
}

// GroupColumns adds that rule's `by` to a schema.
func (o *Operator) GroupColumns(schema *column.Schema) []int {
	return o.background.TextColumns(schema, o.rules[0].by)
}

// Settled reports whether the period is proved or out of scope, and needs no knowledge for that.
func (j Judged) Settled() bool {
	counts := j.findings[bare].counts
	return counts.Refuted+counts.Unknown == 0
}

// Explanation says what the period counts as, and why.
func (j Judged) Explanation() schemas.JudgedPeriod {
	outcome := func(f *finding) string {
		for name, n := range f.counts.ByName() {
			if n > 0 {
				return name
			}
		}
		return ""
	}
	f := j.findings[informed]
	p := schemas.JudgedPeriod{From: j.From, To: j.To, Periods: j.Periods, Group: j.Key.Group(j.rule.By), Outcome: outcome(f), Observed: f.observed()}
	if without := outcome(j.findings[bare]); without != p.Outcome {
		p.WithoutKnowledge = without
	}
	return p
}
