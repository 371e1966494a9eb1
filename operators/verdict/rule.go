package verdict

import (
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// ruleState is the state of one claim.
type ruleState struct {
	Claim
	ledger *Ledger
	test   confidence.Test

	groupsPrefix string // of their store keys
	hashText     string

	groups  groupSet
	sorted  []*group // nil when out of date
	waiting []*group // those with records in the open period
	// A claim with `by` speaks as a whole only of silence. overall is nil until it first has.
	overall  *group
	heard    instant         // wall time of the last record in scope
	troubled map[*group]bool // the groups that have an incident, or that alert as cannot_tell
	places
	guards

	records, rejected, offByRounding int64

	premises      Premises
	highestCharge float64 // since a premise was last dropped

	// The latest tick, and the start of the open period in event time and in wall time.
	time                 time.Time
	elapsed              time.Duration
	total                int64
	periodStart          time.Duration
	periodStartedCounted time.Time
	// flowed is the event time in which records in scope have been coming.
	flowed time.Duration

	at *moment // the tick that is being weighed

	history  history
	unstored bool
}

// Tallied is what one tick holds for one claim.
type Tallied struct {
	// Keys are the groups, in the order in which new ones should get their places.
	Keys []Key
	// Observe returns what the tick holds for the key with an index. It may reuse the observation.
	Observe func(int) *Observation
	// More says that the tick has further groups, which come in another call that is otherwise the same.
	More bool
	// Unjudged only adds the counts up. It is for a claim whose states nothing will read.
	Unjudged bool
	// OffByRounding is the refuted records in which an equation misses only by a rounding error.
	OffByRounding int64
	Knowledge
}

func (l *Ledger) newRuleState(claim Claim) *ruleState {
	epsilon := 1 - claim.Rule.Validity
	r := &ruleState{ledger: l, test: confidence.Test{Refuted: l.threshold(epsilon), Unproved: l.threshold(epsilon)}}
	r.guards = guards{unseen: slices.Clone(claim.Undescribed), lostBefore: notYetKnown}
	r.describe(claim)
	return r
}

func (r *ruleState) describe(claim Claim) {
	r.Claim, r.hashText = claim, claim.HashText()
	r.groupsPrefix = groupPrefix + string(schemas.Marshal(claim.Rule.Name.Value))
}

// made is false for a claim that is known only from its stored keys.
func (r *ruleState) made() bool { return r.test.Refuted != nil }

// moment is a tick that is being weighed, with its times as groups keep them.
type moment struct {
	*operators.Tick
	from, to, counted instant
	judged            bool

	passed      time.Duration // since the last tick
	period      *period
	sum         scopeCounts
	allAffected bool // a guard has risen or fallen
}

func (r *ruleState) weigh(tick *operators.Tick, tallied Tallied, step *operators.Step) {
	if r.at == nil {
		r.at = r.begin(tick, &tallied)
	}
	at := r.at
	for i, key := range tallied.Keys {
		if i%fetchedAtOnce == 0 && r.groups.len() > fewGroups {
			r.fetchKeys(tallied.Keys[i:])
		}
		r.add(key, tallied.Observe(i), at, step)
	}
	if tallied.More {
		return
	}
	r.at = nil
	if tick.Backfill {
		return
	}
	at.allAffected = r.guardInput(tick, at.sum, &tallied.Knowledge) || at.allAffected
	if !tick.Timed() || r.elapsed-r.periodStart >= r.Rule.Tick {
		r.closePeriod(step)
	}
	if at.allAffected {
		r.settleAll(step)
	}
	r.endFlow(at, step)
}

func (r *ruleState) begin(tick *operators.Tick, tallied *Tallied) *moment {
	at := &moment{Tick: tick, from: instantOf(tick.From), to: instantOf(tick.To), counted: instantOf(tick.Counted), judged: !tallied.Unjudged}
	r.records, r.rejected, r.unstored = r.records+tick.Records, r.rejected+tick.Rejected, true
	r.offByRounding += tallied.OffByRounding
	if tick.Backfill {
		return at
	}
	if len(r.waiting) == 0 {
		r.periodStart, r.periodStartedCounted = tick.Elapsed-tick.To.Sub(tick.From), tick.Counted
	}
	at.passed = tick.Elapsed - r.elapsed
	r.time, r.elapsed, r.total = tick.To, tick.Elapsed, tick.Total
	r.flowed += at.flow()
	at.allAffected, at.period = r.guardKnowledge(tick, &tallied.Knowledge), r.history.open(tick)
	return at
}

func (r *ruleState) add(key Key, o *Observation, at *moment, step *operators.Step) {
	if at.Backfill {
		r.admit(key, o, at, step).addTotals(o)
		return
	}
	weighed := r.weighed(o)
	at.period.add(weighed)
	at.sum.add(o, r.UsesKnowledge)
	if weighed.InScope() > 0 {
		r.hear(at, step)
	}
	g := r.admit(key, o, at, step)
	g.add(o, at)
	troubled := (o.Mistyped > 0 || g.mistyped != nil) && g.guardTypes(o, at.Tick)
	if (troubled || g.state == schemas.NoData) && r.Rule.Tick > 0 {
		g.settle(r.time, step) // Neither trouble nor the end of a silence waits for the end of the period.
	}
}

// weighed leaves out the knowledge while that is distrusted.
func (r *ruleState) weighed(o *Observation) *Counts {
	counts := &o.Counts
	if r.distrusted {
		counts = &o.WithoutKnowledge
	}
	if r.AcrossRecords {
		return new(o.Doubts.apply(*counts))
	}
	return counts
}

// holding reports whether less than `hold` has passed since the given moment.
func (r *ruleState) holding(since time.Duration) bool {
	return !r.time.IsZero() && r.elapsed-since < r.Rule.Hold
}

// period is the open one, to be seen in windows of the given length. A file with no time has none to measure them by.
func (r *ruleState) period(window time.Duration) confidence.Period {
	if r.time.IsZero() {
		return confidence.Period{}
	}
	return confidence.Period{From: r.periodStart, To: r.elapsed, Over: window}
}

// closePeriod judges the groups that wait, and publishes their verdicts in an order that a restart does not change.
func (r *ruleState) closePeriod(step *operators.Step) {
	r.unstored = r.unstored || len(r.waiting) > 0
	if unsettled := r.judgeWaiting(); len(unsettled) > 0 {
		r.waiting = slices.DeleteFunc(r.waiting, func(g *group) bool { return !unsettled[g] })
		if r.Rule.Tick > 0 { // The order in which they came is not stored.
			slices.SortFunc(r.waiting, (*group).compare)
		}
		for _, g := range r.waiting {
			g.settle(r.time, step)
			r.history.note(g.state)
		}
	}
	clear(r.waiting)
	r.waiting = r.waiting[:0]
}

// judgeWaiting returns the groups whose states are then out of line with their evidence.
func (r *ruleState) judgeWaiting() (unsettled map[*group]bool) {
	// Groups lie in memory as they were opened. When many wait, it is quicker to go through all in that order.
	const mostPassedOver = 8
	groups := fetching(r.waiting)
	if r.groups.len() > fewGroups && r.groups.len() < mostPassedOver*len(r.waiting) {
		groups = r.groups.all()
	}
	var noted schemas.State
	for g := range groups {
		if g.dropped || !g.waiting {
			continue
		}
		g.judge()
		r.ledger.touch(g)
		switch state, reason := g.due(); {
		case state != g.state || reason != g.reason:
			if unsettled == nil {
				unsettled = map[*group]bool{}
			}
			unsettled[g] = true
		case state != noted:
			noted = state
			r.history.note(noted)
		}
	}
	return unsettled
}

// ordered lists the groups by their values, with the overflow group last. The list must not be changed.
func (r *ruleState) ordered() []*group {
	if r.sorted == nil {
		r.sorted = slices.AppendSeq(make([]*group, 0, r.groups.len()), r.groups.all())
		slices.SortFunc(r.sorted, (*group).compare)
	}
	return r.sorted
}

func (r *ruleState) advance(horizon time.Time, step *operators.Step) {
	if len(r.waiting) > 0 && horizon.Sub(r.periodStartedCounted) >= r.Rule.Tick {
		r.closePeriod(step)
	}
	r.findSilence(horizon, step)
}
