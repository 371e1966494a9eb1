package period

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators/verdict"
)

const (
	// A group is gone once others have had records for goneAfter, and for goneGaps times its usual gap, while it had none.
	goneAfter, goneGaps = 10 * time.Minute, 20
	longestSilence      = 1000 // periods
	// The silence of so many groups is followed, or of max_groups if that is more.
	mostFollowed = 100_000
)

// group is a group that has had records. Until it is gone it is judged in every period, empty or not.
type group struct {
	key verdict.Key
	// In the periods in which any group had records: when it first and last had some, and in how many.
	first, last, periods int64
	lastPeriod           int64
	gone                 bool

	// The latest periods that were refuted, unknown, and unknown without the knowledge.
	refuted, unknown, unknownBare *finding
}

// groups are those of one rule. Without `by` there is one, which never goes.
type groups struct {
	byKey    map[verdict.Key]*group
	present  []*group // in order of their keys
	flowed   int64    // the periods in which any group had records
	unstored map[verdict.Key]bool
}

func (gs *groups) touch(g *group) {
	if gs.unstored != nil {
		gs.unstored[g.key] = true
	}
}

func sortGroups(all []*group) {
	slices.SortFunc(all, func(a, b *group) int { return cmp.Compare(a.key, b.key) })
}

// findPresent follows restoring.
func (gs *groups) findPresent() {
	gs.present = slices.DeleteFunc(slices.Collect(maps.Values(gs.byKey)), func(g *group) bool { return g.gone })
	sortGroups(gs.present)
}

// attend notes the groups that have records in a period. It returns those that there is no room to follow.
func (gs *groups) attend(r *rule, t *table) (passing []*group) {
	if len(r.by) == 0 || len(t.keys) == 0 {
		return nil
	}
	gs.flowed++
	var arrivals []*group
	for _, key := range t.keys {
		g := gs.byKey[key]
		if g == nil || g.gone {
			g = cmp.Or(g, &group{key: key})
			g.first, g.periods, arrivals = gs.flowed, 0, append(arrivals, g)
		}
		g.last, g.periods, g.lastPeriod = gs.flowed, g.periods+1, t.period
		gs.touch(g)
	}
	gs.letGo(r, func(g *group) bool {
		usualGap := (g.last - g.first + 1) / g.periods
		patience := min(max(goneGaps*usualGap, goneAfter.Milliseconds()/r.length), longestSilence)
		return gs.flowed-g.last > patience && t.period-g.lastPeriod > r.reach()
	})
	if arrivals == nil {
		return nil
	}
	sortGroups(arrivals)
	room := min(max(r.Rule.MaxGroups, mostFollowed)-len(gs.present), len(arrivals))
	for _, g := range arrivals[:max(room, 0)] {
		g.gone, gs.byKey[g.key], gs.present = false, g, append(gs.present, g)
	}
	sortGroups(gs.present)
	return arrivals[max(room, 0):]
}

// letGo marks groups as gone. They are kept, for what their verdicts say, until there are too many.
func (gs *groups) letGo(r *rule, goes func(*group) bool) {
	if len(r.by) == 0 {
		return
	}
	gs.present = slices.DeleteFunc(gs.present, func(g *group) bool {
		g.gone = goes(g)
		if g.gone {
			gs.touch(g)
		}
		return g.gone
	})
	if len(gs.byKey)-len(gs.present) <= r.Rule.MaxGroups {
		return
	}
	for key, g := range gs.byKey {
		if g.gone {
			gs.touch(g)
			delete(gs.byKey, key)
		}
	}
}

func (g *group) code(c *wire.Codec) {
	c.Ints(&g.first, &g.last, &g.periods, &g.lastPeriod)
	c.Require(g.periods > 0)
	c.Bool(&g.gone)
	for _, f := range []**finding{&g.refuted, &g.unknown, &g.unknownBare} {
		wire.Optional(c, f, (*finding).code)
	}
}
