package schemas

// RuleKind is what a mined rule says.
type RuleKind string

// The kinds of rule.
const (
	PresentRule RuleKind = "present"
	ValuesRule  RuleKind = "values"
	RangeRule   RuleKind = "range"
	FormatRule  RuleKind = "format"
	UniqueRule  RuleKind = "unique"
	SumRule     RuleKind = "sum"
	OrderRule   RuleKind = "order"
	ClauseRule  RuleKind = "clause"
)

// RuleKinds lists them in the order in which a draft has them.
var RuleKinds = []RuleKind{PresentRule, ValuesRule, RangeRule, FormatRule, UniqueRule, SumRule, OrderRule, ClauseRule}

// Clause is a mined rule, as a claim about the records that show all the fields that it compares.
type Clause struct {
	Kind       RuleKind `json:"kind,omitempty"` // only from the command; a stream has only clauses
	Name       string   `json:"name"`
	Rule       string   `json:"rule"`
	When       string   `json:"when"` // empty if every record is in scope
	Observed   int64    `json:"observed"`
	Violations int64    `json:"violations"`
	Validity   Validity `json:"validity"`
	Target     float64  `json:"target"`
	// Expected is the violations among the observed records that independence would predict.
	Expected float64 `json:"expected"`
	// Reason says, in a clause_withdrawn event, why.
	Reason Withdrawal `json:"reason,omitempty"`
}

// Withdrawal is why a learned clause is withdrawn.
type Withdrawal string

// The reasons to withdraw a clause.
const (
	Broken    Withdrawal = "broken"    // it is certifiably below its target
	Drifted   Withdrawal = "drifted"   // it fails certifiably more often than it was charged for as knowledge
	Subsumed  Withdrawal = "subsumed"  // a part of it was learned
	Displaced Withdrawal = "displaced" // more surprising clauses took its place
	Reset     Withdrawal = "edited"    // the settings changed
)
