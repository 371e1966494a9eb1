package clauses

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// Adding to the totals, and storing them, cost about as much for one record as for thousands. So the latest records
// wait as atom bits, in pages of which a commit stores only the last.
const (
	totalsKey   = "totals"
	rowsPrefix  = "rows/"
	rowsPerPage = 256
)

type runningDecider struct {
	*Running
	plan runningPlan
	// The monitor's rejected and lost records: now, and before the first that were counted.
	unread, unreadBefore int64
	totals               mining.Totals
	pages                map[int]*mining.Rows // numbered from 0

	unstored, unstoredTotals bool
	unstoredPages            map[int]bool
}

// NewDecider returns a decider that has seen no records.
func (r *Running) NewDecider() (operators.Decider[*RunningTally], operators.Roles) {
	d := &runningDecider{Running: r, pages: map[int]*mining.Rows{}, unstoredPages: map[int]bool{}}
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
		d.plan, d.unread, d.unreadBefore, d.unstored = plan, 0, 0, true
	}
	if d.atoms != nil {
		d.atoms.survey.Restart()
	}
	if d.atoms != nil || d.unstored {
		step.Plans[runningName] = wire.Append(nil, d.plan.code)
	}
}

func (d *runningDecider) Decide(tick operators.Tick, stamp uint64, sum *RunningTally, step *operators.Step) {
	if d.atoms == nil || stamp != d.plan.stamp() {
		return
	}
	if atoms, done := sum.choice.Atoms(); done {
		d.plan, d.unstored = d.follow(runningPlan{d.hash, true, atoms}), true
		step.Plans[runningName] = wire.Append(nil, d.plan.code)
	}
	unread := tick.TotalRejected + tick.TotalLost
	if d.totals.Records == 0 && len(d.pages) == 0 && d.unread == 0 {
		d.unreadBefore = unread - tick.Rejected
	}
	d.unread, d.unstored = unread, d.unstored || unread != d.unread
	if sum.rows.Records > 0 {
		d.add(&sum.rows)
	}
}

func (d *runningDecider) add(rows *mining.Rows) {
	last := len(d.pages) - 1
	if last < 0 || d.pages[last].Records >= rowsPerPage {
		last++
		d.pages[last] = &mining.Rows{}
	}
	d.pages[last].Merge(rows)
	d.unstoredPages[last] = true
	var waiting int64
	for _, page := range d.pages {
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
	for _, page := range d.pages {
		rows.Merge(page)
	}
	return rows
}

// replaceTotals drops the pages too.
func (d *runningDecider) replaceTotals(totals mining.Totals) {
	for number := range d.pages {
		d.unstoredPages[number] = true
	}
	clear(d.pages)
	d.totals, d.unstoredTotals = totals, true
}

func (d *runningDecider) Changes(store func(string, []byte)) {
	keep := func(key string, wanted bool, layout func(*wire.Codec)) {
		if wanted {
			store(key, wire.Append(nil, layout))
		} else {
			store(key, nil)
		}
	}
	if d.unstored {
		keep(stateKey, d.atoms != nil, d.code)
	}
	if d.unstoredTotals {
		keep(totalsKey, d.totals.Records > 0, d.totals.Code)
	}
	for _, number := range slices.Sorted(maps.Keys(d.unstoredPages)) {
		keep(rowsPrefix+strconv.Itoa(number), d.pages[number] != nil, d.pages[number].Code)
	}
	d.unstored, d.unstoredTotals = false, false
	clear(d.unstoredPages)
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
	number, err := strconv.Atoi(strings.TrimPrefix(key, rowsPrefix))
	if err != nil {
		return fmt.Errorf("unknown key: %w", wire.ErrCorrupt)
	}
	delete(d.pages, number)
	if value != nil {
		d.pages[number] = &mining.Rows{}
	}
	return wire.ReadIfAny(value, d.pages[number].Code)
}

// snapshot copies only the waiting rows, so it hardly delays the decider.
func (d *runningDecider) snapshot() operators.Answerer {
	return &snapshot{Running: d.Running, plan: d.plan, totals: d.totals, waiting: d.waiting(), unread: d.unread - d.unreadBefore}
}
