package schemas

// Learner names a family of rules and its algorithm.
type Learner string

// The learners. Graph and String read tuples of nodes or positions; the others read atoms.
const (
	DNF         Learner = "dnf"
	Conjunction Learner = "conjunction"
	CNF         Learner = "cnf"
	Tree        Learner = "tree"
	Halfspace   Learner = "halfspace"
	Parity      Learner = "parity"
	Graph       Learner = "graph"
	String      Learner = "string"
)

// Hypothesis is a learned rule. Nothing in it rests on records that it was not learned from.
type Hypothesis struct {
	Name     string  `json:"name"`
	Number   int64   `json:"number"` // counts up from 1 for each name
	RuleHash string  `json:"rule_hash"`
	With     Learner `json:"with"`
	Target   string  `json:"target"`
	When     string  `json:"when"`
	Rule     string  `json:"rule"`
	// Expect says in the rule language that the rule predicts the target. It is empty for a graph or a string.
	Expect   string   `json:"expect"`
	Training Score    `json:"training"`
	Occam    *Occam   `json:"occam"`            // nil for a graph, whose class local access cannot count
	Ranges   []Range  `json:"ranges,omitempty"` // of the positions that a rule about a string names
	Hubs     []string `json:"hubs,omitempty"`   // the nodes out of which a rule about a graph follows no edge
}

// Score counts labelled records by what a rule made of them.
type Score struct {
	Right     int64 `json:"right"`
	Wrong     int64 `json:"wrong"`
	Abstained int64 `json:"abstained"`
}

// Occam is what counting the hypotheses says, if records are drawn independently from one distribution.
type Occam struct {
	LogClass float64 `json:"log_class"` // ln |C|
	Needed   int64   `json:"needed"`    // the records on which a perfect score would promise the validity
	Promise  float64 `json:"promise"`   // the bound on errors and abstentions that the actual score gives
	// VCDimension is set for an infinite class. |C| is then the most ways in which it labels twice the training records.
	VCDimension int `json:"vc_dimension,omitempty"`
}

// Range is a position that the examples cannot tell from any other from Low to High.
type Range struct {
	Value int `json:"value"`
	Low   int `json:"low"`
	High  int `json:"high"`
}

// Learning is where one entry of `learn` stands. Its verdict is among the rules.
type Learning struct {
	Name       string      `json:"name"`
	Stage      string      `json:"stage"` // surveying, sampling, learning or testing
	Summary    string      `json:"summary"`
	Hypothesis *Hypothesis `json:"hypothesis"`
}

// Learned is what `learn --json` prints: a hypothesis, and how it did on records that it was not learned from.
type Learned struct {
	Hypothesis
	// Error bounds the share of records that the rule gets wrong, whatever is masked in the rule or in the target.
	Error      Validity `json:"error"`
	Confidence float64  `json:"confidence"`
	// TruthTable says that the file lists every input once. The rule is then learned and tested on all, and Error is exact.
	TruthTable bool         `json:"truth_table"`
	Tested     Tested       `json:"tested"`
	Copies     *Copies      `json:"copies,omitempty"`
	Strays     int64        `json:"strays,omitempty"` // labelled records that name nothing in the graph or the string
	Atoms      []string     `json:"atoms,omitempty"`
	Parities   []ParityTerm `json:"parities,omitempty"`
}

// Copies says that records repeat, and that only the distinct ones were learned from and held out.
type Copies struct {
	Among    int64 `json:"among"` // the records in scope that were compared: all, or a sample of a long input
	Distinct int64 `json:"distinct"`
}

// Tested counts the records that a rule was tested on.
type Tested struct {
	Score
	Unlabelled     int64 `json:"unlabelled"` // the target or `when` is unknown
	Positives      int64 `json:"positives"`
	TruePositives  int64 `json:"true_positives"`
	FalsePositives int64 `json:"false_positives"`
}

// ParityTerm adds its weight to a sum when an even number of its atoms are true, and else takes it away.
type ParityTerm struct {
	Atoms  []string `json:"atoms"`
	Weight int      `json:"weight"`
}
