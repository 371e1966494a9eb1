package verdict

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// places decides which groups of a claim are kept by name, when there are more than `max_groups`.
type places struct {
	opened   int64 // the groups that were given a place as they came, which numbers them
	unplaced int64 // the times that a key found no place, which numbers a group that is taken from the overflow
	// suspects is a Misra-Gries summary of the overflow's failures. It keeps every key that has more than one in
	// mostSuspects of them.
	suspects map[Key]*suspect
	dropped  Counts // of the groups that have lost their places

	// decomposed has the keys of the groups that were stored with accents as separate characters, by the keys that their
	// records have now.
	decomposed map[Key]Key

	leaving lists.Heap[departure] // made when first needed
	fullAt  *moment               // the last tick in which no group could be displaced
}

type suspect struct {
	weight           int64
	records, refuted int64 // since it was first suspected
}

const (
	mostSuspects = 64
	// A suspect's past is halved once it allows for so many failures, or a long clean one would hide a new fault.
	mostAllowed = 200
)

func (p *places) code(c *wire.Codec) {
	c.Ints(&p.opened, &p.unplaced)
	p.dropped.Code(c)
	keys := slices.Sorted(maps.Keys(p.suspects))
	wire.Slice(c, &keys, wire.Text)
	if c.Reading() {
		p.suspects = map[Key]*suspect{}
	}
	for _, key := range keys {
		s := cmp.Or(p.suspects[key], &suspect{})
		c.Ints(&s.weight, &s.records, &s.refuted)
		p.suspects[key] = s
	}
}

// admit returns the group in which a key's records count. One that was gone is back.
func (r *ruleState) admit(key Key, o *Observation, at *moment, step *operators.Step) *group {
	g := r.groups.get(key)
	if stored, found := r.decomposed[key]; g == nil && found {
		g = r.groups.get(stored)
	}
	if g == nil {
		g = r.place(key, o, at, step)
	}
	if g.state == schemas.Retired {
		g.enter(schemas.Pending, schemas.LittleEvidence, r.time, step)
	}
	return g
}

// noteDecomposed lets a restored group go on, under its own name, with the records whose values compose as its own do.
func (r *ruleState) noteDecomposed(g *group) {
	if key := g.key.composed(); key != g.key {
		if r.decomposed == nil {
			r.decomposed = map[Key]Key{}
		}
		r.decomposed[key] = g.key
	}
}

// place opens a group for a new key, or returns the overflow group if it can be given no place.
func (r *ruleState) place(key Key, o *Observation, at *moment, step *operators.Step) *group {
	overflow, taken := r.groups.get(OverflowKey), r.groups.len()
	if overflow != nil {
		taken--
	}
	if key != OverflowKey {
		if taken < r.Rule.MaxGroups || len(r.By) == 0 || r.dropGone(step) {
			return r.open(key, r.nextNumber(), r.time, step)
		}
		r.unplaced++
		if r.standsOut(key, &o.Counts) && r.displace(at, step) {
			delete(r.suspects, key)
			return r.open(key, -r.unplaced, r.time, step)
		}
	}
	if overflow == nil {
		overflow = r.open(OverflowKey, int64(r.Rule.MaxGroups), r.time, step)
		step.Publish(r.overflowed())
	}
	return overflow
}

// nextNumber never gives a number twice, so a group that comes back spends a new share of the chance of error.
func (r *ruleState) nextNumber() int64 {
	number := r.opened
	r.opened++
	if len(r.By) > 0 && number >= int64(r.Rule.MaxGroups) { // which is the overflow group's
		number++
	}
	return number
}

// share is a group's part of the claim's chance of error. A group that was taken from the overflow is chosen for its
// failures, so half of the overflow's part is spread over every key and tick that might have been chosen.
func (g *group) share() float64 {
	overflow := confidence.Weight(int64(g.rule.Rule.MaxGroups)) / 2
	switch {
	case len(g.rule.By) == 0:
		return 1
	case g.key == OverflowKey:
		return overflow
	case g.number < 0:
		return overflow * confidence.Weight(-g.number-1)
	}
	return confidence.Weight(g.number)
}

// standsOut follows a key of the overflow, and reports whether it fails too often to stay there.
func (r *ruleState) standsOut(key Key, c *Counts) bool {
	if c.Refuted == 0 && len(r.suspects) == 0 {
		return false
	}
	s := r.suspects[key]
	known := s != nil
	if !known {
		s = &suspect{}
	}
	for float64(s.records)*(1-r.Rule.Validity) > mostAllowed {
		s.records, s.refuted = s.records/2, s.refuted/2
	}
	s.weight, s.records, s.refuted = s.weight+c.Refuted, s.records+c.InScope(), s.refuted+c.Refuted
	if c.Refuted == 0 {
		return false
	}
	if r.tooMany(s.records, s.refuted) {
		return true
	}
	if !known {
		r.suspect(key, *s)
	}
	return false
}

func (r *ruleState) suspect(key Key, s suspect) {
	if len(r.suspects) >= mostSuspects {
		least := s.weight
		for _, other := range r.suspects {
			least = min(least, other.weight)
		}
		s.weight -= least
		maps.DeleteFunc(r.suspects, func(_ Key, other *suspect) bool {
			other.weight -= least
			return other.weight == 0
		})
	}
	if s.weight == 0 {
		return
	}
	if r.suspects == nil {
		r.suspects = map[Key]*suspect{}
	}
	key, _ = key.withGroup(nil) // a copy, or it would keep all the tick's keys alive
	r.suspects[key] = &s
}

// dropGone frees the place of the group that has been gone longest, if one is.
func (r *ruleState) dropGone(step *operators.Step) bool {
	if !r.groupsMayGo() || r.flowed < goneAfter {
		return false
	}
	g := r.firstToLeave()
	if g == nil || g.presence.leavesAt > r.flowed || g.incident != nil {
		return false
	}
	r.drop(g, schemas.GroupGone, step)
	return true
}

// displace frees the place of the longest-silent group that is not itself violated, if there is one.
func (r *ruleState) displace(at *moment, step *operators.Step) bool {
	if r.fullAt == at {
		return false
	}
	needed := func(g *group) bool { return g.incident != nil || r.tooMany(g.counts.InScope(), g.counts.Refuted) }
	first := r.firstToLeave()
	if first != nil && needed(first) {
		first = nil
		for g := range r.groups.all() {
			if g.key != OverflowKey && (first == nil || g.departure().Before(first.departure())) && !needed(g) {
				first = g
			}
		}
	}
	if first == nil {
		r.fullAt = at
		return false
	}
	r.drop(first, schemas.GroupDisplaced, step)
	return true
}

func (r *ruleState) tooMany(records, refuted int64) bool {
	return refuted > 0 && (r.invariant() || r.test.Refuted.Shows(confidence.Above, sample(records, refuted), r.alpha()))
}

func (r *ruleState) drop(g *group, reason schemas.Reason, step *operators.Step) {
	if g.sequence > 0 {
		g.enter(schemas.Retired, reason, r.time, step)
	}
	r.dropped.add(&g.counts)
	r.disown(g.key, g.label)
	r.ledger.forget(g, r.Rule.Name.Value, g.storeKey(), step)
}

func (r *ruleState) open(key Key, number int64, now time.Time, step *operators.Step) *group {
	g := newGroup()
	g.number, g.masked, g.presence.since = number, make([]int64, 2*len(r.Fields)), r.flowed
	g.presence.goneAt, g.presence.leavesAt = r.flowed+goneAfter, r.flowed+goneAfter
	g.key, g.label = key.withGroup(r.By)
	r.adopt(g)
	// The key's verdicts go on from those of the rule's earlier versions, and so does its incident.
	if former := r.ledger.former; len(former) > 0 {
		if earlier := former[g.storeKey()]; earlier != nil {
			g.sequence, g.state = earlier.sequence, earlier.state
			if i := earlier.incident; i != nil {
				g.incident = &incident{id: i.id, since: i.since, violatedAt: i.violatedAt, holdsSince: i.violatedAt}
				g.presence.goneAt += max(earlier.presence.goneAt-earlier.rule.flowed-goneAfter, 0)
			}
			delete(former, g.storeKey())
		}
	}
	g.enter(schemas.Pending, schemas.LittleEvidence, now, step)
	return g
}

// adopt adds a group, in place of any that has its key.
func (r *ruleState) adopt(g *group) {
	g.rule = r
	if r.Independent && g.assuming == nil {
		g.assuming = &assuming{}
	}
	if r.isOverall(g.key) {
		r.overall = g
		return
	}
	r.groups.put(g)
	r.sorted = nil
	if len(r.leaving) > 2*r.groups.len() { // Most are dropped groups, which it keeps in memory.
		r.leaving = nil
	}
	if r.leaving != nil && g.key != OverflowKey {
		heap.Push(&r.leaving, g.departure())
	}
}

func (r *ruleState) isOverall(key Key) bool { return key == "" && len(r.By) > 0 && r.made() }

// disown removes a group, if the claim has it.
func (r *ruleState) disown(key Key, label schemas.Group) {
	if g := r.groups.get(key); g != nil && g.label == label {
		r.groups.remove(g)
		r.sorted = nil
	} else if r.isOverall(key) {
		r.overall = nil
	}
}
