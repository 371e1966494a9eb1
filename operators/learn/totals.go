package learn

import "pacstream/schemas"

// Totals sums up each entry of the rules file. One that has no hypothesis yet is pending.
func (d *decider) Totals() (rules []schemas.RuleTotals) {
	for _, c := range d.states {
		if c.entry == nil {
			continue
		}
		totals := c.openLedger().Totals()
		if len(totals) == 0 {
			totals = []schemas.RuleTotals{{Name: c.name, Target: c.entry.Validity, Groups: map[schemas.State]int{schemas.Pending: 1}}}
		}
		rules = append(rules, totals...)
	}
	return rules
}

// Firing returns the hypotheses that alert now.
func (d *decider) Firing() (firing []schemas.Verdict) {
	for _, c := range d.states {
		firing = append(firing, c.openLedger().Firing()...)
	}
	return firing
}
