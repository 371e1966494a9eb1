package schemas

// Totals sums up a monitor in a size that does not grow with its groups.
type Totals struct {
	Records, Rejected, Tombstones, Deletes, Lost, TypeErrors int64
	Rules                                                    []RuleTotals
}

// RuleTotals sums up the groups of one rule. A rule without `by` has one group.
type RuleTotals struct {
	Name string
	Outcomes
	Contradictions  int64
	Target          float64
	Validity        *Validity // of the latest certificate; nil with `by`
	Groups          map[State]int
	OpenIncidents   int
	OverflowRecords int64
}

// ByName returns the four counts under the names that output gives them.
func (o Outcomes) ByName() map[string]int64 {
	return map[string]int64{"proved": o.Proved, "refuted": o.Refuted, "unknown": o.Unknown, "out_of_scope": o.OutOfScope}
}
