// Package circuit compiles Boolean functions into sentential decision diagrams (Darwiche, "SDD: A New Canonical
// Representation of Propositional Knowledge Bases", 2011), and answers questions about them in one pass.
package circuit

import (
	"errors"
	"math"
	"slices"

	"pacstream/engine/logic"
)

// Node is a Boolean function. Within one Manager, equivalent functions are equal nodes.
//
// The lowest bit negates, so a function and its negation share their storage. The other bits are zero for the
// constants, the variable for a literal, and beyond that the number of a decision.
type Node uint32

// The constant functions.
const (
	False Node = iota
	True
)

// ErrBudget says that compiling would take more memory or time than the manager was allowed.
var ErrBudget = errors.New("the circuit is larger than its budget")

const (
	// stepsPerNode is the work allowed for each node of the budget.
	stepsPerNode = 16
	// maxBudget keeps the numbers of nodes and elements within 32 bits.
	maxBudget  = math.MaxInt32 / 4
	firstTable = 64
)

// Element is one case of a decision: where Prime holds, the decision equals Sub. The primes of a decision are
// exclusive and exhaustive, and use the variables on the left of its vtree node; the subs use those on the right.
type Element struct{ Prime, Sub Node }

type decision struct {
	vnode    Vnode
	from, to uint32 // in Manager.elements, ordered by prime; the first sub is not negated
	hash     uint32
}

// Manager builds circuits on one vtree. It is for one goroutine at a time.
type Manager struct {
	vtree     *Vtree
	decisions []decision // by Node/2; the constants and literals have no elements
	elements  []Element
	unique    []uint32 // open addressing, of indexes into decisions
	cache     []result // lossy
	stack     []Element
	budget    int
	steps     int64
	err       error
}

// NewManager returns a manager that may build as many two-way decisions as the budget says, intermediate ones
// included, with work in proportion. Each takes about 60 bytes. The same calls always exhaust it at the same point.
func NewManager(v *Vtree, budget int) *Manager {
	m := &Manager{
		vtree: v, budget: min(budget, maxBudget), decisions: make([]decision, len(v.leaf), len(v.leaf)+firstTable/2),
		unique: make([]uint32, firstTable), cache: make([]result, firstTable),
	}
	for variable, leaf := range v.leaf {
		m.decisions[variable].vnode = leaf
	}
	return m
}

// Err returns ErrBudget once the budget is spent. From then on calls return at once, and their results mean nothing.
func (m *Manager) Err() error { return m.err }

// Vtree returns the vtree on which the manager builds.
func (m *Manager) Vtree() *Vtree { return m.vtree }

// Literal returns the function of a literal, whose variable must be in the vtree.
func (m *Manager) Literal(l logic.Lit) Node {
	if !m.vtree.has(l.Var()) {
		panic("circuit: the variable is not in the vtree")
	}
	return Node(l.Code())
}

// Not returns the negation, at no cost.
func (m *Manager) Not(n Node) Node { return n ^ 1 }

func (m *Manager) isDecision(n Node) bool { return int(n>>1) >= len(m.vtree.leaf) }

// literal is the inverse of Literal.
func (n Node) literal() logic.Lit { return logic.Code(n).Lit() }

func (m *Manager) vnode(n Node) Vnode { return m.decisions[n>>1].vnode }

// stored returns the elements of a decision, whose subs are yet to be negated if it is.
func (m *Manager) stored(n Node) []Element {
	d := &m.decisions[n>>1]
	return m.elements[d.from:d.to]
}

// cases yields the elements of a decision, and nothing for any other node.
func (m *Manager) cases(n Node) func(yield func(prime, sub Node) bool) {
	return func(yield func(prime, sub Node) bool) {
		for _, e := range m.stored(n) {
			if !yield(e.Prime, e.Sub^n&1) {
				return
			}
		}
	}
}

// spend charges work to the budget, and reports whether there was enough.
func (m *Manager) spend(steps int) bool {
	m.steps += int64(steps)
	if m.steps > int64(m.budget)*stepsPerNode {
		m.err = ErrBudget
	}
	return m.err == nil
}

// intern returns the one node for elements that are ordered by prime and have distinct subs. It may change them.
func (m *Manager) intern(v Vnode, elements []Element) Node {
	switch {
	case m.err != nil:
		return False
	case len(elements) == 1:
		return elements[0].Sub
	case len(elements) == 2 && elements[0].Sub|elements[1].Sub == True:
		return elements[0].Prime ^ elements[1].Sub
	}
	negated := elements[0].Sub & 1
	var sum uint64
	for i := range elements {
		elements[i].Sub ^= negated
		sum = mix(sum, elements[i].Prime, elements[i].Sub)
	}
	hash, mask := uint32(sum>>32), uint32(len(m.unique)-1)
	slot := hash & mask
	for ; m.unique[slot] != 0; slot = (slot + 1) & mask {
		if d := &m.decisions[m.unique[slot]]; d.hash == hash && slices.Equal(m.elements[d.from:d.to], elements) {
			return Node(m.unique[slot])<<1 | negated
		}
	}
	if len(m.elements)+len(elements) > 2*m.budget {
		m.err = ErrBudget
		return False
	}
	index, from := uint32(len(m.decisions)), uint32(len(m.elements))
	m.elements = append(doubled(m.elements, len(elements)), elements...)
	m.decisions = append(doubled(m.decisions, 1), decision{v, from, uint32(len(m.elements)), hash})
	m.unique[slot] = index
	if 2*(len(m.decisions)-len(m.vtree.leaf)) > len(m.unique) {
		m.growUnique()
	}
	return Node(index)<<1 | negated
}

// doubled makes room for more items. Left alone, append grows a large slice by only a quarter at a time.
func doubled[T any](items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return slices.Grow(items, len(items)+more)
}

func mix(sum uint64, a, b Node) uint64 {
	sum = (sum ^ uint64(a)<<32 ^ uint64(b)) * 0x9e3779b97f4a7c15
	return (sum ^ sum>>32) * 0xd6e8feb86659fd93
}

func (m *Manager) growUnique() {
	m.unique = make([]uint32, 2*len(m.unique))
	mask := uint32(len(m.unique) - 1)
	for index := len(m.vtree.leaf); index < len(m.decisions); index++ {
		slot := m.decisions[index].hash & mask
		for m.unique[slot] != 0 {
			slot = (slot + 1) & mask
		}
		m.unique[slot] = uint32(index)
	}
}

// nodes bounds the numbers of all nodes so far.
func (m *Manager) nodes() int { return 2 * len(m.decisions) }

// reachable lists the nodes under the roots, children first, and gives each one's place in that list. A node and its
// negation count as two. Elements with a false sub, which hold no models, are followed only if withFalse is set.
func (m *Manager) reachable(roots []Node, withFalse bool) (order []Node, place []int32) {
	place = slices.Repeat([]int32{-1}, m.nodes())
	var visit func(n Node)
	visit = func(n Node) {
		if place[n] >= 0 {
			return
		}
		for prime, sub := range m.cases(n) {
			if sub != False || withFalse {
				visit(prime)
				visit(sub)
			}
		}
		place[n] = int32(len(order))
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order, place
}
