package schemas

// Subject is the rule that `explain` speaks of.
type Subject struct {
	Rule        string `json:"rule"`
	When        string `json:"when,omitempty"`
	Expect      string `json:"expect"`
	ProofSystem string `json:"proof_system"`
}

// Explanation is what `explain --json` prints for one record.
type Explanation struct {
	Subject
	Outcome    string       `json:"outcome"`
	OverBudget bool         `json:"over_budget,omitempty"`
	Related    []Collection `json:"related,omitempty"`
	// Contradiction shows that the record breaks the knowledge, which all else then leaves out.
	Contradiction []Step `json:"contradiction,omitempty"`
	// Steps lead to Shown, which is the Outcome unless the rule's proof system was too weak to find them.
	Shown       string         `json:"shown,omitempty"`
	Steps       []Step         `json:"steps,omitempty"`
	Completions []Completion   `json:"completions,omitempty"`
	Collect     []MaskedField  `json:"collect,omitempty"`
	Ranges      []MaskedNumber `json:"ranges,omitempty"`
	NearMisses  []NearMiss     `json:"near_misses,omitempty"`
}

// MaskedNumber says what is left of a masked number, as conditions.
type MaskedNumber struct {
	Known  string `json:"known,omitempty"`  // follows from the record and the knowledge
	Needed string `json:"needed,omitempty"` // holds wherever the rule is true
}

// NearMiss is an equation that the record breaks by no more than a rounding error.
type NearMiss struct {
	Equation string `json:"equation"`
	By       string `json:"by"`
	Instead  string `json:"instead"` // the same with a tolerance
}

// Move is the kind of a Step.
type Move string

// The moves.
const (
	Observes  Move = "observed"   // the record shows the claim
	Follows   Move = "follows"    // the claim follows from the knowledge and what came before
	Computes  Move = "computed"   // the same, where the claim is the value or the range of a masked number
	Supposes  Move = "case"       // the claim opens a case, whose steps are one deeper
	Breaks    Move = "impossible" // what came before goes against the knowledge
	Concludes Move = "conclusion"
)

// Step is one move of an argument.
type Step struct {
	Move      Move            `json:"move"`
	Depth     int             `json:"depth,omitempty"`
	Claim     string          `json:"claim,omitempty"`
	Knowledge []KnowledgeLine `json:"knowledge,omitempty"`
}

// KnowledgeLine is a line of knowledge, and where it stands.
type KnowledgeLine struct {
	Text  string `json:"text"`
	Place string `json:"place"`
}

// Completion gives values to the masked fields that bear on a rule, the rule's own first.
type Completion struct {
	Outcome string   `json:"outcome"`
	Values  []string `json:"values"`
}

// MaskedField is a field whose value would help to settle a record.
type MaskedField struct {
	Field   string `json:"field"`
	Because string `json:"because"`
}

// Premises is what `explain --json` prints for a whole input. Its counts are of the records surveyed.
type Premises struct {
	Subject
	Records  int64     `json:"records"`
	Partial  bool      `json:"partial"` // the survey was full before the input ended
	InScope  int64     `json:"in_scope"`
	Proved   int64     `json:"proved"`
	Computed int64     `json:"computed,omitempty"` // the proved records that take arithmetic on their values, and so meet no premise
	Premises []Premise `json:"premises"`
	// Contradictions counts the records that break the knowledge, which InScope leaves out.
	Contradictions int64              `json:"contradictions"`
	Contradicted   []ContradictedLine `json:"contradicted,omitempty"`
}

// ContradictedLine is a line of knowledge, and how many records break it.
type ContradictedLine struct {
	KnowledgeLine
	Records int64 `json:"records"`
}

// Premise is a condition from which the rule follows, by some lines of knowledge.
type Premise struct {
	Condition string          `json:"condition"`
	Support   int64           `json:"support"` // the records seen to meet it
	Added     int64           `json:"added"`   // those of them that meet no earlier premise
	Knowledge []KnowledgeLine `json:"knowledge,omitempty"`
}
