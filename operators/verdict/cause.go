package verdict

import (
	"encoding/json"
	"slices"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// inquiry is what has come of looking for an incident's cause.
type inquiry struct {
	cause    *schemas.Cause // never changed in place, since what is published shares it
	encoded  []byte         // its JSON
	public   uint64         // the hash of the fields whose values it could name
	looks    int64
	lookedAt time.Time // wall time
	refuted  int64     // the group's, when the last look began
}

func (q *inquiry) code(c *wire.Codec) {
	wire.Text(c, &q.encoded)
	c.Uint64(&q.public)
	c.Ints(&q.looks, &q.refuted)
	c.Time(&q.lookedAt)
	if c.Reading() && len(q.encoded) > 0 {
		c.Require(json.Unmarshal(q.encoded, &q.cause) == nil)
	}
}

func (c *Claim) publicHash() uint64 {
	segments := lists.Map(c.Rule.Segments, func(name spec.Text) string { return name.Value })
	return operators.Hash(slices.Concat(c.Show, segments)...)
}

// dropUnshownCause forgets a cause that was worded for other lists of fields, so that it is looked for again.
func (g *group) dropUnshownCause() {
	if i := g.incident; i != nil && i.inquiry != nil && i.inquiry.public != g.rule.publicHash() {
		i.inquiry = &inquiry{public: g.rule.publicHash(), looks: i.inquiry.looks}
		g.rule.ledger.touch(g)
	}
}

// OpenIncident is one whose cause can be looked for.
type OpenIncident struct {
	schemas.Incident
	Rule     *spec.Rule
	Group    schemas.Group
	Looks    int64
	LookedAt time.Time
	// Changed says that a look may find something new: there is no cause yet, or more records have been refuted.
	Changed bool

	group   *group
	refuted int64
}

// OpenIncidents lists them in no order. It leaves out the overflow group, whose records no look could tell from others.
func (l *Ledger) OpenIncidents() (open []OpenIncident) {
	for _, r := range l.rules {
		for g := range r.troubled {
			if g.incident == nil || r.Watches || g.key == OverflowKey {
				continue
			}
			o := OpenIncident{Incident: *g.incident.published(), Rule: &r.Rule, Group: g.label, Changed: true, group: g, refuted: g.counts.Refuted}
			if q := g.incident.inquiry; q != nil {
				o.Looks, o.LookedAt, o.Changed = q.looks, q.lookedAt, q.cause == nil || g.counts.Refuted > q.refuted
			}
			open = append(open, o)
		}
	}
	return open
}

// Looked takes the result of a look at one of OpenIncidents, unless that has closed meanwhile. It publishes the first
// result, and each later one that names other segments.
func (l *Ledger) Looked(at OpenIncident, cause *schemas.Cause, now time.Time, step *operators.Step) {
	g := at.group
	if g.dropped || g.incident == nil || g.incident.id != at.ID {
		return
	}
	if g.incident.inquiry == nil {
		g.incident.inquiry = &inquiry{public: g.rule.publicHash()}
	}
	q := g.incident.inquiry
	q.looks, q.lookedAt, q.refuted = q.looks+1, now, at.refuted
	l.touch(g)
	if q.cause != nil && (len(cause.Segments) == 0 || sameSegments(cause.Segments, q.cause.Segments)) {
		return
	}
	q.cause, q.encoded = cause, schemas.Marshal(cause)
	event := schemas.CauseEvent(l.monitor, at.Rule.Name.Value, g.label, g.incident.published())
	event.Time = now.UTC()
	step.Publish(event)
}

// sameSegments reports whether two lists read the same, but for their order and their figures.
func sameSegments(a, b []schemas.Segment) bool {
	isNew := func(s schemas.Segment) bool {
		return !slices.ContainsFunc(b, func(old schemas.Segment) bool { return old.Where == s.Where && slices.Equal(old.Withheld, s.Withheld) })
	}
	return len(a) == len(b) && !slices.ContainsFunc(a, isNew)
}
