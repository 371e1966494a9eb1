package schemas

import "time"

// WorstFirst orders the states by how much attention they need.
var WorstFirst = []State{Violated, CannotTell, NoData, Pending, Holds}

// Dossier sums up one rule over all its groups, and gives its details on demand. Its functions read the decider that
// made it, so they must not be called once that has moved on.
type Dossier struct {
	Rule      Rule
	By        []string
	Groups    map[State]int
	Incidents int  // that are open
	Silent    bool // the rule as a whole has no data
	Outcomes
	// Reasoned is the records that three-valued logic leaves unknown and reasoning settles. ByKnowledge is those of them
	// that need the knowledge.
	Reasoned, ByKnowledge int64
	// Masked counts, for each field, the unknown records in which it is masked.
	Masked map[string]int64
	// Graded says that records pass with a probability, so that proved and refuted are expected numbers.
	Graded bool

	// Worst lists some of the groups whose JSON holds the text, in any letter case, and says how many do.
	Worst func(text string, skip, most int) (groups []Standing, matching int)
	// History gives about so many periods of the last stretch of event time, or of all time if that is zero.
	History func(last time.Duration, most int) []Period
}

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
