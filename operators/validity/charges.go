package validity

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// across is what only the tally of rules across records has.
type across struct {
	gaps related.Gaps
	due  int64 // the earliest deadline of its records
}

func (a *across) plus(other *across) *across {
	if a == nil {
		return other
	}
	if other != nil {
		a.gaps.Add(&other.gaps)
		a.due = min(a.due, other.due)
	}
	return a
}

func (a *across) code(c *wire.Codec) {
	a.gaps.Code(c)
	c.Ints(&a.due)
}

// charges holds the records that are missing from collections, until each has cast doubt on one judged record or has
// lapsed. Nothing says in which group that would be, so each group meets them all.
type charges struct {
	made, lapsed int64 // ever
	lapses       []lapse
	met          map[string]int64 // by group: how many of those made it has met or missed
}

// lapse says that the first so many charges bear on no record with a later deadline.
type lapse struct{ made, until int64 }

func (c *charges) add(records, until int64) {
	const mostLapses = 64
	if records == 0 {
		return
	}
	c.made += records
	c.lapses = append(c.lapses, lapse{c.made, until})
	if len(c.lapses) <= mostLapses {
		return
	}
	// The two that are closest in time lapse together, at the later one.
	closest := 0
	for i := range c.lapses[1:] {
		if c.lapses[i+1].until-c.lapses[i].until < c.lapses[closest+1].until-c.lapses[closest].until {
			closest = i
		}
	}
	c.lapses[closest+1].until = max(c.lapses[closest+1].until, c.lapses[closest].until)
	c.lapses = slices.Delete(c.lapses, closest, closest+1)
}

func (c *charges) pass(deadline int64) {
	for len(c.lapses) > 0 && c.lapses[0].until < deadline {
		c.lapsed, c.lapses = c.lapses[0].made, c.lapses[1:]
		maps.DeleteFunc(c.met, func(_ string, met int64) bool { return met <= c.lapsed })
	}
}

// meet returns how many of a group's records are put in doubt. The groups beyond the limit meet each charge every time.
func (c *charges) meet(group []byte, records int64, mostGroups int) int64 {
	if c.made == c.lapsed {
		return 0
	}
	met, known := c.met[string(group)]
	met = max(met, c.lapsed)
	doubted := min(records, c.made-met)
	if doubted > 0 && (known || len(c.met) <= mostGroups) {
		if c.met == nil {
			c.met = map[string]int64{}
		}
		c.met[string(group)] = met + doubted
	}
	return doubted
}

func (c *charges) code(w *wire.Codec) {
	w.Ints(&c.made, &c.lapsed)
	wire.Slice(w, &c.lapses, func(w *wire.Codec, l *lapse) { w.Ints(&l.made, &l.until) })
	wire.Map(w, &c.met, wire.Int)
}

// ruleGaps is what one rule could not see.
type ruleGaps struct {
	schemas.Gaps
	saving, breaking charges // against its refuted records, and its proved ones
}

// joinedDecider weighs the tallies of one join, in the ledger of all the rules.
type joinedDecider struct {
	*Joined
	inner      *decider
	records    int64
	gaps       map[string]*ruleGaps // by the rule's hash
	seen       []string             // all that has been in related.Gaps.Seen
	incomplete bool                 // of the tally at hand
}

const joinedPrefix = "joined/"

func (d *joinedDecider) key() string { return joinedPrefix + strconv.FormatUint(d.Join.ID, 16) }

func (d *decider) addJoined(j *Joined) {
	added := &joinedDecider{Joined: j, inner: &decider{Ledger: d.Ledger, operator: j.part}}
	added.inner.doubt = added.doubt
	added.keepOwnGaps()
	d.joined = append(d.joined, added)
}

func (d *joinedDecider) keepOwnGaps() {
	stored := d.gaps
	d.gaps = map[string]*ruleGaps{}
	for i := range d.part.rules {
		hash := d.part.rules[i].HashText()
		d.gaps[hash] = stored[hash]
		if stored[hash] == nil {
			d.gaps[hash] = &ruleGaps{}
		}
	}
}

// decideJoined passes over the tally of a join that this rules file does not have.
func (d *decider) decideJoined(tick operators.Tick, stamp uint64, sum *Tally, step *operators.Step) {
	for _, j := range d.joined {
		j.incomplete = stamp == j.Stamp(true)
		if sum.across != nil && (j.incomplete || stamp == j.Stamp(false)) {
			j.decide(tick, sum, step)
		}
	}
}

func (d *joinedDecider) decide(tick operators.Tick, sum *Tally, step *operators.Step) {
	missing := &sum.across.gaps
	for i := range d.part.rules {
		r := &d.part.rules[i]
		g, charge := d.gaps[r.HashText()], r.uses.Charge(d.Join, missing)
		if sum.records > 0 {
			g.saving.pass(sum.across.due)
			g.breaking.pass(sum.across.due)
		}
		g.saving.add(charge.Saving, missing.Until)
		g.breaking.add(charge.Breaking, missing.Until)
		g.Keyless, g.Late = g.Keyless+charge.Keyless, g.Late+missing.Late
		if d.incomplete {
			g.Incomplete += sum.records
		}
	}
	d.records, d.seen, d.inner.unstored = d.records+sum.records, operators.Union(d.seen, missing.Seen...), true
	tick.Records, tick.Total, tick.Rejected, tick.RejectedBy, tick.Unseen = sum.records, d.records, missing.Rejected, nil, d.unseen()
	if tick.Records+tick.Rejected > 0 {
		d.inner.Decide(tick, 0, sum, step)
	}
}

func (d *joinedDecider) unseen() (names []string) {
	for i := range d.part.rules {
		for _, field := range d.part.rules[i].undescribed {
			if !slices.Contains(d.seen, field.Name) && !slices.Contains(d.seen, field.InSource) {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// doubt says what an observation is worth as evidence, if that is less than its counts.
func (d *joinedDecider) doubt(r *rule, group []byte, o *verdict.Observation) {
	g, limit := d.gaps[r.HashText()], r.Claim.Rule.MaxGroups
	doubts := verdict.Doubts{Incomplete: d.incomplete && r.Claim.Rule.Validity < 1}
	doubts.Refuted = g.saving.meet(group, o.Counts.Refuted, limit)
	if !doubts.Incomplete {
		doubts.Proved = g.breaking.meet(group, o.Counts.Proved, limit)
	}
	o.Doubts = doubts
}

func (d *joinedDecider) code(c *wire.Codec) {
	d.inner.code(c)
	c.Ints(&d.records)
	wire.Slice(c, &d.seen, wire.Text)
	wire.Map(c, &d.gaps, wire.Pointer(func(g *ruleGaps, c *wire.Codec) {
		c.Ints(&g.Keyless, &g.Late, &g.Incomplete)
		g.saving.code(c)
		g.breaking.code(c)
	}))
}

func (d *decider) joinedChanges(store func(string, []byte)) {
	for _, key := range d.formerJoins {
		store(key, nil)
	}
	d.formerJoins = nil
	for _, j := range d.joined {
		if j.inner.unstored {
			j.inner.unstored = false
			store(j.key(), wire.Append(nil, j.code))
		}
	}
}

// restoreJoined reports whether the key is that of a join.
func (d *decider) restoreJoined(key string, value []byte) (bool, error) {
	if !strings.HasPrefix(key, joinedPrefix) || value == nil {
		return strings.HasPrefix(key, joinedPrefix), nil
	}
	for _, j := range d.joined {
		if j.key() == key {
			defer j.keepOwnGaps()
			return true, wire.Read(value, j.code)
		}
	}
	d.formerJoins = operators.Union(d.formerJoins, key)
	return true, nil
}

func (d *decider) reportGaps(status *schemas.Status) {
	for _, j := range d.joined {
		for i := range j.part.rules {
			r := &j.part.rules[i]
			if gaps := j.gaps[r.HashText()].Gaps; gaps != (schemas.Gaps{}) {
				if status.Gaps == nil {
					status.Gaps = map[string]schemas.Gaps{}
				}
				status.Gaps[r.Claim.Rule.Name.Value] = gaps
			}
		}
	}
}
