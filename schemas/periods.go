package schemas

import "time"

// JudgedPeriods is what `explain --json` prints for a rule with per. Its counts are of the periods of all groups.
type JudgedPeriods struct {
	Subject
	Per string `json:"per"`
	Outcomes
	// Periods are those that are refuted or unknown, with or without the knowledge; or else the one that was asked for.
	Periods []JudgedPeriod `json:"periods"`
}

// JudgedPeriod is one group's period, or a run of empty ones, of which Observed speaks of the last.
type JudgedPeriod struct {
	From             time.Time `json:"from"`
	To               time.Time `json:"to"`
	Periods          int64     `json:"periods"`
	Group            Group     `json:"group"`
	Outcome          string    `json:"outcome"`
	WithoutKnowledge string    `json:"without_knowledge,omitempty"` // if that is another
	Observed         string    `json:"observed"`
}
