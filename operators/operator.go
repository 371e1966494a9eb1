// Package operators defines the two halves that every operator has. Count turns batches into tallies, on any number
// of workers; tallies add; Decide weighs the summed tally of each tick, in one place.
//
// Operators do no I/O, and time is an argument. The subpackage monitor builds them from a rules file.
package operators

import (
	"context"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Operator makes both halves. It is immutable.
type Operator[T Tally[T]] interface {
	Traits() Traits
	// NewTally returns the tally of no records.
	NewTally() T
	// NewCounter makes the counter of one worker, and adds the fields that it reads to the schema.
	// Counters are made anew whenever a plan changes.
	NewCounter(schema *column.Schema, plans Plans) (Counter[T], error)
	NewDecider() (Decider[T], Roles)
}

// Block is the operator for one block of the rules file. It is built even when the block is absent, so that it can
// retire what it stored.
type Block[T Tally[T]] interface {
	Operator[T]
	// Names lists those under which it publishes verdicts.
	Names() []spec.Text
	// Locate returns where the block first names a field, or "".
	Locate(field string) string
}

// Traits tell the pipeline how to run an operator.
type Traits struct {
	// Name prefixes the operator's stored state and names its plan. It never changes.
	Name string
	// Coarse asks for one tally over many ticks: about a second of one partition, or an epoch of a file. The tally
	// arrives with the last of those ticks, so it must count its own records.
	// Only a coarse operator may set plans, which in a file take effect between epochs, so that results repeat.
	Coarse bool
	// Timed asks for each record's own time, and for a call of Decide also in a tick that has no tally for the operator.
	Timed bool
	// Idle says that the rules file gives the operator nothing to do, so that it gets no counter.
	Idle bool
}

// Plans holds, by operator name, what each decider has asked the counters to do.
type Plans map[string][]byte

// Read reads an operator's plan, if it has one.
func (p Plans) Read(name string, layout func(*wire.Codec)) error {
	if len(p[name]) == 0 {
		return nil
	}
	return wire.Read(p[name], layout)
}

// Tally sums up some records.
type Tally[T any] interface {
	// Merge adds another tally, which must not be used again. It is exactly associative and commutative.
	Merge(T)
	// Code writes or reads the tally.
	Code(*wire.Codec)
	// Size estimates the tally's bytes, so that the pipeline can send it before it grows large.
	Size() int
}

// Counter is the first half of an operator.
type Counter[T any] interface {
	// Stamp names the settings and plan under which the counter works. Tallies merge only under the same stamp, and
	// during a rolling restart or a change of plan a decider meets stamps other than its own.
	Stamp() uint64
	// Count returns a new tally for each span of the batch. Emit publishes a record about one row.
	Count(b *Batch, spans []Span, emit func(schemas.Published)) []T
}

// Decider is the second half of an operator. With its Roles it is a state machine: given the same calls it gives the
// same results, also when it is restored from its Changes between any two of them.
type Decider[T any] interface {
	// Decide weighs a tick. It is called once for each stamp among the tick's tallies.
	Decide(tick Tick, stamp uint64, sum T, step *Step)
}

// Roles are what a decider does besides deciding. Each is nil if it does not do that.
type Roles struct {
	State  Keeper
	Claims Claims
	// Advance says that all which arrived before the horizon, in wall time, has been weighed.
	Advance func(horizon time.Time, step *Step)
	// Lose says that records of a partition will never be counted, in their place among its ticks.
	Lose func(lost schemas.Lost, now time.Time)
	// End says that a finite input is over.
	End func(step *Step)
	// Report fills in the operator's part of the status document.
	Report func(status *Report, view View)
	// Clauses returns, for the stats topic, the mined clauses whose counts changed since the last call.
	Clauses func() []schemas.Clause
	// Counts returns what answers questions about the records so far, also while the decider moves on.
	Counts func() Answerer
	// Excuses reports whether the records so far had no reason to hold a field that the operator names.
	Excuses func(field string) bool
}

// Answerer answers questions, one at a time.
type Answerer interface {
	Answer(context.Context, schemas.Question) (*schemas.Reply, error)
}

// Keeper keeps a decider's state through restarts.
type Keeper interface {
	// Restore loads one key of stored state, in any order of keys. A key may come again with a later value, or nil.
	Restore(key string, value []byte) error
	// Resume is called after Restore, by the instance that is about to decide. It retires what has left the rules file.
	Resume(now time.Time, step *Step)
	// Changes stores each key that changed since the last call. A nil value deletes the key.
	Changes(store func(key string, value []byte))
}

// Claims is the role of a decider that publishes verdicts. A verdict.Ledger has it.
type Claims interface {
	// Counters returns the totals, for the stats topic, of each rule and group that changed since the last call.
	Counters() []schemas.Counters
	// Totals sums up each rule, for metrics.
	Totals() []schemas.RuleTotals
	// Firing returns what alerts now.
	Firing() []schemas.Verdict
	// Stalled says that nobody could look at the input between two wall times, so that was no silence.
	Stalled(from, to time.Time)
}

// View is the stretch of records that a report judges.
type View uint8

// The views.
const (
	Latest View = iota // as a live monitor does: the latest certificate
	Whole              // as `check` does: one look at all the records
)

// Step collects what a decider asks of the pipeline.
type Step struct {
	Outputs []schemas.Published
	// Plans is shared by all operators. Each may read every plan, and replace its own.
	Plans Plans
	// Job is slow work, which runs aside and must not touch the decider. An operator has one job at a time.
	// A job does not survive a restart, so Resume asks for it again.
	Job Job
}

// Job is slow work. Its result reaches the decider that asked for it when the pipeline calls finish.
type Job func(context.Context) (finish func(*Step), err error)

// Publish adds an output record.
func (s *Step) Publish(output schemas.Published) { s.Outputs = append(s.Outputs, output) }
