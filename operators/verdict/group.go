package verdict

import (
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// mark is a point in a group's stream, with the totals up to it.
type mark struct {
	Counts                   // as weighed: without knowledge while that is distrusted
	contradictions, rejected int64
	total                    int64 // the monitor's records
	time                     time.Time
}

func (m mark) Since(earlier mark) confidence.Evidence { return m.plus(-1, earlier.Counts).evidence() }

// certificate is a finding about the window between two marks.
type certificate struct {
	finding       confidence.Finding
	from, to      mark
	validity      schemas.Validity
	blockedBy     []string
	elapsed       time.Duration
	way, premises int // how it was reached, and on how many of the book's premises
}

func (c *certificate) window() schemas.Window {
	return schemas.Window{
		From: c.from.time, To: c.to.time, Outcomes: c.to.plus(-1, c.from.Counts).Outcomes,
		Contradictions: c.to.contradictions - c.from.contradictions, Rejected: c.to.rejected - c.from.rejected,
	}
}

// group is the state of one group of a claim. A claim without `by` has one.
type group struct {
	book   *book
	key    Key
	number int // its share of the claim's error budget
	level  confidence.Level

	counts, withoutKnowledge Counts
	reasoned                 int64
	masked, maskedBefore     []int64 // now, and at the last certificate
	samples                  []Sample
	heard                    time.Time // wall time of the last record in scope
	silent                   bool

	from, now mark // the period that is not yet judged, if waiting
	waiting   bool
	watch     confidence.Watch[mark]
	latest    certificate  // lapsed when its finding is Undecided
	violation certificate  // the last one, which is shown for `hold`
	doubt     *certificate // of an invariant: the last tick that would be unknown without knowledge
	assuming  *assuming    // of an independent claim
	mistyping *mistyping

	state    schemas.State
	reason   schemas.Reason
	sequence int64
	incident string // the id of the open one

	storeKey               string
	unstored, unpublicised bool
}

// add counts an observation into the period that is open.
func (g *group) add(o *Observation, tick *operators.Tick) {
	b, opens := g.book, !g.waiting
	if opens {
		g.from, g.waiting = g.now, true
		g.from.rejected, g.from.total, g.from.time = b.rejected-tick.Rejected, tick.Total-tick.Records, tick.From
		b.waiting = append(b.waiting, g)
	}
	weighed := b.weighed(o)
	g.reasoned += o.Reasoned
	g.now = mark{g.now.plus(1, weighed), g.now.contradictions + o.Contradictions, b.rejected, tick.Total, tick.To}
	g.counts, g.withoutKnowledge = g.counts.plus(1, o.Counts), g.withoutKnowledge.plus(1, o.WithoutKnowledge)
	if b.invariant() && o.WithoutKnowledge.Unknown > 0 {
		_, shares := o.WithoutKnowledge.observed()
		g.doubt = &certificate{
			finding: confidence.CannotTell, validity: shares, blockedBy: b.Fields, elapsed: b.elapsed,
			from: mark{total: tick.Total - tick.Records, time: tick.From}, to: mark{Counts: o.WithoutKnowledge, total: tick.Total, time: tick.To},
		}
	}
	if g.assuming != nil {
		g.addAssumed(o, opens)
	}
	for i := range min(len(o.Masked), len(g.masked)) {
		g.masked[i] += o.Masked[i]
	}
	if len(o.Samples) > 0 {
		for i := range o.Samples {
			o.Samples[i].tick = tick.Total
		}
		slices.SortFunc(o.Samples, func(a, b Sample) int { return b.Position.Compare(a.Position) })
		g.samples = Latest(g.samples, o.Samples...)
	}
	if weighed.InScope() > 0 {
		g.heard, g.silent = tick.Counted, false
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
	period := g.now.plus(-1, g.from.Counts)
	if period.InScope() == 0 {
		return
	}
	if b.invariant() {
		finding, shares := period.observed()
		if finding != confidence.Holds || g.latest.finding != confidence.CannotTell || !b.holding(g.latest.elapsed) {
			g.certify(finding, g.from, shares)
		}
		return
	}
	if issued, ok := g.watch.Observe(b.test, g.level, g.from, g.now); ok {
		g.certify(g.watch.Finding, issued.From, g.now.plus(-1, issued.From.Counts).bounds(issued.Alpha))
	}
	g.latest.finding = g.watch.Finding
}

func (g *group) certify(finding confidence.Finding, from mark, validity schemas.Validity) {
	g.latest = certificate{finding: finding, from: from, to: g.now, validity: validity, elapsed: g.book.elapsed}
	switch finding {
	case confidence.Violated:
		g.violation = g.latest
	case confidence.CannotTell:
		g.latest.blockedBy = g.blockers(g.maskedBefore)
	}
	copy(g.maskedBefore, g.masked)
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
			g.latest = *g.doubt
		}
		return
	}
	g.watch.Reset()
	g.from, g.latest.finding = g.now, confidence.Undecided
	if g.assuming != nil {
		g.assuming.ways[plainly].latest.finding = confidence.Undecided
		g.dropLearned()
	}
}

// basis is the certificate that the group's state rests on.
func (g *group) basis() *certificate {
	if g.violation.finding == confidence.Violated && g.book.holding(g.violation.elapsed) {
		return &g.violation
	}
	return &g.latest
}
