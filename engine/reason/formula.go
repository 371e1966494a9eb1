package reason

import (
	"encoding/binary"

	"pacstream/engine/atom"
	"pacstream/engine/lists"
)

// ref names a gate. Its lowest bit negates.
type ref int32

const (
	falsity ref = iota
	truth
)

func (r ref) not() ref      { return r ^ 1 }
func (r ref) negated() bool { return r&1 != 0 }

type gateKind uint8

const (
	constantGate gateKind = iota
	cutGate               // the variable's class is bound or more
	andGate
	xorGate      // of two
	atLeastGate  // the weights of the true arguments add up to bound or more
	equationGate // they add up to exactly bound
)

type gate struct {
	kind     gateKind
	variable int
	args     []ref
	weights  []int64
	bound    int64
}

// formulas holds the propositional form of all conditions. Equal parts are one gate.
type formulas struct {
	table *atom.Table
	gates []gate
	known map[string]ref
}

func newFormulas(table *atom.Table) *formulas {
	return &formulas{table: table, gates: make([]gate, 1), known: map[string]ref{}}
}

func (f *formulas) gate(r ref) *gate { return &f.gates[r>>1] }

func (f *formulas) intern(g gate) ref {
	key := binary.AppendVarint(binary.AppendVarint([]byte{byte(g.kind)}, int64(g.variable)), g.bound)
	for _, arg := range g.args {
		key = binary.AppendVarint(key, int64(arg))
	}
	for _, weight := range g.weights {
		key = binary.AppendVarint(key, weight)
	}
	r, ok := f.known[string(key)]
	if !ok {
		r = ref(2 * len(f.gates))
		f.known[string(key)], f.gates = r, append(f.gates, g)
	}
	return r
}

func (f *formulas) cut(variable, class int) ref {
	switch {
	case class <= 0:
		return truth
	case class >= f.table.Variables[variable].Classes:
		return falsity
	}
	return f.intern(gate{kind: cutGate, variable: variable, bound: int64(class)})
}

func (f *formulas) and(args ...ref) ref {
	args = lists.Without(args, func(r ref) bool { return r == truth })
	args = lists.SortedSet(args)
	for i, arg := range args {
		if arg == falsity || i > 0 && arg == args[i-1].not() {
			return falsity
		}
	}
	switch len(args) {
	case 0:
		return truth
	case 1:
		return args[0]
	}
	return f.intern(gate{kind: andGate, args: args})
}

func (f *formulas) or(args ...ref) ref { return f.and(negations(args)...).not() }

func negations(refs []ref) []ref {
	return lists.Map(refs, ref.not)
}

func (f *formulas) xor(a, b ref) ref {
	sign := (a ^ b) & 1
	a, b = min(a&^1, b&^1), max(a&^1, b&^1)
	switch a {
	case b:
		return sign
	case falsity:
		return b ^ sign
	}
	return f.intern(gate{kind: xorGate, args: []ref{a, b}}) ^ sign
}

// conjuncts returns the formulas that must all hold for r to, none of them a conjunction.
func (f *formulas) conjuncts(r ref) []ref {
	var found []ref
	seen := map[ref]bool{truth: true}
	var visit func(r ref)
	visit = func(r ref) {
		if seen[r] {
			return
		}
		seen[r] = true
		if r.negated() || f.gate(r).kind != andGate {
			found = append(found, r)
			return
		}
		for _, arg := range f.gate(r).args {
			visit(arg)
		}
	}
	visit(r)
	return found
}

// support returns the distinct variables under some formulas, in order of first use.
func (f *formulas) support(roots ...ref) []int {
	var variables []int
	seen, listed := map[ref]bool{}, map[int]bool{}
	var visit func(refs []ref)
	visit = func(refs []ref) {
		for _, r := range refs {
			switch g := f.gate(r); {
			case g.kind == cutGate && !listed[g.variable]:
				listed[g.variable], variables = true, append(variables, g.variable)
			case len(g.args) > 0 && !seen[r&^1]:
				seen[r&^1] = true
				visit(g.args)
			}
		}
	}
	visit(roots)
	return variables
}

func (f *formulas) bits(variables []int) int {
	return lists.Sum(variables, func(v int) int { return f.table.Variables[v].Bits() })
}
