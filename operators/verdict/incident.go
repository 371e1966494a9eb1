package verdict

import (
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/schemas"
)

// incident is open from a violation until the group calmly holds, or is gone. It outlives an edit of its rule.
type incident struct {
	id    string
	since instant
	// first starts the first window in which the present version of the rule was violated, if it has been.
	first      *mark
	violatedAt time.Duration

	afterwards confidence.Trail[mark] // the last `hold`, as far back as the last violation
	holdsSince time.Duration

	inquiry *inquiry // nil until its cause has been looked for
}

// A rule that only just holds must do so for this many times its `hold`.
const slowClosing = 12

func (i *incident) code(c *wire.Codec, now *mark) {
	near := func(c *wire.Codec, m *mark) { m.codeNear(c, now) }
	wire.Text(c, &i.id)
	wire.Int(c, &i.since)
	wire.Optional(c, &i.first, func(m *mark, c *wire.Codec) { near(c, m) })
	wire.Int(c, &i.violatedAt)
	i.afterwards.Code(c, near)
	wire.Int(c, &i.holdsSince)
	wire.Optional(c, &i.inquiry, (*inquiry).code)
}

func (i *incident) published() *schemas.Incident {
	if i == nil {
		return nil
	}
	published := &schemas.Incident{ID: i.id, Open: true, Since: i.since.time()}
	if i.inquiry != nil {
		published.Cause = i.inquiry.cause
	}
	return published
}

// openIncident starts one at the group's violation.
func (g *group) openIncident(id string) {
	v := g.violation
	g.incident = &incident{id: id, since: v.from.time, first: new(v.from), violatedAt: v.elapsed, holdsSince: v.elapsed}
}

// followIncident comes after a period is judged.
func (g *group) followIncident() {
	r, i := g.rule, g.incident
	if g.latest.finding != confidence.Holds {
		i.holdsSince = r.elapsed
	}
	if g.violation.finding != confidence.Violated || g.violation.elapsed != r.elapsed {
		i.afterwards.Follow(g.from, r.period(r.Rule.Hold))
		return
	}
	i.violatedAt, i.afterwards = r.elapsed, confidence.Trail[mark]{}
	if i.first == nil {
		i.first = new(g.violation.from)
	}
}

// calm reports whether a group that holds may close its incident. One that hovers about its target would otherwise
// open a new one at every swing.
func (g *group) calm() bool {
	r, i := g.rule, g.incident
	switch {
	case r.holding(i.violatedAt):
		return false
	case r.time.IsZero() || r.invariant() || r.elapsed-i.holdsSince >= slowClosing*r.Rule.Hold:
		return true
	}
	from, ok := i.afterwards.Start()
	lately := g.now.Since(from)
	failing := lately.Unproved
	if g.latest.way != plainly { // which does not count unknown records against the rule
		failing = lately.Refuted
	}
	return ok && failing.K < failing.N*(1-r.Rule.Validity)/2
}

// closeIncident also keeps later windows from reaching back into it.
func (g *group) closeIncident() {
	g.incident = nil
	if g.weighing != nil {
		g.watch.Restart()
	}
}
