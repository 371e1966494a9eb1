package reason

import (
	"fmt"
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Theory says which clauses over some conditions are true of every record that satisfies the knowledge.
// It is for one goroutine at a time.
type Theory struct {
	*formulas
	conditions []ref
	knowledge  knowledge
	topics     []*topic // by condition
	answers    map[string]bool
}

// topic is conditions that bear on one another, and on no others, through their fields or the knowledge.
type topic struct {
	conditions []int
	solver     *solver // made when first needed
	literals   map[int]logic.Lit
}

// NewTheory makes condition i variable i+1. The types must have been checked on the knowledge and the conditions.
func NewTheory(types *lang.Types, knowledge, conditions []*lang.Expr) (*Theory, error) {
	lines := slices.Concat(knowledge, types.Knowledge())
	table, err := newPlainTable(types, slices.Concat(lines, conditions))
	if err != nil {
		return nil, err
	}
	t := &Theory{formulas: newFormulas(table), answers: map[string]bool{}}
	l := &lowerer{formulas: t.formulas, types: types, refs: map[*lang.Expr]ref{}}
	known := l.lowerAll(lines)
	t.conditions, t.knowledge = l.lowerAll(conditions), newKnowledge(t.formulas, known)
	// A condition links its variables just as a line does, provided that it is not split into conjuncts.
	links := slices.Concat(known, lists.Map(t.conditions, func(condition ref) ref { return condition | 1 }))
	linked, topics := newKnowledge(t.formulas, links), map[*component]*topic{}
	for i, condition := range t.conditions {
		var home *component
		if variables := t.support(condition); len(variables) > 0 {
			home = linked.componentOf[variables[0]]
		}
		if topics[home] == nil {
			topics[home] = &topic{}
		}
		topics[home].conditions, t.topics = append(topics[home].conditions, i), append(t.topics, topics[home])
	}
	return t, l.err
}

// Entails reports whether the clause follows from the knowledge and from the order and exclusivity of each field's
// values. It says no if the search runs out of steps.
func (t *Theory) Entails(clause logic.Clause) bool {
	var tried []*topic
	for _, first := range clause {
		about := t.topics[first.Var()-1]
		if slices.Contains(tried, about) {
			continue
		}
		tried = append(tried, about)
		part := lists.Without(clause, func(l logic.Lit) bool { return t.topics[l.Var()-1] != about })
		key := fmt.Sprint(part)
		entailed, asked := t.answers[key]
		if !asked {
			entailed = t.refute(about, part)
			t.answers[key] = entailed
		}
		if entailed {
			return true
		}
	}
	return false
}

// refute reports whether the clause cannot be false.
func (t *Theory) refute(about *topic, clause logic.Clause) bool {
	if about.solver == nil {
		variables := lists.FlatMap(about.conditions, func(i int) []int { return t.support(t.conditions[i]) })
		e := newEncoding(t.formulas, t.knowledge.touching(variables), false)
		about.literals = map[int]logic.Lit{}
		for _, i := range about.conditions {
			about.literals[i+1] = e.literal(t.conditions[i])
		}
		about.solver = e.newSolver()
	}
	var assumptions []logic.Lit
	for _, l := range clause {
		assumed := about.literals[l.Var()]
		if l > 0 {
			assumed = assumed.Not()
		}
		assumptions = append(assumptions, assumed)
	}
	return about.solver.solve(assumptions, everyLine).verdict == unsatisfiable
}
