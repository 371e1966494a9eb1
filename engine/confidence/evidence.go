package confidence

// Evidence brackets a rule's failure rate under any masking: at least the refuted records fail, and at most those
// that are not proved.
type Evidence struct{ Refuted, Unproved Sample }

// Records is the number of records that bear on the rule.
func (e Evidence) Records() float64 { return max(e.Refuted.N, e.Unproved.N) }

// Validity returns bounds on the share of records that satisfy the rule, each at one-sided level α.
func (e Evidence) Validity(alpha float64) (low, high float64) {
	bar := Bar(alpha)
	return 1 - e.Unproved.bound(Below, bar), 1 - e.Refuted.bound(Above, bar)
}

// Finding is what evidence shows.
type Finding uint8

// The findings.
const (
	Undecided Finding = iota
	Holds
	Violated
	CannotTell
)

// Test holds the thresholds for the two sides of the bracket.
type Test struct{ Refuted, Unproved *Threshold }

// NewTest returns the test of whether a rule fails on more than ε of the records.
func NewTest(epsilon float64) Test {
	threshold := NewThreshold(epsilon)
	return Test{threshold, threshold}
}

// Look judges all the evidence at once. It makes four one-sided tests, each at level α.
func (t Test) Look(e Evidence, alpha float64) Finding {
	switch {
	case t.Refuted.Shows(Above, e.Refuted, alpha):
		return Violated
	case t.Unproved.Shows(Below, e.Unproved, alpha):
		return Holds
	case t.Unproved.Shows(Above, e.Unproved, alpha) && t.Refuted.Shows(Below, e.Refuted, alpha):
		return CannotTell
	}
	return Undecided
}
