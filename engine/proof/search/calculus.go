package search

import (
	"slices"

	"pacstream/engine/lists"
)

// calculus is polynomial calculus: Gaussian elimination over the inputs and the products of what it keeps.
// PCR has the same power at the same degree, so it differs only in writing clauses with a twin for each negation.
type calculus struct {
	*problem
	*meter
	field
	degree int
	twins  bool
	conjunctions

	basis        []basisLine
	subtractions []subtraction
	leading      []int32  // by monomial: the line that it leads, plus 1
	unmultiplied queue    // twice a line for its near multipliers, plus 1 for the others
	containing   postings // the conjunctions of the inputs' monomials, by variable
	mentioned    []lit    // the variables of the inputs
	refuted      bool     // the last line is a constant

	// The polynomial being reduced.
	values       []int64 // by monomial
	queued       []bool
	heap         []monomial
	lits, nearby []lit // scratch
}

// A monomial is its degree in the high half and a number in the low, so that higher degrees are greater. The number is
// that of its conjunction plus 1, or 0 for the constant.
type monomial uint64

func (m monomial) degree() int { return int(m >> 32) }
func (m monomial) number() int { return int(uint32(m)) }

// A polynomial has its greatest monomial first.
type polynomial []addend

type addend struct {
	monomial
	value int64
}

// A basisLine is its source, less multiples of earlier lines, all times a scale that makes it lead with 1.
type basisLine struct {
	polynomial
	origin
	clause       []lit // the source, if that is a clause
	subtractions span
	scale        int64
}

type subtraction struct {
	line   int32
	factor int64
}

func (c *calculus) refute() bool {
	c.basis, c.subtractions, c.mentioned, c.refuted = c.basis[:0], c.subtractions[:0], c.mentioned[:0], false
	c.leading, c.values, c.queued, c.heap = c.leading[:0], c.values[:0], c.queued[:0], c.heap[:0]
	c.forgetTerms(len(c.known))
	c.unmultiplied.reset()
	c.containing.reset()
	for i := range c.inputs {
		c.addInput(int32(i))
	}
	c.mentioned = lists.SortedSet(c.mentioned)
	for t := c.first; int(t) < len(c.literals) && !c.stopped(); t++ {
		for _, v := range c.litsOf(t) {
			c.containing.add(keyOf(v, 0), int32(t), c.meter)
		}
	}
	for task := range c.unmultiplied.drain(c.meter) {
		line, far := task/2, task%2 == 1
		near := c.near(line)
		multipliers := near
		if far {
			multipliers = c.multipliers(line)
		}
		for _, v := range multipliers {
			if c.refuted || c.stopped() {
				return c.refuted
			}
			if _, isNear := slices.BinarySearch(near, v); isNear != far {
				c.multiply(c.basis[line].polynomial, v)
				c.reduce(origin{rule: byMultiplication, from: [2]int32{line}, on: v}, nil)
			}
		}
	}
	return c.refuted
}

// near returns the variables that share a monomial of an input with all those of the line's leading monomial.
// Multiplying by these comes first, since it is what lets the line cancel that monomial.
func (c *calculus) near(line int32) []lit {
	lead := c.variablesOf(c.basis[line].polynomial[0].monomial)
	c.nearby = c.nearby[:0]
	for _, t := range c.containing.under(keyOf(lead[0], 0), c.meter) {
		if variables := c.litsOf(lit(t)); isSubset(lead, variables) {
			c.nearby = appendWithout(c.nearby, variables, lead)
		}
	}
	return lists.SortedSet(c.nearby)
}

// multipliers returns the variables by which the line must be multiplied. If it came of x times p with no fall in
// degree, y times it is x times (y times p), less earlier lines times y. So x·y is tried in one order only.
func (c *calculus) multipliers(line int32) []lit {
	b := c.basis[line]
	if b.rule != byMultiplication || b.polynomial[0].degree() <= c.basis[b.from[0]].polynomial[0].degree() {
		return c.mentioned
	}
	done, _ := slices.BinarySearch(c.mentioned, b.on)
	return c.mentioned[done+1:]
}

func (c *calculus) addInput(index int32) {
	in := &c.inputs[index]
	add := func(terms []term, rule inference, clause []lit) {
		if c.refuted || slices.ContainsFunc(terms, func(t term) bool { return len(t.lits) > c.degree }) {
			return
		}
		for _, t := range terms {
			c.expand(c.of(t.weight), nil, t.lits)
			for _, l := range t.lits {
				c.mentioned = append(c.mentioned, l.Positive())
			}
		}
		c.reduce(origin{rule: rule, from: [2]int32{index}}, clause)
	}
	if len(in.sides) == 2 {
		s := c.restricted(in.sides[0], c.meter)
		add(append(s.terms, term{weight: -s.bound}), byInput, nil)
		return
	}
	c.clauses(in, c.degree, c.meter, func(clause []lit) {
		add([]term{{1, negations(clause)}}, byRewriting, slices.Clone(clause))
	})
}

// expand adds the value times the variables times the literals, with 1-x for each negation.
func (c *calculus) expand(value int64, variables, lits []lit) {
	if len(lits) == 0 {
		c.accumulate(c.monomialFor(variables), value)
		return
	}
	if lits[0].Negative() {
		if c.stopped() {
			return
		}
		c.expand(value, variables, lits[1:])
		value = c.plus(0, -value)
	}
	c.expand(value, append(variables, lits[0].Positive()), lits[1:])
}

func (c *calculus) monomialFor(variables []lit) monomial {
	var m monomial
	if len(variables) > 0 {
		m = monomial(keyOf(len(variables), c.termFor(variables, c.meter)+1))
	}
	for len(c.values) <= m.number() {
		c.values, c.queued, c.leading = append(c.values, 0), append(c.queued, false), append(c.leading, 0)
	}
	return m
}

func (c *calculus) variablesOf(m monomial) []lit {
	if m == 0 {
		return nil
	}
	return c.litsOf(lit(m.number() - 1))
}

// timesVariable returns the variables of the product, which are valid until the next call.
func (c *calculus) timesVariable(m monomial, v lit) []lit {
	c.lits = append(c.lits[:0], c.variablesOf(m)...)
	if at, found := slices.BinarySearch(c.lits, v); !found {
		c.lits = slices.Insert(c.lits, at, v)
	}
	return c.lits
}

func (c *calculus) multiply(p polynomial, v lit) {
	for _, t := range p {
		c.accumulate(c.monomialFor(c.timesVariable(t.monomial, v)), t.value)
	}
}

// accumulate adds to the polynomial being reduced.
func (c *calculus) accumulate(m monomial, value int64) {
	n := m.number()
	c.values[n] = c.plus(c.values[n], value)
	if c.queued[n] {
		return
	}
	c.queued[n] = true
	c.heap = append(c.heap, m)
	i := len(c.heap) - 1
	for ; i > 0 && c.heap[(i-1)/2] < m; i = (i - 1) / 2 {
		c.heap[i] = c.heap[(i-1)/2]
	}
	c.heap[i] = m
}

// takeGreatest removes the leading term of the polynomial being reduced. Its value may be zero.
func (c *calculus) takeGreatest() addend {
	top, last := c.heap[0], c.heap[len(c.heap)-1]
	c.heap = c.heap[:len(c.heap)-1]
	for i, child := 0, 1; i < len(c.heap); i, child = child, 2*child+1 {
		if child+1 < len(c.heap) && c.heap[child+1] > c.heap[child] {
			child++
		}
		if child >= len(c.heap) || c.heap[child] < last {
			c.heap[i] = last
			break
		}
		c.heap[i] = c.heap[child]
	}
	c.spend(lookupSteps)
	n := top.number()
	t := addend{top, c.values[n]}
	c.values[n], c.queued[n] = 0, false
	return t
}

// reduce eliminates every monomial that leads a line, and adds what is left to the basis.
func (c *calculus) reduce(o origin, clause []lit) {
	var left polynomial
	start := len(c.subtractions)
	for len(c.heap) > 0 {
		if c.stopped() {
			return
		}
		t := c.takeGreatest()
		switch line := c.leading[t.number()] - 1; {
		case t.value == 0:
		case line < 0:
			left = append(left, t)
		default:
			c.subtractions = append(c.subtractions, subtraction{line, t.value})
			tail, factor := c.basis[line].polynomial[1:], c.plus(0, -t.value)
			c.spend(len(tail))
			for _, u := range tail {
				c.accumulate(u.monomial, c.times(factor, u.value))
			}
		}
	}
	if len(left) == 0 {
		c.subtractions = c.subtractions[:start]
		return
	}
	scale := c.inverse(left[0].value)
	for i := range left {
		left[i].value = c.times(left[i].value, scale)
	}
	line := int32(len(c.basis))
	c.basis = append(c.basis, basisLine{left, o, clause, spanFrom(c.subtractions, start), scale})
	c.leading[left[0].number()] = line + 1
	c.keep(112 + 24*len(left) + 16*(len(c.subtractions)-start))
	c.refuted = left[0].monomial == 0
	if !c.refuted && left[0].degree() < c.degree {
		c.unmultiplied.push(2*line, 0)
		c.unmultiplied.push(2*line+1, left[0].degree())
	}
}
