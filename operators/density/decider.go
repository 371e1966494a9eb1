package density

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// firstLesson is the number of records at which a stream gets its first model, unless `every` comes first.
const firstLesson = 100

type decider struct {
	*Operator
	states   map[string]*state // by subject
	learning bool
	ended    bool
	horizon  time.Time
	changed  map[string]func() []byte // by key; a nil function deletes it
}

// state is stored under the subject's id, and each record of its sample under a key of its own after that.
type state struct {
	*subject
	records, scored, improbable int64
	waitingSince                time.Time // the wall time from which records have waited for a model
	findings                    findings
	suspects                    []record
	sample                      map[string]record // by key
}

func (s *state) code(c *wire.Codec) {
	c.Ints(&s.records, &s.scored, &s.improbable)
	c.Time(&s.waitingSince)
	s.findings.code(c)
	wire.Slice(c, &s.suspects, codeRecord)
	c.Require(s.findings.records == 0 || len(s.findings.answers) == len(s.queries))
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() operators.Decider[*Tally] {
	d := &decider{Operator: o, states: map[string]*state{}, changed: map[string]func() []byte{}}
	for _, s := range o.subjects {
		d.states[s.id] = &state{subject: s, sample: map[string]record{}}
	}
	return d
}

func (d *decider) touch(s *state) {
	d.changed[s.id] = func() []byte { return wire.Append(nil, s.code) }
}

func (d *decider) Decide(_ operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	for id, p := range sum.parts {
		if s := d.states[id]; s != nil && p.records > 0 {
			d.take(s, p)
		}
	}
	d.study(step)
}

// take keeps the sample to the records of the window whose rank is below the bar, which is a fair draw of them.
func (d *decider) take(s *state, p *part) {
	p.trim()
	s.records, s.scored, s.improbable = s.records+p.records, s.scored+p.scored, s.improbable+p.improbable
	bar := s.barAfter(s.records)
	expired := func(r record) bool { return r.arrival <= s.records-s.Window }
	for key, r := range s.sample {
		if expired(r) || r.position.Rank() > bar {
			delete(s.sample, key)
			d.changed[key] = nil
		}
	}
	for _, r := range p.sample {
		if r.arrival = s.records; r.position.Rank() <= bar && len(r.row) == s.Knowledge.Vars {
			key := fmt.Sprintf("%s/%s/%d/%d", s.id, r.position.Name, r.position.Partition, r.position.Offset)
			s.sample[key], d.changed[key] = r, func() []byte { return wire.Append(nil, func(c *wire.Codec) { codeRecord(c, &r) }) }
		}
	}
	for i := range p.suspects {
		p.suspects[i].arrival = s.records
	}
	s.suspects = leastProbable(p.suspects, slices.DeleteFunc(s.suspects, expired))
	d.touch(s)
}

// due says whether to learn again: when the records have doubled, or have waited for `every`, or are all there.
func (d *decider) due(s *state) bool {
	waited := !s.waitingSince.IsZero() && d.horizon.Sub(s.waitingSince) >= s.Every
	return s.records > s.findings.records && (d.ended || waited || s.records >= max(2*s.findings.records, firstLesson))
}

func (d *decider) study(step *operators.Step) {
	if d.learning {
		return
	}
	tasks := map[string]func(context.Context) (lesson, error){}
	for id, s := range d.states {
		if d.due(s) {
			subject, sample, suspects, records := s.subject, slices.Collect(maps.Values(s.sample)), slices.Clone(s.suspects), s.records
			tasks[id] = func(ctx context.Context) (lesson, error) { return subject.learn(ctx, sample, suspects, records) }
		}
	}
	if d.learning = len(tasks) > 0; !d.learning {
		return
	}
	step.Job = func(ctx context.Context) (_ []byte, err error) {
		lessons := map[string]lesson{}
		for id, task := range tasks {
			if lessons[id], err = task(ctx); err != nil {
				return nil, err
			}
		}
		return wire.Append(nil, func(c *wire.Codec) { wire.Map(c, &lessons, codeLesson) }), nil
	}
}

func (d *decider) Finish(result []byte, step *operators.Step) {
	var lessons map[string]lesson
	_ = wire.Read(result, func(c *wire.Codec) { wire.Map(c, &lessons, codeLesson) }) // the job has just written it
	d.replan(step, lessons)
	for _, subject := range d.subjects {
		l, learned := lessons[subject.id]
		if !learned {
			continue
		}
		s := d.states[subject.id]
		since := slices.DeleteFunc(s.suspects, func(r record) bool { return r.arrival <= l.records })
		s.findings, s.suspects, s.waitingSince = l.findings, leastProbable(l.suspects, since), time.Time{}
		d.touch(s)
		e := s.estimates()
		step.Publish(schemas.Event{
			Type: "estimates", Version: schemas.Version, Time: d.horizon.UTC(), Monitor: d.background.Rules.Name,
			Summary: e.Summary, Rule: e.Name, Estimates: &e,
		})
	}
	d.learning = false
	d.study(step)
}

// replan keeps the orders of the subjects that are still in the rules file, and adds the new ones.
func (d *decider) replan(step *operators.Step, lessons map[string]lesson) {
	earlier, _ := readPlan(step.Plans) // an order that cannot be read is replaced by the next lesson
	orders := plan{}
	for id := range d.states {
		if l, ok := lessons[id]; ok {
			orders[id] = l.order
		} else if o, ok := earlier[id]; ok {
			orders[id] = o
		}
	}
	if delete(step.Plans, name); len(orders) > 0 {
		step.Plans[name] = wire.Append(nil, orders.code)
	}
}

func (d *decider) Resume(now time.Time, step *operators.Step) {
	d.horizon = now
	d.replan(step, nil)
	d.study(step)
}

func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	d.horizon = horizon
	for _, s := range d.states {
		if s.waitingSince.IsZero() && s.records > s.findings.records {
			s.waitingSince = horizon
			d.touch(s)
		}
	}
	d.study(step)
}

func (d *decider) End(step *operators.Step) {
	d.ended = true
	d.study(step)
}

func (d *decider) Restore(key string, value []byte) error {
	id, _, isRecord := strings.Cut(key, "/")
	switch s := d.states[id]; {
	case s == nil && value != nil:
		d.changed[key] = nil
	case s == nil:
	case value == nil:
		delete(s.sample, key)
	case isRecord:
		var r record
		err := wire.Read(value, func(c *wire.Codec) { codeRecord(c, &r); c.Require(len(r.row) == s.Knowledge.Vars) })
		s.sample[key] = r
		return err
	default:
		return wire.Read(value, s.code)
	}
	return nil
}

func (d *decider) Changes(store func(string, []byte)) {
	for _, key := range slices.Sorted(maps.Keys(d.changed)) {
		if value := d.changed[key]; value != nil {
			store(key, value())
		} else {
			store(key, nil)
		}
	}
	clear(d.changed)
}

// Counters returns none, since estimates are no counts of a rule.
func (*decider) Counters() []schemas.Counters { return nil }

func (d *decider) Report(status *schemas.Status, _ operators.View) {
	for _, s := range d.subjects {
		status.Density = append(status.Density, d.states[s.id].estimates())
	}
}
