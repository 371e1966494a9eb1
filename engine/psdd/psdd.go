// Package psdd holds probability distributions over the models of a constraint, as probabilistic sentential decision
// diagrams (Kisa, Van den Broeck, Choi and Darwiche, 2014). It answers questions about them exactly, in time linear
// in their size, and learns them from rows that may have gaps.
package psdd

import (
	"math"

	"pacstream/engine/circuit"
	"pacstream/engine/logic"
)

// Value is what a row says of one variable.
type Value uint8

// The values of a variable.
const (
	False Value = iota
	True
	Masked
)

// Row holds the value of variable v at index v-1.
type Row []Value

// String spells the row as a masked vector, such as 01*1.
func (r Row) String() string {
	text := make([]byte, len(r))
	for i, value := range r {
		text[i] = "01*"[value]
	}
	return string(text)
}

// PSDD is a distribution over the variables of a vtree. Only Fit changes it.
type PSDD struct {
	vtree    *circuit.Vtree
	nodes    []node // by id, children first
	elements []element
	root     id
}

// id names a node: 2v and 2v+1 are the literals of variable v, and the decisions follow them.
type id int32

// nothing is the distribution over no variables. As the sub of both literals, it makes a free variable a decision too.
const nothing id = 1

// node is a distribution over all the variables under its vtree node.
type node struct {
	vnode    circuit.Vnode
	from, to int32 // in elements
}

// element is one case of a decision. Those that have no models are left out.
type element struct {
	prime, sub id
	logWeight  float64
}

var impossible = math.Inf(-1)

func newPSDD(vtree *circuit.Vtree) *PSDD {
	p := &PSDD{vtree: vtree, nodes: make([]node, 2*vtree.Vars()+2)}
	for n := 2; n < len(p.nodes); n++ {
		p.nodes[n].vnode = vtree.Leaf(n / 2)
	}
	return p
}

// Vars returns the length of a row.
func (p *PSDD) Vars() int { return p.vtree.Vars() }

func (p *PSDD) isDecision(n id) bool { return int(n/2) > p.Vars() }

func (p *PSDD) cases(n id) []element { return p.elements[p.nodes[n].from:p.nodes[n].to] }

func literalID(l logic.Lit) id { return id(l.Code()) }

func (n id) literal() logic.Lit { return logic.Code(n).Lit() }

func (n id) value() Value { return True - Value(n%2) }

func (p *PSDD) add(v circuit.Vnode, elements ...element) id {
	from := len(p.elements)
	p.elements = append(p.elements, elements...)
	p.nodes = append(p.nodes, node{v, int32(from), int32(len(p.elements))})
	return id(len(p.nodes) - 1)
}

// addFree adds a variable that is true with the given probability.
func (p *PSDD) addFree(variable int, logProbability float64) id {
	l := logic.Lit(variable)
	return p.add(p.vtree.Leaf(variable),
		element{literalID(l), nothing, logProbability}, element{literalID(-l), nothing, math.Log(-math.Expm1(logProbability))})
}

// Support returns the constraint whose models are the rows of positive probability.
func (p *PSDD) Support() circuit.Formula {
	return circuit.Formula{Vars: p.Vars(), Vtree: p.vtree, Build: func(m *circuit.Manager) circuit.Node {
		built := make([]circuit.Node, len(p.nodes))
		built[nothing] = circuit.True
		for n := nothing + 1; int(n) < len(built); n++ {
			if !p.isDecision(n) {
				built[n] = m.Literal(n.literal())
				continue
			}
			var elements []circuit.Element
			for _, e := range p.cases(n) {
				if e.logWeight != impossible {
					elements = append(elements, circuit.Element{Prime: built[e.prime], Sub: built[e.sub]})
				}
			}
			built[n] = m.Union(elements)
		}
		return built[p.root]
	}}
}
