package verdict

import (
	"maps"
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// Ledger keeps the state of some claims. It has every method of an operators.Decider but Decide and Finish, so a
// decider embeds it and calls Weigh.
type Ledger struct {
	monitor     string
	books       []*book
	byHash      map[uint64]*book  // also the books of claims that were stored but are no longer made
	byPrefix    map[string]*book  // the claims that are made, by the prefix of their groups' store keys
	former      map[string]*group // by store key, the groups of the other claims; retired ones stay, for their sequence numbers
	thresholds  map[float64]*confidence.Threshold
	reportsOnly bool

	unstored, unpublicised []*group
	retiredBooks           []string
}

// NewLedger returns a ledger for the named monitor's claims, whose names and hashes must differ.
func NewLedger(monitor string, claims []Claim) *Ledger {
	l := &Ledger{
		monitor: monitor, byHash: map[uint64]*book{}, byPrefix: map[string]*book{}, former: map[string]*group{},
		thresholds: map[float64]*confidence.Threshold{},
	}
	for _, claim := range claims {
		b := l.newBook(claim)
		l.books, l.byHash[claim.Hash], l.byPrefix[b.groupsPrefix] = append(l.books, b), b, b
	}
	return l
}

// threshold is shared by the claims that have the same one, which keeps it in the processor's cache.
func (l *Ledger) threshold(epsilon float64) *confidence.Threshold {
	if l.thresholds[epsilon] == nil {
		l.thresholds[epsilon] = confidence.NewThreshold(epsilon)
	}
	return l.thresholds[epsilon]
}

// ReportOnly promises that the ledger will never decide, so that Restore may drop what no report reads.
func (l *Ledger) ReportOnly() { l.reportsOnly = true }

// Resume retires the stored claims that are no longer made, and opens the new ones.
func (l *Ledger) Resume(now time.Time, step *operators.Step) {
	names := map[string]bool{}
	former := maps.Clone(l.byHash)
	for _, b := range l.books {
		names[b.Rule.Name.Value] = true
		delete(former, b.Hash)
	}
	for _, hash := range slices.Sorted(maps.Keys(former)) {
		b, reason := former[hash], schemas.Edited
		if !names[b.Rule.Name.Value] {
			reason = schemas.Removed
			l.retiredBooks = append(l.retiredBooks, b.storeKey(), b.historyKey())
		}
		for _, g := range b.ordered() {
			g.enter(schemas.Retired, reason, now, step)
		}
		delete(l.byHash, hash)
	}
	for _, b := range l.books {
		// An edited rule overwrites the history of its earlier version.
		b.unstored, b.history.unstored = true, b.history.unstored || len(b.history.past) == 0
		if len(b.By) == 0 {
			b.admit("", now, step)
		}
		for _, g := range b.ordered() {
			if g.waiting {
				b.waiting = append(b.waiting, g)
			}
			l.publicise(g)
		}
	}
}

// Weigh counts a tick for the claim with the given index. Call it also for a tick that holds only rejected records.
func (l *Ledger) Weigh(claim int, tick *operators.Tick, tallied Tallied, step *operators.Step) {
	l.books[claim].weigh(tick, tallied, step)
}

// Advance judges the periods that silence has ended, and finds the groups that have no data.
func (l *Ledger) Advance(horizon time.Time, step *operators.Step) {
	for _, b := range l.books {
		b.advance(horizon, step)
	}
}

// End judges the periods that are still open.
func (l *Ledger) End(step *operators.Step) {
	for _, b := range l.books {
		b.closePeriod(step)
	}
}

// Counters returns the totals of the groups that changed since the last call.
func (l *Ledger) Counters() []schemas.Counters {
	counters := make([]schemas.Counters, len(l.unpublicised))
	for i, g := range l.unpublicised {
		g.unpublicised = false
		c := g.current()
		counters[i] = schemas.Counters{
			Rule: g.book.Rule.Name.Value, RuleHash: g.book.hashText, Group: g.label, State: g.state,
			Validity: c.validity, CertifiedAt: c.certifiedAt(), Outcomes: g.counts.Outcomes,
		}
	}
	l.unpublicised = l.unpublicised[:0]
	return counters
}

func (l *Ledger) touch(g *group) {
	if !g.unstored {
		g.unstored, l.unstored = true, append(l.unstored, g)
	}
	l.publicise(g)
}

func (l *Ledger) publicise(g *group) {
	if !g.unpublicised {
		g.unpublicised, l.unpublicised = true, append(l.unpublicised, g)
	}
}
