package schemas

import "time"

// WorstFirst orders the states by how much attention they need.
var WorstFirst = []State{Violated, CannotTell, NoData, Pending, Holds}

// Period is a stretch of a rule's history, summed over its groups.
type Period struct {
	From, To time.Time // zero in a file with no time field
	// The monitor's records at the start and at the end.
	FromRecord, ToRecord int64
	State                State // the worst of any group that was judged in it, or empty
	Outcomes
	// Seen bounds the share of these very records that satisfy the rule. Margin adds what chance may do, at the rule's
	// confidence and for this period alone.
	Seen, Margin Validity
}

// DeadLetter says where a record was rejected, and why. It holds none of the record.
type DeadLetter struct {
	Place, Cause string
}
