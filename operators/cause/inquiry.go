// Package cause says in which segments of the input a rule fails.
//
// An Inquiry is an operator for one pass over a finite input. It samples whole records, which never enter a tally. Explain
// then turns their fields into conditions, and engine/segment chooses and confirms conjunctions of those.
package cause

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/profile"
	"pacstream/operators/validity"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Subject is the records of a rule that are to be explained.
type Subject struct {
	Rule  string
	Group schemas.Group // NoGroup is all of them
	From  time.Time     // earlier records are passed over
}

// Options are those of an inquiry.
type Options struct {
	// Topics says that the records come from Kafka, so that they have a partition and headers.
	Topics bool
	// Public is for live output. It explains only refuted records, and names only the values that may be shown.
	Public       bool
	Ignore       []spec.Text
	EqualRecords copies.Assumption
}

// Inquiry samples the records of some subjects. It serves one pass.
type Inquiry struct {
	Options
	background *operators.Background
	chooser    profile.Chooser
	program    *reason.Program
	rules      []*rule

	mutex    sync.Mutex
	subjects []*subject
}

// rule is one that has subjects.
type rule struct {
	validity.Definition
	index int // in the program
	// premise is the index of the rule that the left side of `expect: a -> b` holds, or zero if there is none.
	premise    int
	conclusion *lang.Expr
	whole      []*subject
	groups     map[verdict.Key]*subject
}

// Records are kept up to about this many bytes, whatever their size and however many subjects there are.
const sampleBytes = 64 << 20

// Since returns where to start reading for an incident: early enough to see what went before it.
func Since(rule *spec.Rule, tick time.Duration, incident *schemas.Incident) time.Time {
	if incident.Since.IsZero() {
		return time.Time{}
	}
	const fewestTicks = 10
	return incident.Since.Add(-max(rule.Over, fewestTicks*max(tick, rule.Tick)))
}

// New compiles the rules of the subjects, and no others.
func New(background *operators.Background, rules *validity.Operator, subjects []Subject, options Options) (_ *Inquiry, err error) {
	q := &Inquiry{Options: options, background: background}
	q.chooser, err = profile.NewChooser(background, rules.Conditions(), options.Ignore, 0)
	if err != nil {
		return nil, err
	}
	var logic []reason.Rule
	for _, s := range subjects {
		at := slices.IndexFunc(q.rules, func(r *rule) bool { return r.Settings.Name.Value == s.Rule })
		if at < 0 {
			definition, err := rules.Definition(s.Rule)
			if err != nil {
				return nil, err
			}
			r := &rule{Definition: definition, groups: map[verdict.Key]*subject{}}
			logic = r.appendLogic(logic)
			at, q.rules = len(q.rules), append(q.rules, r)
		}
		added := newSubject(s, q.rules[at], sampleBytes/len(subjects), !options.Public)
		if err := q.rules[at].add(added); err != nil {
			return nil, err
		}
		q.subjects = append(q.subjects, added)
	}
	q.program, err = reason.Compile(q.chooser.Types, background.Knowledge, logic)
	return q, err
}

// appendLogic adds the rule, and its premise. Records that lack the premise could not have failed, so whatever goes with
// it would pass for a cause if they were compared with those that did.
func (r *rule) appendLogic(logic []reason.Rule) []reason.Rule {
	r.index, r.conclusion, logic = len(logic), r.Expect, append(logic, r.Rule)
	var premises []*lang.Expr
	for r.conclusion.Op == lang.Implies {
		premises, r.conclusion = append(premises, r.conclusion.Args[0]), r.conclusion.Args[1]
	}
	if premises == nil {
		return logic
	}
	r.premise = len(logic)
	return append(logic, reason.Rule{Expect: lang.Conjunction(premises), Search: r.Search, Bare: true})
}

func (r *rule) add(s *subject) error {
	if s.Group == schemas.NoGroup {
		r.whole = append(r.whole, s)
		return nil
	}
	var names []string
	for _, path := range r.By {
		names = append(names, path.String())
	}
	var values map[string]*string
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s has no `by`, and so no groups", s.Rule)
	case json.Unmarshal([]byte(s.Group), &values) != nil, !slices.Equal(slices.Sorted(maps.Keys(values)), slices.Sorted(slices.Values(names))):
		return fmt.Errorf("a group of %s gives a string, or null for a masked value, for each of these and no others: %s", s.Rule, strings.Join(names, ", "))
	}
	r.groups[verdict.KeyOf(values, names)] = s
	return nil
}

// restating lists the fields on which a condition would only say again that the rule is not proved.
func (r *rule) restating(of schemas.Failure) []column.Path {
	switch {
	case of == schemas.RefutedRecords:
		return r.conclusion.Fields()
	case r.When == nil:
		return r.Expect.Fields()
	}
	return slices.Concat(r.When.Fields(), r.Expect.Fields())
}

// Traits names the operator.
func (*Inquiry) Traits() operators.Traits { return operators.Traits{Name: "cause"} }

// NewTally returns the only tally there is.
func (*Inquiry) NewTally() profile.Nothing { return profile.Nothing{} }

// NewDecider returns the inquiry itself.
func (q *Inquiry) NewDecider() (operators.Decider[profile.Nothing], operators.Roles) {
	return q, operators.Roles{}
}

// Decide has nothing to weigh.
func (*Inquiry) Decide(operators.Tick, uint64, profile.Nothing, *operators.Step) {}
