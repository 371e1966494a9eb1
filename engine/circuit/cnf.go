package circuit

import "pacstream/engine/logic"

// Variables returns the positive literal of each variable.
func (m *Manager) Variables(variables []int) []Node {
	nodes := make([]Node, len(variables))
	for i, v := range variables {
		nodes[i] = m.Literal(logic.Lit(v))
	}
	return nodes
}

// Clause returns the disjunction of the literals.
func (m *Manager) Clause(clause logic.Clause) Node {
	nodes := make([]Node, len(clause))
	for i, l := range clause {
		nodes[i] = m.Literal(l)
	}
	return m.OrAll(nodes)
}

func variablesOf(clauses []logic.Clause) [][]int {
	groups := make([][]int, len(clauses))
	for i, clause := range clauses {
		for _, l := range clause {
			groups[i] = append(groups[i], l.Var())
		}
	}
	return groups
}
