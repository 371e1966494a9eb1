package validity

import (
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/engine/spelling"
	"pacstream/operators/related"
	"pacstream/schemas/spec"
)

// Definition is a parsed rule, for work that judges it apart from the others.
type Definition struct {
	reason.Rule
	Settings *spec.Rule
	By       []column.Path
	// Public is the fields whose values live output may name.
	Public []column.Path
	// Removals says that it is judged on deletes and truncates too.
	Removals bool
	// Join is nil for a rule about one record. Rules with the same one have the same Types and Knowledge.
	Join      *related.Join
	Types     *lang.Types
	Knowledge []*lang.Expr
}

// Definition returns that of the named rule.
func (o *Operator) Definition(name string) (d Definition, err error) {
	if _, err := o.indexOf(name); err != nil {
		return d, err
	}
	part, index := o.find(func(r *rule) bool { return r.Claim.Rule.Name.Value == name })
	r, conditions := &part.rules[index], o.Conditions()
	d = Definition{Rule: r.Rule, Settings: &r.Claim.Rule, By: r.by, Public: slices.Concat(r.by, r.show, r.segments), Removals: r.removals}
	if part != o {
		d.Join = o.JoinOf(name).Join
		for _, joined := range o.Joined {
			conditions = append(conditions, joined.part.Conditions()...)
		}
	}
	d.Types, err = part.background.Types(conditions)
	d.Knowledge = o.background.Knowledge
	if part != o && err == nil {
		d.Types, d.Knowledge = part.bearing(d.Types)
	}
	return d, err
}

// Conditions lists those of all rules, which together give the fields their types.
func (o *Operator) Conditions() []*lang.Expr {
	return lists.FlatMap(o.rules, rule.Conditions)
}

func (o *Operator) indexOf(name string) (int, error) {
	var names []string
	for part := range o.each {
		for _, r := range part.rules {
			names = append(names, r.Claim.Rule.Name.Value)
		}
	}
	index := slices.Index(names, name)
	if index < 0 {
		const mostListed = 10
		advice := spelling.Advice(name, names, "%q", "its rules include "+strings.Join(lists.First(names, mostListed), ", "))
		return 0, fmt.Errorf("the file has no rule %q; %s", name, advice)
	}
	return index, nil
}
