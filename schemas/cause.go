package schemas

import (
	"regexp"
	"strings"
	"time"
)

// Failure is the outcome that a Cause accounts for.
type Failure string

// The failures.
const (
	RefutedRecords Failure = "refuted"
	UnknownRecords Failure = "unknown"
)

// Cause says in which segments of the input a rule's failures gather. It is an association, and no proof.
type Cause struct {
	Segments   []Segment `json:"segments"` // best first
	Summary    string    `json:"summary"`
	Of         Failure   `json:"of"`
	Records    int64     `json:"records"` // that were compared
	Failed     int64     `json:"failed"`
	Confidence float64   `json:"confidence"`
	Sampled    bool      `json:"sampled"` // so the segments' figures are estimates
	Copies     int64     `json:"copies"`  // sampled records that were left out of the search as copies of others
	Stretch              // in which records of every kind fail more often, if there is one
	Command    string    `json:"command,omitempty"` // in live output: what prints every value
}

// Segment is the records that meet a condition, during a Stretch.
type Segment struct {
	// Where is in the rule language. Live output leaves out its conditions on the Withheld fields, so it may be empty.
	Where    string   `json:"where"`
	Fields   []string `json:"fields"`
	Withheld []string `json:"withheld"`
	Share    float64  `json:"share"`        // of all failures
	Inside   float64  `json:"rate_inside"`  // the failure rate
	Outside  float64  `json:"rate_outside"` // that of the stretch's records that are in no segment
	Records  int64    `json:"records"`
	Failed   int64    `json:"failed"`
	New      bool     `json:"new"` // such records hardly occur before the stretch
	Stretch
}

// Stretch bounds some records by their time or, if they have none, by their number from 1. A zero bound is open.
type Stretch struct {
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`
	SinceRecord int64     `json:"since_record,omitempty"`
	UntilRecord int64     `json:"until_record,omitempty"`
}

// CauseEvent announces the cause that an incident has. It is the same on every instance.
func CauseEvent(monitor, rule string, group Group, incident *Incident) Event {
	subject := rule
	if group != NoGroup {
		subject += " for " + Visible(string(group))
	}
	return Event{
		Type: "cause", Version: Version, Monitor: monitor, Rule: rule, Group: group, Incident: incident,
		Summary: subject + ": " + incident.Cause.Summary,
	}
}

var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

// ShellWord quotes text, if it must, so that a POSIX shell takes it for one word.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
