package reason

import (
	"math/bits"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// The origins of a constraint that is not from a line of knowledge.
const (
	fromDefinition = -1 - iota // it gives a part of a formula its meaning, or orders the cuts of a variable
	fromQuery
)

// encoding spells formulas as constraints on Boolean variables, with a variable for each part that needs one
// (Tseitin, 1968).
type encoding struct {
	*formulas
	constraints proof.Formula
	origins     []int // by constraint: a line of knowledge, or one of the above
	meanings    []ref // by variable
	variables   map[ref]logic.Lit
	cuts        map[int][]ref // by variable of the table, in order of class
	products    bool          // an equation may keep its products, for polynomial calculus
}

func newEncoding(f *formulas, given []*component, products bool) *encoding {
	e := &encoding{formulas: f, meanings: []ref{falsity}, variables: map[ref]logic.Lit{}, cuts: map[int][]ref{}, products: products}
	for _, fact := range factsOf(given) {
		e.assert(fact.formula, fact.line)
	}
	return e
}

func (e *encoding) add(origin int, constraints ...proof.Constraint) {
	for _, c := range constraints {
		e.constraints, e.origins = append(e.constraints, c), append(e.origins, origin)
	}
}

// assert states a formula directly, so that clauses stay clauses and sums stay sums.
func (e *encoding) assert(formula ref, origin int) {
	for _, r := range e.conjuncts(formula) {
		switch g := e.gate(r); {
		case g.kind == xorGate:
			a, b := e.literal(g.args[0]^r&1), e.literal(g.args[1])
			e.add(origin, proof.Clause{a, b}, proof.Clause{-a, -b})
		case g.kind == equationGate && !r.negated():
			e.add(origin, proof.Equation{Terms: e.terms(g, 1, e.products), Value: g.bound})
		case g.kind == atLeastGate && !r.negated():
			e.add(origin, proof.Inequality{Terms: e.terms(g, 1, false), Bound: g.bound})
		case g.kind == atLeastGate:
			e.add(origin, proof.Inequality{Terms: e.terms(g, -1, false), Bound: 1 - g.bound})
		default:
			e.add(origin, proof.Clause(e.literals(negations(e.conjuncts(r.not())))))
		}
	}
}

func (e *encoding) terms(g *gate, sign int64, products bool) []logic.Term {
	terms := make([]logic.Term, len(g.args))
	for i, arg := range g.args {
		factors := []ref{arg}
		if products {
			factors = e.conjuncts(arg)
		}
		terms[i] = logic.Term{Coefficient: sign * g.weights[i], Lits: e.literals(factors)}
	}
	return terms
}

func (e *encoding) literals(refs []ref) []logic.Lit {
	return lists.Map(refs, e.literal)
}

func (e *encoding) newVariable(meaning ref) logic.Lit {
	e.meanings = append(e.meanings, meaning)
	return logic.Lit(len(e.meanings) - 1)
}

// literal returns a literal that is true exactly where the formula is.
func (e *encoding) literal(r ref) logic.Lit {
	if r.negated() {
		return -e.literal(r.not())
	}
	if v, ok := e.variables[r]; ok {
		return v
	}
	v := e.newVariable(r)
	e.variables[r] = v
	switch g := e.gate(r); g.kind {
	case constantGate:
		e.add(fromDefinition, proof.Clause{-v})
	case cutGate:
		e.order(r, v)
	case andGate:
		all := proof.Clause{v}
		for _, arg := range e.literals(g.args) {
			e.add(fromDefinition, proof.Clause{-v, arg})
			all = append(all, -arg)
		}
		e.add(fromDefinition, all)
	case xorGate:
		a, b := e.literal(g.args[0]), e.literal(g.args[1])
		e.add(fromDefinition, proof.Clause{-v, a, b}, proof.Clause{-v, -a, -b}, proof.Clause{v, -a, b}, proof.Clause{v, a, -b})
	case atLeastGate:
		e.defineSum(v, g, g.bound)
	case equationGate:
		reaches, exceeds := e.newVariable(falsity), e.newVariable(falsity)
		e.defineSum(reaches, g, g.bound)
		e.defineSum(exceeds, g, g.bound+1)
		e.add(fromDefinition, proof.Clause{-v, reaches}, proof.Clause{-v, -exceeds}, proof.Clause{v, -reaches, exceeds})
	}
	return v
}

// defineSum makes v true exactly where the gate's sum reaches the bound: each inequality is void for one value of v.
func (e *encoding) defineSum(v logic.Lit, g *gate, bound int64) {
	least, most := g.extremes()
	escape := func(lit logic.Lit, weight int64) logic.Term {
		return logic.Term{Coefficient: max(weight, 1), Lits: []logic.Lit{lit}}
	}
	e.add(fromDefinition,
		proof.Inequality{Terms: append(e.terms(g, 1, false), escape(-v, bound-least)), Bound: bound},
		proof.Inequality{Terms: append(e.terms(g, -1, false), escape(v, most+1-bound)), Bound: 1 - bound})
}

// order ties a new cut to its nearest neighbours among the variable's others.
func (e *encoding) order(r ref, v logic.Lit) {
	g := e.gate(r)
	cuts := e.cuts[g.variable]
	i, _ := slices.BinarySearchFunc(cuts, g.bound, func(cut ref, bound int64) int { return int(e.gate(cut).bound - bound) })
	if i > 0 {
		e.add(fromDefinition, proof.Clause{-v, e.variables[cuts[i-1]]})
	}
	if i < len(cuts) {
		e.add(fromDefinition, proof.Clause{v, -e.variables[cuts[i]]})
	}
	e.cuts[g.variable] = slices.Insert(cuts, i, r)
}

// observe gives the literals that a record makes true, from the class of each variable of the table.
func (e *encoding) observe(classOf func(variable int) int, into []logic.Lit) []logic.Lit {
	for v, meaning := range e.meanings {
		if g := e.gate(meaning); g.kind == cutGate {
			if class := int64(classOf(g.variable)); class >= g.bound {
				into = append(into, logic.Lit(v))
			} else if class >= 0 {
				into = append(into, -logic.Lit(v))
			}
		}
	}
	return into
}

// linear says that the weights of its true literals reach its bound. Weights are positive; a clause has none, and the
// bound 1.
type linear struct {
	literals []logic.Code
	weights  []int64
	bound    int64
	origin   int
}

func (c *linear) weight(i int) int64 {
	if c.weights == nil {
		return 1
	}
	return c.weights[i]
}

// linears returns the constraints, none of which may hold a product.
func (e *encoding) linears() (all []linear) {
	add := func(origin int, terms []logic.Term, bound, sign int64) {
		c := linear{bound: sign * bound, origin: origin}
		for _, term := range terms {
			weight, literal := sign*term.Coefficient, term.Lits[0].Code()
			if weight < 0 {
				weight, literal, c.bound = -weight, literal^1, c.bound-weight
			}
			c.literals, c.weights = append(c.literals, literal), append(c.weights, weight)
		}
		if c.bound > 0 {
			all = append(all, c)
		}
	}
	for i, constraint := range e.constraints {
		switch c := constraint.(type) {
		case proof.Clause:
			all = append(all, linear{literals: lists.Map(c, logic.Lit.Code), bound: 1, origin: e.origins[i]})
		case proof.Inequality:
			add(e.origins[i], c.Terms, c.Bound, 1)
		case proof.Equation:
			add(e.origins[i], c.Terms, c.Value, 1)
			add(e.origins[i], c.Terms, c.Value, -1)
		}
	}
	return all
}

// occurrences lists, for each literal, the constraints that hold it.
func occurrences(constraints []linear, literals int) [][]int32 {
	occurs := make([][]int32, literals)
	for i, c := range constraints {
		for _, l := range c.literals {
			occurs[l] = append(occurs[l], int32(i))
		}
	}
	return occurs
}

// agenda queues the items that must be looked at again, each at most once.
type agenda[T ~int32] struct {
	ring       []T
	head, tail int
	queued     []bool
}

func newAgenda[T ~int32](items int) agenda[T] {
	return agenda[T]{ring: make([]T, 1<<bits.Len(uint(items))), queued: make([]bool, items)}
}

func (a *agenda[T]) push(item T) {
	if !a.queued[item] {
		a.queued[item], a.ring[a.tail&(len(a.ring)-1)] = true, item
		a.tail++
	}
}

func (a *agenda[T]) pop() (item T, ok bool) {
	if a.head == a.tail {
		return 0, false
	}
	item = a.ring[a.head&(len(a.ring)-1)]
	a.queued[item] = false
	a.head++
	return item, true
}

// newSolver returns a solver for what has been encoded so far.
func (e *encoding) newSolver() *solver { return newSolver(e.linears(), len(e.meanings)) }
