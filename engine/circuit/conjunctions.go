package circuit

import (
	"maps"
	"slices"

	"pacstream/engine/logic"
)

// Conjunctions compiles, from the top down, conjunctions of nodes that their manager has no room to conjoin. All have
// the same base, whose work they share.
type Conjunctions struct {
	base   clauseWriter
	search *search
	roots  []conjunctionID
}

// NewConjunctions starts with no root. The budget is like a manager's, and the same calls always exhaust it at the same point.
func (m *Manager) NewConjunctions(base []Node, budget int) *Conjunctions {
	c := &Conjunctions{base: clauseWriter{m: m, names: map[Node]logic.Lit{}, CNF: logic.CNF{Vars: len(m.vtree.leaf) - 1}}}
	c.base.assert(base)
	c.search = newSearch(c.base.CNF, budget)
	return c
}

// Add compiles the conjunction of the base and some more nodes, as the next root. It reports whether that has a model.
// Its error is ErrBudget, and the earlier roots are then still good.
func (c *Conjunctions) Add(more ...Node) (satisfiable bool, err error) {
	w := clauseWriter{m: c.base.m, names: maps.Clone(c.base.names), CNF: logic.CNF{Vars: c.base.Vars}}
	w.assert(more)
	root := c.search.compile(w.CNF)
	if c.search.spent() || c.base.m.Err() != nil {
		return false, ErrBudget
	}
	c.roots = append(c.roots, root)
	return root != contradiction, nil
}

// Program compiles the first so many roots.
func (c *Conjunctions) Program(roots int) *Program {
	return c.search.netlist(c.roots[:roots], len(c.base.m.vtree.leaf)-1).program()
}

// fewClauses is the most with which a part of a node is written out, and not given a variable of its own.
const fewClauses = 4

// clauseWriter spells nodes as clauses, and charges that to their manager.
type clauseWriter struct {
	logic.CNF
	m       *Manager
	names   map[Node]logic.Lit // of the parts that have a variable, which their clauses define (Tseitin, 1968)
	written map[Node][]logic.Clause
}

func (w *clauseWriter) assert(nodes []Node) {
	w.written = map[Node][]logic.Clause{}
	for _, n := range nodes {
		clauses := w.clauses(n) // which may add definitions
		w.Clauses = append(w.Clauses, clauses...)
	}
}

// clauses says of each element that its prime implies its sub.
func (w *clauseWriter) clauses(n Node) []logic.Clause {
	switch {
	case n == True || w.m.Err() != nil:
		return nil
	case n == False:
		return []logic.Clause{{}}
	case !w.m.isDecision(n):
		return []logic.Clause{{n.literal()}}
	}
	clauses, done := w.written[n]
	if done {
		return clauses
	}
	stored := w.m.stored(n)
	// Of p ∧ s, whose other element is (¬p, false), s need not wait for p.
	conjunction := len(stored) == 2 && (stored[0].Sub^n&1 == False || stored[1].Sub^n&1 == False)
	for prime, sub := range w.m.cases(n) {
		if sub == True {
			continue
		}
		if conjunction && sub != False {
			prime = True
		}
		for _, unless := range w.brief(prime ^ 1) {
			for _, then := range w.brief(sub) {
				w.m.spend(len(unless) + len(then))
				clauses = append(clauses, slices.Concat(unless, then))
			}
		}
	}
	w.written[n] = clauses
	return clauses
}

// brief returns few clauses for a node.
func (w *clauseWriter) brief(n Node) []logic.Clause {
	name, named := w.names[n]
	if named {
		return []logic.Clause{{name}}
	}
	clauses := w.clauses(n)
	if len(clauses) <= fewClauses {
		return clauses
	}
	denied := w.clauses(n ^ 1)
	w.Vars++
	name = logic.Lit(w.Vars)
	w.names[n], w.names[n^1] = name, name.Not()
	for _, clause := range clauses {
		w.Clauses = append(w.Clauses, append(slices.Clip(clause), name.Not()))
	}
	for _, clause := range denied {
		w.Clauses = append(w.Clauses, append(slices.Clip(clause), name))
	}
	return []logic.Clause{{name}}
}
