package monitor

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Stored keys are totalsKey, PlanPrefix and an operator's name, or an operator's name, a slash and its own key.
const (
	totalsKey = "totals"
	// PlanPrefix starts the keys that counters need too.
	PlanPrefix = "plan/"
)

// Decider is the deciders of all operators, with the totals of the input.
type Decider struct {
	monitor  *Monitor
	deciders []decider
	timed    []int // the operators that hear of every tick

	totals    Intake
	lost      int64
	stopwatch stopwatch
	unstored  bool
	wholeOnly bool

	step          operators.Step
	jobs          map[string]operators.Job
	unstoredPlans map[string]bool
	planVersion   int
}

type decider struct {
	operators.Decider[opaque]
	operators.Roles
}

// NewDecider returns a decider that has seen no records.
func (m *Monitor) NewDecider() *Decider {
	d := &Decider{
		monitor: m, step: operators.Step{Plans: operators.Plans{}},
		jobs: map[string]operators.Job{}, unstoredPlans: map[string]bool{},
	}
	for i, o := range m.operators {
		if timed(o) {
			d.timed = append(d.timed, i)
		}
		var added decider
		added.Decider, added.Roles = o.NewDecider()
		d.deciders = append(d.deciders, added)
	}
	return d
}

// WholeOnly promises that only the report on the whole input will be read, and no verdict of a rule.
func (d *Decider) WholeOnly() { d.wholeOnly = true }

// call lets one operator's decider take a step, and notes the job and the plan that it asks for.
func (d *Decider) call(i int, act func(*decider)) {
	name := d.monitor.operators[i].Traits().Name
	plan := d.step.Plans[name]
	act(&d.deciders[i])
	if d.step.Job != nil {
		d.jobs[name], d.step.Job = d.step.Job, nil
	}
	if !bytes.Equal(plan, d.step.Plans[name]) {
		d.unstoredPlans[name] = true
		d.planVersion++
	}
}

func (d *Decider) callAll(act func(*decider)) {
	for i := range d.deciders {
		d.call(i, act)
	}
}

// Resume starts deciding, after any calls of Restore.
func (d *Decider) Resume(now time.Time) {
	d.callAll(func(o *decider) {
		if o.State != nil {
			o.State.Resume(now, &d.step)
		}
	})
}

// Decide weighs the summed tally of a slice, which must not be used again.
func (d *Decider) Decide(slice operators.Slice, sum *Tally) {
	d.totals.merge(&sum.Intake)
	d.unstored = true
	tick := operators.Tick{
		Slice: slice, Elapsed: d.stopwatch.advance(slice), Total: d.totals.Records, TotalRejected: d.totals.Rejected, TotalLost: d.lost,
		TotalRejectedBy: d.totals.RejectedBy, TotalTypeErrors: d.totals.typeErrors,
		Records: sum.Records, Rejected: sum.Rejected, RejectedBy: sum.RejectedBy, TypeErrors: sum.typeErrors, Unseen: sum.unseen, WholeOnly: d.wholeOnly,
	}
	for _, i := range d.timed {
		if !slices.ContainsFunc(sum.parts, func(p part) bool { return p.operator == i }) {
			sum.add(part{operator: i, tally: d.monitor.operators[i].NewTally()})
		}
	}
	for _, p := range sum.parts {
		d.call(p.operator, func(o *decider) { o.Decide(tick, p.stamp, p.tally, &d.step) })
	}
	sum.Release()
}

// Advance says that all which arrived before the horizon, in wall time, has been weighed.
func (d *Decider) Advance(horizon time.Time) {
	d.callAll(func(o *decider) {
		if o.Advance != nil {
			o.Advance(horizon, &d.step)
		}
	})
}

// Stalled says that nobody could look at the input between two wall times, so that was no silence.
func (d *Decider) Stalled(from, to time.Time) {
	for claims := range d.claims {
		claims.Stalled(from, to)
	}
}

// End says that a finite input is over.
func (d *Decider) End() {
	d.callAll(func(o *decider) {
		if o.End != nil {
			o.End(&d.step)
		}
	})
}

// Finish hands the named operator the result of its job.
func (d *Decider) Finish(name string, finish func(*operators.Step)) {
	d.call(d.monitor.index(name), func(*decider) { finish(&d.step) })
}

// Lose counts and announces records that no verdict will cover.
func (d *Decider) Lose(lost schemas.Lost, now time.Time) {
	d.lost, d.unstored = d.lost+lost.Records, true
	for _, o := range d.deciders {
		if o.Lose != nil {
			o.Lose(lost, now)
		}
	}
	why := map[schemas.LossCause]string{
		schemas.InputExpired:   "retention deleted them before they were read",
		schemas.InputTruncated: "a replica that lacked them became its leader, so reading went on with the records that replaced them",
		schemas.InputRewound:   "the partition was recreated or truncated, so reading went on from its end",
		schemas.InputRecreated: "the topic was deleted and created again, so reading went on from the start of the new one",
		schemas.InputMoved:     "the topic is a copy with other offsets, so reading went on from its end",
		schemas.TalliesExpired: "retention deleted their tallies before they were weighed",
	}
	records := fmt.Sprintf("up to %d records", lost.Records)
	if lost.Cause == schemas.InputRecreated || lost.Cause == schemas.InputTruncated {
		records = "any records that were still unread"
	}
	d.step.Publish(schemas.Event{
		Type: "records_lost", Version: schemas.Version, Time: now.UTC(), Monitor: d.monitor.Rules.Name, Lost: &lost,
		Summary: fmt.Sprintf("No verdict covers %s of topic %s, partition %d: %s.", records, lost.Topic, lost.Partition, why[lost.Cause]),
	})
}

// Outputs returns what there is to publish since the last call.
func (d *Decider) Outputs() []schemas.Published {
	outputs := d.step.Outputs
	d.step.Outputs = nil
	return outputs
}

// Jobs returns, by operator name, the jobs asked for since the last call.
func (d *Decider) Jobs() map[string]operators.Job {
	if len(d.jobs) == 0 {
		return nil
	}
	jobs := d.jobs
	d.jobs = map[string]operators.Job{}
	return jobs
}

// Plans returns a copy of the plans.
func (d *Decider) Plans() operators.Plans { return maps.Clone(d.step.Plans) }

// PlanVersion changes whenever a plan does.
func (d *Decider) PlanVersion() int { return d.planVersion }

func (d *Decider) code(c *wire.Codec) {
	d.totals.code(c)
	c.Ints(&d.lost)
	d.stopwatch.code(c)
}

// Changes stores each key that changed since the last call. A nil value deletes the key.
func (d *Decider) Changes(store func(key string, value []byte)) {
	if d.unstored {
		d.unstored = false
		store(totalsKey, wire.Append(nil, d.code))
	}
	for i, o := range d.monitor.operators {
		name := o.Traits().Name
		if d.unstoredPlans[name] {
			store(PlanPrefix+name, d.step.Plans[name])
		}
		if state := d.deciders[i].State; state != nil {
			state.Changes(func(key string, value []byte) { store(name+"/"+key, value) })
		}
	}
	clear(d.unstoredPlans)
}

// Restore loads a key that Changes stored. It passes over those of operators that this release does not have.
func (d *Decider) Restore(key string, value []byte) (err error) {
	prefix, rest, _ := strings.Cut(key, "/")
	if key == totalsKey {
		err = wire.Read(value, d.code)
	} else if prefix+"/" == PlanPrefix {
		d.step.Plans[rest] = value
	} else if i := d.monitor.index(prefix); i >= 0 && d.deciders[i].State != nil {
		err = d.deciders[i].State.Restore(rest, value)
	}
	if err != nil {
		return fmt.Errorf("state %q: %w", key, err)
	}
	return nil
}

// incidents is the part of a verdict.Ledger that keeps causes.
type incidents interface {
	OpenIncidents() []verdict.OpenIncident
	Looked(verdict.OpenIncident, *schemas.Cause, time.Time, *operators.Step)
}

func (d *Decider) ofRules() incidents {
	return d.deciders[d.monitor.index(d.monitor.Validity.Traits().Name)].Claims.(incidents)
}

// OpenIncidents lists those of `rules` whose cause can be looked for.
func (d *Decider) OpenIncidents() []verdict.OpenIncident { return d.ofRules().OpenIncidents() }

// Looked takes the result of a look for the cause of one of them.
func (d *Decider) Looked(at verdict.OpenIncident, cause *schemas.Cause, now time.Time) {
	d.ofRules().Looked(at, cause, now, &d.step)
}
