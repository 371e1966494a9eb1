package learn

import "pacstream/schemas"

// Census sums up each entry of the rules file. One that has no hypothesis yet is pending.
func (d *decider) Census() (rules []schemas.RuleCensus) {
	for _, c := range d.states {
		if c.entry == nil {
			continue
		}
		census := c.openLedger().Census()
		if len(census) == 0 {
			census = []schemas.RuleCensus{{Name: c.name, Target: c.entry.Validity, Groups: map[schemas.State]int{schemas.Pending: 1}}}
		}
		rules = append(rules, census...)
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
