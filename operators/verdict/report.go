package verdict

import (
	"iter"
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// conclusion is a state with its grounds: all that a verdict, a report and a summary say.
type conclusion struct {
	group     *group
	state     schemas.State
	reason    schemas.Reason
	validity  *schemas.Validity
	window    schemas.Window
	after     int64 // the monitor's records before the window
	blockedBy []string
	assumes   []string
	causes    map[string]int64 // of the trouble that the reason names
}

func (c conclusion) certifiedAt() time.Time {
	if c.validity == nil {
		return time.Time{}
	}
	return c.window.To
}

// current explains the state that the group is in.
func (g *group) current() conclusion {
	b, basis := g.book, g.basis()
	if g.state == schemas.Violated {
		basis = g.violation
	}
	c := conclusion{group: g, state: g.state, reason: g.reason}
	switch g.reason {
	case schemas.Contradicted:
		c.causes = b.distrust.causes
	case schemas.Undecodable:
		c.causes = b.unreadable.causes
	case schemas.Mistyped:
		c.blockedBy = operators.Ranked(g.mistyping.causes)
	case schemas.UnseenField:
		c.blockedBy = slices.Clone(b.unseen)
	}
	if g.state != schemas.Pending && g.state == states[basis.finding] && !g.reason.Broken() {
		c.validity, c.blockedBy, c.assumes = new(basis.validity), basis.blockedBy, b.assumes(basis)
	} else {
		basis = &certificate{from: g.latest.to, to: g.now} // the records since the last certificate
		basis.to.rejected = b.rejected
	}
	c.window, c.after = basis.window(), basis.from.total
	return c
}

// whole takes one look at all of the group's records.
func (g *group) whole(status *schemas.Status) conclusion {
	b := g.book
	excessive := func(limit *confidence.Threshold, records, troubled int64) bool {
		sample := confidence.Sample{N: float64(records), K: float64(troubled)}
		return troubled > 0 && (b.invariant() || limit.Shows(confidence.Above, sample, b.alpha()))
	}
	distrusted := b.UsesKnowledge && excessive(b.contradictionLimit, status.Records, status.Contradictions)
	unreadable := excessive(b.test.Refuted, status.Records+status.Rejected, status.Rejected)
	mistyped := g.mistyping != nil && excessive(b.test.Refuted, max(g.counts.InScope(), g.mistyping.records), g.mistyping.records)
	counts := g.counts
	if distrusted {
		counts = g.withoutKnowledge
	}
	finding, validity := counts.observed()
	var assumes []string
	if !b.invariant() {
		alpha := b.alpha() / float64(max(b.groups.len(), 1))
		finding, validity = b.test.Look(counts.evidence(), alpha), counts.bounds(alpha)
		if g.assuming != nil && !settles(finding) {
			if cert, ok := g.lookAssuming(alpha, distrusted); ok {
				finding, validity, counts, assumes = cert.finding, cert.validity, cert.to.Counts, b.assumes(&cert)
			}
		}
	}
	c := conclusion{group: g, validity: &validity, window: schemas.Window{Outcomes: counts.Outcomes}, causes: status.BrokenKnowledge, assumes: assumes}
	if c.state, c.reason = b.stateOf(finding, distrusted, unreadable, mistyped); c.reason == schemas.Undecodable {
		c.causes = status.RejectedBy
	}
	if c.reason == schemas.Mistyped {
		c.blockedBy = operators.Ranked(b.ownFields(status.TypeErrors))
	} else if counts.Unknown > 0 && (c.state == schemas.CannotTell || c.state == schemas.Pending) {
		c.blockedBy = g.blockers(make([]int64, len(g.masked)))
	}
	return c
}

// Report adds an entry for each claim and group. The status must already hold the totals of the input.
func (l *Ledger) Report(status *schemas.Status, view operators.View) {
	if status.Dossiers == nil {
		status.Rules = slices.AppendSeq(status.Rules, l.Standings(status, view))
		return
	}
	for _, b := range l.books {
		b.addDossier(status, view)
	}
}

// Standings yields the same entries one by one. It reads the ledger, so it must not be used once that has moved on.
func (l *Ledger) Standings(status *schemas.Status, view operators.View) iter.Seq[schemas.Standing] {
	return func(yield func(schemas.Standing) bool) {
		for _, b := range l.books {
			for g := range fetching(b.listed()) {
				if !yield(g.standing(status, view)) {
					return
				}
			}
		}
	}
}

// listed is the groups of a report, in order.
func (b *book) listed() []*group {
	switch {
	case b.whollySilent():
		return append([]*group{b.overall}, b.ordered()...)
	case b.groups.len() == 0:
		return []*group{b.placeholder()}
	}
	return b.ordered()
}

func (g *group) standing(status *schemas.Status, view operators.View) schemas.Standing {
	b := g.book
	entry := schemas.Standing{
		Name: b.Rule.Name.Value, Group: g.label, Outcomes: g.counts.Outcomes,
		Target: b.Rule.Validity, Confidence: b.Rule.Confidence, Samples: b.shown(g.samples, 0), ProofSystem: b.proofSystem(),
		Reasoned: g.reasoned,
	}
	if b.UsesKnowledge {
		entry.WithoutKnowledge = new(g.withoutKnowledge.Outcomes)
	}
	var c conclusion
	if view == operators.Whole {
		c = g.whole(status)
	} else {
		c = g.current()
		entry.CertifiedAt, entry.Incident = c.certifiedAt(), g.openIncident()
	}
	entry.State, entry.Reason, entry.Validity = c.state, c.reason, c.validity
	entry.Summary, entry.BlockedBy, entry.Assumes = c.summary(), c.blockedBy, c.assumes
	return entry
}
