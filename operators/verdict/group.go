package verdict

import (
	"slices"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// group is the state of one group of a claim. A claim without `by` has one.
// There may be millions, so it holds only what each of them needs, and points to the rest.
type group struct {
	rule  *ruleState
	key   Key
	label schemas.Group // the key as it is published

	state, previous schemas.State
	reason          schemas.Reason
	changed         instant   // the time of the last verdict
	incident        *incident // nil unless one is open

	masked  []int64 // for each field: now, and then for each field again at the last certificate
	samples []Sample

	*weighing              // nil until the group has a period to judge
	latest    *certificate // lapsed when its finding is Undecided
	violation *certificate // the last one, which is shown for `hold`
	// doubt is the last cannot_tell of a group that has held, which is shown for `hold` too, so that its alert does not
	// flap. Of an invariant, it is the last tick that would be unknown without knowledge.
	doubt    *certificate
	assuming *assuming // of an independent claim
	doubted  *doubted  // nil until a record is less as evidence than it counts as
	mistyped *guard    // nil until a record needs a value of the wrong type

	now                      mark
	counts, withoutKnowledge Counts
	reasoned, sequence       int64
	heard                    instant // wall time of the last record in scope
	number                   int64   // gives its share of the claim's chance of error
	presence                 presence

	held, silent, waiting  bool
	dropped, succeeded     bool // it has lost its place; an edited rule takes over its incident
	unstored, unpublicised bool
}

// weighing is the evidence that is not yet a certificate. It just fits in 512 bytes, beyond which Go's objects cost more.
type weighing struct {
	watch confidence.Watch[mark]
	from  mark // the start of the period that is not yet judged, if waiting
}

func newGroup() *group {
	return &group{state: schemas.Pending, previous: schemas.Pending, latest: noCertificate, violation: noCertificate}
}

func (g *group) storeKey() string { return g.rule.groupsPrefix + string(g.label) }

func (g *group) level() confidence.Level { return confidence.NewLevel(g.rule.alpha() * g.share()) }

// addTotals counts an observation without making it evidence.
func (g *group) addTotals(o *Observation) {
	r := g.rule
	g.counts.add(&o.Counts)
	g.reasoned += o.Reasoned
	if r.UsesKnowledge {
		g.withoutKnowledge.add(&o.WithoutKnowledge)
	}
	for i, n := range o.Masked[:min(len(o.Masked), len(r.Fields))] {
		if n != 0 {
			g.masked[i] += n
		}
	}
	g.attend()
	r.ledger.touch(g)
}

// add counts an observation into the period that is open.
func (g *group) add(o *Observation, tick *moment) {
	r, opens := g.rule, !g.waiting && tick.judged
	if g.now.total == 0 {
		g.now.rejected = r.rejected - tick.Rejected
	}
	if opens {
		if g.weighing == nil {
			g.weighing = &weighing{}
		}
		g.from, g.waiting = g.now, true
		g.from.total, g.from.time = tick.Total-max(tick.Records, 1), tick.from
		r.waiting = append(r.waiting, g)
	}
	weighed := r.weighed(o)
	g.now.add(weighed)
	g.now.contradictions, g.now.total, g.now.time = g.now.contradictions+o.Contradictions, tick.Total, tick.to
	g.addTotals(o)
	if o.Doubts != (Doubts{}) {
		g.noteDoubts(o)
	}
	if r.invariant() && o.WithoutKnowledge.Unknown > 0 {
		_, shares := o.WithoutKnowledge.observed()
		g.doubt = &certificate{
			finding: confidence.CannotTell, validity: shares, blockedBy: r.Fields, elapsed: r.elapsed,
			from: mark{total: tick.Total - tick.Records, time: tick.from}, to: mark{Counts: o.WithoutKnowledge, total: tick.Total, time: tick.to},
		}
	}
	if g.assuming != nil {
		g.addAssumed(o, opens)
	}
	if len(o.Samples) > 0 {
		for i := range o.Samples {
			o.Samples[i].tick, o.Samples[i].time = tick.Total, tick.from
		}
		slices.SortFunc(o.Samples, func(a, b Sample) int { return b.Position.Compare(a.Position) })
		g.samples = Latest(g.samples, o.Samples...)
	}
	if weighed.InScope() > 0 {
		g.heard, g.silent = tick.counted, false
		g.chargeRejected()
	}
}

// judge weighs the open period.
func (g *group) judge() {
	r := g.rule
	g.waiting = false
	if g.assuming != nil {
		g.judgeAssuming()
	} else {
		g.judgePlainly()
	}
	if g.held && g.latest.finding == confidence.CannotTell && !r.invariant() {
		g.doubt = new(*g.latest)
	}
	if g.incident != nil {
		g.followIncident()
	}
}

func (g *group) judgePlainly() {
	r := g.rule
	if g.now.InScope() == g.from.InScope() {
		return
	}
	if r.invariant() {
		g.watch.Recent.Follow(g.from, r.period(r.Rule.Over))
		finding, shares := g.now.minus(g.from.Counts).observed()
		if finding != confidence.Holds || g.latest.finding != confidence.CannotTell || !r.holding(g.latest.elapsed) {
			g.certify(finding, g.from, shares)
		}
		return
	}
	if issued, ok := g.watch.ObserveOver(r.period(r.Rule.Over), r.test, g.level(), g.from, g.now); ok {
		g.certify(g.watch.Finding, issued.From, g.now.minus(issued.From.Counts).bounds(issued.Alpha))
	}
	if g.watch.Finding == confidence.Undecided {
		g.latest.lapse()
	}
}

func (g *group) certify(finding confidence.Finding, from mark, validity schemas.Validity) {
	keep(&g.latest, &certificate{finding: finding, from: from, to: g.now, validity: validity, elapsed: g.rule.elapsed})
	now, before := g.masked[:len(g.masked)/2], g.masked[len(g.masked)/2:]
	switch finding {
	case confidence.Violated:
		g.latest.lastPeriod = g.now.minus(g.from.Counts).Outcomes
		keep(&g.violation, g.latest)
	case confidence.CannotTell:
		g.latest.blockedBy = g.blockers(before)
	}
	copy(before, now)
}

// blockers ranks the fields by the unknown records in which they were masked, beyond the given earlier counts.
func (g *group) blockers(earlier []int64) []string {
	var masked map[string]int64
	for i, field := range g.rule.Fields {
		operators.AddCount(&masked, field, g.masked[i]-earlier[i])
	}
	if masked == nil { // Only the knowledge settled them, and it is distrusted.
		return slices.Clone(g.rule.Fields)
	}
	return operators.Ranked(masked)
}

// forget drops the evidence, when it was gathered on other terms than those that hold now.
// An invariant forgets no record of its last `hold`, but doubts those that only distrusted knowledge proved.
func (g *group) forget() {
	r := g.rule
	r.ledger.touch(g)
	if r.invariant() {
		if r.distrusted && g.doubt != nil && r.holding(g.doubt.elapsed) {
			keep(&g.latest, g.doubt)
		}
		return
	}
	g.latest.lapse()
	if g.weighing != nil {
		g.watch.Reset()
		g.from = g.now
	}
	if g.assuming != nil {
		g.assuming.ways[plainly].latest.finding = confidence.Undecided
		g.dropLearned()
	}
}

// basis is the certificate that the group's state rests on.
func (g *group) basis() *certificate {
	if g.violation.finding == confidence.Violated && g.rule.holding(g.violation.elapsed) {
		return g.violation
	}
	if g.doubt != nil && !g.rule.invariant() && g.latest.finding != confidence.Violated && g.rule.holding(g.doubt.elapsed) {
		return g.doubt
	}
	return g.latest
}
