package circuit

import (
	"cmp"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Formula is a function of the variables 1..Vars that is yet to be compiled.
type Formula struct {
	Vars int
	// Vtree is the one to compile on. If it is nil, AutoVtree chooses by the Groups.
	Vtree *Vtree
	// Groups lists the variables that occur together.
	Groups [][]int
	// Build works on any vtree that has the variables, though not always within the budget.
	Build func(m *Manager) Node
}

// Compile builds formulas in one new manager, on the vtree of the first that has one. Its error is ErrBudget.
func Compile(budget int, formulas ...Formula) (*Manager, []Node, error) {
	var all Formula
	for _, f := range formulas {
		all.Vars, all.Groups, all.Vtree = max(all.Vars, f.Vars), append(all.Groups, f.Groups...), cmp.Or(all.Vtree, f.Vtree)
	}
	if all.Vtree == nil {
		all.Vtree = AutoVtree(all.Vars, all.Groups)
	}
	m := NewManager(all.Vtree.Covering(all.Vars), budget)
	nodes := lists.Map(formulas, func(f Formula) Node { return f.Build(m) })
	return m, nodes, m.Err()
}

// CNF returns the conjunction of the clauses.
func CNF(cnf logic.CNF) Formula {
	return Formula{Vars: cnf.Vars, Groups: variablesOf(cnf.Clauses), Build: func(m *Manager) Node {
		return m.AndAll(lists.Map(cnf.Clauses, m.Clause))
	}}
}

// DNF reads each clause as the conjunction of its literals, and returns the disjunction of those.
func DNF(terms logic.CNF) Formula {
	negated := func(term logic.Clause) logic.Clause { return lists.Map(term, logic.Lit.Not) }
	f := CNF(logic.CNF{Vars: terms.Vars, Clauses: lists.Map(terms.Clauses, negated)})
	return Formula{Vars: f.Vars, Groups: f.Groups, Build: func(m *Manager) Node { return m.Not(f.Build(m)) }}
}

// Variables returns the positive literal of each variable.
func (m *Manager) Variables(variables []int) []Node {
	return lists.Map(variables, func(v int) Node { return m.Literal(logic.Lit(v)) })
}

// Clause returns the disjunction of the literals.
func (m *Manager) Clause(clause logic.Clause) Node {
	return m.OrAll(lists.Map(clause, m.Literal))
}

func variablesOf(clauses []logic.Clause) [][]int {
	return lists.Map(clauses, func(clause logic.Clause) []int { return lists.Map(clause, logic.Lit.Var) })
}

// AtLeast returns the function that is true where some consecutive variables, most significant first, spell a number
// no less than the bound, which is one that they can spell.
func (m *Manager) AtLeast(first, bits, bound int) Node {
	node := True
	for i := bits - 1; i >= 0; i, bound = i-1, bound>>1 {
		if bit := m.Literal(logic.Lit(first + i)); bound&1 != 0 {
			node = m.And(bit, node)
		} else {
			node = m.Or(bit, node)
		}
	}
	return node
}
