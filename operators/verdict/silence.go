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
	if len(b.By) > 0 && (b.Rule.GroupsMayRest || len(b.groups) == 0) {
		b.findWholeSilence(horizon, step)
		return
	}
	var fellSilent []*group
	for _, g := range b.groups {
		if g.heard.IsZero() {
			g.heard = horizon
			b.ledger.touch(g)
		} else if !g.silent && horizon.Sub(g.heard) >= b.Rule.NoDataAfter {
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
	if b.heard.IsZero() {
		b.heard, b.unstored = horizon, true
	}
	if b.whollySilent() || horizon.Sub(b.heard) < b.Rule.NoDataAfter {
		return
	}
	if b.overall == nil {
		b.open("", 0, horizon, step)
	}
	b.overall.enter(schemas.NoData, schemas.Silence, horizon, step)
}

// hear notes a tick with a record in scope.
func (b *book) hear(tick *operators.Tick, step *operators.Step) {
	if b.heard = tick.Counted; b.whollySilent() {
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
		for _, g := range b.groups {
			if !yield(g) {
				return
			}
		}
	}
}
