package reason

import (
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// longLine is the number of parts beyond which a conjunction, such as a file of clauses, counts as a line for each.
const longLine = 8

// Lines returns the lines of knowledge: the user's, then those from values, min and max. Each part of a long
// conjunction is a line of its own.
func Lines(types *lang.Types, knowledge []*lang.Expr) (lines []*lang.Expr) {
	for _, line := range slices.Concat(knowledge, types.Knowledge()) {
		if line.Op == lang.And && len(line.Args) > longLine {
			lines = append(lines, line.Args...)
		} else {
			lines = append(lines, line)
		}
	}
	return lines
}

// Lines returns the program's lines of knowledge, in the rule language.
func (p *Program) Lines() []string {
	return lists.Map(p.lines, (*lang.Expr).String)
}

// LinesOf returns, in order, the lines that can change the rule's outcome.
func (p *Program) LinesOf(rule int) []int {
	q := p.rules[rule].informed
	if q.linear != nil {
		return p.arithmetic.linesOf(q.linear.facts())
	}
	return lists.SortedSet(linesOf(factsOf(q.given)))
}

// UsesKnowledge is false when knowledge can never change the rule's outcome.
func (p *Program) UsesKnowledge(rule int) bool {
	return p.rules[rule].informed != p.rules[rule].uninformed
}

// SharesAtomWithKnowledge is false when knowledge bears on the rule through arithmetic alone, or not at all.
func (p *Program) SharesAtomWithKnowledge(rule int) bool {
	return len(p.rules[rule].informed.given) > 0
}

// Follows reports whether the rule uses knowledge, and only a record that contradicts the knowledge can
// refute it. It says no if a search runs out of steps.
func (p *Program) Follows(rule int) bool {
	q := p.rules[rule].informed
	switch {
	case !p.UsesKnowledge(rule):
		return false
	case q.linear != nil && p.arithmetic.impossible(q.linear.facts(), q.formulas[Refuted], &reals.Budget{Steps: searchSteps / 10}):
		return true
	case !q.propagated:
		return q.never[Refuted]
	}
	e := newEncoding(p.formulas, q.given, false)
	e.assert(q.formulas[Refuted], fromQuery)
	return e.newSolver().solve(nil, everyLine).verdict == unsatisfiable
}
