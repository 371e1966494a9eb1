package monitor

import (
	"time"

	"pacstream/schemas"
)

// ledger is what a decider that publishes verdicts must have, for metrics and alerts. Embedding a verdict.Ledger gives it.
type ledger interface {
	Census() []schemas.RuleCensus
	Firing() []schemas.Verdict
	Stalled(from, to time.Time)
}

func (d erasedDecider[T]) Census() []schemas.RuleCensus {
	if l, ok := d.Decider.(ledger); ok {
		return l.Census()
	}
	return nil
}

func (d erasedDecider[T]) Firing() []schemas.Verdict {
	if l, ok := d.Decider.(ledger); ok {
		return l.Firing()
	}
	return nil
}

// Census returns the totals of the input and of each rule. It costs far less than Report.
func (d *Decider) Census() *schemas.Census {
	in := &d.totals
	census := &schemas.Census{Records: in.Records, Rejected: in.Rejected, Tombstones: in.Tombstones, Deletes: in.Deletes, Lost: d.lost}
	for _, n := range in.typeErrors {
		census.TypeErrors += n
	}
	for _, o := range d.deciders {
		census.Rules = append(census.Rules, o.(ledger).Census()...)
	}
	return census
}

// Firing returns what alerts now, as verdicts with no id or window.
func (d *Decider) Firing() (firing []schemas.Verdict) {
	for _, o := range d.deciders {
		firing = append(firing, o.(ledger).Firing()...)
	}
	return firing
}

func (d erasedDecider[T]) Stalled(from, to time.Time) {
	if l, ok := d.Decider.(ledger); ok {
		l.Stalled(from, to)
	}
}

// Stalled says that nobody could look at the input between two wall times, so that was no silence.
func (d *Decider) Stalled(from, to time.Time) {
	for _, o := range d.deciders {
		o.(ledger).Stalled(from, to)
	}
}
