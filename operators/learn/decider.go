package learn

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// A stored key is the entry's name in quotes, then nothing for its state or else a key of its ledger.
type decider struct {
	monitor string
	states  []*entryState // those of the rules file first
	busy    bool          // a job is under way, even if its round has been called off
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{monitor: o.monitor}
	for _, t := range o.entries {
		d.stateOf(t.Name.Value).entry = t
	}
	return d, operators.Roles{State: d, Claims: d, Advance: d.Advance, End: d.End, Report: d.Report}
}

func (d *decider) stateOf(name string) *entryState {
	at := slices.IndexFunc(d.states, func(c *entryState) bool { return c.name == name })
	if at < 0 {
		at, d.states = len(d.states), append(d.states, &entryState{name: name, monitor: d.monitor, stored: map[string][]byte{}, unstored: map[string][]byte{}})
	}
	return d.states[at]
}

func (d *decider) Restore(key string, value []byte) error {
	quoted, err := strconv.QuotedPrefix(key)
	if err != nil {
		return wire.ErrCorrupt
	}
	name, _ := strconv.Unquote(quoted)
	c := d.stateOf(name)
	c.ledger = nil
	if key != quoted {
		c.stored[key[len(quoted):]] = value
		return verdict.NewLedger(d.monitor, nil).Restore(key[len(quoted):], value) // only to refuse what is corrupt
	}
	return wire.Read(value, c.code)
}

func (d *decider) Changes(store func(key string, value []byte)) {
	for _, c := range d.states {
		prefix := strconv.Quote(c.name)
		c.flush()
		if c.changed {
			store(prefix, wire.Append(nil, c.code))
		}
		for _, key := range slices.Sorted(maps.Keys(c.unstored)) {
			store(prefix+key, c.unstored[key])
		}
		clear(c.unstored)
		c.changed = false
	}
}

// each lets the entries of the rules file act, and then asks for what they need next.
func (d *decider) each(step *operators.Step, act func(*entryState)) {
	p := plan{}
	var next *entryState
	for _, c := range d.states {
		if c.entry == nil {
			continue
		}
		act(c)
		if c.stage == learning && (next == nil || c.running) {
			next = c
		}
		p[c.name] = c.entryPlan
		if c.stage == learning { // counters need no atoms for that
			p[c.name] = entryPlan{definition: c.definition, stage: learning, hypothesis: c.hypothesis}
		}
	}
	if len(p) > 0 {
		step.Plans[operatorName] = wire.Append(nil, p.code)
	} else {
		delete(step.Plans, operatorName)
	}
	if next != nil && !d.busy {
		d.busy, step.Job = true, d.job(next)
	}
}

func (d *decider) Resume(now time.Time, step *operators.Step) {
	removed := lists.Without(d.states, func(c *entryState) bool { return c.entry != nil })
	slices.SortFunc(removed, func(a, b *entryState) int { return strings.Compare(a.name, b.name) })
	for _, c := range removed {
		c.resume(now, step)
	}
	d.each(step, func(c *entryState) { c.resume(now, step) })
}

func (d *decider) Decide(tick operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	d.each(step, func(c *entryState) { c.decide(tick, sum, step) })
}

func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	d.each(step, func(c *entryState) { c.watch(step, func() { c.openLedger().Advance(horizon, step) }) })
}

func (d *decider) End(step *operators.Step) {
	for _, c := range d.states {
		c.openLedger().End(step)
	}
}

// job learns from an entry's sample. A learner's refusal is a result, since an error would stop the decider.
func (d *decider) job(c *entryState) operators.Job {
	t, atoms, examples, round := c.entry, c.atoms, c.sample.examples.Items(), c.round
	c.running, c.changed = true, true
	return func(ctx context.Context) (func(*operators.Step), error) {
		learned, refusal := t.train(ctx, atoms, examples)
		return func(step *operators.Step) {
			d.busy = false
			d.each(step, func(other *entryState) {
				if other == c && c.round == round && c.stage == learning {
					c.finish(learned, refusal, step)
				}
			})
		}, ctx.Err()
	}
}

func (d *decider) Counters() []schemas.Counters {
	return lists.FlatMap(d.states, func(c *entryState) []schemas.Counters { return c.openLedger().Counters() })
}

func (d *decider) Stalled(from, to time.Time) {
	for _, c := range d.states {
		c.openLedger().Stalled(from, to)
	}
}

func (d *decider) Report(status *operators.Report, view operators.View) {
	for _, c := range d.states {
		if c.entry != nil {
			c.report(status, view)
		}
	}
}

// Totals sums up each entry of the rules file. One that has no hypothesis yet is pending.
func (d *decider) Totals() (rules []schemas.RuleTotals) {
	for _, c := range d.states {
		if c.entry == nil {
			continue
		}
		totals := c.openLedger().Totals()
		if len(totals) == 0 {
			totals = []schemas.RuleTotals{{Name: c.name, Target: c.entry.Validity, Groups: map[schemas.State]int{schemas.Pending: 1}}}
		}
		rules = append(rules, totals...)
	}
	return rules
}

// Firing returns the hypotheses that alert now.
func (d *decider) Firing() []schemas.Verdict {
	return lists.FlatMap(d.states, func(c *entryState) []schemas.Verdict { return c.openLedger().Firing() })
}
