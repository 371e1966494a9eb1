package verdict

import (
	"maps"
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// A rule holds only on evidence that could have failed it. A guard follows the share of records that are no such
// evidence for one cause, among the records in scope. It rises when that share is certifiably above its limit, and
// above it over the rule's `over` too, so that a clump raises none. It stays up for `hold` after the last tick that
// bears it out, so that it does not fall between clumps that keep coming.
type guard struct {
	confidence.Alarm
	total, recent     confidence.Sample // recent fades over `over`
	causes, allCauses map[string]int64  // since it last rose, and ever
	at                time.Duration     // of the last observation
	lastSeen          time.Duration     // the last tick that bore it out
}

func (g *guard) code(c *wire.Codec) {
	g.Code(c)
	wire.Map(c, &g.causes, wire.Int)
	wire.Int(c, &g.lastSeen)
	if !c.Since(wire.Guarded) {
		return
	}
	for _, count := range []*float64{&g.total.N, &g.total.K, &g.recent.N, &g.recent.K} {
		c.Float(count)
	}
	wire.Map(c, &g.allCauses, wire.Int)
	wire.Int(c, &g.at)
}

// The limits of guards, as shares of ε. Knowledge is meant to be true of every record, so its limit is low.
const evidenceLimit, knowledgeLimit = 1, 0.1

// guards is what keeps all the groups of a claim from holding.
type guards struct {
	rejectedGuard, lostGuard, vanishedGuard guard
	// The claim is judged without the knowledge while all of that together, or one line, is broken too often.
	contradictionGuard guard
	lineGuards         map[string]*guard
	distrusted         bool

	unseen  []string // the fields that no record has had
	inScope int64

	lostBefore int64 // the monitor's lost records at the last tick
	uncharged  int64 // the rejected records since the last record in scope
}

const notYetKnown = -1

func (s *guards) code(c *wire.Codec) {
	s.lostGuard.code(c)
	s.vanishedGuard.code(c)
	wire.Map(c, &s.lineGuards, wire.Pointer((*guard).code))
	c.Ints(&s.inScope, &s.lostBefore, &s.uncharged)
}

// Knowledge is how far the records of a tick bear out the knowledge that a claim rests on.
type Knowledge struct {
	Contradictions int64
	Broken         map[string]int64 // contradictions by line
	// Breaches has each line that some record has ever broken.
	Breaches []Breach
	// Vanished counts, by field, the records in scope that hide it though records like them used to show it.
	Vanished map[string]int64
}

// Breach counts the records that break a line of knowledge, among those that show enough to break it.
type Breach struct {
	Line        string
	Scoped      bool // only the records in the claim's scope are counted
	Tick, Total confidence.Sample
}

// scopeCounts sums a tick over the groups.
type scopeCounts struct{ inScope, byKnowledge int64 }

func (s *scopeCounts) add(o *Observation, usesKnowledge bool) {
	if !usesKnowledge {
		s.inScope += o.Counts.InScope()
		return
	}
	s.inScope += o.WithoutKnowledge.InScope()
	s.byKnowledge += max(o.WithoutKnowledge.Unknown-o.Counts.Unknown, 0)
}

func sample(records, troubled int64) confidence.Sample {
	return confidence.Sample{N: float64(records), K: float64(troubled)}
}

// newGuard starts a guard at its first cause, after so many records that gave none.
func (r *ruleState) newGuard(before confidence.Sample) *guard {
	g := &guard{total: before, at: r.elapsed}
	g.recent.N = before.N * min(float64(r.Rule.Over)/float64(max(r.flowed, 1)), 1)
	return g
}

// observe reports whether the guard rose or fell. An invariant allows no trouble at all, so for it one record is enough.
func (r *ruleState) observe(g *guard, limit float64, s confidence.Sample, causes map[string]int64) bool {
	if s.N == 0 {
		return false
	}
	was, kept := g.Raised, 0.
	if over := r.period(r.Rule.Over).Over; over > 0 {
		kept = max(1-float64(r.elapsed-g.at)/float64(over), 0)
	}
	g.total.N, g.total.K = g.total.N+s.N, g.total.K+s.K
	g.recent.N, g.recent.K, g.at = float64(kept*g.recent.N)+s.N, float64(kept*g.recent.K)+s.K, r.elapsed
	if s.K > 0 {
		if !was {
			g.causes = nil
		}
		operators.AddCounts(&g.causes, causes)
		operators.AddCounts(&g.allCauses, causes)
	}
	if r.invariant() {
		if s.K > 0 {
			g.lastSeen = r.elapsed
		}
		g.Raised = s.K > 0 || was && r.holding(g.lastSeen)
		return g.Raised != was
	}
	if g.total.K == 0 && !was {
		return false
	}
	rate := limit * (1 - r.Rule.Validity)
	threshold := r.ledger.threshold(rate)
	if was && s.K > rate*s.N && threshold.Shows(confidence.Above, g.recent, r.alpha()) {
		g.lastSeen = r.elapsed
	}
	mayChange := was && !r.holding(g.lastSeen) || !was && g.recent.K > rate*g.recent.N
	if !g.ObserveIf(mayChange, threshold, s, r.alpha()) {
		return false
	}
	if g.Raised {
		g.lastSeen = r.elapsed
	} else {
		g.recent.K = 0
	}
	return true
}

// standing says whether a guard is up, and why: now, or in one look at all the records.
func (r *ruleState) standing(g *guard, limit float64, view operators.View) (causes map[string]int64, raised bool) {
	switch {
	case g == nil:
		return nil, false
	case view == operators.Latest:
		return g.causes, g.Raised
	}
	return g.allCauses, g.total.K > 0 &&
		(r.invariant() || r.ledger.threshold(limit*(1-r.Rule.Validity)).Shows(confidence.Above, g.total, r.alpha()))
}

// guardKnowledge comes before a tick is counted, which it decides the terms of. It reports whether those changed.
func (r *ruleState) guardKnowledge(tick *operators.Tick, k *Knowledge) bool {
	if !r.UsesKnowledge {
		return false
	}
	changed := r.observe(&r.contradictionGuard, knowledgeLimit, sample(tick.Records, k.Contradictions), k.Broken)
	for _, b := range k.Breaches {
		key := b.Line
		if b.Scoped {
			key += " in scope"
		}
		g := r.lineGuards[key]
		if g == nil {
			if r.lineGuards == nil {
				r.lineGuards = map[string]*guard{}
			}
			g = r.newGuard(confidence.Sample{N: b.Total.N - b.Tick.N, K: b.Total.K - b.Tick.K})
			r.lineGuards[key] = g
		}
		var causes map[string]int64
		operators.AddCount(&causes, b.Line, int64(b.Tick.K))
		changed = r.observe(g, knowledgeLimit, b.Tick, causes) || changed
	}
	if !changed {
		return false
	}
	_, distrusted := r.distrust(operators.Latest)
	if distrusted == r.distrusted {
		return false
	}
	r.distrusted = distrusted
	for g := range r.groups.all() {
		g.forget()
	}
	return true
}

// distrust reports whether the knowledge is distrusted, and for which lines.
func (r *ruleState) distrust(view operators.View) (lines map[string]int64, distrusted bool) {
	for _, g := range append(slices.Collect(maps.Values(r.lineGuards)), &r.contradictionGuard) {
		causes, raised := r.standing(g, knowledgeLimit, view)
		if !raised {
			continue
		}
		distrusted = true
		for line, n := range causes { // Guards count the same records.
			operators.AddCount(&lines, line, max(n-lines[line], 0))
		}
	}
	return lines, distrusted
}

// guardInput follows the counting of a tick, and reports whether a guard rose or fell.
func (r *ruleState) guardInput(tick *operators.Tick, sum scopeCounts, k *Knowledge) bool {
	if r.Watches {
		return false
	}
	wasBlind := r.blind()
	r.inScope += sum.inScope
	if tick.Records > 0 {
		r.unseen = slices.DeleteFunc(r.unseen, func(field string) bool { return !slices.Contains(tick.Unseen, field) })
	}
	changed := wasBlind != r.blind() || len(r.unseen) > 0 && r.records-tick.Records < patience

	// Any record that was not read may be a failure in scope.
	var lost int64
	if r.lostBefore != notYetKnown {
		lost = max(tick.TotalLost-r.lostBefore, 0)
	}
	r.lostBefore = tick.TotalLost
	changed = r.observe(&r.rejectedGuard, evidenceLimit, sample(sum.inScope+tick.Rejected, tick.Rejected), tick.RejectedBy) || changed
	changed = r.observe(&r.lostGuard, evidenceLimit, sample(sum.inScope+lost, lost), nil) || changed
	r.chargeRejected(tick.Rejected, sum.inScope > 0)

	var vanished int64
	for _, n := range k.Vanished {
		vanished = max(vanished, min(n, sum.byKnowledge))
	}
	return r.observe(&r.vanishedGuard, evidenceLimit, sample(sum.inScope, vanished), k.Vanished) || changed
}

// chargeRejected counts rejected records as ones that may fail, while they are too few to raise their guard.
func (r *ruleState) chargeRejected(rejected int64, inScope bool) {
	r.uncharged += rejected
	switch {
	case len(r.By) > 0 || r.invariant() || r.rejectedGuard.Raised:
		r.uncharged = 0
	case inScope:
		r.groups.get("").now.MayFail += r.uncharged
		r.uncharged = 0
	}
}

// chargeRejected charges a group with all that were rejected since its last record, since nothing says whose they were.
// One with an incident is spared, or a trickle of them would keep that open for ever.
func (g *group) chargeRejected() {
	r := g.rule
	if len(r.By) > 0 && !r.invariant() && !r.rejectedGuard.Raised && g.incident == nil {
		g.now.MayFail += r.rejected - g.now.rejected
	}
	g.now.rejected = r.rejected
}

// onlyRejectedBlock reports whether a group cannot be told for no other cause than that charge. The records are most
// likely another group's, so it alerts nobody.
func (r *ruleState) onlyRejectedBlock(cert *certificate) bool {
	if len(r.By) == 0 || cert.finding != confidence.CannotTell || cert.to.rejected == cert.from.rejected {
		return false
	}
	own := cert.to.minus(cert.from.Counts)
	return !r.test.Unproved.Shows(confidence.Above, sample(own.InScope(), own.Refuted+own.Unknown), r.alpha())
}

// A field counts as missing from the stream once this many records have come without it.
const patience = 100

// missing lists the fields that no record has had, of which enough records were in want. Only those that set the
// scope are wanted by a record out of scope.
func (r *ruleState) missing() []string {
	if r.inScope >= patience {
		return r.unseen
	}
	if r.records < patience || len(r.unseen) == 0 {
		return nil
	}
	return lists.Without(r.unseen, func(field string) bool { return !slices.Contains(r.Scoping, field) })
}

func (r *ruleState) blind() bool { return len(r.missing()) > 0 }

// awaitsField reports whether a finding is set aside for a field that no record has had. A violation across records
// stands, since it may be that very fault: the related records do not come.
func (r *ruleState) awaitsField(finding confidence.Finding) bool {
	return len(r.unseen) > 0 && (r.blind() || finding != confidence.Undecided) && (!r.AcrossRecords || finding != confidence.Violated)
}

// guardTypes follows a group's records that need a value which is of the wrong type, since knowledge may prove every
// one of them. It reports whether the guard rose.
func (g *group) guardTypes(o *Observation, tick *operators.Tick) bool {
	r := g.rule
	if g.mistyped == nil {
		g.mistyped = r.newGuard(sample(g.counts.InScope()-o.Counts.InScope(), 0))
	}
	var causes map[string]int64
	for _, field := range r.Fields {
		operators.AddCount(&causes, field, tick.TypeErrors[field])
	}
	return r.observe(g.mistyped, evidenceLimit, sample(max(o.Counts.InScope(), o.Mistyped), o.Mistyped), causes) && g.mistyped.Raised
}

// guardFor returns the guard that gives a reason, or nil.
func (g *group) guardFor(reason schemas.Reason) *guard {
	switch reason {
	case schemas.Undecodable:
		return &g.rule.rejectedGuard
	case schemas.LostRecords:
		return &g.rule.lostGuard
	case schemas.Mistyped:
		return g.mistyped
	case schemas.VanishedField:
		return &g.rule.vanishedGuard
	}
	return nil
}

// guarded returns the reason of the first guard that keeps the group from holding, or "".
func (g *group) guarded(view operators.View) schemas.Reason {
	for _, reason := range [...]schemas.Reason{schemas.Undecodable, schemas.LostRecords, schemas.Mistyped, schemas.VanishedField} {
		if _, raised := g.rule.standing(g.guardFor(reason), evidenceLimit, view); raised {
			return reason
		}
	}
	return ""
}
