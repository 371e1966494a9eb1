package verdict

import (
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

const (
	// A group is gone when it has been silent for goneAfter, and for goneGaps times its usual gap, while others flowed.
	goneAfter, goneGaps = 10 * time.Minute, 20
	// A failing group keeps its place so much longer, or a slow one would be dropped before it could be certified.
	failingStays = 24 * time.Hour
	// An input that stops adds no more than this, or a tick, to the time that has flowed.
	longestLull = time.Minute
	// The troubled groups are looked through this often for those that are gone.
	goneCheck = 10 * time.Second
)

// presence follows when a group has records, in the time that has flowed for its claim.
type presence struct {
	since            time.Duration
	ticks            int64
	goneAt, leavesAt time.Duration // neither ever falls
}

func (p *presence) code(c *wire.Codec) {
	wire.Int(c, &p.since)
	c.Ints(&p.ticks)
	stays := p.leavesAt - p.goneAt
	wire.Int(c, &p.goneAt)
	wire.Int(c, &stays)
	p.leavesAt = p.goneAt + stays
}

// attend notes a tick in which the group has records.
func (g *group) attend() {
	p, now := &g.presence, g.rule.flowed
	patience := goneAfter
	if span := now - p.since; span > time.Duration(p.ticks)*(goneAfter/goneGaps) && p.ticks > 0 {
		patience = goneGaps * (span / time.Duration(p.ticks))
	}
	p.ticks, p.goneAt = p.ticks+1, max(p.goneAt, now+patience)
	p.leavesAt = max(p.leavesAt, p.goneAt)
	if g.failing() {
		p.leavesAt = p.goneAt + failingStays
	}
}

// failing reports whether the group has an incident, or may be on its way to one.
func (g *group) failing() bool {
	return g.incident != nil || float64(g.counts.Refuted) > float64(g.counts.InScope())*(1-g.rule.Rule.Validity)
}

// flow is what the tick adds to the time that has flowed.
func (at *moment) flow() time.Duration { return min(at.passed, max(longestLull, at.To.Sub(at.From))) }

// endFlow ends the incidents and alerts of the groups that are gone. A tick with no record in scope is no flow after all, so
// silence of the whole claim makes no group gone.
func (r *ruleState) endFlow(at *moment, step *operators.Step) {
	before := r.flowed - at.flow()
	if at.sum.inScope == 0 {
		r.flowed = before
	}
	if r.flowed/failingStays != before/failingStays {
		r.ledger.forgetFormer(r.groupsPrefix, step)
	}
	if r.flowed/goneCheck == before/goneCheck || !r.groupsMayGo() {
		return
	}
	var gone []*group
	for g := range r.troubled {
		if g.gone() {
			gone = append(gone, g)
		}
	}
	slices.SortFunc(gone, (*group).compare)
	for _, g := range gone {
		// The report on a finite input is to name it still.
		if g.incident == nil || at.counted == 0 || g.key == OverflowKey {
			g.retireGone(step)
		} else {
			r.drop(g, schemas.GroupGone, step)
		}
	}
}

func (g *group) gone() bool { return g.presence.goneAt <= g.rule.flowed && !g.waiting }

// retireGone leaves the group its place and its counts, but no evidence.
func (g *group) retireGone(step *operators.Step) {
	g.enter(schemas.Retired, schemas.GroupGone, g.rule.time, step)
	g.forget()
	g.latest, g.violation, g.doubt = noCertificate, noCertificate, nil
}

// settleAll follows the rise or fall of a guard, which pages for no group that is gone.
func (r *ruleState) settleAll(step *operators.Step) {
	for _, g := range r.ordered() {
		if g.gone() && r.groupsMayGo() && g.guarded(operators.Latest) != "" && r.Rule.Alerts(schemas.CannotTell, g.held) && g.incident == nil {
			g.retireGone(step)
		} else {
			g.settle(r.time, step)
		}
	}
}

// groupsMayGo is false if each group is to alert when it has no data.
func (r *ruleState) groupsMayGo() bool {
	expected := !r.Rule.GroupsMayRest && r.Rule.NoDataAfter > 0 && r.Rule.Alerts(schemas.NoData, false)
	return len(r.By) > 0 && !r.Watches && !expected
}
