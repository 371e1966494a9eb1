package verdict

import (
	"iter"
	"slices"
	"time"

	"pacstream/operators"
	"pacstream/schemas"
)

// findSilence moves to no_data what has had nothing in scope for too long.
func (b *book) findSilence(horizon time.Time, step *operators.Step) {
	if b.Rule.NoDataAfter == 0 {
		return
	}
	if b.silentAsAWhole() {
		b.findWholeSilence(horizon, step)
		return
	}
	var fellSilent []*group
	for g := range b.groups.all() {
		if g.heard == 0 {
			g.heard = instantOf(horizon)
			b.ledger.touch(g)
		} else if !g.silent && horizon.Sub(g.heard.time()) >= b.Rule.NoDataAfter {
			fellSilent = append(fellSilent, g)
		}
	}
	slices.SortFunc(fellSilent, (*group).compare)
	for _, g := range fellSilent {
		g.silent = true
		b.ledger.touch(g)
		g.settle(horizon, step)
	}
}

// findWholeSilence speaks for a claim whose groups will not. One verdict says that the input stopped, however many they are.
func (b *book) findWholeSilence(horizon time.Time, step *operators.Step) {
	if b.heard == 0 {
		b.heard, b.unstored = instantOf(horizon), true
	}
	if b.whollySilent() || horizon.Sub(b.heard.time()) < b.Rule.NoDataAfter {
		return
	}
	if b.overall == nil {
		b.open("", 0, horizon, step)
	}
	b.overall.enter(schemas.NoData, schemas.Silence, horizon, step)
}

// hear notes a tick with a record in scope.
func (b *book) hear(tick *moment, step *operators.Step) {
	if b.heard = tick.counted; b.whollySilent() {
		b.overall.enter(schemas.Pending, schemas.LittleEvidence, b.time, step)
	}
}

func (b *book) whollySilent() bool { return b.overall != nil && b.overall.state == schemas.NoData }

// reported yields, in no order, the groups and the claim as a whole while that is silent.
func (b *book) reported() iter.Seq[*group] {
	return func(yield func(*group) bool) {
		if b.whollySilent() && !yield(b.overall) {
			return
		}
		for g := range b.groups.all() {
			if !yield(g) {
				return
			}
		}
	}
}

// Stalled says that nobody could look at the input between two wall times, so that was no silence.
func (l *Ledger) Stalled(from, to time.Time) {
	end := instantOf(to)
	excuse := func(heard *instant) bool {
		if *heard == 0 || *heard >= end {
			return false
		}
		*heard = min(*heard+end-instantOf(from), end)
		return true
	}
	for _, b := range l.books {
		if b.Rule.NoDataAfter == 0 {
			continue
		}
		b.unstored = excuse(&b.heard) || b.unstored
		if b.silentAsAWhole() {
			continue
		}
		for g := range b.groups.all() {
			if excuse(&g.heard) {
				l.touch(g)
			}
		}
	}
}

// silentAsAWhole reports whether no_data is said of the rule, and not of each group.
func (b *book) silentAsAWhole() bool {
	return len(b.By) > 0 && (b.Rule.GroupsMayRest || b.groups.len() == 0)
}
