package monitor

import (
	"time"

	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// incidents is the part of a verdict.Ledger that keeps causes.
type incidents interface {
	OpenIncidents() []verdict.OpenIncident
	Looked(verdict.OpenIncident, *schemas.Cause, time.Time, *operators.Step)
}

func (d *Decider) ofRules() incidents {
	return d.deciders[d.monitor.index(d.monitor.Validity.Traits().Name)].Claims.(incidents)
}

// OpenIncidents lists those of `rules` whose cause can be looked for.
func (d *Decider) OpenIncidents() []verdict.OpenIncident { return d.ofRules().OpenIncidents() }

// Looked takes the result of a look for the cause of one of them.
func (d *Decider) Looked(at verdict.OpenIncident, cause *schemas.Cause, now time.Time) {
	d.ofRules().Looked(at, cause, now, &d.step)
}
