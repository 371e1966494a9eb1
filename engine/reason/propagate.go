package reason

import (
	"math/bits"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
)

// propagator answers questions by unit propagation, on 64 rows at a time. It finds fewer formulas impossible than a
// circuit would, and never a wrong one.
type propagator struct {
	constraints []linear
	occurs      [][]int32
	inputs      []input
	queries     []query
}

// input is a literal that records observe: that a variable's class is this one or more.
type input struct {
	literal  code
	variable *atom.Variable
	class    int64
}

type query struct {
	literal code
	output  int
}

func newPropagator(f *formulas, questions []*question) *propagator {
	e, p := newEncoding(f, givenAny(questions), false), &propagator{}
	for _, q := range questions {
		for i, formula := range q.formulas {
			p.queries = append(p.queries, query{codeOf(e.literal(formula)), q.output + i})
		}
	}
	for v, meaning := range e.meanings {
		if g := f.gate(meaning); g.kind == cutGate {
			p.inputs = append(p.inputs, input{codeOf(logic.Lit(v)), f.table.Variables[g.variable], g.bound})
		}
	}
	p.constraints, p.occurs = e.linears()
	return p
}

// propagation is a propagator with its working memory.
type propagation struct {
	*propagator
	atoms   *atom.Reader
	agenda  agenda
	isTrue  []uint64 // by literal
	base    []uint64 // isTrue before the query at hand
	changed []code   // since then
	alive   uint64   // the rows that have met no conflict
}

func (p *propagator) newPropagation(atoms *atom.Reader) *propagation {
	n := len(p.constraints)
	return &propagation{
		propagator: p, atoms: atoms, agenda: agenda{queue: make([]int32, 0, 2*n), queued: make([]bool, n)},
		isTrue: make([]uint64, len(p.occurs)), base: make([]uint64, len(p.occurs)), changed: make([]code, 0, len(p.occurs)),
	}
}

func (p *propagation) run(rows int, out []bitmap.Bitmap) {
	for w := range (rows + 63) / 64 {
		p.load(w)
		p.alive = ^uint64(0) >> max(64*(w+1)-rows, 0)
		for c := range p.constraints {
			p.agenda.push(int32(c))
		}
		p.settle()
		copy(p.base, p.isTrue)
		p.changed = p.changed[:0]
		consistent := p.alive
		for _, q := range p.queries {
			p.alive = consistent &^ (p.base[q.literal] | p.base[q.literal^1])
			p.assign(q.literal, p.alive)
			p.settle()
			out[q.output][w] = p.alive | consistent&p.base[q.literal]
			for _, l := range p.changed {
				p.isTrue[l] = p.base[l]
			}
			p.changed = p.changed[:0]
		}
	}
}

func (p *propagation) load(w int) {
	clear(p.isTrue)
	for _, in := range p.inputs {
		first, reaches := in.variable.FirstBit, ^uint64(0)
		for i, class := in.variable.Bits()-1, in.class; i >= 0; i, class = i-1, class>>1 {
			if class&1 != 0 {
				reaches &= p.atoms.CanBeTrue[first+i][w]
			} else {
				reaches |= p.atoms.CanBeTrue[first+i][w]
			}
		}
		observed := p.atoms.CanBeTrue[first][w] ^ p.atoms.CanBeFalse[first][w]
		p.isTrue[in.literal], p.isTrue[in.literal^1] = reaches&observed, observed&^reaches
	}
	copy(p.base, p.isTrue)
}

// assign makes a literal true in those of the rows where it has no value yet.
func (p *propagation) assign(l code, rows uint64) {
	if rows &^= p.isTrue[l] | p.isTrue[l^1]; rows == 0 {
		return
	}
	if p.isTrue[l] == p.base[l] {
		p.changed = append(p.changed, l)
	}
	p.isTrue[l] |= rows
	for _, c := range p.occurs[l^1] {
		p.agenda.push(c)
	}
}

func (p *propagation) settle() {
	for i, ok := p.agenda.pop(); ok; i, ok = p.agenda.pop() {
		c := &p.constraints[i]
		if c.weights != nil {
			p.weigh(c)
			continue
		}
		var some, several, satisfied uint64 // of the literals are not false
		for _, l := range c.literals {
			open := ^p.isTrue[l^1]
			some, several, satisfied = some|open, several|some&open, satisfied|p.isTrue[l]
		}
		p.alive &= some
		if unit := p.alive &^ (several | satisfied); unit != 0 {
			for _, l := range c.literals {
				p.assign(l, unit)
			}
		}
	}
}

// weigh propagates a sum. Each row's slack, the weight that it can still afford to lose, is held in binary across words.
func (p *propagation) weigh(c *linear) {
	spare := -c.bound
	for _, weight := range c.weights {
		spare += weight
	}
	if spare < 0 {
		p.alive = 0
		return
	}
	var digits [64]uint64
	slack := digits[:bits.Len64(uint64(spare))]
	for place := range slack {
		slack[place] = -uint64(spare >> place & 1)
	}
	for i, l := range c.literals {
		if lost := p.isTrue[l^1] & p.alive; lost != 0 {
			p.alive &^= subtract(slack, c.weights[i], lost)
		}
	}
	var tight uint64
	for i, l := range c.literals {
		if i == 0 || c.weights[i] != c.weights[i-1] {
			var trial [64]uint64
			tight = subtract(trial[:copy(trial[:], slack)], c.weights[i], p.alive)
		}
		p.assign(l, tight)
	}
}

// subtract takes an amount from the numbers of some rows, and returns the rows whose numbers were less than that.
func subtract(numbers []uint64, amount int64, rows uint64) (borrow uint64) {
	if amount>>len(numbers) != 0 {
		return rows
	}
	for place, digit := range numbers {
		taken := rows & -uint64(amount>>place&1)
		numbers[place], borrow = digit^taken^borrow, (taken|borrow)&^digit|taken&borrow
	}
	return borrow
}
