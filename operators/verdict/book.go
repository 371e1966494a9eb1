package verdict

import (
	"iter"
	"maps"
	"slices"
	"strings"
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

	groups  map[Key]*group
	waiting []*group
	// A claim with `by` speaks as a whole only of silence. overall is nil until it first has.
	overall *group
	heard   time.Time // wall time of the last record in scope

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
	// Groups comes in the order in which new groups should get their places. The observation may be reused.
	Groups         iter.Seq[*Observation]
	Contradictions int64
	Broken         map[string]int64 // contradictions by line of knowledge
}

func (l *Ledger) newBook(claim Claim) *book {
	epsilon := 1 - claim.Rule.Validity
	return &book{
		Claim: claim, ledger: l, groups: map[Key]*group{}, unseen: slices.Clone(claim.Undescribed),
		test: confidence.NewTest(epsilon), contradictionLimit: confidence.NewThreshold(contradictionShare * epsilon),
	}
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
		for _, g := range b.groups {
			g.forget()
		}
	}
	period := b.history.open(tick)
	if tallied.Groups != nil {
		for o := range tallied.Groups {
			period.Counts = period.plus(1, b.weighed(o))
			if b.weighed(o).InScope() > 0 {
				b.hear(tick, step)
			}
			g := b.admit(o.Key, b.time, step)
			g.add(o, tick)
			if troubled := g.addMistyped(o, tick); (troubled || g.state == schemas.NoData) && b.Rule.Tick > 0 {
				g.settle(b.time, step) // Neither trouble nor the end of a silence waits for the end of the period.
			}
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
func (b *book) weighed(o *Observation) Counts {
	if b.distrust.Raised {
		return o.WithoutKnowledge
	}
	return o.Counts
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
	for _, g := range b.waiting {
		g.judge()
		b.ledger.touch(g)
		g.settle(b.time, step)
		b.history.note(g.state)
	}
	b.unstored = b.unstored || len(b.waiting) > 0
	b.waiting = b.waiting[:0]
}

// admit returns the key's group, or the overflow group when all places are taken.
func (b *book) admit(key Key, now time.Time, step *operators.Step) *group {
	if g := b.groups[key]; g != nil {
		return g
	}
	overflow, places := b.groups[OverflowKey], len(b.groups)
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
	g := &group{
		key: Key(strings.Clone(string(key))), number: number, state: schemas.Pending,
		masked: make([]int64, len(b.Fields)), maskedBefore: make([]int64, len(b.Fields)),
		storeKey: groupPrefix + string(schemas.Marshal(b.Rule.Name.Value)) + string(key.Group(b.By)),
	}
	// The key's verdicts go on from those of the rule's earlier versions.
	if earlier := b.ledger.stored[g.storeKey]; earlier != nil {
		g.sequence, g.state = earlier.sequence, earlier.state
	}
	b.adopt(g)
	g.enter(schemas.Pending, schemas.LittleEvidence, now, step)
	return g
}

func (b *book) adopt(g *group) {
	share := 1.
	if len(b.By) > 0 {
		share = confidence.Weight(int64(g.number))
	}
	g.book, g.level = b, confidence.NewLevel(b.alpha()*share)
	if b.Independent && g.assuming == nil {
		g.assuming = &assuming{}
	}
	if b.ledger.stored[g.storeKey] = g; g.key == "" && len(b.By) > 0 && b.made() {
		b.overall = g
	} else {
		b.groups[g.key] = g
	}
}

// ordered lists the groups by their values, with the overflow group last.
func (b *book) ordered() []*group {
	return slices.SortedFunc(maps.Values(b.groups), (*group).compare)
}

func (b *book) advance(horizon time.Time, step *operators.Step) {
	if len(b.waiting) > 0 && horizon.Sub(b.periodStartedCounted) >= b.Rule.Tick {
		b.closePeriod(step)
	}
	b.findSilence(horizon, step)
}
