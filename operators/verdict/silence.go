package verdict

import (
	"slices"
	"time"

	"pacstream/operators"
	"pacstream/schemas"
)

// findSilence moves to no_data what has had nothing in scope for too long.
func (r *ruleState) findSilence(horizon time.Time, step *operators.Step) {
	if r.Rule.NoDataAfter == 0 {
		return
	}
	if r.silentAsAWhole() {
		r.findWholeSilence(horizon, step)
		return
	}
	var fellSilent []*group
	for g := range r.groups.all() {
		if g.heard == 0 {
			g.heard = instantOf(horizon)
			r.ledger.touch(g)
		} else if !g.silent && horizon.Sub(g.heard.time()) >= r.Rule.NoDataAfter {
			fellSilent = append(fellSilent, g)
		}
	}
	slices.SortFunc(fellSilent, (*group).compare)
	for _, g := range fellSilent {
		g.silent = true
		r.ledger.touch(g)
		g.settle(horizon, step)
	}
}

// findWholeSilence speaks for a claim whose groups will not. One verdict says that the input stopped, however many they are.
func (r *ruleState) findWholeSilence(horizon time.Time, step *operators.Step) {
	if r.heard == 0 {
		r.heard, r.unstored = instantOf(horizon), true
	}
	if r.whollySilent() || horizon.Sub(r.heard.time()) < r.Rule.NoDataAfter {
		return
	}
	if r.overall == nil {
		r.open("", 0, horizon, step)
	}
	r.overall.enter(schemas.NoData, schemas.Silence, horizon, step)
}

// hear notes a tick with a record in scope.
func (r *ruleState) hear(tick *moment, step *operators.Step) {
	r.heard = tick.counted
	if r.whollySilent() {
		r.overall.enter(schemas.Pending, schemas.LittleEvidence, r.time, step)
	}
}

func (r *ruleState) whollySilent() bool { return r.overall != nil && r.overall.state == schemas.NoData }

// reported yields, in no order, the groups and the claim as a whole while that is silent.
func (r *ruleState) reported(yield func(*group) bool) {
	if !r.whollySilent() || yield(r.overall) {
		r.groups.all()(yield)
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
	for _, r := range l.rules {
		if r.Rule.NoDataAfter == 0 {
			continue
		}
		r.unstored = excuse(&r.heard) || r.unstored
		if r.silentAsAWhole() {
			continue
		}
		for g := range r.groups.all() {
			if excuse(&g.heard) {
				l.touch(g)
			}
		}
	}
}

// silentAsAWhole reports whether no_data is said of the rule, and not of each group.
func (r *ruleState) silentAsAWhole() bool {
	return len(r.By) > 0 && (r.Rule.GroupsMayRest || r.groups.len() == 0)
}
