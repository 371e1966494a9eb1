package reason

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// Lines returns the knowledge in the rule language: the user's lines, then those from values, min and max. Each part
// of a long conjunction, such as a file of clauses, is a line of its own.
func (p *Program) Lines() []string {
	lines := make([]string, len(p.lines))
	for i, line := range p.lines {
		lines[i] = line.String()
	}
	return lines
}

// LineFields returns the fields whose values a line compares. has(f) compares none.
func (p *Program) LineFields(line int) (fields []column.Field) {
	seen := map[string]bool{}
	for _, index := range p.support(p.refs[p.lines[line]]) {
		v := p.table.Variables[index]
		for _, path := range v.Fields() {
			if name := lang.FieldName(path); v.Subject.Op != lang.Has && !seen[name] {
				seen[name], fields = true, append(fields, p.types.Field(path))
			}
		}
	}
	return fields
}

// RuleLines returns, in order, the lines that can change the rule's outcome.
func (p *Program) RuleLines(rule int) (lines []int) {
	for _, c := range p.rules[rule].informed.given {
		for _, fact := range c.facts {
			lines = append(lines, fact.line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// UsesKnowledge is false when knowledge can never change the rule's outcome.
func (p *Program) UsesKnowledge(rule int) bool {
	return p.rules[rule].informed != p.rules[rule].uninformed
}

// SharesAtomWithKnowledge is false when knowledge bears on the rule through arithmetic alone, or not at all.
func (p *Program) SharesAtomWithKnowledge(rule int) bool {
	return len(p.rules[rule].informed.given) > 0
}

// FollowsFromKnowledge reports whether the rule uses knowledge, and only a record that contradicts the knowledge can
// refute it. It says no if a search runs out of steps.
func (p *Program) FollowsFromKnowledge(rule int) bool {
	q := p.rules[rule].informed
	switch {
	case !p.UsesKnowledge(rule):
		return false
	case !q.propagated:
		return q.never[Refuted]
	}
	e := newEncoding(p.formulas, q.given, false)
	e.assert(q.formulas[Refuted], fromQuery)
	return newSolver(e.linears(), len(e.meanings)).solve(nil, everyLine).verdict == unsatisfiable
}
