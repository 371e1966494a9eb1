package circuit

import (
	"cmp"
	"slices"
	"sort"

	"pacstream/engine/lists"
)

// AndAll returns the conjunction of the nodes. It works up the vtree, which keeps the intermediate results small.
func (m *Manager) AndAll(nodes []Node) Node {
	if slices.Contains(nodes, False) {
		return False
	}
	nodes = lists.Without(nodes, func(n Node) bool { return n == True })
	if len(nodes) > fewConjuncts {
		nodes = m.withProjections(nodes)
	}
	return m.conjoinUpward(m.leftToRight(nodes))
}

// fewConjuncts is the most nodes that can be conjoined without fear of a large intermediate result.
const fewConjuncts = 8

// withProjections adds what each node implies about the lower parts of the vtree. Otherwise a wide constraint, such
// as that a field has one value, would come into play only after all the cases that it excludes had been built.
func (m *Manager) withProjections(nodes []Node) []Node {
	seen := map[Node]bool{}
	for _, n := range nodes {
		for m.isDecision(n) && m.vtree.nodes[m.vnode(n)].left&1 == 0 {
			n = m.Or(m.cofactors(n, m.vnode(n)))
			if n <= True || seen[n] {
				break
			}
			seen[n], nodes = true, append(nodes, n)
		}
	}
	return nodes
}

// OrAll returns the disjunction of the nodes.
func (m *Manager) OrAll(nodes []Node) Node {
	return m.AndAll(lists.Map(nodes, m.Not)) ^ 1
}

func (m *Manager) leftToRight(nodes []Node) []Node {
	slices.SortStableFunc(nodes, func(a, b Node) int { return cmp.Compare(m.vnode(a), m.vnode(b)) })
	return nodes
}

func (m *Manager) conjoinUpward(nodes []Node) Node {
	if len(nodes) <= 2 || m.err != nil {
		return m.conjoinHalves(nodes)
	}
	v := m.vtree.ancestor(m.vnode(nodes[0]), m.vnode(nodes[len(nodes)-1]))
	from := sort.Search(len(nodes), func(i int) bool { return m.vnode(nodes[i]) >= v })
	to := sort.Search(len(nodes), func(i int) bool { return m.vnode(nodes[i]) > v })
	here := m.And(m.conjoinUpward(nodes[:from]), m.conjoinHalves(nodes[from:to]))
	return m.And(here, m.conjoinUpward(nodes[to:]))
}

func (m *Manager) conjoinHalves(nodes []Node) Node {
	switch len(nodes) {
	case 0:
		return True
	case 1:
		return nodes[0]
	}
	return m.And(m.conjoinHalves(nodes[:len(nodes)/2]), m.conjoinHalves(nodes[len(nodes)/2:]))
}

// choose returns the function that is whenTrue where the condition holds, and whenFalse elsewhere.
func (m *Manager) choose(condition, whenTrue, whenFalse Node) Node {
	if whenTrue == whenFalse {
		return whenTrue
	}
	if condition > True && !m.isDecision(condition) {
		leaf := m.vnode(condition)
		v := m.vtree.nodes[leaf].parent
		below := func(n Node) bool { return n <= True || v < m.vnode(n) && m.vtree.Contains(v, m.vnode(n)) }
		if v > leaf && below(whenTrue) && below(whenFalse) {
			if condition&1 != 0 {
				whenTrue, whenFalse = whenFalse, whenTrue
			}
			return m.branch(v, whenTrue, whenFalse)
		}
	}
	return m.Or(m.And(condition, whenTrue), m.And(condition^1, whenFalse))
}

// Between returns the function that is true where at least low and at most high of the nodes are.
func (m *Manager) Between(low, high int, of []Node) Node {
	low, high = max(low, 0), min(high, len(of))
	if low > high {
		return False
	}
	// rest[k] says whether the nodes not yet passed bring a count of k into range. Counts from settled up are alike.
	settled := high + 1
	if high == len(of) {
		settled = low
	}
	rest := make([]Node, settled+1)
	for k := low; k <= min(high, settled); k++ {
		rest[k] = True
	}
	for i, n := range slices.Backward(m.leftToRight(slices.Clone(of))) {
		for k := max(low-(len(of)-i), 0); k <= min(i, settled-1) && m.spend(1); k++ {
			rest[k] = m.choose(n, rest[k+1], rest[k])
		}
	}
	return rest[0]
}

// Union returns the disjunction of the elements, each the conjunction of its prime and sub, whatever those are.
func (m *Manager) Union(elements []Element) Node {
	negated := lists.Map(elements, func(e Element) Node { return m.And(e.Prime, e.Sub) ^ 1 })
	return m.conjoinHalves(negated) ^ 1
}
