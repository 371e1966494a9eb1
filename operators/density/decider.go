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

// firstModelAt is the number of records at which a stream gets its first model, unless `every` comes first.
const firstModelAt = 100

type decider struct {
	*Operator
	operators.Unstored
	states   map[string]*state // by entry
	learning bool
	ended    bool
	horizon  time.Time
}

// state is stored under the entry's id, and each record of its sample under a key of its own after that.
type state struct {
	*entry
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
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{Operator: o, states: map[string]*state{}, Unstored: operators.Unstored{}}
	for _, s := range o.entries {
		d.states[s.id] = &state{entry: s, sample: map[string]record{}}
	}
	return d, operators.Roles{State: d, Advance: d.Advance, End: d.End, Report: d.Report}
}

func (d *decider) touch(s *state) { d.Unstored[s.id] = s.code }

func (d *decider) Decide(_ operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	for id, p := range sum.parts {
		if s := d.states[id]; s != nil && p.records > 0 {
			d.take(s, p)
		}
	}
	d.startTraining(step)
}

// take keeps the sample to the records of the window whose rank is below the bar, which is a fair draw of them.
func (d *decider) take(s *state, p *part) {
	s.records, s.scored, s.improbable = s.records+p.records, s.scored+p.scored, s.improbable+p.improbable
	bar := s.barAfter(s.records)
	expired := func(r record) bool { return r.arrival <= s.records-s.Window }
	for key, r := range s.sample {
		if expired(r) || r.position.Rank() > bar {
			delete(s.sample, key)
			d.Unstored[key] = nil
		}
	}
	for _, r := range p.sample.Items() {
		r.arrival = s.records
		if r.position.Rank() <= bar && len(r.row) == s.Knowledge.Vars {
			key := fmt.Sprintf("%s/%s/%d/%d", s.id, r.position.Name, r.position.Partition, r.position.Offset)
			s.sample[key], d.Unstored[key] = r, func(c *wire.Codec) { codeRecord(c, &r) }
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
	return s.records > s.findings.records && (d.ended || waited || s.records >= max(2*s.findings.records, firstModelAt))
}

func (d *decider) startTraining(step *operators.Step) {
	if d.learning {
		return
	}
	tasks := map[string]func(context.Context) (trained, error){}
	for id, s := range d.states {
		if d.due(s) {
			entry, sample, suspects, records := s.entry, slices.Collect(maps.Values(s.sample)), slices.Clone(s.suspects), s.records
			tasks[id] = func(ctx context.Context) (trained, error) { return entry.learn(ctx, sample, suspects, records) }
		}
	}
	d.learning = len(tasks) > 0
	if !d.learning {
		return
	}
	step.Job = func(ctx context.Context) (_ func(*operators.Step), err error) {
		results := map[string]trained{}
		for id, task := range tasks {
			results[id], err = task(ctx)
			if err != nil {
				return nil, err
			}
		}
		return func(step *operators.Step) { d.finish(results, step) }, nil
	}
}

func (d *decider) finish(results map[string]trained, step *operators.Step) {
	d.replan(step, results)
	for _, entry := range d.entries {
		l, learned := results[entry.id]
		if !learned {
			continue
		}
		s := d.states[entry.id]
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
	d.startTraining(step)
}

// replan keeps the plans of the entries that are still in the rules file, and adds the new ones.
func (d *decider) replan(step *operators.Step, results map[string]trained) {
	var earlier plan
	_ = step.Plans.Read(name, earlier.code) // a plan that cannot be read is replaced by the next model
	byEntry := plan{}
	for id := range d.states {
		if l, ok := results[id]; ok {
			byEntry[id] = l.entryPlan
		} else if o, ok := earlier[id]; ok {
			byEntry[id] = o
		}
	}
	delete(step.Plans, name)
	if len(byEntry) > 0 {
		step.Plans[name] = wire.Append(nil, byEntry.code)
	}
}

func (d *decider) Resume(now time.Time, step *operators.Step) {
	d.horizon = now
	d.replan(step, nil)
	d.startTraining(step)
}

func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	d.horizon = horizon
	for _, s := range d.states {
		if s.waitingSince.IsZero() && s.records > s.findings.records {
			s.waitingSince = horizon
			d.touch(s)
		}
	}
	d.startTraining(step)
}

func (d *decider) End(step *operators.Step) {
	d.ended = true
	d.startTraining(step)
}

func (d *decider) Restore(key string, value []byte) error {
	id, _, isRecord := strings.Cut(key, "/")
	switch s := d.states[id]; {
	case s == nil && value != nil:
		d.Unstored[key] = nil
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

func (d *decider) Report(status *operators.Report, _ operators.View) {
	for _, s := range d.entries {
		status.Density = append(status.Density, d.states[s.id].estimates())
	}
}
