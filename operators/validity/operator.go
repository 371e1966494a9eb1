// Package validity is the operator for `rules`: it counts what each record is for each rule, and certifies the share
// of records that satisfy it, under the PAC semantics of Valiant (2000) and Juba (2013).
package validity

import (
	"fmt"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// Operator holds the compiled rules.
type Operator struct {
	background  *operators.Background
	program     *reason.Program
	lines       []string // of knowledge
	rules       []rule
	groupings   []grouping
	taught      taughtCache
	threeValued *reason.ThreeValued
}

type rule struct {
	verdict.Claim
	reason.Rule
	by, show []column.Path
	outdoes  bool           // even with no knowledge, reasoning may settle records that three-valued logic does not
	masks    []column.Field // one for each of the claim's Fields
	// Under independent masking: whether complete records are a fair sample, and whether learned clauses serve it.
	sampleIsFair, served bool
}

// grouping is the rules that have the same `by`, and so share the work of finding each record's group.
type grouping struct {
	layout *layout
	rules  []int
}

// New compiles the rules.
func New(background *operators.Background) (*Operator, error) {
	o := &Operator{background: background}
	var conditions []*lang.Expr
	var logical []reason.Rule
	for _, settings := range background.Rules.Rules {
		r, err := parse(settings)
		if err != nil {
			return nil, err
		}
		o.rules, logical, conditions = append(o.rules, r), append(logical, r.Rule), append(conditions, r.conditions()...)
	}
	types, err := background.Types(conditions)
	if err != nil {
		return nil, err
	}
	if o.program, err = reason.Compile(types, background.Knowledge, logical); err != nil {
		return nil, err
	}
	var known []column.Path
	for _, line := range background.Knowledge {
		known = append(known, line.Fields()...)
	}
	o.lines, o.threeValued = o.program.Lines(), o.program.ThreeValued()
	knowledge := operators.Hash(slices.Concat(o.lines, background.Reading(known))...)
	for i := range o.rules {
		r := &o.rules[i]
		r.outdoes = o.threeValued.Differs(i)
		r.UsesKnowledge, r.ProofSystem = o.program.UsesKnowledge(i), o.program.ProofSystem(i)
		o.assume(r)
		r.describe(background, types, knowledge)
		o.place(i)
	}
	return o, nil
}

func parse(settings schemas.Rule) (r rule, err error) {
	r.Claim.Rule = settings
	if settings.When != nil {
		if r.When, err = operators.ParseFormula(*settings.When); err != nil {
			return r, err
		}
	}
	if r.Expect, err = operators.ParseFormula(settings.Expect); err != nil {
		return r, err
	}
	if r.Search, err = parseProof(settings.Proof); err != nil {
		return r, err
	}
	if r.by, r.By, err = operators.ParseFields(settings.By); err != nil {
		return r, err
	}
	r.show, r.Show, err = operators.ParseFields(settings.Show)
	return r, err
}

func (r *rule) conditions() []*lang.Expr {
	if r.When == nil {
		return []*lang.Expr{r.Expect}
	}
	return []*lang.Expr{r.When, r.Expect}
}

// describe completes the claim.
func (r *rule) describe(background *operators.Background, types *lang.Types, knowledge uint64) {
	definition := []string{r.Settings()}
	if r.Independent {
		definition = append(definition, string(schemas.Independent))
	}
	if r.UsesKnowledge {
		definition = append(definition, fmt.Sprint(knowledge))
	}
	if r.Search != nil {
		definition = append(definition, fmt.Sprint(r.ProofSystem, r.Search.Steps))
	}
	read := slices.Clone(r.by)
	for _, condition := range r.conditions() {
		definition, read = append(definition, condition.String()), append(read, condition.Fields()...)
		for _, path := range compared(condition) {
			if !slices.Contains(r.Fields, path.String()) {
				r.Fields, r.masks = append(r.Fields, path.String()), append(r.masks, types.Field(path))
				r.Types = append(r.Types, typeName(types.Field(path)))
			}
		}
	}
	r.Hash = operators.Hash(append(definition, background.Reading(read)...)...)
	for _, path := range read {
		if name := path.String(); !background.Describes(name) && !slices.Contains(r.Undescribed, name) {
			r.Undescribed = append(r.Undescribed, name)
		}
	}
}

// compared lists the fields whose values a condition reads. has(f) reads none, so it is never unknown.
func compared(e *lang.Expr) (paths []column.Path) {
	if e.Op == lang.Field {
		return []column.Path{e.Path}
	}
	if e.Op != lang.Has {
		for _, arg := range e.Args {
			paths = append(paths, compared(arg)...)
		}
	}
	return paths
}

func (o *Operator) place(i int) {
	r := &o.rules[i]
	by := operators.Hash(r.By...)
	at := slices.IndexFunc(o.groupings, func(g grouping) bool { return g.layout.by == by })
	if at < 0 {
		at, o.groupings = len(o.groupings), append(o.groupings, grouping{layout: newLayout(by)})
	}
	g := &o.groupings[at]
	g.layout.add(r.Hash, r.width())
	g.rules = append(g.rules, i)
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: "validity", Idle: len(o.rules) == 0}
}

// NewTally returns the tally of no records.
func (*Operator) NewTally() *Tally { return &Tally{} }

// Locate returns where the rules first name a field, or "" if they do not.
func (o *Operator) Locate(field string) string {
	named := func(path column.Path) bool { return path.String() == field }
	for _, r := range o.rules {
		for _, condition := range r.conditions() {
			if i := slices.IndexFunc(condition.Fields(), named); i >= 0 {
				return condition.Locate(condition.Fields()[i])
			}
		}
		if i := slices.IndexFunc(slices.Concat(r.by, r.show), named); i >= 0 {
			return slices.Concat(r.Claim.Rule.By, r.Claim.Rule.Show)[i].Locate(0)
		}
	}
	return ""
}

// Undescribed lists the fields that rules read, and that neither `fields` nor `knowledge` mentions.
func (o *Operator) Undescribed() (names []string) {
	for _, r := range o.rules {
		names = append(names, r.Undescribed...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
