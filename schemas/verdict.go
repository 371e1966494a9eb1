package schemas

import (
	_ "embed"
	"fmt"
	"time"
)

// Reason says why a rule is in its state.
type Reason string

// The reasons.
const (
	Certified      Reason = "certified"        // the evidence passed the rule's confidence
	Observed       Reason = "observed"         // an invariant, which speaks only of the records seen
	LittleEvidence Reason = "little_evidence"  // too few records, or a rate too near the target
	Contradicted   Reason = "contradictions"   // the data breaks the knowledge, so the rule is judged without it
	Undecodable    Reason = "rejected_records" // too many records cannot be read for the rule to hold
	Mistyped       Reason = "type_errors"      // too many records need a value that is of the wrong type
	UnseenField    Reason = "unseen_field"     // no record has a field that the rule names
	VanishedField  Reason = "vanished_field"   // records no longer show a field, and only the knowledge proves them
	LostRecords    Reason = "lost_records"     // too many records were lost for the rule to hold
	Recovering     Reason = "recovering"       // the rule holds, but not yet clearly enough to close its incident
	Silence        Reason = "silence"
	Edited         Reason = "edited"
	Removed        Reason = "removed"
	GroupGone      Reason = "group_gone" // the group has long been silent while others flowed
	GroupDisplaced Reason = "displaced"  // a failing group of the overflow took its place
)

// Broken reports whether the input cannot be read well enough for the counts to speak.
func (r Reason) Broken() bool {
	return r == Undecodable || r == Mistyped || r == UnseenField || r == VanishedField || r == LostRecords
}

// KnowledgeRule is the name under which broken knowledge has its verdicts. Each line is a group: {"line": "…"}.
const KnowledgeRule = "$knowledge"

// Exact is the proof system of a rule that is compiled, so that no deeper reasoning could settle more records.
const Exact = "exact"

// Outcomes counts records by what they are for one rule.
type Outcomes struct {
	Proved     int64 `json:"proved"`
	Refuted    int64 `json:"refuted"`
	Unknown    int64 `json:"unknown"`
	OutOfScope int64 `json:"out_of_scope"`
}

// InScope is the number of records that the rule is, or may be, about.
func (o Outcomes) InScope() int64 { return o.Proved + o.Refuted + o.Unknown }

// Validity bounds the share of records, hidden values included, that satisfy a rule.
type Validity struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Window is the run of records that a verdict speaks of. A file with no time field gives no times.
type Window struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	Outcomes
	Contradictions int64 `json:"contradictions"`
	Rejected       int64 `json:"rejected"`
}

// Incident opens when a rule is violated, and closes only when it holds, is removed, or its group is gone.
type Incident struct {
	ID   string `json:"id"`
	Open bool   `json:"open"`
	// Since is the start of the first window in which the rule was violated. A file with no time field gives none.
	Since time.Time `json:"since,omitzero"`
	// Cause is there once a live monitor has looked for it.
	Cause *Cause `json:"cause,omitempty"`
}

// Sample points to a record, in a topic or in a file, and gives its `show` fields. A masked one is null.
type Sample struct {
	*TopicPosition
	*FilePosition
	Values map[string]*string `json:"values"`
	Time   time.Time          `json:"time,omitzero"` // the start of its tick, in verdicts and the status
}

// Place names the record for a person: its position, and any values.
func (s Sample) Place() (place string) {
	if s.FilePosition != nil {
		place = fmt.Sprintf("%s:%d", s.File, s.Line)
	} else {
		place = fmt.Sprintf("%s/%d@%d", s.Topic, s.Partition, s.Offset)
	}
	if len(s.Values) > 0 {
		place += " " + Visible(string(Marshal(s.Values)))
	}
	return place
}

// TopicPosition is a record's place in Kafka.
type TopicPosition struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
}

// FilePosition is a record's line, or its ordinal in an Avro file.
type FilePosition struct {
	File string `json:"file"`
	Line int64  `json:"line"`
}

// Verdict is a change in the state of a rule or group.
type Verdict struct {
	Type        string            `json:"type"`
	Version     int               `json:"version"`
	ID          string            `json:"id"`
	Sequence    int64             `json:"sequence"`
	Time        time.Time         `json:"time,omitzero"`
	Records     int64             `json:"records"` // read by the monitor up to this point
	Monitor     string            `json:"monitor"`
	Rule        string            `json:"rule"`
	RuleHash    string            `json:"rule_hash"`
	Group       Group             `json:"group"`
	State       State             `json:"state"`
	Previous    State             `json:"previous"`
	Reason      Reason            `json:"reason"`
	Alert       bool              `json:"alert"` // by the rule's alert_on
	Incident    *Incident         `json:"incident"`
	Target      float64           `json:"target"`
	Confidence  float64           `json:"confidence"`
	Validity    *Validity         `json:"validity"`
	Window      Window            `json:"window"`
	Summary     string            `json:"summary"`
	Samples     []Sample          `json:"samples"`
	BlockedBy   []string          `json:"blocked_by"`
	Assumes     []string          `json:"assumes"`
	ProofSystem string            `json:"proof_system"`
	Labels      map[string]string `json:"labels"`
	Description string            `json:"description,omitempty"`
	Owner       string            `json:"owner,omitempty"`
	Runbook     string            `json:"runbook,omitempty"`
}

//go:embed Verdict.avsc
var verdictSchema string

// Key names the monitor, rule and group.
func (v Verdict) Key() []byte { return Marshal(key{v.Monitor, v.Rule, v.Group}) }

// AvroSchema returns Verdict.avsc.
func (Verdict) AvroSchema() string { return verdictSchema }

// Refuted is one record that breaks a rule, for consumers that act on each.
type Refuted struct {
	Type     string `json:"type"`
	Version  int    `json:"version"`
	Monitor  string `json:"monitor"`
	Rule     string `json:"rule"`
	RuleHash string `json:"rule_hash"`
	Group    Group  `json:"group"`
	Sample
	Record      string `json:"record,omitempty"` // as JSON, with whole_record
	Destination string `json:"-"`                // the topic that the rule names
}

//go:embed Refuted.avsc
var refutedSchema string

// Key names the monitor, rule and group.
func (r Refuted) Key() []byte { return Marshal(key{r.Monitor, r.Rule, r.Group}) }

// AvroSchema returns Refuted.avsc.
func (Refuted) AvroSchema() string { return refutedSchema }

// State is what a monitor says of a rule, or of one of its groups.
type State string

// The states.
const (
	Pending    State = "pending"
	Holds      State = "holds"
	Violated   State = "violated"
	CannotTell State = "cannot_tell"
	NoData     State = "no_data"
	Retired    State = "retired"
)
