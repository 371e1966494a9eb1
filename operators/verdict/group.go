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
	book  *book
	key   Key
	label schemas.Group // the key as it is published

	state    schemas.State
	reason   schemas.Reason
	incident string // the id of the open one

	masked  []int64 // for each field: now, and then for each field again at the last certificate
	samples []Sample

	*weighing              // nil until the group has a period to judge
	latest    *certificate // lapsed when its finding is Undecided
	violation *certificate // the last one, which is shown for `hold`
	doubt     *certificate // of an invariant: the last tick that would be unknown without knowledge
	assuming  *assuming    // of an independent claim
	mistyping *mistyping

	now                      mark
	counts, withoutKnowledge Counts
	reasoned, sequence       int64
	heard                    instant // wall time of the last record in scope
	number                   int32   // its share of the claim's error budget

	silent, waiting        bool
	unstored, unpublicised bool
}

// weighing is the evidence that is not yet a certificate. No report reads it.
type weighing struct {
	watch confidence.Watch[mark]
	from  mark // the start of the period that is not yet judged, if waiting
	level confidence.Level
}

func newGroup() *group {
	return &group{state: schemas.Pending, latest: noCertificate, violation: noCertificate}
}

func (g *group) storeKey() string { return g.book.groupsPrefix + string(g.label) }

// prepare readies the group to be judged.
func (g *group) prepare() {
	if g.weighing == nil {
		g.weighing = &weighing{}
	}
	share := 1.
	if len(g.book.By) > 0 {
		share = confidence.Weight(int64(g.number))
	}
	g.level = confidence.NewLevel(g.book.alpha() * share)
}

// moment is a tick, with its times as groups keep them.
type moment struct {
	*operators.Tick
	from, to, counted instant
	judged            bool
}

// add counts an observation into the period that is open.
func (g *group) add(o *Observation, tick *moment) {
	b, opens := g.book, !g.waiting && tick.judged
	if opens {
		if g.weighing == nil {
			g.prepare()
		}
		g.from, g.waiting = g.now, true
		g.from.rejected, g.from.total, g.from.time = b.rejected-tick.Rejected, tick.Total-tick.Records, tick.from
		b.waiting = append(b.waiting, g)
	}
	weighed := b.weighed(o)
	g.now.add(weighed)
	g.now.contradictions, g.now.rejected, g.now.total, g.now.time = g.now.contradictions+o.Contradictions, b.rejected, tick.Total, tick.to
	g.counts.add(&o.Counts)
	if g.reasoned += o.Reasoned; b.UsesKnowledge {
		g.withoutKnowledge.add(&o.WithoutKnowledge)
	}
	if b.invariant() && o.WithoutKnowledge.Unknown > 0 {
		_, shares := o.WithoutKnowledge.observed()
		g.doubt = &certificate{
			finding: confidence.CannotTell, validity: shares, blockedBy: b.Fields, elapsed: b.elapsed,
			from: mark{total: tick.Total - tick.Records, time: tick.from}, to: mark{Counts: o.WithoutKnowledge, total: tick.Total, time: tick.to},
		}
	}
	if g.assuming != nil {
		g.addAssumed(o, opens)
	}
	for i, n := range o.Masked[:min(len(o.Masked), len(b.Fields))] {
		if n != 0 {
			g.masked[i] += n
		}
	}
	if len(o.Samples) > 0 {
		for i := range o.Samples {
			o.Samples[i].tick = tick.Total
		}
		slices.SortFunc(o.Samples, func(a, b Sample) int { return b.Position.Compare(a.Position) })
		g.samples = Latest(g.samples, o.Samples...)
	}
	if weighed.InScope() > 0 {
		g.heard, g.silent = tick.counted, false
	}
	b.ledger.touch(g)
}

// judge weighs the open period.
func (g *group) judge() {
	if g.waiting = false; g.assuming != nil {
		g.judgeAssuming()
	} else {
		g.judgePlainly()
	}
}

func (g *group) judgePlainly() {
	b := g.book
	if g.now.InScope() == g.from.InScope() {
		return
	}
	if b.invariant() {
		finding, shares := g.now.minus(g.from.Counts).observed()
		if finding != confidence.Holds || g.latest.finding != confidence.CannotTell || !b.holding(g.latest.elapsed) {
			g.certify(finding, g.from, shares)
		}
		return
	}
	if issued, ok := g.watch.Observe(b.test, g.level, g.from, g.now); ok {
		g.certify(g.watch.Finding, issued.From, g.now.minus(issued.From.Counts).bounds(issued.Alpha))
	}
	if g.watch.Finding == confidence.Undecided {
		g.latest.lapse()
	}
}

func (g *group) certify(finding confidence.Finding, from mark, validity schemas.Validity) {
	keep(&g.latest, &certificate{finding: finding, from: from, to: g.now, validity: validity, elapsed: g.book.elapsed})
	now, before := g.masked[:len(g.masked)/2], g.masked[len(g.masked)/2:]
	switch finding {
	case confidence.Violated:
		keep(&g.violation, g.latest)
	case confidence.CannotTell:
		g.latest.blockedBy = g.blockers(before)
	}
	copy(before, now)
}

// blockers ranks the fields by the unknown records in which they were masked, beyond the given earlier counts.
func (g *group) blockers(earlier []int64) []string {
	var masked map[string]int64
	for i, field := range g.book.Fields {
		operators.AddCount(&masked, field, g.masked[i]-earlier[i])
	}
	if masked == nil { // Only the knowledge settled them, and it is distrusted.
		return slices.Clone(g.book.Fields)
	}
	return operators.Ranked(masked)
}

// forget drops the evidence, when it was gathered on other terms than those that hold now.
// An invariant forgets no record of its last `hold`, but doubts those that only distrusted knowledge proved.
func (g *group) forget() {
	b := g.book
	b.ledger.touch(g)
	if b.invariant() {
		if b.distrust.Raised && g.doubt != nil && b.holding(g.doubt.elapsed) {
			keep(&g.latest, g.doubt)
		}
		return
	}
	if g.latest.lapse(); g.weighing != nil {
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
	if g.violation.finding == confidence.Violated && g.book.holding(g.violation.elapsed) {
		return g.violation
	}
	return g.latest
}
