package operators

import (
	"time"

	"pacstream/schemas"
)

// Finite is every method of a Decider but Decide, for an operator that only ever runs over a finite input in one
// process, and so stores and publishes nothing.
type Finite struct{}

// Restore is never called.
func (Finite) Restore(string, []byte) error { return nil }

// Resume has nothing to retire.
func (Finite) Resume(time.Time, *Step) {}

// Advance is never called.
func (Finite) Advance(time.Time, *Step) {}

// End leaves the result to the operator's own methods.
func (Finite) End(*Step) {}

// Finish is never called.
func (Finite) Finish([]byte, *Step) {}

// Changes stores nothing.
func (Finite) Changes(func(string, []byte)) {}

// Counters returns none.
func (Finite) Counters() []schemas.Counters { return nil }

// Report adds nothing.
func (Finite) Report(*schemas.Status, View) {}
