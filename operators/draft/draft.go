// Package draft is the `mine` command: it writes the first draft of a contract for a finite input.
//
// A sample suggests rules about single fields and relations between numbers. One pass counts every clause, and looks for
// copies of records. Each suggestion is then judged as `check` will, in each part of the time: from bits that were kept
// in that pass, or else in another.
package draft

import (
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/mining"
	"pacstream/operators/clauses"
	"pacstream/operators/copies"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// Input can be gone through more than once, with the same result.
type Input struct {
	Sample *profile.Sample
	// Run goes through all of it, and Rehearse through the sample unless that is all.
	Run      func(*monitor.Monitor) (*schemas.Status, error)
	Rehearse func(*monitor.Monitor) error
	// FromKafka says that each record has a $timestamp.
	FromKafka bool
	// Room is the bytes of memory that may be spent on not going through it again.
	Room int
}

// Options are the settings that the `mine` block does not have.
type Options struct {
	Kinds []schemas.RuleKind
	// All lists every minimal valid clause, and nothing else.
	All bool
	// Adaptive lowers the target to one that the input is large enough to certify.
	Adaptive     bool
	EqualRecords copies.Assumption
}

// Draft is the rules, and what bears on them.
type Draft struct {
	Rules  []schemas.Clause
	Test   clauses.Test
	Types  *lang.Types // under which the fields were read
	Count  *clauses.FullCount
	Status *schemas.Status // of the input
	Copies *schemas.Copies // nil if there are none
	Time   []string        // the fields by which it was cut into parts
}

type drafter struct {
	Draft
	Options
	input   Input
	monitor *monitor.Monitor

	table      *table
	clock      clock
	candidates []*candidate
	searched   float64 // the rules, other than clauses, that the candidates were chosen from
	gaps       *gaps
	tape       *tape
	originals  *copies.Originals
}

// candidate is a rule that is yet to be judged on every record.
type candidate struct {
	clauses.Found
	// Of the candidates for one slot, the first that fails least is kept.
	slot string
	// byChance is the share of records in which it would fail if its fields were independent.
	byChance float64

	all, originals mining.Counts
	parts          [timeParts]mining.Counts
}

// Mine drafts the rules under the monitor's `mine` block.
func Mine(m *monitor.Monitor, input Input, options Options) (*Draft, error) {
	d := &drafter{Options: options, input: input, monitor: m}
	for _, step := range []func() error{d.suggest, d.count, d.findClauses, d.judge} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &d.Draft, nil
}

func (d *drafter) wants(kind schemas.RuleKind) bool {
	return slices.Contains(d.Kinds, kind) && (kind == schemas.ClauseRule || !d.All && d.monitor.Clauses.NeedsProfile())
}

// suggest chooses the atoms, and the candidates other than clauses.
func (d *drafter) suggest() (err error) {
	data := d.input.Sample.Profile()
	d.table = newTable(d.monitor, d.input.Sample, data)
	if !d.All {
		d.clock, err = d.findClock()
		if err != nil {
			return err
		}
	}
	d.Count, err = d.monitor.Clauses.NewFullCount(data, d.clock.paths()...)
	if err != nil {
		return err
	}
	d.suggestRelations()
	for _, f := range d.table.described() {
		d.suggestPresence(f)
		d.suggestContent(f)
	}
	d.suggestKeys()
	return d.settleTypes()
}

func (d *drafter) add(kind schemas.RuleKind, name, rule string, about ...*field) *candidate {
	c := &candidate{Found: clauses.Found{Clause: schemas.Clause{Kind: kind, Name: name, Rule: rule}}, slot: rule}
	for _, f := range about {
		c.Compares, f.compared = append(c.Compares, f.Path), f.compared || d.wants(kind)
	}
	if d.wants(kind) {
		d.candidates, d.searched = append(d.candidates, c), d.searched+1
	}
	return c
}

// settleTypes infers the types, and drops the candidates that the rules file knows already.
func (d *drafter) settleTypes() error {
	var texts []string
	for _, c := range d.candidates {
		texts = append(texts, c.Rule)
	}
	conditions, err := lang.ParseAll(append(texts, d.table.typeHints()...))
	if err != nil {
		return err
	}
	d.Types, err = d.monitor.Types(slices.Concat(d.Count.Conditions(), conditions))
	if err != nil {
		return err
	}
	return d.dropKnown(conditions[:len(texts)])
}

// findClauses settles the test, and adds the clauses that pass it.
func (d *drafter) findClauses() (err error) {
	d.Test = d.newTest(d.monitor.Rules.Mine.Validity)
	for _, validity := range []float64{0.98, 0.95, 0.9} {
		if d.Adaptive && 2*d.Test.Needed() > d.Count.Draws() { // which leaves room for a few violations
			d.Test = d.newTest(validity)
		}
	}
	var found []clauses.Found
	if d.All {
		found, err = d.Count.All(d.Test)
	} else if d.wants(schemas.ClauseRule) {
		const spare = 10 // and as many again, for those that fail in some part of the time
		found, err = d.Count.Best(d.Test, 2*d.monitor.Rules.Mine.MaxClauses+spare, d.newsOnly())
	}
	for _, f := range found {
		d.candidates = append(d.candidates, &candidate{Found: f, slot: f.Rule, byChance: f.Expected / float64(f.Observed)})
	}
	return err
}

// newTest shares the chance of error among all the rules that might have been listed.
func (d *drafter) newTest(validity float64) clauses.Test {
	const testsOfCheck = 4
	rules := d.Count.Candidates()
	if !d.All {
		rules = 2*rules + d.searched // There are fewer equivalences than clauses.
	}
	return clauses.NewTest(validity, (1-d.monitor.Rules.Mine.Confidence)/max(rules, testsOfCheck), d.Status.Rejected)
}
