package monitor

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/validity"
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
	deciders []operators.Decider[opaque]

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

// NewDecider returns a decider that has seen no records.
func (m *Monitor) NewDecider() *Decider {
	d := &Decider{
		monitor: m, step: operators.Step{Plans: operators.Plans{}},
		jobs: map[string]operators.Job{}, unstoredPlans: map[string]bool{},
	}
	for _, o := range m.operators {
		d.deciders = append(d.deciders, o.NewDecider())
	}
	return d
}

// WholeOnly promises that only the report on the whole input will be read, and no verdict of a rule.
func (d *Decider) WholeOnly() { d.wholeOnly = true }

// NewMirror returns a decider that is only ever restored and asked for reports.
func (m *Monitor) NewMirror() *Decider { return m.NewDecider() }

// call lets one operator's decider take a step, and notes the job and the plan that it asks for.
func (d *Decider) call(i int, act func(operators.Decider[opaque])) {
	name := d.monitor.operators[i].Traits().Name
	plan := d.step.Plans[name]
	act(d.deciders[i])
	if d.step.Job != nil {
		d.jobs[name], d.step.Job = d.step.Job, nil
	}
	if !bytes.Equal(plan, d.step.Plans[name]) {
		d.unstoredPlans[name] = true
		d.planVersion++
	}
}

func (d *Decider) callAll(act func(operators.Decider[opaque])) {
	for i := range d.deciders {
		d.call(i, act)
	}
}

// Resume starts deciding, after any calls of Restore.
func (d *Decider) Resume(now time.Time) {
	d.callAll(func(o operators.Decider[opaque]) { o.Resume(now, &d.step) })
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
	for _, p := range sum.parts {
		d.call(p.operator, func(o operators.Decider[opaque]) { o.Decide(tick, p.stamp, p.tally, &d.step) })
	}
	sum.Release()
}

// Advance says that all which arrived before the horizon, in wall time, has been weighed.
func (d *Decider) Advance(horizon time.Time) {
	d.callAll(func(o operators.Decider[opaque]) { o.Advance(horizon, &d.step) })
}

// End says that a finite input is over.
func (d *Decider) End() { d.callAll(func(o operators.Decider[opaque]) { o.End(&d.step) }) }

// Finish hands the named operator the result of its job.
func (d *Decider) Finish(name string, result []byte) {
	d.call(d.monitor.index(name), func(o operators.Decider[opaque]) { o.Finish(result, &d.step) })
}

// Lose counts and announces records that no verdict will cover.
func (d *Decider) Lose(lost schemas.Lost, now time.Time) {
	d.lost, d.unstored = d.lost+lost.Records, true
	why := map[schemas.LossCause]string{
		schemas.InputExpired:   "retention deleted them before they were read",
		schemas.InputRewound:   "the partition was recreated or truncated, so reading went on from its end",
		schemas.InputRecreated: "the topic was deleted and created again, so reading went on from the start of the new one",
		schemas.InputMoved:     "the topic is a copy with other offsets, so reading went on from its end",
		schemas.TalliesExpired: "retention deleted their tallies before they were weighed",
	}
	records := fmt.Sprintf("up to %d records", lost.Records)
	if lost.Cause == schemas.InputRecreated {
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
		d.deciders[i].Changes(func(key string, value []byte) { store(name+"/"+key, value) })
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
	} else if i := d.monitor.index(prefix); i >= 0 {
		err = d.deciders[i].Restore(rest, value)
	}
	if err != nil {
		return fmt.Errorf("state %q: %w", key, err)
	}
	return nil
}

// Stats yields the counters that changed since the last call, and a heartbeat.
func (d *Decider) Stats(progress schemas.Progress) iter.Seq[schemas.Published] {
	return func(yield func(schemas.Published) bool) {
		stats := schemas.Stats{Type: "stats", Version: schemas.Version, Time: progress.UpdatedAt, Monitor: d.monitor.Rules.Name, Lag: progress.Lag}
		for _, o := range d.deciders {
			changed := o.Counters()
			for i := range changed {
				if stats.Counters = &changed[i]; !yield(stats) {
					return
				}
			}
		}
		stats.Type, stats.Counters = "heartbeat", nil
		stats.Heartbeat = &schemas.Heartbeat{
			Records: d.totals.Records, Rejected: d.totals.Rejected, Lost: d.lost, Stalled: append([]string{}, progress.Stalled...),
		}
		yield(stats)
	}
}

// Report returns the status document.
func (d *Decider) Report(view operators.View) *schemas.Status {
	return d.report(view, &schemas.Status{})
}

// Stream returns the status document with the entries of `rules` left to be made one by one, as its Standings are read.
// That must be done before the decider moves on.
func (d *Decider) Stream(view operators.View) *schemas.Status {
	return d.report(view, &schemas.Status{Streamed: func(func(schemas.Standing) bool) {}})
}

// Dossiers returns the status document with one entry and one dossier for each rule, however many groups it has.
func (d *Decider) Dossiers(view operators.View) *schemas.Status {
	return d.report(view, &schemas.Status{Dossiers: []schemas.Dossier{}})
}

func (d *Decider) report(view operators.View, form *schemas.Status) *schemas.Status {
	in := &d.totals
	status := &schemas.Status{
		Monitor: d.monitor.Rules.Name, Records: in.Records, Rejected: in.Rejected, Tombstones: in.Tombstones, Deletes: in.Deletes,
		Lost: d.lost, TypeErrors: map[string]int64{}, RejectedBy: maps.Clone(in.RejectedBy), Rules: []schemas.Standing{},
		Dossiers: form.Dossiers, Streamed: form.Streamed,
	}
	maps.Copy(status.TypeErrors, in.typeErrors)
	for _, o := range d.deciders {
		o.Report(status, view)
	}
	return status
}

// Unseen lists the fields that no record had, of those that something reads and the rules file does not describe,
// and of those that may be Misdeclared.
func (d *Decider) Unseen() []string {
	if d.totals.Records == 0 {
		return nil
	}
	// A field that only rules read is not missed while none of them has had a record in scope.
	rules, isRules := d.deciders[0].(erasedDecider[*validity.Tally])
	return slices.DeleteFunc(slices.Clone(d.totals.unseen), func(name string) bool {
		return isRules && slices.Contains(d.monitor.Validity.Undescribed(), name) && d.monitor.locateBesideRules(name) == "" &&
			!rules.Decider.(interface{ Wants(string) bool }).Wants(name)
	})
}
