package period

import (
	"slices"
	"time"

	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

type decider struct {
	*verdict.Ledger
	*Operator
	clock  *clock
	series []*series // by rule

	counted   int64 // the wall time of the latest tick; zero for a finite input
	wholeOnly bool
	storage
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{Operator: o, clock: newClock(o.background.Rules), storage: newStorage()}
	claims := make([]verdict.Claim, len(o.rules))
	for i, r := range o.rules {
		d.series, claims[i] = append(d.series, d.newSeries(i, r)), r.Claim
		claims[i].Observed = d.series[i].observed
	}
	d.Ledger = verdict.NewLedger(o.background.Rules.Name, claims)
	if o.Traits().Idle {
		return d, operators.Roles{State: d}
	}
	return d, operators.Roles{State: d, Claims: d, Advance: d.Advance, Lose: d.lose, End: d.End, Report: d.Report}
}

func (d *decider) live() bool { return d.counted > 0 || d.clock.horizon > 0 }

func (d *decider) Decide(tick operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	if d.Traits().Idle {
		return
	}
	d.wholeOnly, d.changed, d.clock.expected = tick.WholeOnly, true, tick.Partitions
	if !tick.Counted.IsZero() {
		d.counted = max(d.counted, tick.Counted.UnixMilli())
	}
	if !tick.Backfill {
		d.follow(sum)
	}
	for i, s := range d.series {
		s.take(&tick, &sum.sums[i], step)
	}
	if d.live() {
		d.judge(step)
	}
	for _, s := range d.series {
		if s.rows > d.mostRows {
			d.makeRoom(s, &tick, step)
		}
	}
}

// follow moves the clock.
func (d *decider) follow(sum *Tally) {
	c := d.clock
	for _, source := range sum.sourcesInOrder() {
		news := sum.sources[source]
		d.charge(c.hear(source, news, d.counted))
		if c.origin == nil || len(news.latest) == 0 {
			continue
		}
		// The first record shows whether the wall clock stood in well for event time.
		c.origin = nil
		c.forgetWaits()
		for _, s := range d.series {
			if !s.begun || s.periodOf(c.foremost()+c.lateness) < s.next {
				s.begun, s.notBefore, s.next, s.start, s.keptFrom = false, startOfTime, startOfTime, endOfTime, startOfTime
			}
		}
	}
}

// charge widens the open periods that some unread records may belong to.
func (d *decider) charge(doubts ...doubt) {
	for _, doubt := range doubts {
		for _, s := range d.series {
			if doubt.records > 0 {
				s.addUnread(max(s.periodOf(doubt.from-d.clock.lateness), s.next), s.periodOf(doubt.to+d.clock.lateness), doubt.records)
			}
		}
	}
}

// take adds a tick to the rule's history.
func (s *series) take(tick *operators.Tick, sum *sums, step *operators.Step) {
	d := s.decider
	// A rule that is new to a running monitor has no sums of the records before, or of those that an older instance counts.
	if missed := sum.messages < tick.Records+tick.Rejected || !s.counted && tick.Total > tick.Records; missed && !tick.Backfill {
		s.notBefore = max(s.notBefore, max(d.clock.foremost(), min(tick.To.UnixMilli(), d.counted))+d.clock.patience)
		s.start = max(s.start, s.firstFrom(s.notBefore))
	}
	s.counted = true
	if tick.Records > 0 && sum.messages > 0 {
		s.unseen = slices.DeleteFunc(s.unseen, func(field string) bool { return !slices.Contains(tick.Unseen, field) })
	}
	tables := inOrder(sum.tables)
	if d.live() {
		s.total = tick.Total
		for len(tables) > 0 && tables[len(tables)-1].earliest > d.counted+day {
			s.late, tables = s.late+tables[len(tables)-1].records, tables[:len(tables)-1]
		}
	}
	for ; len(tables) > 0 && tables[0].period < s.next && !tick.Backfill; tables = tables[1:] {
		s.addLate(tables[0], step)
	}
	s.add(&s.layout, tables)
}

// judge judges the periods that have finished.
func (d *decider) judge(step *operators.Step) {
	watermark := d.clock.watermark()
	for _, s := range d.series {
		s.judgeUntil(s.periodOf(watermark), false, step)
		s.prune()
	}
}

// makeRoom first stops waiting for the partitions that are behind, since ticks come in the order of event time.
func (d *decider) makeRoom(s *series, tick *operators.Tick, step *operators.Step) {
	present := int64(endOfTime)
	if d.live() && !tick.Backfill {
		present = min(d.clock.foremost(), tick.From.UnixMilli())
		d.charge(d.clock.closeDoubts(endOfTime, present)...)
		s.judgeUntil(s.periodOf(present-d.clock.lateness), false, step)
		s.prune()
	}
	s.shrink(s.periodOf(present + d.clock.lateness))
}

// Advance lets event time run on in the partitions that are at their end.
func (d *decider) Advance(horizon time.Time, step *operators.Step) {
	c := d.clock
	d.changed = true
	c.advance(horizon.UnixMilli())
	d.charge(c.closeDoubts(c.horizon, c.foremost())...)
	for _, s := range d.series {
		if !s.begun && len(s.tables) == 0 && s.notBefore == startOfTime {
			s.notBefore = c.foremost()
		}
	}
	d.judge(step)
	d.Ledger.Advance(horizon, step)
}

// Stalled keeps the time in which nobody could look at the input from passing for silence.
func (d *decider) Stalled(from, to time.Time) {
	d.changed = true
	d.clock.stalled(from.UnixMilli(), to.UnixMilli())
	d.Ledger.Stalled(from, to)
}

func (d *decider) lose(lost schemas.Lost, now time.Time) {
	records := int64(countless)
	if lost.Cause == schemas.InputExpired || lost.Cause == schemas.TalliesExpired { // Only these count all that was lost.
		records = lost.Records
	}
	p := d.clock.partition(operators.Source{Name: lost.Topic, Partition: lost.Partition})
	p.addDoubt(records, p.time, now.UnixMilli())
	p.heard, p.doubt.lost, d.changed = max(p.heard, now.UnixMilli()), true, true
}

// End judges all the periods of a finite input.
func (d *decider) End(step *operators.Step) {
	d.charge(d.clock.closeDoubts(endOfTime, endOfTime)...)
	for _, s := range d.series {
		last := s.droppedTo
		if n := len(s.tables); n > 0 {
			last = max(last, s.tables[n-1].period)
		}
		s.judgeUntil(last+1, true, step)
	}
	d.Ledger.End(step)
}

func (d *decider) Report(status *operators.Report, view operators.View) {
	d.Ledger.Report(status, view)
	for _, s := range d.series {
		operators.AddCount(&status.Late, s.Rule.Name.Value, s.late)
	}
}
