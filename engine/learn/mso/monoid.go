package mso

import (
	"encoding/binary"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"pacstream/engine/lists"
)

// maxLabels bounds the labels of unlabelled factors, which must all be listed to find their ideals.
const maxLabels = 1 << 13

// element is what a factor does under one placement of parameters. Elements and labels are interned.
type element int32

// label is the set of a factor's elements under all placements.
type label int32

const overlap element = -1 // the product of two elements that place the same parameter

type action struct {
	states []int32 // where each state leads
	placed int     // a bit for each parameter
}

// interner numbers values in the order in which it meets them.
type interner[ID ~int32, V any] struct {
	values []V
	known  map[string]ID
}

func intern[ID ~int32, V any, N ~int32](in *interner[ID, V], value V, key []N) ID {
	var packed []byte
	for _, n := range key {
		packed = binary.AppendUvarint(packed, uint64(n))
	}
	id, found := in.known[string(packed)]
	if !found {
		if in.known == nil {
			in.known = map[string]ID{}
		}
		id = ID(len(in.values))
		in.known[string(packed)], in.values = id, append(in.values, value)
	}
	return id
}

// monoid multiplies elements and labels, and remembers the products.
type monoid struct {
	automaton  *automaton
	letters    int
	parameters int

	elements     interner[element, action]
	labels       interner[label, []element]
	elementTimes map[[2]element]element
	labelTimes   map[[2]label]label
	ofLetter     map[[2]int]label

	// For the labels of unlabelled factors:
	extended []label // by label and letter, the label of the factor with that letter appended
	r, j     []int   // by label, its class under Green's relations R and J
}

func newMonoid(a *automaton, letters, parameters int) (*monoid, error) {
	m := &monoid{automaton: a, letters: letters, parameters: parameters,
		elementTimes: map[[2]element]element{}, labelTimes: map[[2]label]label{}, ofLetter: map[[2]int]label{}}
	for letter := range letters {
		m.letter(letter, 0)
	}
	right, both := simple.NewDirectedGraph(), simple.NewDirectedGraph()
	link := func(g *simple.DirectedGraph, from, to label) {
		if from != to {
			g.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
		}
	}
	for l := label(0); int(l) < len(m.labels.values); l++ {
		if l > maxLabels || len(m.elementTimes)*len(a.accepts) > maxEffort {
			return nil, fmt.Errorf("the formula's monoid is too large to index (the limit is %d sets): use fewer parameters, letters or offsets", maxLabels)
		}
		for letter := range letters {
			longer := m.times(l, m.letter(letter, 0))
			m.extended = append(m.extended, longer)
			link(right, l, longer)
			link(both, l, longer)
			link(both, l, m.times(m.letter(letter, 0), l))
		}
	}
	m.r, m.j = components(right, len(m.labels.values)), components(both, len(m.labels.values))
	return m, nil
}

// components names each node's strongly connected component by one of its members.
func components(g *simple.DirectedGraph, nodes int) []int {
	class := lists.Indexes(nodes)
	for _, component := range topo.TarjanSCC(g) {
		for _, node := range component {
			class[node.ID()] = int(component[0].ID())
		}
	}
	return class
}

// letter returns the label of one position. The given tracks are set; the other parameters may be placed or not.
func (m *monoid) letter(letter, tracks int) label {
	l, found := m.ofLetter[[2]int{letter, tracks}]
	if found {
		return l
	}
	var set []element
	for placed := range 1 << m.parameters {
		act := action{make([]int32, len(m.automaton.accepts)), (placed | tracks) & (1<<m.parameters - 1)}
		for state := range act.states {
			act.states[state] = m.automaton.step(int32(state), letter+m.letters*(placed|tracks))
		}
		set = append(set, m.element(act))
	}
	m.ofLetter[[2]int{letter, tracks}] = m.label(set)
	return m.label(set)
}

func (m *monoid) element(a action) element {
	return intern(&m.elements, a, append(slices.Clip(a.states), int32(a.placed)))
}

func (m *monoid) label(set []element) label {
	set = slices.Compact(slices.Sorted(slices.Values(set)))
	return intern(&m.labels, set, set)
}

func (m *monoid) placed(e element) int { return m.elements.values[e].placed }

func (m *monoid) compose(a, b element) element {
	first, second := m.elements.values[a], m.elements.values[b]
	if first.placed&second.placed != 0 {
		return overlap
	}
	product, found := m.elementTimes[[2]element{a, b}]
	if !found {
		act := action{make([]int32, len(first.states)), first.placed | second.placed}
		for state, middle := range first.states {
			act.states[state] = second.states[middle]
		}
		product = m.element(act)
		m.elementTimes[[2]element{a, b}] = product
	}
	return product
}

func (m *monoid) times(a, b label) label {
	product, found := m.labelTimes[[2]label{a, b}]
	if !found {
		var set []element
		for _, x := range m.labels.values[a] {
			for _, y := range m.labels.values[b] {
				if z := m.compose(x, y); z != overlap {
					set = append(set, z)
				}
			}
		}
		product = m.label(set)
		m.labelTimes[[2]label{a, b}] = product
	}
	return product
}

// factor finds an element of each label such that the two multiply to the target, which must be in their product.
func (m *monoid) factor(target element, a, b label) (element, element) {
	for _, x := range m.labels.values[a] {
		for _, y := range m.labels.values[b] {
			if m.compose(x, y) == target {
				return x, y
			}
		}
	}
	panic("mso: an element is not in the product of its node's children")
}

// accepted returns an element of the label that the automaton accepts. Such an element places every parameter.
func (m *monoid) accepted(l label) (element, bool) {
	for _, e := range m.labels.values[l] {
		if m.automaton.accepts[m.elements.values[e].states[0]] {
			return e, true
		}
	}
	return overlap, false
}
