package verdict

import (
	"iter"
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

// conclusion is a state with its grounds: all that a verdict, a report and a summary say.
type conclusion struct {
	wording.Grounds
	group *group
	after int64 // the monitor's records before the window
}

func (c *conclusion) certifiedAt() time.Time {
	if c.Validity == nil {
		return time.Time{}
	}
	return c.Window.To
}

// Sentence adds what only a summary needs.
func (c *conclusion) Sentence() string {
	g, r := c.group, c.group.rule
	c.Rule, c.Graded, c.AcrossRecords, c.Overall, c.OffByRounding = &r.Rule, r.Graded, r.AcrossRecords, g == r.overall, r.offByRounding
	if g.key == OverflowKey {
		c.Overflow = true
	} else {
		c.By = r.By
		for _, value := range g.key.values(r.By) {
			c.Values = append(c.Values, value.published())
		}
	}
	if c.Reason == schemas.Mistyped {
		c.Types = map[string]string{}
		for i, name := range r.Types {
			c.Types[r.Fields[i]] = name
		}
	}
	if r.Observed != nil {
		c.Observed = r.Observed(g.key, c.State, c.Reason)
	}
	if len(g.samples) > 0 && g.samples[0].tick > c.after {
		c.Example = &g.samples[0].Position
	}
	return c.Grounds.Sentence()
}

// conclude starts a conclusion with the causes of its reason.
func (g *group) conclude(state schemas.State, reason schemas.Reason, view operators.View) conclusion {
	c := conclusion{Grounds: wording.Grounds{State: state, Reason: reason}, group: g}
	c.Causes, _ = g.rule.standing(g.guardFor(reason), evidenceLimit, view)
	switch reason {
	case schemas.Contradicted:
		c.Causes, _ = g.rule.distrust(view)
	case schemas.Mistyped, schemas.VanishedField:
		c.BlockedBy = operators.Ranked(c.Causes)
	case schemas.UnseenField:
		c.BlockedBy = slices.Clone(g.rule.unseen)
		if missing := g.rule.missing(); len(missing) > 0 {
			c.BlockedBy = slices.Clone(missing)
		}
	}
	return c
}

// current explains the state that the group is in.
func (g *group) current() conclusion {
	r, basis := g.rule, g.basis()
	// A group with no records keeps its state though `hold` passes or is edited, so its basis may now be another.
	switch {
	case g.state == schemas.Violated:
		basis = g.violation
	case g.state == states[basis.finding] || g.reason.Broken():
	case g.state == states[g.latest.finding]:
		basis = g.latest
	case g.state == schemas.CannotTell && g.doubt != nil:
		basis = g.doubt
	}
	c := g.conclude(g.state, g.reason, operators.Latest)
	if g.state != schemas.Pending && g.state == states[basis.finding] && !g.reason.Broken() {
		c.Validity, c.BlockedBy, c.Assumes = new(basis.validity), basis.blockedBy, r.assumes(basis)
	} else if g.reason != schemas.Recovering {
		basis = &certificate{from: g.latest.to, to: g.now} // the records since the last certificate
		basis.to.rejected = r.rejected
	}
	c.Window, c.after = basis.window(), basis.from.total
	c.Failures = basis.to.Failures() - basis.from.Failures()
	if g.state == schemas.Violated && g.incident != nil && g.incident.first != nil && basis.way == plainly {
		c.Incident = new((&certificate{from: *g.incident.first, to: basis.to}).window())
		c.Failures, c.Latest = basis.to.Failures()-g.incident.first.Failures(), basis.lastPeriod
	}
	return c
}

// whole takes one look at all of the group's records.
func (g *group) whole() conclusion {
	r := g.rule
	_, distrusted := r.distrust(operators.Whole)
	cert := certificate{to: mark{Counts: g.counts}}
	if distrusted {
		cert.to.Counts = g.withoutKnowledge
	}
	g.doubted.amend(&cert.to.Counts, distrusted)
	if g.key == OverflowKey {
		cert.to.add(&r.dropped)
	}
	cert.finding, cert.validity = cert.to.observed()
	if !r.invariant() {
		cert.to.MayFail, cert.to.rejected = cert.to.MayFail+r.rejected, r.rejected
		alpha := g.wholeAlpha()
		cert.finding, cert.validity = r.test.Look(cert.to.evidence(), alpha), cert.to.bounds(alpha)
		if g.assuming != nil && !settles(cert.finding) {
			if assumed, ok := g.lookAssuming(alpha, distrusted); ok {
				cert = assumed
			}
		}
	}
	state, reason := r.stateOf(&cert, g.guarded(operators.Whole), distrusted)
	if r.AcrossRecords && state == schemas.Holds && r.awaitsField(cert.finding) { // Other such fields stop the reading.
		state, reason = schemas.CannotTell, schemas.UnseenField
	}
	c := g.conclude(state, reason, operators.Whole)
	c.Validity, c.Window, c.Assumes, c.Failures = &cert.validity, schemas.Window{Outcomes: cert.to.Outcomes}, r.assumes(&cert), cert.to.Failures()
	if c.BlockedBy == nil && cert.to.Unknown > 0 && (state == schemas.CannotTell || state == schemas.Pending) {
		c.BlockedBy = g.blockers(make([]int64, len(g.masked)))
	}
	return c
}

// wholeAlpha divides the level among every group that there has been. Those taken from the overflow count as one.
func (g *group) wholeAlpha() float64 {
	r := g.rule
	groups := max(r.opened, 1)
	if r.unplaced > 0 {
		groups++
	}
	if r.groups.get(OverflowKey) != nil || r.dropped != (Counts{}) {
		groups++
	}
	if g.number < 0 {
		return r.alpha() / float64(groups) * confidence.Weight(-g.number-1)
	}
	return r.alpha() / float64(groups)
}

// Report adds an entry for each claim and group.
func (l *Ledger) Report(status *operators.Report, view operators.View) {
	if status.Details == nil {
		status.Rules = slices.AppendSeq(status.Rules, l.Standings(view))
		return
	}
	for _, r := range l.rules {
		r.addDetails(status, view)
	}
}

// Standings yields the same entries one by one. It reads the ledger, so it must not be used once that has moved on.
func (l *Ledger) Standings(view operators.View) iter.Seq[schemas.Standing] {
	return func(yield func(schemas.Standing) bool) {
		for _, r := range l.rules {
			for g := range fetching(r.listed(view)) {
				if !yield(g.standing(view)) {
					return
				}
			}
		}
	}
}

// listed is the groups of a report, in order.
func (r *ruleState) listed(view operators.View) []*group {
	var listed []*group
	if r.whollySilent() {
		listed = append(listed, r.overall)
	}
	for _, g := range r.ordered() {
		if g.listed(view) {
			listed = append(listed, g)
		}
	}
	if view == operators.Whole && r.dropped != (Counts{}) && r.groups.get(OverflowKey) == nil {
		listed = append(listed, r.placeholder(OverflowKey))
	}
	if len(listed) == 0 && !r.Watches {
		listed = append(listed, r.placeholder(""))
	}
	return listed
}

func (g *group) listed(view operators.View) bool {
	switch {
	case view == operators.Whole:
		return !g.rule.Watches || g.whole().State == schemas.Violated
	case g.rule.Watches:
		return g.incident != nil
	}
	return g.state != schemas.Retired
}

// placeholder stands for a group that has no records of its own.
func (r *ruleState) placeholder(key Key) *group {
	g := newGroup()
	g.rule, g.key, g.label, g.reason, g.masked = r, key, key.Group(r.By), schemas.LittleEvidence, make([]int64, 2*len(r.Fields))
	return g
}

func (g *group) standing(view operators.View) schemas.Standing {
	r := g.rule
	entry := schemas.Standing{
		Name: r.Rule.Name.Value, Group: g.label, Outcomes: g.counts.Outcomes,
		Target: r.Rule.Validity, Confidence: r.Rule.Confidence, Samples: r.shown(g.samples, 0), ProofSystem: r.proofSystem(),
		Reasoned: g.reasoned,
	}
	if r.Rule.OfPeriods() {
		entry.Per = wording.Duration(r.Rule.Per)
	}
	if r.UsesKnowledge {
		entry.WithoutKnowledge = new(g.withoutKnowledge.Outcomes)
	}
	var c conclusion
	if view == operators.Whole {
		c = g.whole()
		if g.key == OverflowKey {
			entry.Outcomes = g.counts.Plus(r.dropped).Outcomes
		}
		for i := range entry.Samples {
			entry.Samples[i].Time = time.Time{} // Whether a finite input is cut into ticks changes nothing in its report.
		}
	} else {
		c = g.current()
		entry.CertifiedAt, entry.Incident, entry.Window, entry.Recent = c.certifiedAt(), g.incident.published(), new(c.Window), g.recent()
	}
	entry.State, entry.Reason, entry.Validity = c.State, c.Reason, c.Validity
	entry.Summary, entry.BlockedBy, entry.Assumes = c.Sentence(), c.BlockedBy, c.Assumes
	return entry
}

// recent returns the group's latest `over`, or nil before any record has been judged.
func (g *group) recent() *schemas.Recent {
	if g.weighing == nil {
		return nil
	}
	from, ok := g.watch.Recent.Start()
	if !ok {
		return nil
	}
	counts := g.now.minus(from.Counts)
	recent := &schemas.Recent{Window: (&certificate{from: from, to: g.now}).window(), Validity: counts.bounds(g.rule.alpha())}
	if g.rule.invariant() {
		_, recent.Validity = counts.observed()
	}
	return recent
}

func (r *ruleState) overflowed() schemas.Event {
	return schemas.Event{
		Type: "groups_overflowed", Version: schemas.Version, Time: r.time, Monitor: r.ledger.monitor, Rule: r.Rule.Name.Value,
		Summary: wording.Overflowed(&r.Rule, MaxValueBytes),
	}
}
