package verdict

import (
	"slices"

	"pacstream/operators"
	"pacstream/schemas"
)

// Totals sums up each claim, without writing any summary.
func (l *Ledger) Totals() (rules []schemas.RuleTotals) {
	for _, r := range l.rules {
		rule := schemas.RuleTotals{Name: r.Rule.Name.Value, Target: r.Rule.Validity, Groups: map[schemas.State]int{}}
		total := r.dropped
		for g := range r.reported {
			total.add(&g.counts)
			rule.Contradictions += g.now.contradictions
			if g.listed(operators.Latest) {
				rule.Groups[g.state]++
			}
			if g.incident != nil {
				rule.OpenIncidents++
			}
			if len(r.By) == 0 {
				rule.Validity = g.current().Validity
			}
		}
		if overflow := r.groups.get(OverflowKey); overflow != nil {
			rule.OverflowRecords = overflow.counts.InScope() + overflow.counts.OutOfScope
		}
		rule.Outcomes = total.Outcomes
		if !r.Watches || len(rule.Groups) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Firing returns what alerts now: each open incident as violated, and each other state that alerts. A verdict has the
// id of the one that was published, where that is known, and the grounds that it has now.
func (l *Ledger) Firing() (firing []schemas.Verdict) {
	for _, r := range l.rules {
		for _, g := range slices.SortedFunc(r.alerting, (*group).compare) {
			v := g.verdict()
			if v.Alert && g.state != schemas.Violated {
				firing = append(firing, v)
			}
			if g.incident == nil || !r.Rule.Alerts(schemas.Violated, g.held) {
				continue
			}
			if g.state != schemas.Violated || g.changed == 0 {
				v.ID = g.incident.id
			}
			v.State, v.Alert = schemas.Violated, true
			firing = append(firing, v)
		}
	}
	return firing
}

func (r *ruleState) alerting(yield func(*group) bool) {
	for g := range r.reported {
		if (g.incident != nil || r.Rule.Alerts(g.state, g.held)) && !yield(g) {
			return
		}
	}
}
