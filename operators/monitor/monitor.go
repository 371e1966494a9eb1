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
	"pacstream/operators/validity"
	"pacstream/schemas"
)

// Monitor is a compiled rules file. It is immutable, and safe to share.
type Monitor struct {
	*operators.Background
	Validity  *validity.Operator
	Clauses   *clauses.Operator
	Learn     *learn.Operator
	operators []operator
	locators  []func(field string) string
	slips     []slip
}

// New compiles a rules file.
func New(rules *schemas.Rules) (*Monitor, error) {
	if err := checkNames(rules); err != nil {
		return nil, err
	}
	background, err := operators.NewBackground(rules)
	if err != nil {
		return nil, err
	}
	m := &Monitor{Background: background}
	if m.Validity, err = validity.New(background); err != nil {
		return nil, err
	}
	m.operators = append(m.operators, erase(m.Validity))
	if err := add(m, loss.New); err != nil {
		return nil, err
	}
	if m.Clauses, err = clauses.New(background); err != nil {
		return nil, err
	}
	m.operators = append(m.operators, erase(m.Clauses))
	if err := add(m, density.New); err != nil {
		return nil, err
	}
	if m.Learn, err = learn.New(background); err != nil {
		return nil, err
	}
	m.operators = append(m.operators, erase(m.Learn))
	if !slices.ContainsFunc(m.operators, func(o operator) bool { return !o.Traits().Idle }) {
		return nil, rules.Place("rules").Errorf("there is nothing to judge; list some rules, each with a name and an expect")
	}
	m.slips = m.findSlips()
	return m, nil
}

// checkNames keeps all that publishes verdicts from sharing a key.
func checkNames(rules *schemas.Rules) error {
	var names []schemas.Text
	for _, r := range rules.Rules {
		names = append(names, r.Name)
	}
	for _, l := range rules.Loss {
		names = append(names, l.Name)
	}
	for _, l := range rules.Learn {
		names = append(names, l.Name)
	}
	first := map[string]schemas.Text{}
	for _, name := range names {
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
	only.operators = []operator{erase(o)}
	return &only
}

// add builds an operator that, like Locate, can say where its block names a field.
func add[T operators.Tally[T], O interface {
	operators.Operator[T]
	Locate(field string) string
}](m *Monitor, build func(*operators.Background) (O, error)) error {
	o, err := build(m.Background)
	if err == nil {
		m.operators, m.locators = append(m.operators, erase[T](o)), append(m.locators, o.Locate)
	}
	return err
}

// Plans reports whether an operator may change what the counters do.
func (m *Monitor) Plans() bool {
	return slices.ContainsFunc(m.operators, func(o operator) bool { return o.Traits().Coarse && !o.Traits().Idle })
}

// index finds an operator by name. A stored name that this release does not know gives -1.
func (m *Monitor) index(name string) int {
	return slices.IndexFunc(m.operators, func(o operator) bool { return o.Traits().Name == name })
}

// Locate returns where the rules file first names a field, or "" if an operator chose it from the data.
func (m *Monitor) Locate(field string) string {
	return cmp.Or(m.Validity.Locate(field), m.locateBesideRules(field))
}

func (m *Monitor) locateBesideRules(field string) string {
	times, _ := m.TimeFields()
	for i, f := range times {
		if f.Path.String() == field {
			return m.Rules.Input.Time.Fields[i].Locate(0)
		}
	}
	place := cmp.Or(m.Clauses.Locate(field), m.Learn.Locate(field))
	for _, locate := range m.locators {
		place = cmp.Or(place, locate(field))
	}
	return place
}
