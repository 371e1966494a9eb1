package schemas

// Masking is what the user declares of how values come to be masked.
type Masking string

// Independent says that which fields are masked has nothing to do with the values of any field.
const Independent Masking = "independent"

// Mine sets up the search for narrow clauses.
type Mine struct {
	Width      int          `yaml:"width" default:"3" min:"1" max:"6"`
	Validity   float64      `yaml:"validity" as:"share" default:"99%" above:"0%" below:"100%"`
	Confidence float64      `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	Atoms      []Text       `yaml:"atoms" unique:"true" most:"2000"`
	From       []AtomSource `yaml:"from" unique:"true" choices:"data rules"` // unset: both, unless Atoms is given
	Ignore     []Text       `yaml:"ignore" unique:"true"`
	MaxAtoms   int          `yaml:"max_atoms" default:"300" min:"1" max:"2000"`
	MaxClauses int          `yaml:"max_clauses" default:"50" min:"1" max:"1000"`
	All        bool         `yaml:"all"` // keeps the counts of every clause
}

// AtomSource is where atoms come from, besides a list.
type AtomSource string

// The sources.
const (
	FromData  AtomSource = "data"
	FromRules AtomSource = "rules"
)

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
