package verdict

import (
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// Knowledge is distrusted once it is broken by more than this share of ε.
const contradictionShare = 0.1

// book is the state of one claim.
type book struct {
	Claim
	ledger             *Ledger
	test               confidence.Test
	contradictionLimit *confidence.Threshold

	groupsPrefix     string // of their store keys
	hashText, target string // as output shows them

	groups  groupSet
	sorted  []*group // nil when out of date
	waiting []*group
	// A claim with `by` speaks as a whole only of silence. overall is nil until it first has.
	overall *group
	heard   instant // wall time of the last record in scope

	records, rejected    int64
	distrust, unreadable trouble
	unseen               []string

	premises      Premises
	highestCharge float64 // since a premise was last dropped

	// The latest tick, and the start of the open period in event time and in wall time.
	time                 time.Time
	elapsed              time.Duration
	total                int64
	periodStart          time.Duration
	periodStartedCounted time.Time

	history  history
	unstored bool
}

// trouble follows the rate of contradictions, of rejected records or of mistyped ones.
type trouble struct {
	confidence.Alarm
	causes   map[string]int64
	lastSeen time.Duration
}

func (t *trouble) code(c *wire.Codec) {
	t.Code(c)
	wire.Map(c, &t.causes, wire.Int)
	wire.Int(c, &t.lastSeen)
}

// Tallied is what one tick holds for one claim.
type Tallied struct {
	// Keys are the groups, in the order in which new ones should get their places.
	Keys []Key
	// Observe returns what the tick holds for the key with an index. It may reuse the observation.
	Observe func(int) *Observation
	// Unjudged only adds the counts up. It is for a claim whose states nothing will read.
	Unjudged       bool
	Contradictions int64
	Broken         map[string]int64 // contradictions by line of knowledge
}

func (l *Ledger) newBook(claim Claim) *book {
	epsilon := 1 - claim.Rule.Validity
	b := &book{
		ledger: l, unseen: slices.Clone(claim.Undescribed),
		test: confidence.Test{Refuted: l.threshold(epsilon), Unproved: l.threshold(epsilon)}, contradictionLimit: l.threshold(contradictionShare * epsilon),
	}
	b.describe(claim)
	return b
}

func (b *book) describe(claim Claim) {
	b.Claim, b.hashText, b.target = claim, claim.HashText(), Percent(claim.Rule.Validity)
	b.groupsPrefix = groupPrefix + string(schemas.Marshal(claim.Rule.Name.Value))
}

// made is false for a claim that is known only from its stored keys.
func (b *book) made() bool { return b.test.Refuted != nil }

func (b *book) weigh(tick *operators.Tick, tallied Tallied, step *operators.Step) {
	if len(b.waiting) == 0 {
		b.periodStart, b.periodStartedCounted = tick.Elapsed-tick.To.Sub(tick.From), tick.Counted
	}
	wasBlind := b.blind()
	b.time, b.elapsed, b.total, b.unstored = tick.To, tick.Elapsed, tick.Total, true
	b.records += tick.Records
	b.rejected += tick.Rejected
	if tick.Records > 0 {
		b.unseen = slices.DeleteFunc(b.unseen, func(field string) bool { return !slices.Contains(tick.Unseen, field) })
	}
	allAffected := wasBlind != b.blind()
	if b.observe(&b.unreadable, b.test.Refuted, tick.Records+tick.Rejected, tick.Rejected, tick.RejectedBy) {
		allAffected = true
	}
	if b.UsesKnowledge && b.observe(&b.distrust, b.contradictionLimit, tick.Records, tallied.Contradictions, tallied.Broken) {
		allAffected = true
		for g := range b.groups.all() {
			g.forget()
		}
	}
	period := b.history.open(tick)
	at := moment{tick, instantOf(tick.From), instantOf(tick.To), instantOf(tick.Counted), !tallied.Unjudged}
	for i, key := range tallied.Keys {
		if i%fetchedAtOnce == 0 && b.groups.len() > fewGroups && b.groups.removed == 0 {
			b.fetchKeys(tallied.Keys[i:])
		}
		o := tallied.Observe(i)
		weighed := b.weighed(o)
		if period.add(weighed); weighed.InScope() > 0 {
			b.hear(&at, step)
		}
		g := b.admit(key, b.time, step)
		g.add(o, &at)
		troubled := (o.Mistyped > 0 || g.mistyping != nil) && g.addMistyped(o, tick)
		if (troubled || g.state == schemas.NoData) && b.Rule.Tick > 0 {
			g.settle(b.time, step) // Neither trouble nor the end of a silence waits for the end of the period.
		}
	}
	if !tick.Timed() || b.elapsed-b.periodStart >= b.Rule.Tick {
		b.closePeriod(step)
	}
	if allAffected {
		for _, g := range b.ordered() {
			g.settle(b.time, step)
		}
	}
}

// weighed leaves out the knowledge while that is distrusted.
func (b *book) weighed(o *Observation) *Counts {
	if b.distrust.Raised {
		return &o.WithoutKnowledge
	}
	return &o.Counts
}

// observe reports whether the trouble began or ended. An invariant allows none at all, so for it one record is enough.
func (b *book) observe(t *trouble, limit *confidence.Threshold, records, troubled int64, causes map[string]int64) bool {
	if records == 0 {
		return false
	}
	was := t.Raised
	if troubled > 0 {
		if !was {
			t.causes = nil
		}
		operators.AddCounts(&t.causes, causes)
		t.lastSeen = b.elapsed
	}
	if b.invariant() {
		t.Raised = troubled > 0 || was && b.holding(t.lastSeen)
	} else {
		t.Observe(limit, confidence.Sample{N: float64(records), K: float64(troubled)}, b.alpha())
	}
	return t.Raised != was
}

// holding reports whether less than `hold` has passed since the given moment.
func (b *book) holding(since time.Duration) bool {
	return !b.time.IsZero() && b.elapsed-since < b.Rule.Hold
}

// A field counts as missing from the stream once this many records have come without it.
const patience = 100

func (b *book) blind() bool { return len(b.unseen) > 0 && b.records >= patience }

func (b *book) closePeriod(step *operators.Step) {
	var noted schemas.State
	for g := range fetching(b.waiting) {
		g.judge()
		b.ledger.touch(g)
		if g.settle(b.time, step); g.state != noted {
			noted = g.state
			b.history.note(noted)
		}
	}
	b.unstored = b.unstored || len(b.waiting) > 0
	b.waiting = b.waiting[:0]
}

// admit returns the key's group, or the overflow group when all places are taken.
func (b *book) admit(key Key, now time.Time, step *operators.Step) *group {
	if g := b.groups.get(key); g != nil {
		return g
	}
	overflow, places := b.groups.get(OverflowKey), b.groups.len()
	if overflow != nil {
		places--
	}
	if key != OverflowKey && (places < b.Rule.MaxGroups || len(b.By) == 0) {
		return b.open(key, places, now, step)
	}
	if overflow == nil {
		overflow = b.open(OverflowKey, b.Rule.MaxGroups, now, step)
		step.Publish(b.overflowed())
	}
	return overflow
}

func (b *book) open(key Key, number int, now time.Time, step *operators.Step) *group {
	g := newGroup()
	g.number, g.masked = int32(number), make([]int64, 2*len(b.Fields))
	g.key, g.label = key.withGroup(b.By)
	b.adopt(g)
	// The key's verdicts go on from those of the rule's earlier versions.
	if former := b.ledger.former; len(former) > 0 {
		if earlier := former[g.storeKey()]; earlier != nil {
			g.sequence, g.state = earlier.sequence, earlier.state
			delete(former, g.storeKey())
		}
	}
	g.enter(schemas.Pending, schemas.LittleEvidence, now, step)
	return g
}

// adopt adds a group, in place of any that has its key.
func (b *book) adopt(g *group) {
	if g.book = b; b.Independent && g.assuming == nil {
		g.assuming = &assuming{}
	}
	if b.isOverall(g.key) {
		b.overall = g
	} else {
		b.groups.put(g)
		b.sorted = nil
	}
}

func (b *book) isOverall(key Key) bool { return key == "" && len(b.By) > 0 && b.made() }

// disown removes a group, if the book has it.
func (b *book) disown(key Key, label schemas.Group) {
	if g := b.groups.get(key); g != nil && g.label == label {
		b.groups.remove(g)
		b.sorted = nil
	} else if b.isOverall(key) {
		b.overall = nil
	}
}

// ordered lists the groups by their values, with the overflow group last. The list must not be changed.
func (b *book) ordered() []*group {
	if b.sorted == nil {
		b.sorted = slices.AppendSeq(make([]*group, 0, b.groups.len()), b.groups.all())
		slices.SortFunc(b.sorted, (*group).compare)
	}
	return b.sorted
}

func (b *book) advance(horizon time.Time, step *operators.Step) {
	if len(b.waiting) > 0 && horizon.Sub(b.periodStartedCounted) >= b.Rule.Tick {
		b.closePeriod(step)
	}
	b.findSilence(horizon, step)
}
