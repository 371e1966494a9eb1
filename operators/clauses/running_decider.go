package clauses

import (
	"time"

	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
)

const totalsKey = "totals"

type runningDecider struct {
	*Running
	operators.Unstored
	plan runningPlan
	// The monitor's rejected and lost records: now, and before the first that were counted.
	unread, unreadBefore int64
	totals               mining.Totals
	// Adding to the totals, and storing them, cost about as much for one record as for thousands. So the latest records
	// wait as atom bits.
	latest pages[mining.Rows]
}

// NewDecider returns a decider that has seen no records.
func (r *Running) NewDecider() (operators.Decider[*RunningTally], operators.Roles) {
	d := &runningDecider{Running: r, Unstored: operators.Unstored{}}
	d.latest = newPages("rows/", d.Unstored, (*mining.Rows).Code)
	if r.atoms == nil {
		return d, operators.Roles{State: d}
	}
	return d, operators.Roles{State: d, Counts: d.snapshot}
}

func (d *runningDecider) code(c *wire.Codec) {
	d.plan.code(c)
	c.Ints(&d.unread, &d.unreadBefore)
}

// Resume starts afresh if the settings have changed, or if the rules now give a field another type than an atom does.
func (d *runningDecider) Resume(_ time.Time, step *operators.Step) {
	if plan := d.follow(d.plan); plan.stamp() != d.plan.stamp() {
		d.replaceTotals(mining.Totals{})
		d.unread, d.unreadBefore = 0, 0
		d.adopt(plan, step)
	}
	if d.atoms != nil {
		d.atoms.survey.Restart()
		step.Plans[runningName] = wire.Append(nil, d.plan.code)
	}
}

// adopt deletes the state once `all` is no longer set.
func (d *runningDecider) adopt(plan runningPlan, step *operators.Step) {
	d.plan, step.Plans[runningName], d.Unstored[stateKey] = plan, wire.Append(nil, plan.code), nil
	if d.atoms != nil {
		d.Unstored[stateKey] = d.code
	}
}

func (d *runningDecider) Decide(tick operators.Tick, stamp uint64, sum *RunningTally, step *operators.Step) {
	if d.atoms == nil || stamp != d.plan.stamp() {
		return
	}
	if atoms, done := sum.choice.Atoms(); done {
		d.adopt(d.follow(runningPlan{d.hash, true, atoms}), step)
	}
	unread := tick.TotalRejected + tick.TotalLost
	if d.totals.Records == 0 && len(d.latest.held) == 0 && d.unread == 0 {
		d.unreadBefore = unread - tick.Rejected
	}
	if unread != d.unread {
		d.unread, d.Unstored[stateKey] = unread, d.code
	}
	if sum.rows.Records > 0 {
		d.add(&sum.rows)
	}
}

func (d *runningDecider) add(rows *mining.Rows) {
	last := len(d.latest.held) - 1
	if last < 0 || d.latest.held[last].Records >= pageRecords {
		last++
	}
	d.latest.edit(last).Merge(rows)
	var waiting int64
	for _, page := range d.latest.held {
		waiting += page.Records
	}
	if waiting < countedAtOnce {
		return
	}
	v, err := d.atoms.vocabulary(d.plan.atoms)
	if err != nil {
		panic(err) // The plan was followed only because they compile.
	}
	d.replaceTotals(v.Sum(d.totals, d.waiting(), onAllCores))
}

func (d *runningDecider) waiting() *mining.Rows {
	rows := &mining.Rows{}
	for _, page := range d.latest.held {
		rows.Merge(page)
	}
	return rows
}

// replaceTotals drops the pages too.
func (d *runningDecider) replaceTotals(totals mining.Totals) {
	d.latest.drop()
	d.totals, d.Unstored[totalsKey] = totals, nil
	if totals.Records > 0 {
		d.Unstored[totalsKey] = d.totals.Code
	}
}

func (d *runningDecider) Restore(key string, value []byte) error {
	switch key {
	case stateKey:
		d.plan = runningPlan{}
		return wire.ReadIfAny(value, d.code)
	case totalsKey:
		d.totals = mining.Totals{}
		return wire.ReadIfAny(value, d.totals.Code)
	}
	return d.latest.restore(key, value)
}

// snapshot copies only the waiting rows, so it hardly delays the decider.
func (d *runningDecider) snapshot() operators.Answerer {
	return &snapshot{Running: d.Running, plan: d.plan, totals: d.totals, waiting: d.waiting(), unread: d.unread - d.unreadBefore}
}
