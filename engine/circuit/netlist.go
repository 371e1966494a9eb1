package circuit

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// wire is a value in a netlist: a constant, an input or the output of a gate. It is numbered after its operands.
type wire = uint32

const (
	zero wire = iota
	one
)

// product is the conjunction of two wires.
type product [2]wire

// gate is the disjunction of two products.
type gate [2]product

// netlist computes, from whether each literal can be true, whether some functions can be. Equal gates are built once.
type netlist struct {
	gates   []gate // by wire; empty for the constants and inputs
	inputs  map[wire]logic.Lit
	outputs []wire
	built   map[gate]wire
}

// translator turns the nodes under some roots into gates.
type translator struct {
	netlist
	m      *Manager
	upward []wire // by node; zero until translated
}

func (m *Manager) newTranslator() *translator {
	t := &translator{netlist: newNetlist(), m: m, upward: make([]wire, m.nodes())}
	t.upward[True] = one
	return t
}

func newNetlist() netlist {
	return netlist{gates: make([]gate, 2), inputs: map[wire]logic.Lit{}, built: map[gate]wire{}}
}

func (n *netlist) input(l logic.Lit) wire {
	w := n.add(gate{})
	n.inputs[w] = l
	return w
}

func (n *netlist) add(g gate) wire {
	n.gates = append(doubled(n.gates, 1), g)
	return wire(len(n.gates) - 1)
}

// sum returns the wire for a disjunction of products, which it reorders.
func (n *netlist) sum(terms []product) wire {
	for i, t := range terms {
		terms[i] = product{min(t[0], t[1]), max(t[0], t[1])}
	}
	slices.SortFunc(terms, func(a, b product) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) })
	terms = slices.Compact(terms)
	switch {
	case len(terms) == 0:
		return zero
	case terms[0][1] == one || len(terms) == 1 && terms[0][0] == one:
		return terms[0][1]
	case len(terms) == 1:
		return n.gate(gate{terms[0], terms[0]})
	}
	total := n.gate(gate{terms[0], terms[1]})
	for _, t := range terms[2:] {
		total = n.gate(gate{{one, total}, t})
	}
	return total
}

func (n *netlist) gate(g gate) wire {
	w, ok := n.built[g]
	if !ok {
		w = n.add(g)
		n.built[g] = w
	}
	return w
}

// live yields the elements of a decision that have models. Of p ∨ (¬p ∧ s) it leaves out ¬p, which can be true
// wherever p cannot.
func (m *Manager) live(n Node) func(yield func(prime, sub Node) bool) {
	return func(yield func(prime, sub Node) bool) {
		stored := m.stored(n)
		absorbs := len(stored) == 2 && (stored[0].Sub^n&1 == True || stored[1].Sub^n&1 == True)
		for prime, sub := range m.cases(n) {
			if absorbs && sub != True {
				prime = True
			}
			if sub != False && !yield(prime, sub) {
				return
			}
		}
	}
}

// up returns the wire that says whether n can be true, computed from its children.
func (t *translator) up(n Node) wire {
	w := t.upward[n]
	if w != zero || n == False {
		return w
	}
	if t.m.isDecision(n) {
		terms := make([]product, 0, 2)
		for prime, sub := range t.m.live(n) {
			s := t.up(sub)
			terms = append(terms, product{t.up(prime), s})
		}
		w = t.sum(terms)
	} else {
		w = t.input(n.literal())
	}
	t.upward[n] = w
	return w
}

// down returns the same as up, but goes from the root downward through the decisions that no other root has, and
// computes for each whether a path from the root to it can be taken. Conjoining one large function with many small
// ones copies the top of it each time; computed downward, all those copies come to the same gates.
func (t *translator) down(root Node, o *ownership) wire {
	own := o.decisions[root]
	if len(own) == 0 {
		return t.up(root)
	}
	into := make([][]product, len(own))
	into[len(own)-1] = []product{{one, one}}
	var exits []Node
	intoExit := map[Node][]product{}
	for i, n := range slices.Backward(own) {
		if len(into[i]) == 0 {
			continue
		}
		reached := t.sum(into[i])
		for label, next := range t.m.live(n) {
			if o.index[label] >= 0 && o.index[next] < 0 || next == True {
				label, next = next, label
			}
			step := product{reached, t.up(label)}
			if j := o.index[next]; j >= 0 {
				into[j] = append(into[j], step)
				continue
			}
			if intoExit[next] == nil {
				exits = append(exits, next)
			}
			intoExit[next] = append(intoExit[next], step)
		}
	}
	paths := lists.Map(exits, func(n Node) product { return product{t.sum(intoExit[n]), t.up(n)} })
	return t.sum(paths)
}

// ownership tells which decisions lie under only one root.
type ownership struct {
	decisions map[Node][]Node // by root, children first
	index     []int32         // by node: its place in its root's list, or -1
	reachable int
}

func (m *Manager) ownership(roots []Node) *ownership {
	const shared, unclaimed = False, True
	order, place := m.reachable(roots, false)
	owner := slices.Repeat([]Node{unclaimed}, len(order))
	claim := func(n, root Node) {
		if o := &owner[place[n]]; *o == unclaimed {
			*o = root
		} else if *o != root {
			*o = shared
		}
	}
	for _, root := range roots {
		claim(root, root)
	}
	for i, n := range slices.Backward(order) {
		for prime, sub := range m.cases(n) {
			if sub != False {
				claim(prime, owner[i])
				claim(sub, owner[i])
			}
		}
	}
	o := &ownership{map[Node][]Node{}, place, len(order)}
	for i, n := range order {
		o.index[n] = -1
		if root := owner[i]; root != shared && m.isDecision(n) {
			o.index[n], o.decisions[root] = int32(len(o.decisions[root])), append(o.decisions[root], n)
		}
	}
	return o
}

// netlist translates the roots downward, or upward if that takes fewer gates.
func (m *Manager) netlist(roots []Node) *netlist {
	o, downward := m.ownership(roots), m.newTranslator()
	downward.outputs = lists.Map(roots, func(root Node) wire { return downward.down(root, o) })
	if len(downward.gates) < o.reachable/2 { // upward takes about a gate for each node
		return &downward.netlist
	}
	upward := m.newTranslator()
	upward.outputs = lists.Map(roots, upward.up)
	if len(downward.gates) < len(upward.gates) {
		return &downward.netlist
	}
	return &upward.netlist
}
