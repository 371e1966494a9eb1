package schemas

// Question asks whether a condition has held of a share of all the records so far.
type Question struct {
	Condition string
	Validity  float64 // zero for that of the `mine` block
}

// Method is how an answer was reached.
type Method string

// The methods.
const (
	FromCounts Method = "counts" // of the condition itself
	FromProof  Method = "proof"  // from certified clauses
	Unanswered Method = "none"
)

// Reply is what `ask --json` prints and GET /api/ask returns.
type Reply struct {
	Condition  string   `json:"condition"`
	State      State    `json:"state"`
	Method     Method   `json:"method"`
	Validity   Validity `json:"validity"`
	Target     float64  `json:"target"`
	Confidence float64  `json:"confidence"`
	Summary    string   `json:"summary"`
	// Records have been counted, and Unread ones rejected or lost meanwhile.
	Records int64 `json:"records"`
	Unread  int64 `json:"unread"`

	// An answer from counts is about the Observed records, which show all of these Fields.
	Fields     []string `json:"fields,omitempty"`
	Observed   int64    `json:"observed"`
	Violations int64    `json:"violations"`

	// An answer from a proof is about all the records, hidden values included.
	Premises []ChargedClause `json:"premises,omitempty"`
	Assumes  []string        `json:"assumes,omitempty"`

	Atoms    []string  `json:"atoms"`
	Progress *Progress `json:"progress,omitempty"`
}

// ChargedClause is a clause in a proof. Charge bounds the share of all records in which it is false.
type ChargedClause struct {
	Rule   string  `json:"rule"`
	Charge float64 `json:"charge"`
}
