package verdict

import (
	"maps"
	"slices"
	"strings"
	"time"

	"pacstream/engine/confidence"
	"pacstream/operators"
	"pacstream/schemas"
)

// Ledger keeps the state of some claims. A decider calls Weigh with what each tick holds for each.
type Ledger struct {
	monitor    string
	rules      []*ruleState
	byHash     map[uint64]*ruleState // also the claims that were stored but are no longer made
	byPrefix   map[string]*ruleState // the claims that are made, by the prefix of their groups' store keys
	former     map[string]*group     // by store key, the groups of the other claims; retired ones stay, for their sequence numbers
	thresholds map[float64]*confidence.Threshold

	unstored, unpublicised []*group
	deletedKeys            []string
}

// NewLedger returns a ledger for the named monitor's claims, whose names and hashes must differ.
func NewLedger(monitor string, claims []Claim) *Ledger {
	l := &Ledger{
		monitor: monitor, byHash: map[uint64]*ruleState{}, byPrefix: map[string]*ruleState{}, former: map[string]*group{},
		thresholds: map[float64]*confidence.Threshold{},
	}
	for _, claim := range claims {
		r := l.newRuleState(claim)
		l.rules, l.byHash[claim.Hash], l.byPrefix[r.groupsPrefix] = append(l.rules, r), r, r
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

// Resume retires the stored claims that are no longer made, and opens the new ones.
func (l *Ledger) Resume(now time.Time, step *operators.Step) {
	for _, hash := range slices.Sorted(maps.Keys(l.byHash)) {
		if r := l.byHash[hash]; !r.made() {
			l.retire(r, now, step)
			delete(l.byHash, hash)
		}
	}
	for _, r := range l.rules {
		// An edited rule overwrites the history of its earlier version.
		r.unstored, r.history.unstored = true, r.history.unstored || len(r.history.past) == 0
		r.completeOriginal()
		if len(r.By) == 0 && r.groups.len() == 0 {
			r.open("", r.nextNumber(), now, step)
		}
		for _, g := range r.ordered() {
			if r.Watches && !r.Watched[g.key] {
				r.time = now
				r.drop(g, schemas.Removed, step)
				continue
			}
			if g.waiting {
				r.waiting = append(r.waiting, g)
			}
			r.noteDecomposed(g)
			r.noteTrouble(g)
			g.dropUnshown()
			g.dropUnshownCause()
			l.publicise(g)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(l.former)) {
		g := l.former[key]
		switch r := l.byPrefix[strings.TrimSuffix(key, string(g.label))]; {
		case r == nil || g.key.Group(r.By) != g.label || len(r.By) == 0:
			l.forgetRetired(key, step) // Its values are no longer asked for.
		case g.incident != nil && g.key == OverflowKey:
			r.open(g.key, int64(r.Rule.MaxGroups), now, step)
		case g.incident != nil:
			r.open(g.key, r.nextNumber(), now, step)
		}
	}
}

// retire publishes the end of a claim. Its incidents pass to an edited rule that has the same groups.
func (l *Ledger) retire(r *ruleState, now time.Time, step *operators.Step) {
	reason, edited := schemas.Edited, l.byPrefix[r.groupsPrefix]
	if edited == nil {
		reason = schemas.Removed
		l.deletedKeys = append(l.deletedKeys, r.storeKey(), r.historyKey())
	}
	for _, g := range r.ordered() {
		if r.Watches && g.sequence == 0 {
			g.state = schemas.Retired
		}
		if g.incident != nil {
			g.incident.inquiry = nil // The new rules may not show its values.
		}
		g.succeeded = edited != nil && slices.Equal(edited.By, r.By)
		g.enter(schemas.Retired, reason, now, step)
	}
}

// forgetFormer deletes the groups of a rule's earlier versions that have not come back.
func (l *Ledger) forgetFormer(prefix string, step *operators.Step) {
	for _, key := range slices.Sorted(maps.Keys(l.former)) {
		if strings.HasPrefix(key, prefix) {
			l.forgetRetired(key, step)
		}
	}
}

// forgetRetired keeps a group that has no values, for the sake of its sequence.
func (l *Ledger) forgetRetired(key string, step *operators.Step) {
	if g := l.former[key]; g.key != "" {
		delete(l.former, key)
		name, _ := splitKey(key)
		l.forget(g, name, key, step)
	}
}

// forget deletes all that the state and the stats topic hold of a group.
func (l *Ledger) forget(g *group, rule, key string, step *operators.Step) {
	g.dropped, l.deletedKeys = true, append(l.deletedKeys, key)
	step.Publish(schemas.Tombstone{Stats: schemas.Stats{Monitor: l.monitor, Counters: &schemas.Counters{Rule: rule, Group: g.label}}})
}

// Weigh counts a tick for the claim with the given index. Call it also for a tick that holds only rejected records.
func (l *Ledger) Weigh(claim int, tick *operators.Tick, tallied Tallied, step *operators.Step) {
	l.rules[claim].weigh(tick, tallied, step)
}

// Advance judges the periods that silence has ended, and finds the groups that have no data.
func (l *Ledger) Advance(horizon time.Time, step *operators.Step) {
	for _, r := range l.rules {
		r.advance(horizon, step)
	}
}

// End judges the periods that are still open.
func (l *Ledger) End(step *operators.Step) {
	for _, r := range l.rules {
		r.closePeriod(step)
	}
}

// HadScope reports whether some record may have been in the scope of the claim with the given index.
func (l *Ledger) HadScope(claim int) bool { return l.rules[claim].inScope > 0 }

// Counters returns the totals of the groups that changed since the last call.
func (l *Ledger) Counters() []schemas.Counters {
	counters := make([]schemas.Counters, 0, len(l.unpublicised))
	for _, g := range l.unpublicised {
		g.unpublicised = false
		if g.dropped || g.rule.Watches && g.sequence == 0 {
			continue
		}
		c := g.current()
		counters = append(counters, schemas.Counters{
			Rule: g.rule.Rule.Name.Value, RuleHash: g.rule.hashText, Group: g.label, State: g.state,
			Validity: c.Validity, CertifiedAt: c.certifiedAt(), Outcomes: g.counts.Outcomes,
		})
	}
	clear(l.unpublicised)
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
