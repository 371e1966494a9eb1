// Package cause says in which segments of the input a rule fails.
//
// An Inquiry goes over a finite input twice. As an operator it judges every record, and draws the positions of a sample.
// Read then takes only those records whole, which never enter a tally. Explain turns their fields into conditions, and
// engine/segment chooses and confirms conjunctions of those.
package cause

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/profile"
	"pacstream/operators/related"
	"pacstream/operators/validity"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Subject is the records of a rule that are to be explained.
type Subject struct {
	Rule  string
	Group schemas.Group // NoGroup is all of them
	From  time.Time     // records that were judged earlier are passed over
	// Room bounds the sample, a quarter of which is for failures. Zero is MostRoom.
	Room int
}

// MostRoom is the size of a full sample.
const MostRoom = 1 << 15

// Options are those of an inquiry.
type Options struct {
	// Topics says that the records come from Kafka, so that they have a partition and headers.
	Topics bool
	// Public is for live output. It explains only refuted records, and names only the values that may be shown.
	Public       bool
	Ignore       []spec.Text
	EqualRecords copies.Assumption
}

// Inquiry samples the records of some subjects. It serves one input.
type Inquiry struct {
	Options
	Join *related.Join // that of all its rules, or nil

	background *operators.Background
	chooser    profile.Chooser
	program    *reason.Program
	rules      []*rule
	groups     []group // the distinct ones of the subjects
	timed      bool    // records have times, and not only an order

	mutex    sync.Mutex
	subjects []*subject
	sources  []operators.Source                  // that draws name
	numbers  map[operators.Source]int32          // their indexes
	latest   int32                               // the last that was asked for
	starts   map[operators.Source][]stretchStart // of a join's records that have no times
	records  *records                            // once they are read
}

// rule is one that has subjects.
type rule struct {
	validity.Definition
	index int // in the program
	// premise is the index of the rule that the left side of `expect: a -> b` holds, or zero if there is none.
	premise    int
	conclusion *lang.Expr
	subjects   []*subject
}

// Since returns where to start reading for an incident: early enough to see what went before it.
func Since(rule *spec.Rule, tick time.Duration, incident *schemas.Incident) time.Time {
	if incident.Since.IsZero() {
		return time.Time{}
	}
	const fewestTicks = 10
	return incident.Since.Add(-max(rule.Over, fewestTicks*max(tick, rule.Tick)))
}

// Start returns from when the input must be read, or zero for all of it. The plan is that of the monitor's joins.
func (q *Inquiry) Start(plan *related.Plan) time.Time {
	from := slices.MinFunc(q.subjects, func(a, b *subject) int { return cmp.Compare(a.from, b.from) }).from
	if q.Join != nil && from > 0 {
		from -= plan.Reach(related.Input) / 1000
	}
	if from <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(from)
}

// New compiles the rules of the subjects, and no others. They must have the same join, or none.
func New(background *operators.Background, rules *validity.Operator, subjects []Subject, options Options) (_ *Inquiry, err error) {
	q := &Inquiry{Options: options, background: background, timed: options.Topics || background.Rules.Input.Time != nil}
	q.numbers, q.starts = map[operators.Source]int32{}, map[operators.Source][]stretchStart{}
	q.chooser, err = profile.NewChooser(background, nil, options.Ignore, 0)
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
			if err := checkSound(definition); err != nil {
				return nil, err
			}
			r := &rule{Definition: definition}
			logic = r.appendLogic(logic)
			at, q.rules = len(q.rules), append(q.rules, r)
		}
		r := q.rules[at]
		added := newSubject(s, r, !options.Public)
		added.group, err = q.addGroup(r, s.Group)
		if err != nil {
			return nil, err
		}
		q.subjects, r.subjects = append(q.subjects, added), append(r.subjects, added)
	}
	first := q.rules[0]
	q.Join, q.chooser.Types = first.Join, first.Types
	q.program, err = reason.Compile(first.Types, first.Knowledge, logic)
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
