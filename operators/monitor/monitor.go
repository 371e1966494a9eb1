// Package monitor builds the operators of a rules file and runs them as one: one counter, one tally, one decider.
package monitor

import (
	"cmp"
	"slices"

	"pacstream/operators"
	"pacstream/operators/clauses"
	"pacstream/operators/density"
	"pacstream/operators/learn"
	"pacstream/operators/loss"
	"pacstream/operators/period"
	"pacstream/operators/related"
	"pacstream/operators/validity"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Monitor is a compiled rules file. It is immutable, and safe to share.
type Monitor struct {
	*operators.Background
	Validity *validity.Operator
	Periods  *period.Operator
	Clauses  *clauses.Operator
	Learn    *learn.Operator
	// Related is nil unless some rule looks at other records. Source is the one of its sources that this monitor reads.
	Related   *related.Plan
	Source    int
	operators []operator
	locators  []func(field string) string // one for each operator of the rules file
	names     []spec.Text
	typos     []suspectedTypo
}

// New compiles a rules file.
func New(rules *spec.Rules) (*Monitor, error) {
	background, err := operators.NewBackground(rules)
	if err != nil {
		return nil, err
	}
	m := &Monitor{Background: background}
	m.Validity = add(m, validity.New, &err)
	if err != nil {
		return nil, err
	}
	m.Background = m.Validity.WithoutJoined()
	add(m, loss.New, &err)
	m.Clauses = add(m, clauses.New, &err)
	add(m, density.New, &err)
	m.Learn = add(m, learn.New, &err)
	m.Periods = add(m, period.New, &err)
	add(m, clauses.NewRunning, &err)
	m.Background = background
	if err := cmp.Or(err, m.checkNames()); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(m.operators, func(o operator) bool { return !o.Traits().Idle }) {
		return nil, rules.Place("rules").Errorf("there is nothing to judge; list some rules, each with a name and an expect")
	}
	m.typos, m.Related = m.findTypos(), m.Validity.Related()
	return m, nil
}

// checkNames keeps all that publishes verdicts from sharing a key.
func (m *Monitor) checkNames() error {
	first := map[string]spec.Text{}
	for _, name := range m.names {
		if name.Value == schemas.KnowledgeRule {
			return name.Errorf("%q is the name under which broken knowledge has its verdicts", name.Value)
		}
		if earlier, taken := first[name.Value]; taken {
			return name.Errorf("%q is already a name, at %s, and their verdicts would share a key", name.Value, earlier.Locate(0))
		}
		first[name.Value] = name
	}
	return nil
}

// Only runs one operator in place of those of the rules file, for a command that makes its own passes over a finite input.
func Only[T operators.Tally[T]](m *Monitor, o operators.Operator[T]) *Monitor {
	only := *m
	only.operators, only.Related = []operator{erase(o)}, nil
	return &only
}

// add builds an operator, unless an earlier one has failed.
func add[T operators.Tally[T], B operators.Block[T]](m *Monitor, build func(*operators.Background) (B, error), failed *error) (block B) {
	if *failed == nil {
		block, *failed = build(m.Background)
	}
	if *failed == nil {
		m.operators, m.locators, m.names = append(m.operators, erase[T](block)), append(m.locators, block.Locate), append(m.names, block.Names()...)
	}
	return block
}

// Plans reports whether an operator may change what the counters do.
func (m *Monitor) Plans() bool {
	return slices.ContainsFunc(m.operators, func(o operator) bool { return o.Traits().Coarse && !o.Traits().Idle })
}

// Timed reports whether an operator needs each record's own time.
func (m *Monitor) Timed() bool { return slices.ContainsFunc(m.operators, timed) }

func timed(o operator) bool { return o.Traits().Timed && !o.Traits().Idle }

// index finds an operator by name. A stored name that this release does not know gives -1.
func (m *Monitor) index(name string) int {
	return slices.IndexFunc(m.operators, func(o operator) bool { return o.Traits().Name == name })
}

// Locate returns where the rules file first names a field, or "" if an operator chose it from the data.
func (m *Monitor) Locate(field string) string {
	place := m.locateTime(field)
	if m.Related != nil {
		place = cmp.Or(place, m.Related.Locate(m.Source, field))
	}
	for _, locate := range m.locators {
		place = cmp.Or(place, locate(field))
	}
	return place
}

func (m *Monitor) locateTime(field string) string {
	times, _ := m.TimeFields()
	for i, f := range times {
		if f.Path.String() == field {
			return m.Rules.Input.Time.Fields[i].Locate(0)
		}
	}
	return ""
}
