package mso

// node is a node of a factorisation tree (Simon 1990). It is a leaf, has two children, or is a run: any number of
// children that all have its label, which is idempotent. The tree's height depends on the monoid alone.
type node struct {
	label    label
	children []*node
	parent   *node
	index    int // among its parent's children
	from, to int // of a leaf: the offsets of its letters
}

// pair joins two nodes, either of which may be missing, and leaves them as they are.
func (m *monoid) pair(left, right *node) *node {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	}
	return &node{label: m.times(left.label, right.label), children: []*node{left, right}}
}

// run joins nodes of one idempotent label, of which there may be none, without copying the slice.
func run(children []*node) *node {
	switch len(children) {
	case 0:
		return nil
	case 1:
		return children[0]
	}
	return &node{label: children[0].label, children: children}
}

// setParents links each node to its parent, throughout a finished tree.
func setParents(n *node) {
	for i, child := range n.children {
		child.parent, child.index = n, i
		setParents(child)
	}
}

// factorise builds the tree over a sequence of nodes. It cuts them into the shortest factors that are J-equivalent to
// the whole. Such a factor less its last node, and the tail that is left over, are in higher J-classes.
func (m *monoid) factorise(nodes []*node) *node {
	if len(nodes) <= 1 {
		return run(nodes)
	}
	whole := nodes[0].label
	for _, n := range nodes[1:] {
		whole = m.times(whole, n.label)
	}
	var factors []*node
	var product label
	start := 0
	for i, n := range nodes {
		if i == start {
			product = n.label
		} else {
			product = m.times(product, n.label)
		}
		if m.j[product] == m.j[whole] {
			factors, start = append(factors, m.pair(m.factorise(nodes[start:i]), n)), i+1
		}
	}
	colours, before := make([]colour, len(factors)-1), factors[0].label
	for i, next := range factors[1:] {
		colours[i], before = colour{before, m.r[next.label]}, m.times(before, next.label)
	}
	return m.pair(m.split(factors, colours), m.factorise(nodes[start:]))
}

// colour is that of the cut between two factors: the product of all before it, and the R-class of the one after it.
// What lies between two cuts of one colour is always the same idempotent.
type colour struct {
	before label
	after  int
}

// split cuts at the commonest colour, so each piece has a colour fewer.
func (m *monoid) split(factors []*node, colours []colour) *node {
	if len(factors) == 1 {
		return factors[0]
	}
	counts, commonest := map[colour]int{}, colours[0]
	for _, c := range colours {
		counts[c]++
		if counts[c] > counts[commonest] {
			commonest = c
		}
	}
	var pieces []*node
	start := 0
	for i := range factors {
		if i == len(colours) || colours[i] == commonest {
			pieces, start = append(pieces, m.split(factors[start:i+1], colours[start:i])), i+1
		}
	}
	last := len(pieces) - 1
	return m.pair(m.pair(pieces[0], run(pieces[1:last])), pieces[last])
}

// edit puts a new node in the place of a leaf. Its path lists child indexes from the leaf up.
type edit struct {
	path []int
	leaf *node
}

func replacing(leaf, with *node) edit {
	e := edit{leaf: with}
	for ; leaf.parent != nil; leaf = leaf.parent {
		e.path = append(e.path, leaf.index)
	}
	return e
}

// edited returns a tree that shares all it can with n. It uses up the edits, which are in the order of the string.
func (m *monoid) edited(n *node, edits []edit) *node {
	if n.children == nil {
		return edits[0].leaf
	}
	top := func(e edit) int { return e.path[len(e.path)-1] }
	var result *node
	done := 0
	for len(edits) > 0 {
		child, count := top(edits[0]), 0
		for ; count < len(edits) && top(edits[count]) == child; count++ {
			edits[count].path = edits[count].path[:len(edits[count].path)-1]
		}
		result = m.pair(m.pair(result, run(n.children[done:child])), m.edited(n.children[child], edits[:count]))
		edits, done = edits[count:], child+1
	}
	return m.pair(result, run(n.children[done:]))
}

// descend splits an element of a node's label among the leaves, and visits those that place a parameter.
func (m *monoid) descend(n *node, target element, visit func(leaf *node, e element)) {
	switch {
	case m.placed(target) == 0:
	case n.children == nil:
		visit(n, target)
	default:
		// A run's element is a product of as many as we like. Of ℓ+1, one places nothing; it is idempotent, and so it
		// stretches over the children in the middle.
		parts := min(len(n.children), max(m.parameters+1, 2))
		skipped := 0
		for i := range parts {
			part := target
			if i < parts-1 {
				part, target = m.factor(target, n.children[i].label, n.children[i+1].label)
			}
			m.descend(n.children[i+skipped], part, visit)
			if m.placed(part) == 0 {
				skipped = len(n.children) - parts
			}
		}
	}
}
