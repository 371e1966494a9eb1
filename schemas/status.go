package schemas

import (
	_ "embed"
	"time"
)

// Status is what `check --json` prints and GET /api/status returns. Its counts are totals.
type Status struct {
	Monitor         string           `json:"monitor"`
	Records         int64            `json:"records"`
	Rejected        int64            `json:"rejected"`
	Tombstones      int64            `json:"tombstones"`
	Deletes         int64            `json:"deletes"`
	Lost            int64            `json:"lost"`
	Contradictions  int64            `json:"contradictions"`
	TypeErrors      map[string]int64 `json:"type_errors"`
	RejectedBy      map[string]int64 `json:"rejected_by,omitempty"`
	BrokenKnowledge map[string]int64 `json:"broken_knowledge,omitempty"`
	OverBudget      map[string]int64 `json:"over_budget,omitempty"` // by rule: the records unknown because a search ran out of steps
	Late            map[string]int64 `json:"late,omitempty"`        // by rule: the records that came after their period was judged, or over a day early
	Gaps            map[string]Gaps  `json:"gaps,omitempty"`        // by rule across records, if it has any
	Rules           []Standing       `json:"rules"`
	Loss            []LossSummary    `json:"loss,omitempty"`
	Clauses         []Clause         `json:"clauses,omitempty"`
	Density         []Estimates      `json:"density,omitempty"`
	Learning        []Learning       `json:"learning,omitempty"`
	Progress        *Progress        `json:"progress,omitempty"`
	Timeline        []Verdict        `json:"timeline,omitzero"`
}

// Standing is where one rule or group stands.
type Standing struct {
	Name     string    `json:"name"`
	Group    Group     `json:"group"`
	Per      string    `json:"per,omitempty"` // if it is set, the counts are of periods of that length
	State    State     `json:"state"`
	Validity *Validity `json:"validity"`
	// On a stream the totals cover all time. Window is the records that State and Validity speak of.
	Window *Window `json:"window,omitempty"`
	Recent *Recent `json:"recent,omitempty"`
	Outcomes
	WithoutKnowledge *Outcomes `json:"without_knowledge,omitempty"`
	Reasoned         int64     `json:"reasoned,omitempty"` // the settled records that three-valued logic leaves unknown
	Target           float64   `json:"target"`
	Confidence       float64   `json:"confidence"`
	Reason           Reason    `json:"reason"`
	ProofSystem      string    `json:"proof_system"`
	Decision         *Decision `json:"decision,omitempty"`
	CertifiedAt      time.Time `json:"certified_at,omitzero"`
	Incident         *Incident `json:"incident,omitempty"`
	Summary          string    `json:"summary"`
	BlockedBy        []string  `json:"blocked_by,omitempty"`
	Assumes          []string  `json:"assumes,omitempty"`
	Samples          []Sample  `json:"samples,omitempty"`
}

// Unit is what the counts are of.
func (s Standing) Unit() string {
	if s.Per != "" {
		return "period"
	}
	return "record"
}

// Recent is the records of a rule's latest `over`, with bounds for those alone. The bounds are no certificate.
type Recent struct {
	Window
	Validity Validity `json:"validity"`
}

// Choice is the result of a Decision.
type Choice string

// The choices. Reject means "not shown", and not "false".
const (
	Accept        Choice = "accept"
	Reject        Choice = "reject"
	TooFewRecords Choice = "too_few_records"
)

// Decision is the classical fixed-sample decision that `check --gamma` adds.
type Decision struct {
	Answer  Choice  `json:"answer"`
	Epsilon float64 `json:"epsilon"`
	Gamma   float64 `json:"gamma"`
	Delta   float64 `json:"delta"`
	Needed  int64   `json:"records_needed"`
	Records int64   `json:"records"`
	Failed  int64   `json:"not_proved"`
	Allowed int64   `json:"allowed"`
}

// Progress says how current a running monitor is, so that a broken one never looks like rules that hold.
type Progress struct {
	UpdatedAt  time.Time `json:"updated_at,omitzero"` // when the decider last stored its state
	AgeSeconds float64   `json:"age_seconds"`
	Lag        int64     `json:"lag"`     // input offsets that are not yet weighed
	Stalled    []string  `json:"stalled"` // the partitions, as topic/index, that verdicts wait for
}

// Stats is a record of the stats topic: the counters of one rule and group or of a mined clause, or the monitor's heartbeat.
type Stats struct {
	Type    string    `json:"type"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Monitor string    `json:"monitor"`
	Lag     int64     `json:"lag"`
	Clause  *Clause   `json:"clause,omitempty"`
	*Counters
	*Heartbeat
}

// Counters are the running totals of a rule and group, with its state and the bounds of its latest certificate.
type Counters struct {
	Rule        string    `json:"rule"`
	RuleHash    string    `json:"rule_hash"`
	Group       Group     `json:"group"`
	State       State     `json:"state"`
	Validity    *Validity `json:"validity"`
	CertifiedAt time.Time `json:"certified_at,omitzero"`
	Outcomes
}

// Heartbeat shows that the monitor lives.
type Heartbeat struct {
	Records  int64    `json:"records"`
	Rejected int64    `json:"rejected"`
	Lost     int64    `json:"lost"`
	Stalled  []string `json:"stalled"`
}

//go:embed Stats.avsc
var statsSchema string

// Key names the monitor and, unless this is a heartbeat, the rule and group or the clause.
func (s Stats) Key() []byte {
	if s.Clause != nil {
		return Marshal(struct {
			key
			Clause string `json:"clause"`
		}{key{Monitor: s.Monitor}, s.Clause.Name})
	}
	if s.Counters == nil {
		return Marshal(key{Monitor: s.Monitor})
	}
	return Marshal(key{s.Monitor, s.Rule, s.Group})
}

// AvroSchema returns Stats.avsc.
func (Stats) AvroSchema() string { return statsSchema }

// Tombstone deletes the key of some Stats from their topic.
type Tombstone struct{ Stats }
