package learn

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// A stored key is the entry's name in quotes, then nothing for its course or else a key of its ledger.
type decider struct {
	monitor string
	courses []*course // those of the rules file first
	busy    bool      // a job is under way, even if its round has been called off
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{monitor: o.monitor}
	for _, t := range o.tasks {
		d.course(t.Name.Value).task = t
	}
	return d, operators.Roles{State: d, Claims: d, Advance: d.Advance, End: d.End, Finish: d.Finish, Report: d.Report}
}

func (d *decider) course(name string) *course {
	at := slices.IndexFunc(d.courses, func(c *course) bool { return c.name == name })
	if at < 0 {
		at, d.courses = len(d.courses), append(d.courses, &course{name: name, monitor: d.monitor, stored: map[string][]byte{}, unstored: map[string][]byte{}})
	}
	return d.courses[at]
}

func (d *decider) Restore(key string, value []byte) error {
	quoted, err := strconv.QuotedPrefix(key)
	if err != nil {
		return wire.ErrCorrupt
	}
	name, _ := strconv.Unquote(quoted)
	c := d.course(name)
	if c.ledger = nil; key != quoted {
		c.stored[key[len(quoted):]] = value
		return verdict.NewLedger(d.monitor, nil).Restore(key[len(quoted):], value) // only to refuse what is corrupt
	}
	return wire.Read(value, c.code)
}

func (d *decider) Changes(store func(key string, value []byte)) {
	for _, c := range d.courses {
		prefix := strconv.Quote(c.name)
		if c.flush(); c.changed {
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
func (d *decider) each(step *operators.Step, act func(*course)) {
	p := plan{}
	var next *course
	for _, c := range d.courses {
		if c.task == nil {
			continue
		}
		if act(c); c.stage == learning && (next == nil || c.running) {
			next = c
		}
		if p[c.name] = c.orders; c.stage == learning { // counters need no atoms for that
			p[c.name] = orders{definition: c.definition, stage: learning, lesson: c.lesson}
		}
	}
	if len(p) > 0 {
		step.Plans[operatorName] = wire.Append(nil, p.code)
	} else {
		delete(step.Plans, operatorName)
	}
	if next != nil && !d.busy {
		d.busy, step.Job = true, next.job()
	}
}

func (d *decider) Resume(now time.Time, step *operators.Step) {
	removed := slices.DeleteFunc(slices.Clone(d.courses), func(c *course) bool { return c.task != nil })
	slices.SortFunc(removed, func(a, b *course) int { return strings.Compare(a.name, b.name) })
	for _, c := range removed {
		c.resume(now, step)
	}
	d.each(step, func(c *course) { c.resume(now, step) })
}

func (d *decider) Decide(tick operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	d.each(step, func(c *course) { c.decide(tick, sum, step) })
}

func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	d.each(step, func(c *course) { c.watch(step, func() { c.books().Advance(horizon, step) }) })
}

func (d *decider) End(step *operators.Step) {
	for _, c := range d.courses {
		c.books().End(step)
	}
}

func (d *decider) Finish(coded []byte, step *operators.Step) {
	var r result
	if err := wire.Read(coded, r.code); err != nil {
		panic("learn: a job's own result cannot be read: " + err.Error())
	}
	d.busy = false
	d.each(step, func(c *course) {
		if c.name == r.name && c.round == r.round && c.stage == learning {
			c.finish(r, step)
		}
	})
}

func (d *decider) Counters() (counters []schemas.Counters) {
	for _, c := range d.courses {
		counters = append(counters, c.books().Counters()...)
	}
	return counters
}

func (d *decider) Stalled(from, to time.Time) {
	for _, c := range d.courses {
		c.books().Stalled(from, to)
	}
}

func (d *decider) Report(status *schemas.Status, view operators.View) {
	for _, c := range d.courses {
		if c.task != nil {
			c.report(status, view)
		}
	}
}
