package circuit

import (
	"cmp"
	"slices"
)

// operation is a Boolean operator. The others follow from these two by negation.
type operation bool

const (
	and operation = false
	xor operation = true
)

// result remembers an operation. Its operands are in rising order for and, and in falling order for xor.
type result struct{ a, b, node Node }

// And returns the conjunction.
func (m *Manager) And(a, b Node) Node {
	a, b = min(a, b), max(a, b)
	switch a {
	case False, b ^ 1:
		return False
	case True, b:
		return b
	}
	return m.apply(and, a, b)
}

// Or returns the disjunction.
func (m *Manager) Or(a, b Node) Node { return m.And(a^1, b^1) ^ 1 }

// Xor returns the function that is true where exactly one of the two is.
func (m *Manager) Xor(a, b Node) Node {
	negated := (a ^ b) & 1
	a, b = max(a, b)&^1, min(a, b)&^1
	switch b {
	case a:
		return negated
	case False:
		return a ^ negated
	}
	return m.apply(xor, a, b) ^ negated
}

func (m *Manager) combine(op operation, a, b Node) Node {
	if op == xor {
		return m.Xor(a, b)
	}
	return m.And(a, b)
}

func (m *Manager) remembered(a, b Node) *result {
	return &m.cache[mix(0, a, b)>>32&uint64(len(m.cache)-1)]
}

func (m *Manager) apply(op operation, a, b Node) Node {
	if r := m.remembered(a, b); r.a == a && r.b == b {
		return r.node
	}
	if !m.spend(1) {
		return False
	}
	var n Node
	v := m.vtree.ancestor(m.vnode(a), m.vnode(b))
	if left := m.vtree.nodes[v].left; left&1 == 0 {
		aTrue, aFalse := m.cofactors(a, v)
		bTrue, bFalse := m.cofactors(b, v)
		n = m.branch(v, m.combine(op, aTrue, bTrue), m.combine(op, aFalse, bFalse))
	} else {
		n = m.multiply(op, v, a, b)
	}
	if size := len(m.cache); m.steps > 2*int64(size) && size < m.budget {
		m.cache = append(m.cache, m.cache...) // every result is then at its new place, and harmless at the other
	}
	*m.remembered(a, b) = result{a, b, n}
	return n
}

// cofactors returns what n is when the one variable on the left of v is true, and when it is false.
func (m *Manager) cofactors(n Node, v Vnode) (whenTrue, whenFalse Node) {
	switch d, negated := &m.decisions[n>>1], n&1; {
	case d.vnode == v:
		return m.elements[d.from].Sub ^ negated, m.elements[d.from+1].Sub ^ negated
	case d.vnode < v:
		return True ^ negated, False ^ negated
	}
	return n, n
}

// branch is the inverse of cofactors.
func (m *Manager) branch(v Vnode, whenTrue, whenFalse Node) Node {
	if whenTrue == whenFalse {
		return whenTrue
	}
	literal := Node(m.vtree.nodes[v-1].variable) << 1
	return m.intern(v, []Element{{literal, whenTrue}, {literal ^ 1, whenFalse}})
}

// push puts on the stack the elements of n as a decision at v, which is its vtree node or one above.
func (m *Manager) push(n Node, v Vnode) {
	switch at := m.vnode(n); {
	case n <= True || at > v:
		m.stack = append(m.stack, Element{True, n})
	case at < v:
		m.stack = append(m.stack, Element{n, True}, Element{n ^ 1, False})
	default:
		for prime, sub := range m.cases(n) {
			m.stack = append(m.stack, Element{prime, sub})
		}
	}
}

// Elements returns n as a decision at v, which is an inner vtree node that has all the variables of n under it.
func (m *Manager) Elements(n Node, v Vnode) []Element {
	base := len(m.stack)
	m.push(n, v)
	elements := slices.Clone(m.stack[base:])
	m.stack = m.stack[:base]
	return elements
}

// multiply intersects the primes of two nodes pairwise, and combines their subs.
func (m *Manager) multiply(op operation, v Vnode, a, b Node) Node {
	base := len(m.stack)
	m.push(a, v)
	middle := len(m.stack)
	m.push(b, v)
	top := len(m.stack)
	// Nested calls only write above the top, so these stay valid even if the stack moves.
	as, bs := m.stack[base:middle], m.stack[middle:top]
	if op == and {
		as, bs = m.passFalse(as), m.passFalse(bs)
	}
	for _, x := range as {
		if !m.spend(1 + len(bs)/4) {
			break
		}
		if same := slices.IndexFunc(bs, func(y Element) bool { return y.Prime == x.Prime }); same >= 0 {
			sub := m.combine(op, x.Sub, bs[same].Sub)
			m.stack = append(m.stack, Element{x.Prime, sub})
			bs[same] = bs[len(bs)-1]
			bs = bs[:len(bs)-1]
			continue
		}
		for _, y := range bs {
			prime := m.And(x.Prime, y.Prime)
			if prime == False {
				continue
			}
			sub := m.combine(op, x.Sub, y.Sub)
			m.stack = append(m.stack, Element{prime, sub})
			if prime == x.Prime {
				break
			}
		}
	}
	n := m.compress(v, m.stack[top:])
	m.stack = m.stack[:base]
	return n
}

// passFalse moves an element with a false sub straight to the product, since nothing conjoined can change it.
func (m *Manager) passFalse(elements []Element) []Element {
	i := slices.IndexFunc(elements, func(e Element) bool { return e.Sub == False })
	if i < 0 {
		return elements
	}
	m.stack = append(m.stack, elements[i])
	return slices.Delete(elements, i, i+1)
}

// compress merges the elements that have the same sub, in place, and returns their node.
func (m *Manager) compress(v Vnode, elements []Element) Node {
	if !m.spend(len(elements) / 2) {
		return False
	}
	slices.SortFunc(elements, func(x, y Element) int { return cmp.Compare(x.Sub, y.Sub) })
	if elements[0].Sub == elements[len(elements)-1].Sub {
		return elements[0].Sub
	}
	merged := elements[:1]
	for _, e := range elements[1:] {
		switch last := &merged[len(merged)-1]; {
		case last.Sub != e.Sub:
			merged = append(merged, e)
		default:
			last.Prime = m.Or(last.Prime, e.Prime)
		}
	}
	slices.SortFunc(merged, func(x, y Element) int { return cmp.Compare(x.Prime, y.Prime) })
	return m.intern(v, merged)
}
