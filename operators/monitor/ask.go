package monitor

import (
	"errors"

	"pacstream/operators"
)

// ErrNoCounts says that the rules file keeps no counts to answer questions from.
var ErrNoCounts = errors.New("questions are answered from the counts of every clause; to keep those, add mine: {all: true} to the rules file")

// Answers reports whether the monitor keeps the counts that questions need.
func (m *Monitor) Answers() bool { return m.Rules.Mine != nil && m.Rules.Mine.All }

// Counts returns what answers questions about the records so far, or nil unless the monitor Answers.
func (d *Decider) Counts() operators.Answerer {
	for _, o := range d.deciders {
		if o.Counts != nil {
			return o.Counts()
		}
	}
	return nil
}
