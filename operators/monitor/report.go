package monitor

import (
	"iter"
	"maps"
	"slices"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
)

// Stats yields the counters that changed since the last call, and a heartbeat.
func (d *Decider) Stats(progress schemas.Progress) iter.Seq[schemas.Published] {
	return func(yield func(schemas.Published) bool) {
		stats := schemas.Stats{Type: "stats", Version: schemas.Version, Time: progress.UpdatedAt, Monitor: d.monitor.Rules.Name, Lag: progress.Lag}
		for claims := range d.claims {
			changed := claims.Counters()
			for i := range changed {
				stats.Counters = &changed[i]
				if !yield(stats) {
					return
				}
			}
		}
		stats.Type, stats.Counters = "clause", nil
		for _, o := range d.deciders {
			if o.Clauses == nil {
				continue
			}
			for _, clause := range o.Clauses() {
				stats.Clause = &clause
				if !yield(stats) {
					return
				}
			}
		}
		stats.Type, stats.Clause = "heartbeat", nil
		stats.Heartbeat = &schemas.Heartbeat{
			Records: d.totals.Records, Rejected: d.totals.Rejected, Lost: d.lost, Stalled: append([]string{}, progress.Stalled...),
		}
		yield(stats)
	}
}

// Report returns the status document.
func (d *Decider) Report(view operators.View) *schemas.Status {
	return d.report(view, &operators.Report{}).Status
}

// Stream returns the status document with the entries of `rules` left to be made one by one, as its Standings are read.
// That must be done before the decider moves on.
func (d *Decider) Stream(view operators.View) *operators.Report {
	return d.report(view, &operators.Report{Streamed: func(func(schemas.Standing) bool) {}})
}

// Details returns the status document with one entry and its details for each rule, however many groups it has.
func (d *Decider) Details(view operators.View) *operators.Report {
	return d.report(view, &operators.Report{Details: []operators.RuleDetails{}})
}

func (d *Decider) report(view operators.View, status *operators.Report) *operators.Report {
	in := &d.totals
	status.Status = &schemas.Status{
		Monitor: d.monitor.Rules.Name, Records: in.Records, Rejected: in.Rejected, Tombstones: in.Tombstones, Deletes: in.Deletes,
		Lost: d.lost, TypeErrors: map[string]int64{}, RejectedBy: maps.Clone(in.RejectedBy), Rules: []schemas.Standing{},
	}
	maps.Copy(status.TypeErrors, in.typeErrors)
	for _, o := range d.deciders {
		if o.Report != nil {
			o.Report(status, view)
		}
	}
	if len(d.timed) > 0 {
		d.monitor.putInFileOrder(status)
	}
	return status
}

// Unseen lists the fields that no record had, of those that something reads and the rules file does not describe,
// and of those that may be Misdeclared.
func (d *Decider) Unseen() []string {
	if d.totals.Records == 0 {
		return nil
	}
	return lists.Without(d.totals.unseen, d.excused)
}

// excused reports whether some operator names the field, and none has had a record that should hold it.
func (d *Decider) excused(field string) (excused bool) {
	for i, o := range d.deciders {
		if d.monitor.locators[i](field) == "" {
			continue
		}
		if o.Excuses == nil || !o.Excuses(field) {
			return false
		}
		excused = true
	}
	return excused && d.monitor.locateTime(field) == ""
}

func (d *Decider) claims(yield func(operators.Claims) bool) {
	for _, o := range d.deciders {
		if o.Claims != nil && !yield(o.Claims) {
			return
		}
	}
}

// Totals returns the totals of the input and of each rule. It costs far less than Report.
func (d *Decider) Totals() *schemas.Totals {
	in := &d.totals
	totals := &schemas.Totals{Records: in.Records, Rejected: in.Rejected, Tombstones: in.Tombstones, Deletes: in.Deletes, Lost: d.lost}
	for _, n := range in.typeErrors {
		totals.TypeErrors += n
	}
	for claims := range d.claims {
		totals.Rules = append(totals.Rules, claims.Totals()...)
	}
	if len(d.timed) > 0 {
		place := d.monitor.places()
		slices.SortStableFunc(totals.Rules, func(a, b schemas.RuleTotals) int { return place(a.Name) - place(b.Name) })
	}
	return totals
}

// Firing returns what alerts now.
func (d *Decider) Firing() (firing []schemas.Verdict) {
	for claims := range d.claims {
		firing = append(firing, claims.Firing()...)
	}
	return firing
}

// places numbers the entries of `rules` by name. All else that has verdicts comes after them.
func (m *Monitor) places() func(name string) int {
	after := map[string]int{}
	for i, rule := range m.Rules.Rules {
		after[rule.Name.Value] = len(m.Rules.Rules) - i
	}
	return func(name string) int { return -after[name] }
}

// putInFileOrder interleaves the entries of the operators that share `rules`.
func (m *Monitor) putInFileOrder(status *operators.Report) {
	place := m.places()
	slices.SortStableFunc(status.Rules, func(a, b schemas.Standing) int { return place(a.Name) - place(b.Name) })
	slices.SortStableFunc(status.Details, func(a, b operators.RuleDetails) int { return place(a.Rule.Name.Value) - place(b.Rule.Name.Value) })
	streamed, listed := status.Streamed, status.Rules
	if streamed == nil {
		return
	}
	status.Rules, status.Streamed = []schemas.Standing{}, func(yield func(schemas.Standing) bool) {
		rest := listed
		for entry := range streamed {
			for ; len(rest) > 0 && place(rest[0].Name) < place(entry.Name); rest = rest[1:] {
				if !yield(rest[0]) {
					return
				}
			}
			if !yield(entry) {
				return
			}
		}
		slices.Values(rest)(yield)
	}
}
