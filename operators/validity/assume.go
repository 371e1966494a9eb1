package validity

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/learnedclauses"
	"pacstream/operators/verdict"
	"pacstream/schemas/spec"
)

// Under `masking: independent` a rule's counters end with its outcomes on complete records, its outcomes with learned
// clauses, and the sum over records of the version of those. No counter is ahead of the decider, so that sum is the
// records times the decider's version only if all were judged with it. Both wrap around alike, so it would take
// a shortfall of just 2^32 to pass unseen.
const (
	completeCounters = iota * outcomeCounters
	learnedCounters
	versionCounter
	assumedCounters = versionCounter + 1
)

// assume says what independent masking does for the rule.
func (o *Operator) assume(r *rule) {
	rules := o.background.Rules
	if rules.Masking != spec.Independent || r.Claim.Rule.Validity == 1 {
		return
	}
	// Masks may depend on one another, so complete records are no fair sample for a rule that asks about masks.
	r.sampleIsFair = !slices.ContainsFunc(r.Conditions(), (*lang.Expr).DependsOnMasks)
	r.served = o.isTaught(r) && !learnedclauses.Scoped(r.Claim.Rule)
	r.Independent = r.sampleIsFair || r.served
	// A learned clause may link the rule to any line of knowledge.
	r.UsesKnowledge = r.UsesKnowledge || r.served && len(o.lines) > 0
}

// isTaught reports whether the rule is judged with learned clauses. They were measured on no delete.
func (o *Operator) isTaught(r *rule) bool {
	settings := r.Claim.Rule
	return learnedclauses.Serves(o.background.Rules, settings, r.Conditions()) && (!learnedclauses.Scoped(settings) || !r.asksAboutRemovals())
}

// assumer is the part of a counter that only independent masking needs.
type assumer struct {
	*taught
	judges  []*reason.Judge // by program
	scratch reason.Outcome
}

func (o *Operator) newAssumer(schema *column.Schema, plans operators.Plans) (*assumer, error) {
	if !o.independent() {
		return nil, nil
	}
	knowledge, err := learnedclauses.Read(plans)
	if err != nil {
		return nil, fmt.Errorf("the learned clauses: %w", err)
	}
	scratch := atom.Bitmaps(3)
	a := &assumer{taught: o.teach(&knowledge), scratch: reason.Outcome{CanPass: scratch[0], CanFail: scratch[1], CanSkip: scratch[2]}}
	a.judges = lists.Map(a.programs, func(program *reason.Program) *reason.Judge { return program.NewJudge(schema) })
	return a, nil
}

func (o *Operator) independent() bool { return o.background.Rules.Masking == spec.Independent }

func (a *assumer) judge(b *column.Batch) {
	for _, judge := range a.judges {
		judge.Judge(b)
	}
}

func (c *counter) countAssumed(i, from int) {
	a, plain, words := c.assumer, c.judge.Outcome(i), (c.batch.Len+63)/64
	out := a.scratch
	if c.rules[i].sampleIsFair {
		for w := range words {
			complete := ^uint64(0)
			for _, index := range c.columns[i].masks {
				complete &= c.batch.Columns[index].Observed[w]
			}
			out.CanPass[w], out.CanFail[w], out.CanSkip[w] = plain.CanPass[w]&complete, plain.CanFail[w]&complete, plain.CanSkip[w]&complete
		}
		c.countOutcomes(from+completeCounters, out)
	}
	place, ok := a.places[i]
	if !ok {
		return
	}
	judge := a.judges[place.program]
	with, contradictions := judge.Outcome(place.rule), judge.Contradictions()
	for w := range words {
		// A record that contradicts the learned clauses is judged without them.
		pass, fail, skip := plain.CanPass[w], plain.CanFail[w], plain.CanSkip[w]
		helped := (fail&(pass|skip) | pass&skip) &^ contradictions[w]
		out.CanPass[w], out.CanFail[w], out.CanSkip[w] = pass&(with.CanPass[w]|^helped), fail&(with.CanFail[w]|^helped), skip&(with.CanSkip[w]|^helped)
	}
	c.countOutcomes(from+learnedCounters, out)
	for _, p := range c.parts {
		for group := range p.table.groups {
			row := p.table.row(group)
			row[from+versionCounter] = row[recordsCounter] * int32(a.version)
		}
	}
}

func readAssumed(records int32, plain verdict.Counts, counters []int32, version int64) *verdict.Assumed {
	a := &verdict.Assumed{Complete: readCounts(records, counters[completeCounters:])}
	a.Complete.Unknown, a.Complete.OutOfScope = a.Complete.Unknown+a.Complete.OutOfScope-plain.OutOfScope, plain.OutOfScope
	if version > 0 && counters[versionCounter] == records*int32(version) {
		a.Learned = new(readCounts(records, counters[learnedCounters:]))
	}
	return a
}

// followLearned rests each rule on the learned clauses that the plan now has for it.
func (d *decider) followLearned(step *operators.Step) {
	plan := step.Plans[learnedclauses.PlanName]
	if !d.operator.independent() || bytes.Equal(plan, d.plan) {
		return
	}
	knowledge, _ := learnedclauses.Read(step.Plans) // Counters report a plan that cannot be read.
	d.plan, d.version = plan, knowledge.Version
	for _, r := range d.operator.rules {
		premises := verdict.Premises{Version: knowledge.Version}
		if set := knowledge.For(learnedclauses.Target(r.Claim.Rule)); r.Independent && d.operator.isTaught(&r) {
			premises.Rules, premises.Charge = set.Rules, set.Charge
		}
		d.Rest(r.claim, premises, step)
	}
}

// Advance lets verdicts fall back as soon as a clause is dropped, even if no more records come.
func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	d.followLearned(step)
	d.Ledger.Advance(horizon, step)
}

// End does the same for a clause that the last records broke.
func (d *decider) End(step *operators.Step) {
	d.followLearned(step)
	d.Ledger.End(step)
}
