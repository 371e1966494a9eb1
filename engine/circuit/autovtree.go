package circuit

import (
	"math"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

const (
	// largeGroup is the size from which a group is taken for the values or thresholds of one field, or the like: a
	// constraint that leaves its variables few joint values, and is cheap as long as they stay in the given order.
	largeGroup = 13
	// tinyPart is the number of variables up to which every order is good enough.
	tinyPart = 4
	// hopeless is a width, in bits, at which nothing compiles. Estimates stop there to stay quick.
	hopeless = 64
)

// AutoVtree returns a vtree over the variables 1..vars that suits functions built from parts, each of which mentions
// only the variables of one group. List a field's thresholds in their order.
//
// Each connected part gets the best of a few variable orders, by an estimate of the circuit's size. The vtree tests
// variables in that order, but forks wherever those tested so far separate the rest (a decision vtree, after Oztok and
// Darwiche, "On Compiling CNF into Decision-DNNF", 2014).
func AutoVtree(vars int, groups [][]int) *Vtree {
	var shapes []*Shape
	for _, part := range connectedParts(vars, groups) {
		shapes = append(shapes, part.bestOutline().shape(part.variables))
	}
	return NewVtree(balanced(shapes))
}

// hypergraph is a connected set of variables, renumbered from 0 as vertices, and the groups among them.
type hypergraph struct {
	variables []int   // by vertex
	groups    [][]int // of two or more distinct vertices
	groupsOf  [][]int // by vertex
}

func connectedParts(vars int, groups [][]int) []*hypergraph {
	sets := logic.Connected(vars+1, groups)
	var parts []*hypergraph
	partOf, vertex := make([]*hypergraph, vars+1), make([]int, vars+1)
	for variable := 1; variable <= vars; variable++ {
		set := sets[variable]
		if partOf[set] == nil {
			partOf[set] = &hypergraph{}
			parts = append(parts, partOf[set])
		}
		h := partOf[set]
		vertex[variable] = len(h.variables)
		h.variables, h.groupsOf = append(h.variables, variable), append(h.groupsOf, nil)
	}
	lastSeen := make([]int, vars+1)
	for i, group := range groups {
		members := make([]int, 0, len(group))
		for _, variable := range group {
			if lastSeen[variable] != i+1 {
				lastSeen[variable], members = i+1, append(members, vertex[variable])
			}
		}
		if len(members) > 1 {
			partOf[sets[group[0]]].add(members)
		}
	}
	return parts
}

func (h *hypergraph) add(group []int) {
	for _, x := range group {
		h.groupsOf[x] = append(h.groupsOf[x], len(h.groups))
	}
	h.groups = append(h.groups, group)
}

// blocks partitions the vertices: those of a large group stay together, in its order, and every other stands alone.
func (h *hypergraph) blocks() (blocks [][]int) {
	taken := make([]bool, len(h.variables))
	for x := range taken {
		if taken[x] {
			continue
		}
		largest := []int{x}
		for _, g := range h.groupsOf[x] {
			if len(h.groups[g]) >= max(largeGroup, len(largest)+1) {
				largest = h.groups[g]
			}
		}
		block := lists.Without(largest, func(y int) bool { return taken[y] })
		for _, y := range block {
			taken[y] = true
		}
		blocks = append(blocks, block)
	}
	return blocks
}

func (h *hypergraph) bestOutline() outline {
	if len(h.variables) <= tinyPart {
		return h.outline(lists.Indexes(len(h.variables)))
	}
	blocks := h.blocks()
	given := slices.Concat(blocks...)
	var best outline
	least := math.Inf(1)
	for _, order := range [][]int{given, h.narrowFrontier(given), h.eliminate(blocks)} {
		o := h.outline(order)
		if size := h.estimate(o, blocks); size < least {
			best, least = o, size
		}
	}
	return best
}

// outline is a tree of vertices in which the members of each group lie on one path from the root.
type outline struct {
	order  []int // parents first
	parent []int // by vertex; the root is its own
}

func (h *hypergraph) outline(order []int) outline {
	o := outline{order, lists.Indexes(len(order))}
	subtrees := logic.Forest(lists.Indexes(len(order)))
	below := slices.Repeat([]int{-1}, len(h.groups))
	for _, x := range slices.Backward(order) {
		for _, g := range h.groupsOf[x] {
			if below[g] >= 0 {
				child := subtrees.Root(below[g])
				subtrees[child], o.parent[child] = x, x
			}
			below[g] = x
		}
	}
	return o
}

func (o outline) shape(variables []int) (shape *Shape) {
	children := make([][]*Shape, len(variables))
	for _, x := range slices.Backward(o.order) {
		shape = pair(&Shape{Variable: variables[x]}, balanced(children[x]))
		children[o.parent[x]] = append(children[o.parent[x]], shape)
	}
	return shape
}

// positions inverts an order.
func positions(order []int) []int {
	position := make([]int, len(order))
	for i, x := range order {
		position[x] = i
	}
	return position
}

// estimate guesses the size of circuits on an outline. At each vertex a circuit must remember something of the
// vertices above: at most their values, where they share a group with the subtree, and about a bit for each such group.
func (h *hypergraph) estimate(o outline, blocks [][]int) float64 {
	type cut struct {
		small, large int     // groups with members both above and in the subtree
		bits         float64 // of the vertices above that share a small group with the subtree
		vertex       int     // the last of them to be counted, plus one
		block, peers int     // its block, plus one, and how many of that block are counted
	}
	cuts := make([]cut, len(o.order))
	position := positions(o.order)
	byPosition := func(x, y int) int { return position[x] - position[y] }
	lowest := make([]int, len(h.groups))
	for g, group := range h.groups {
		lowest[g] = slices.MaxFunc(group, byPosition)
		bottom, top := &cuts[lowest[g]], &cuts[slices.MinFunc(group, byPosition)]
		if len(group) >= largeGroup {
			bottom.large, top.large = bottom.large+1, top.large-1
		} else {
			bottom.small, top.small = bottom.small+1, top.small-1
		}
	}
	for b, block := range blocks {
		for _, x := range block {
			for _, g := range h.groupsOf[x] {
				if len(h.groups[g]) >= largeGroup {
					continue
				}
				for y := lowest[g]; y != x && cuts[y].vertex != x+1 && cuts[y].bits < hopeless; y = o.parent[y] {
					c := &cuts[y]
					if c.block != b+1 {
						c.block, c.peers = b+1, 0
					}
					c.vertex, c.peers = x+1, c.peers+1
					c.bits += math.Log2(1 + 1/float64(c.peers))
				}
			}
		}
	}
	size := 0.0
	for _, x := range slices.Backward(o.order[1:]) {
		c, parent := cuts[x], &cuts[o.parent[x]]
		size += math.Exp2(min(min(c.bits, float64(c.small))+float64(c.large), hopeless))
		parent.small, parent.large = parent.small+c.small, parent.large+c.large
	}
	return size
}
