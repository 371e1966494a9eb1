package alert

import (
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// told is what fires for one rule and group, as a webhook knows it once it has taken all that is queued.
type told uint8

const (
	incidentFires told = 1 << iota
	stateFires         // cannot_tell or no_data
	undelivered        // the verdict that said so is not queued, and never arrived
)

func firesFor(v *schemas.Verdict) told {
	if v.State == schemas.Violated {
		return incidentFires
	}
	return stateFires
}

func incidentIsOpen(v *schemas.Verdict) bool { return v.Incident != nil && v.Incident.Open }

// groupState is what a webhook keeps for one rule and group.
type groupState struct {
	key      string // that of its verdicts
	told     told
	incident string // the id of the one that fires; empty in the original format
	cause    string // the id of the last cause that was queued
	queue    []*message
	attempts attempts // to deliver the first in the queue
}

func (g *groupState) code(c *wire.Codec) {
	wire.Int(c, &g.told)
	if c.Since(wire.Guarded) {
		wire.Text(c, &g.incident)
		wire.Text(c, &g.cause)
	}
}

// apply takes the next verdict, and reports whether the webhook must get it.
func (g *groupState) apply(v *schemas.Verdict) bool {
	before := g.told
	g.told &^= stateFires
	if g.told&incidentFires == 0 || !incidentIsOpen(v) {
		g.told, g.incident = 0, ""
	}
	switch {
	case !v.Alert:
		return before != 0 && g.told == 0
	case v.State != schemas.Violated:
		g.told = g.told&^undelivered | stateFires
		return true
	}
	// An incident pages once, however often its rule is edited, falls silent or is found violated anew.
	repeat := before == incidentFires && g.hasIncidentOf(v) && !g.attempts.refused()
	g.told = incidentFires
	if v.Incident != nil {
		g.incident = v.Incident.ID
	}
	return !repeat
}

func (g *groupState) hasIncidentOf(v *schemas.Verdict) bool {
	return v.Incident != nil && (g.incident == "" || g.incident == v.Incident.ID)
}

// lacks reports whether the webhook has still to be told of an alert that fires.
func (g *groupState) lacks(v *schemas.Verdict) bool {
	return g.told&undelivered != 0 || g.told&firesFor(v) == 0 || v.State == schemas.Violated && !g.hasIncidentOf(v)
}
