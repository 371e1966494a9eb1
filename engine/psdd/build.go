package psdd

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"pacstream/engine/circuit"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// New returns a PSDD that has the structure of the constraint's SDD, with equal weights in each decision. It fails if
// the constraint has no model, or takes more nodes than the budget.
func New(constraint circuit.Formula, budget int) (*PSDD, error) {
	return build(constraint, nil, budget)
}

// builder unfolds an SDD so that every node covers all the variables of its vtree node. It keeps equal functions
// apart where they are reached under different values of the variables that they are to depend on.
type builder struct {
	*PSDD
	m       *circuit.Manager
	context map[circuit.Vnode][]int // the variables, tested above a vtree node, that matter to those under it
	values  Row                     // of the variables tested on the way down
	built   map[string]id
	budget  int
}

// build lets the variables of each family depend on one another, as far as the vtree tests them one above the other.
func build(constraint circuit.Formula, families [][]int, budget int) (*PSDD, error) {
	m, roots, err := circuit.Compile(budget, constraint)
	switch {
	case err != nil:
		return nil, err
	case roots[0] == circuit.False:
		return nil, circuit.ErrUnsatisfiable
	case m.Vtree().Vars() == 0:
		return nil, errors.New("there are no variables")
	}
	b := builder{newPSDD(m.Vtree()), m, map[circuit.Vnode][]int{}, make(Row, m.Vtree().Vars()), map[string]id{}, budget}
	related := make([][]int, b.Vars()+1)
	for _, family := range families {
		for _, variable := range family {
			related[variable] = append(related[variable], family...)
		}
	}
	b.findContexts(b.vtree.Root(), nil, related)
	b.root = b.node(b.vtree.Root(), roots[0])
	if b.overBudget() {
		return nil, circuit.ErrBudget
	}
	return b.PSDD, nil
}

func (b *builder) overBudget() bool { return len(b.elements) > 2*b.budget }

func (b *builder) findContexts(v circuit.Vnode, above []int, related [][]int) {
	context := lists.Without(above, func(variable int) bool {
		return !slices.ContainsFunc(related[variable], func(other int) bool { return b.vtree.Contains(v, b.vtree.Leaf(other)) })
	})
	b.context[v] = context
	if b.vtree.Variable(v) != 0 {
		return
	}
	left, right := b.vtree.Children(v)
	b.findContexts(left, context, related)
	if tested := b.vtree.Variable(left); tested != 0 {
		context = append(slices.Clip(context), tested)
	}
	b.findContexts(right, context, related)
}

// node returns the distribution over the models of f, which has some, in the current context.
func (b *builder) node(v circuit.Vnode, f circuit.Node) id {
	variable := b.vtree.Variable(v)
	switch {
	case b.overBudget():
		return nothing
	case variable != 0 && f != circuit.True:
		return b.literal(variable, f)
	case variable != 0 && len(b.context[v]) == 0:
		return b.addFree(variable, -math.Ln2) // sharing these would tie the parameters of unrelated cases
	}
	key := binary.LittleEndian.AppendUint64(nil, uint64(v)<<32|uint64(f))
	for _, above := range b.context[v] {
		key = append(key, byte(b.values[above-1]))
	}
	n, ok := b.built[string(key)]
	switch {
	case ok:
		return n
	case variable != 0:
		n = b.addFree(variable, -math.Ln2)
	default:
		n = b.decision(v, f)
	}
	b.built[string(key)] = n
	return n
}

func (b *builder) literal(variable int, f circuit.Node) id {
	if l := logic.Lit(variable); f == b.m.Literal(l) {
		return literalID(l)
	}
	return literalID(logic.Lit(-variable))
}

func (b *builder) decision(v circuit.Vnode, f circuit.Node) id {
	left, right := b.vtree.Children(v)
	tested, parts := b.vtree.Variable(left), b.m.Elements(f, v)
	if tested != 0 && len(parts) == 1 {
		positive := b.m.Literal(logic.Lit(tested))
		parts = []circuit.Element{{Prime: positive, Sub: f}, {Prime: b.m.Not(positive), Sub: f}}
	}
	var elements []element
	for _, part := range parts {
		if part.Sub == circuit.False {
			continue
		}
		prime := b.node(left, part.Prime)
		if tested != 0 {
			b.values[tested-1] = prime.value()
		}
		elements = append(elements, element{prime: prime, sub: b.node(right, part.Sub)})
	}
	for i := range elements {
		elements[i].logWeight = -math.Log(float64(len(elements)))
	}
	return b.add(v, elements...)
}
