// Package reason decides what each record's observed values and the knowledge imply about each rule.
//
// Knowledge and rules are compiled into circuits, whose satisfiability under a partial assignment takes one pass over
// bitmaps. That is complete reasoning. Where a circuit would be too large, units are propagated over the same bitmaps.
// Either way a record counts as proved only if the rule holds in all its completions, as in Juba, "Implicit Learning
// of Common Sense for Reasoning" (IJCAI 2013).
package reason

import (
	"cmp"
	"slices"
	"sync"

	"pacstream/engine/lang"
)

// Rule is a claim about the records for which When holds. When and Search may be nil.
type Rule struct {
	When, Expect *lang.Expr
	Search       *Search
	// Bare rules are judged without knowledge. They are compiled last, so they take no budget from the others.
	Bare bool
}

// Conditions lists When, if there is one, and Expect.
func (r Rule) Conditions() []*lang.Expr {
	if r.When == nil {
		return []*lang.Expr{r.Expect}
	}
	return []*lang.Expr{r.When, r.Expect}
}

// Program is knowledge and rules, compiled. It is immutable.
type Program struct {
	*formulas
	types     *lang.Types
	refs      map[*lang.Expr]ref
	lines     []*lang.Expr
	knowledge knowledge
	rules     []rule

	arithmetic    *arithmetic     // nil if no condition names a number
	weakerSystems func() []string // by rule

	plan        *plan
	consistency []*question // by component
	// linePlan asks whether each line can be true on its own. Only contradictions need it.
	linePlan func() *plan
}

// rule holds the questions whether it can pass, fail and be skipped. Both are the same if no knowledge bears on it.
type rule struct {
	Rule
	informed, uninformed *question
}

// Compile prepares the rules for judging. The types must have been checked on all the conditions.
func Compile(types *lang.Types, knowledge []*lang.Expr, rules []Rule) (*Program, error) {
	return compile(types, knowledge, rules, nodeBudget)
}

func compile(types *lang.Types, userLines []*lang.Expr, rules []Rule, budget int) (*Program, error) {
	p := &Program{types: types, refs: map[*lang.Expr]ref{}, lines: Lines(types, userLines), rules: make([]rule, len(rules))}
	conditions := slices.Clone(p.lines)
	for _, r := range rules {
		conditions = append(conditions, cmp.Or(r.When, r.Expect), r.Expect)
	}
	table, err := newTable(types, p.lines, conditions[len(p.lines):])
	if err != nil {
		return nil, err
	}
	p.formulas = newFormulas(table)
	l := &lowerer{formulas: p.formulas, types: types, refs: p.refs}
	lines := l.lowerAll(p.lines)
	p.knowledge, p.plan = newKnowledge(p.formulas, lines), newPlan(p.formulas, budget)
	// Arithmetic looks at all the gates, so those of the rules must be there.
	l.lowerAll(conditions)
	if l.err != nil {
		return nil, l.err
	}
	p.arithmetic, p.weakerSystems = newArithmetic(newAlgebra(p.formulas, types), p.knowledge), sync.OnceValue(p.findWeakerSystems)
	for _, c := range p.knowledge.components {
		q := p.plan.ask(knowledge{}, truth)
		q.given, p.consistency = []*component{c}, append(p.consistency, q)
	}
	for _, bare := range []bool{false, true} {
		for i, r := range rules {
			if r.Bare == bare {
				p.rules[i] = p.newRule(l, r)
			}
		}
		if l.err != nil {
			return nil, l.err
		}
		p.plan.build()
	}
	p.linePlan = sync.OnceValue(func() *plan {
		alone := newPlan(p.formulas, budget)
		for _, line := range lines {
			alone.ask(knowledge{}, line).linear = p.arithmetic.ask([]ref{line}, false)
		}
		alone.build()
		return alone
	})
	if err := p.checkConsistency(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) newRule(l *lowerer, r Rule) rule {
	when := truth
	if r.When != nil {
		when = l.lower(r.When)
	}
	expect := l.lower(r.Expect)
	outcomes := []ref{p.and(when, expect), p.and(when, expect.not()), when.not()}
	known := p.knowledge
	if r.Bare {
		known = knowledge{}
	}
	added := rule{Rule: r, informed: p.plan.ask(known, outcomes...)}
	added.uninformed = added.informed
	if !r.Bare {
		added.informed.linear = p.arithmetic.ask(outcomes, true)
	}
	if q := added.informed; len(q.given) > 0 || q.linear != nil && len(q.linear.parts) > 0 {
		added.uninformed = p.plan.ask(knowledge{}, outcomes...)
		added.uninformed.linear = p.arithmetic.ask(outcomes, false)
	}
	if r.Search != nil {
		system, err := r.Search.System.Complete()
		added.Search = &Search{system, cmp.Or(r.Search.Steps, DefaultSteps)}
		for _, q := range slices.Compact([]*question{added.informed, added.uninformed}) {
			err = cmp.Or(err, p.searchFor(q, *added.Search))
			if err != nil {
				l.fail(r.Expect, "%v", err)
			}
		}
	}
	return added
}
