package circuit

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// sddLine is a node of an .sdd file: a constant, a literal or a decision.
type sddLine struct {
	constant    Node
	literal     logic.Lit
	elements    [][2]*sddLine
	vnode       int // as the file numbers it, from left to right
	first, last int // the leaves under the node, likewise
	index       int
}

// ReadSDD reads the .sdd format of the UCLA SDD package. With a nil vtree it infers one from the file, over the
// variables up to the highest that occurs. A decision is taken as the disjunction of its elements, so a vtree other
// than the file's own changes only how long compiling takes.
func ReadSDD(r io.Reader, vtree *Vtree) (Formula, error) {
	lines := logic.NewLines(r)
	declared, err := ReadHeader(lines, "sdd")
	if err != nil {
		return Formula{}, err
	}
	vars := logic.MaxVars
	if vtree != nil {
		vars = vtree.Vars()
	}
	nodes := Nodes[*sddLine]{}
	var order []*sddLine
	if _, err := nodes.Read(lines, func() (*sddLine, int, error) {
		n := &sddLine{first: MaxID, index: len(order)}
		order = append(order, n)
		words, err := n.read(lines, nodes, vars)
		return n, words, err
	}); err != nil {
		return Formula{}, err
	}
	if len(order) != declared {
		return Formula{}, lines.Errorf("the header declares %d nodes, but the file has %d", declared, len(order))
	}
	if vtree == nil {
		vtree = inferVtree(order)
	}
	return Formula{vtree.Vars(), vtree, [][]int{lists.Indexes(vtree.Vars() + 1)[1:]}, func(m *Manager) Node {
		built := make([]Node, len(order))
		for i, n := range order {
			built[i] = n.constant
			if n.literal != 0 {
				built[i] = m.Literal(n.literal)
			}
			elements := lists.Map(n.elements, func(e [2]*sddLine) Element { return Element{built[e[0].index], built[e[1].index]} })
			built[i] = m.Or(built[i], m.Union(elements))
		}
		return built[len(built)-1]
	}}, nil
}

func (n *sddLine) read(lines *logic.Lines, nodes Nodes[*sddLine], vars int) (words int, err error) {
	switch lines.Words[0] {
	case "F":
		return 2, nil
	case "T":
		n.constant = True
		return 2, nil
	case "L", "D":
	default:
		return 0, lines.Errorf("expected F, T, L or D, found %.40q", lines.Words[0])
	}
	n.vnode, err = lines.Int(2, "a vtree node", 0, MaxID)
	if err != nil {
		return 0, err
	}
	if lines.Words[0] == "L" {
		n.first, n.last = n.vnode, n.vnode
		n.literal, err = lines.Lit(3, vars)
		return 4, err
	}
	count, err := lines.Int(3, "a number of elements", 1, len(lines.Words))
	if err != nil {
		return 0, err
	}
	n.elements = make([][2]*sddLine, count)
	for i := range 2 * count {
		child, err := nodes.At(lines, 4+i)
		if err != nil {
			return 0, err
		}
		n.elements[i/2][i%2], n.first, n.last = child, min(n.first, child.first), max(n.last, child.last)
	}
	return 4 + 2*count, nil
}

// inferVtree puts the leaves in order, and joins neighbours first where the decisions between them span least.
func inferVtree(nodes []*sddLine) *Vtree {
	leafOf, spans := map[int]int{}, map[int][2]int{}
	highest := 0
	for _, n := range nodes {
		if n.literal != 0 {
			leafOf[n.literal.Var()], highest = n.vnode, max(highest, n.literal.Var())
		} else if span, ok := spans[n.vnode]; ok && n.elements != nil {
			spans[n.vnode] = [2]int{min(span[0], n.first), max(span[1], n.last)}
		} else if n.elements != nil {
			spans[n.vnode] = [2]int{n.first, n.last}
		}
	}
	variables := slices.SortedFunc(maps.Keys(leafOf), func(a, b int) int { return cmp.Or(leafOf[a]-leafOf[b], a-b) })
	width := make([]int, len(variables)+1) // of the widest decision just before each variable
	for v, span := range spans {
		i, _ := slices.BinarySearchFunc(variables, v, func(variable, v int) int { return leafOf[variable] - v })
		width[i] = max(width[i], span[1]-span[0])
	}
	width[len(variables)] = MaxID
	var waiting []*Shape
	var gaps []int // after each of waiting
	for i, variable := range variables {
		shape := &Shape{Variable: variable}
		for last := len(waiting) - 1; last >= 0 && gaps[last] <= width[i+1]; last-- {
			shape, waiting, gaps = pair(waiting[last], shape), waiting[:last], gaps[:last]
		}
		waiting, gaps = append(waiting, shape), append(gaps, width[i+1])
	}
	return NewVtree(balanced(waiting)).Covering(highest)
}

// WriteSDD writes n in the format of ReadSDD. It goes with the file that the manager's vtree writes.
func (m *Manager) WriteSDD(w io.Writer, n Node) error {
	out := bufio.NewWriter(w)
	order, place := m.reachable([]Node{n}, true)
	fmt.Fprintln(out, "sdd", len(order))
	// The SDD package numbers the root 0.
	id := func(n Node) int { return len(order) - 1 - int(place[n]) }
	for _, n := range order {
		switch {
		case n <= True:
			fmt.Fprintln(out, "FT"[n:n+1], id(n))
		case !m.isDecision(n):
			fmt.Fprintln(out, "L", id(n), m.vnode(n), n.literal())
		default:
			fmt.Fprint(out, "D ", id(n), m.vnode(n), len(m.stored(n)))
			for prime, sub := range m.cases(n) {
				fmt.Fprint(out, " ", id(prime), id(sub))
			}
			fmt.Fprintln(out)
		}
	}
	return out.Flush()
}
