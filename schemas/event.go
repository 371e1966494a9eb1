package schemas

import (
	_ "embed"
	"time"
)

// Event is a record of the events topic. Type says which of the optional parts it has.
type Event struct {
	Type    string    `json:"type"`
	Version int       `json:"version"`
	Time    time.Time `json:"time,omitzero"`
	Monitor string    `json:"monitor"`
	Summary string    `json:"summary"`

	Lost *Lost  `json:"lost,omitempty"` // for records_lost
	Rule string `json:"rule,omitempty"` // the rule or model that the event is about

	Clause    *Clause          `json:"clause,omitempty"`    // for clause_learned and clause_withdrawn
	Loss      *LossSummary     `json:"loss,omitempty"`      // for loss
	Estimates *Estimates       `json:"estimates,omitempty"` // for estimates
	Record    *EstimatedRecord `json:"record,omitempty"`    // for improbable_record and filled_record

	Hypothesis *Hypothesis `json:"hypothesis,omitempty"` // for hypothesis

	Group    Group     `json:"group,omitempty"`    // for cause
	Incident *Incident `json:"incident,omitempty"` // for cause
}

// Lost describes records that no verdict covers.
type Lost struct {
	Topic     string    `json:"topic"`
	Partition int       `json:"partition"`
	Records   int64     `json:"records"` // offsets, so an upper bound; for InputRecreated and InputTruncated, only those that were known of
	Cause     LossCause `json:"cause"`
}

// LossCause says how records were lost.
type LossCause string

// The causes of loss.
const (
	InputExpired   LossCause = "input_expired"   // retention deleted them before they were read
	InputTruncated LossCause = "input_truncated" // a new leader lacked them; those that were read stay counted
	InputRewound   LossCause = "input_rewound"   // the partition ends before the position, and no leader epoch says why
	InputRecreated LossCause = "input_recreated" // their topic was deleted, and a new one has its name
	InputMoved     LossCause = "input_moved"     // they are in a copy of the topic, and may have been counted in the original
	TalliesExpired LossCause = "tallies_expired" // retention deleted their tallies before those were weighed
)

//go:embed Event.avsc
var eventSchema string

// Key names the monitor, so that its events keep their order.
func (e Event) Key() []byte { return Marshal(key{Monitor: e.Monitor}) }

// AvroSchema returns Event.avsc.
func (Event) AvroSchema() string { return eventSchema }
