package verdict

import (
	"pacstream/schemas"
)

// Census sums up each claim, without writing any summary.
func (l *Ledger) Census() []schemas.RuleCensus {
	rules := make([]schemas.RuleCensus, len(l.books))
	for i, b := range l.books {
		rule := schemas.RuleCensus{Name: b.Rule.Name.Value, Target: b.Rule.Validity, Groups: map[schemas.State]int{}}
		var total Counts
		for g := range b.reported() {
			total.add(&g.counts)
			rule.Contradictions += g.now.contradictions
			rule.Groups[g.state]++
			if g.incident != "" {
				rule.OpenIncidents++
			}
			if len(b.By) == 0 {
				rule.Validity = g.current().validity
			}
		}
		if overflow := b.groups.get(OverflowKey); overflow != nil {
			rule.OverflowRecords = overflow.counts.InScope() + overflow.counts.OutOfScope
		}
		rule.Outcomes = total.Outcomes
		rules[i] = rule
	}
	return rules
}

// Firing returns what alerts now, as verdicts with no id or window: each open incident as violated, and each other
// state that is in its rule's alert_on.
func (l *Ledger) Firing() (firing []schemas.Verdict) {
	for _, b := range l.books {
		for g := range b.reported() {
			for _, state := range schemas.WorstFirst {
				inState := state == g.state || state == schemas.Violated && g.incident != ""
				if !inState || !b.Rule.Alerts(state, false) {
					continue
				}
				firing = append(firing, schemas.Verdict{
					Monitor: l.monitor, Rule: b.Rule.Name.Value, Group: g.label, State: state, Reason: g.reason,
					Alert: true, Incident: g.openIncident(), Summary: g.current().summary(), Labels: b.Rule.Labels,
				})
			}
		}
	}
	return firing
}
