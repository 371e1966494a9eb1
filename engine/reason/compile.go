package reason

import (
	"slices"
	"sort"

	"pacstream/engine/circuit"
	"pacstream/engine/lists"
)

// compiler builds circuits in one manager, over only the bits that it needs.
type compiler struct {
	*formulas
	m          *circuit.Manager
	bits       []int       // by the manager's variable: the bit of the table
	firstBit   map[int]int // by variable of the table: the manager's variable
	groups     [][]int
	nodes      map[ref]circuit.Node
	components map[*component]circuit.Node
	steps      int // left for building weighted sums
}

// newCompiler shapes the vtree to the knowledge. Small questions fit any shape, so only a large one has a say.
func newCompiler(f *formulas, questions []*question, budget int) *compiler {
	c := &compiler{
		formulas: f, bits: []int{0}, firstBit: map[int]int{}, nodes: map[ref]circuit.Node{},
		components: map[*component]circuit.Node{}, steps: budget,
	}
	facts := factsOf(givenAny(questions))
	variables := variablesOf(facts)
	slices.Sort(variables)
	for _, q := range questions {
		variables = append(variables, q.variables...)
	}
	for _, v := range variables {
		c.number(v)
	}
	for _, fact := range facts {
		c.group(fact.variables)
	}
	if q := questions[0]; q.large() {
		c.groupParts(q.formulas, map[ref]bool{})
	}
	c.m = circuit.NewManager(circuit.AutoVtree(len(c.bits)-1, c.groups), budget)
	return c
}

func (c *compiler) number(variable int) {
	if c.firstBit[variable] != 0 {
		return
	}
	c.firstBit[variable] = len(c.bits)
	v := c.table.Variables[variable]
	for i := range v.Bits() {
		c.bits = append(c.bits, v.FirstBit+i)
	}
	c.group([]int{variable})
}

func (c *compiler) group(variables []int) {
	var group []int
	for _, v := range variables {
		for i := range c.table.Variables[v].Bits() {
			group = append(group, c.firstBit[v]+i)
		}
	}
	if len(group) > 1 {
		c.groups = append(c.groups, group)
	}
}

// groupParts looks inside large conjunctions and disjunctions for the variables that belong together.
func (c *compiler) groupParts(refs []ref, seen map[ref]bool) {
	for _, r := range refs {
		if seen[r&^1] {
			continue
		}
		seen[r&^1] = true
		if variables := c.support(r); c.gate(r).kind == andGate && c.formulas.bits(variables) > smallBits {
			c.groupParts(c.gate(r).args, seen)
		} else {
			c.group(variables)
		}
	}
}

func (c *compiler) spent() bool { return c.m.Err() != nil || c.steps < 0 }

// known returns the conjunction of the components.
func (c *compiler) known(components []*component) circuit.Node {
	nodes := make([]circuit.Node, len(components))
	for i, part := range components {
		node, ok := c.components[part]
		if !ok {
			node = c.m.AndAll(c.factNodes(part))
			c.components[part] = node
		}
		nodes[i] = node
	}
	return c.m.AndAll(nodes)
}

func (c *compiler) factNodes(components ...*component) []circuit.Node {
	return lists.Map(factsOf(components), func(f fact) circuit.Node { return c.node(f.formula) })
}

func (c *compiler) node(r ref) circuit.Node {
	if r.negated() {
		return c.m.Not(c.node(r.not()))
	}
	node, ok := c.nodes[r]
	if ok {
		return node
	}
	g := c.gate(r)
	args := lists.Map(g.args, c.node)
	switch g.kind {
	case constantGate:
		node = circuit.False
	case cutGate:
		node = c.m.AtLeast(c.firstBit[g.variable], c.table.Variables[g.variable].Bits(), int(g.bound))
	case andGate:
		node = c.m.AndAll(args)
	case xorGate:
		node = c.m.Xor(args[0], args[1])
	default:
		node = c.sum(g, args)
	}
	c.nodes[r] = node
	return node
}

func (c *compiler) sum(g *gate, args []circuit.Node) circuit.Node {
	s := weightedSum{c, args, make([]int64, len(args)), make([]int64, len(args)+1), make([][]span, len(args))}
	bound := g.bound
	for i, weight := range slices.Backward(g.weights) {
		if weight < 0 {
			args[i], weight, bound = c.m.Not(args[i]), -weight, bound-weight
		}
		s.weights[i], s.rest[i] = weight, s.rest[i+1]+weight
	}
	counts := s.rest[0] == int64(len(args))
	switch {
	case counts && g.kind == equationGate:
		return c.m.Between(int(bound), int(bound), args)
	case counts:
		return c.m.Between(int(bound), len(args), args)
	case g.kind == equationGate:
		return c.m.And(s.atLeast(0, bound).node, c.m.Not(s.atLeast(0, bound+1).node))
	}
	return s.atLeast(0, bound).node
}

// weightedSum builds a threshold of positive weights. Bounds that give the same function are built once (Abío and
// others, "A New Look at BDDs for Pseudo-Boolean Constraints", 2012).
type weightedSum struct {
	*compiler
	args    []circuit.Node
	weights []int64
	rest    []int64  // the weight from each argument on
	built   [][]span // by argument, in order
}

// span is the function that all the bounds from low to high give.
type span struct {
	low, high int64
	node      circuit.Node
}

func (s *weightedSum) atLeast(i int, bound int64) span {
	const far = 1 << (maxWeightBits + 2)
	s.steps--
	switch {
	case bound <= 0:
		return span{-far, 0, circuit.True}
	case bound > s.rest[i] || s.spent():
		return span{s.rest[i] + 1, far, circuit.False}
	}
	at := sort.Search(len(s.built[i]), func(j int) bool { return s.built[i][j].high >= bound })
	if at < len(s.built[i]) && s.built[i][at].low <= bound {
		return s.built[i][at]
	}
	with, without := s.atLeast(i+1, bound-s.weights[i]), s.atLeast(i+1, bound)
	result := span{
		max(with.low+s.weights[i], without.low), min(with.high+s.weights[i], without.high),
		s.m.Or(s.m.And(s.args[i], with.node), s.m.And(s.m.Not(s.args[i]), without.node)),
	}
	s.built[i] = slices.Insert(s.built[i], at, result)
	return result
}
