package reason

import (
	"math/bits"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
)

// rounds is how often all the short clauses are applied to a whole block, in each direction. Few rows still change
// after that, and following single literals is then cheaper.
const rounds = 3

// always is the literal that pads a clause of fewer than three.
const always logic.Code = 1

// propagator answers questions by unit propagation over bitmaps. It finds fewer formulas impossible than a circuit
// would, and never a wrong one.
type propagator struct {
	inputs  []input
	queries []query

	gates    [2][]bitmap.Gate  // the clauses of up to three literals, forward and backward
	triggers [][][2]logic.Code // by literal: the rest of each such clause that it goes against
	others   []linear
	occurs   [][]int32 // by literal: in others
}

// input is a literal that records observe: that a variable's class is this one or more.
type input struct {
	literal         logic.Code
	firstBit, width int
	class           int64
}

type query struct {
	literal logic.Code
	output  int
}

func newPropagator(f *formulas, questions []*question) *propagator {
	e, p := newEncoding(f, givenAny(questions), false), &propagator{}
	for _, q := range questions {
		for i, formula := range q.formulas {
			p.queries = append(p.queries, query{e.literal(formula).Code(), q.output + i})
		}
	}
	for v, meaning := range e.meanings {
		if g := f.gate(meaning); g.kind == cutGate {
			variable := f.table.Variables[g.variable]
			p.inputs = append(p.inputs, input{logic.Lit(v).Code(), variable.FirstBit, variable.Bits(), g.bound})
		}
	}
	p.triggers = make([][][2]logic.Code, 2*len(e.meanings))
	for _, c := range e.linears() {
		if c.weights != nil || len(c.literals) > 3 || len(c.literals) == 0 {
			p.others = append(p.others, c)
			continue
		}
		padded := append(slices.Clone(c.literals), always^1, always^1)
		for i, l := range c.literals {
			a, b := padded[(i+1)%3], padded[(i+2)%3]
			p.triggers[l^1] = append(p.triggers[l^1], [2]logic.Code{a, b})
			p.gates[0] = append(p.gates[0], bitmap.NewGate(uint32(l), uint32(l), uint32(l), uint32(a^1), uint32(b^1)))
		}
	}
	p.gates[1] = slices.Clone(p.gates[0])
	slices.Reverse(p.gates[1])
	p.occurs = occurrences(p.others, len(p.triggers))
	return p
}

// propagation is a propagator with its working memory. Rounds work on blocks, and all else on one word of each.
type propagation struct {
	*propagator
	atoms          *atom.Reader
	blocks, before []bitmap.Block // by literal: where it is true, after and before the last round

	isTrue  []uint64     // by literal
	fresh   []uint64     // the part of isTrue whose consequences are yet to be drawn
	base    []uint64     // isTrue before the query at hand
	changed []logic.Code // since then
	alive   uint64       // the rows that have met no conflict

	literals    agenda[logic.Code]
	constraints agenda[int32]
}

func (p *propagator) newPropagation(atoms *atom.Reader) *propagation {
	n := len(p.triggers)
	return &propagation{
		propagator: p, atoms: atoms, blocks: make([]bitmap.Block, n), before: make([]bitmap.Block, n),
		isTrue: make([]uint64, n), fresh: make([]uint64, n), base: make([]uint64, n), changed: make([]logic.Code, 0, n),
		literals: newAgenda[logic.Code](n), constraints: newAgenda[int32](len(p.others)),
	}
}

func (p *propagation) run(rows int, out []bitmap.Bitmap) {
	for w := range (rows + 63) / 64 {
		if w%bitmap.BlockWords == 0 {
			p.applyClauses(w / bitmap.BlockWords)
		}
		p.alive = ^uint64(0) >> max(64*(w+1)-rows, 0)
		p.finish(w % bitmap.BlockWords)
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

func (p *propagation) applyClauses(block int) {
	clear(p.blocks)
	for w := range p.blocks[always] {
		p.blocks[always][w] = ^uint64(0)
	}
	for _, in := range p.inputs {
		reaches := p.blocks[always]
		for i, class := in.width-1, in.class; i >= 0; i, class = i-1, class>>1 {
			either := uint64(class&1 - 1)
			for w, bit := range p.atoms.CanBeTrue[in.firstBit+i].Block(block) {
				reaches[w] = reaches[w]&bit | (reaches[w]|bit)&either
			}
		}
		canBeFalse := p.atoms.CanBeFalse[in.firstBit].Block(block)
		for w, canBeTrue := range p.atoms.CanBeTrue[in.firstBit].Block(block) {
			observed := canBeTrue ^ canBeFalse[w]
			p.blocks[in.literal][w], p.blocks[in.literal^1][w] = observed&reaches[w], observed&^reaches[w]
		}
	}
	for i := range 2 * rounds {
		if i == 2*rounds-1 {
			copy(p.before, p.blocks)
		}
		bitmap.Run(p.gates[i%2], p.blocks)
	}
}

// finish draws, for one word, the consequences that the rounds left over.
func (p *propagation) finish(w int) {
	for l := range p.blocks {
		p.isTrue[l], p.fresh[l] = p.blocks[l][w], p.blocks[l][w]&^p.before[l][w]
		p.alive &^= p.blocks[l][w] & p.blocks[l^1][w]
		if p.fresh[l] != 0 {
			p.literals.push(logic.Code(l))
		}
	}
	for c := range p.others {
		p.constraints.push(int32(c))
	}
	copy(p.base, p.isTrue)
	p.settle()
	copy(p.base, p.isTrue)
	p.changed = p.changed[:0]
}

// assign makes a literal true in some rows. Those in which it is false are in conflict.
func (p *propagation) assign(l logic.Code, rows uint64) {
	p.alive &^= rows & p.isTrue[l^1]
	rows &= p.alive &^ p.isTrue[l]
	if rows == 0 {
		return
	}
	if p.isTrue[l] == p.base[l] {
		p.changed = append(p.changed, l)
	}
	p.isTrue[l] |= rows
	p.fresh[l] |= rows
	p.literals.push(l)
}

func (p *propagation) settle() {
	for {
		if l, ok := p.literals.pop(); ok {
			p.follow(l)
		} else if i, ok := p.constraints.pop(); ok {
			p.examine(&p.others[i])
		} else {
			return
		}
	}
}

func (p *propagation) follow(l logic.Code) {
	rows, isTrue := p.fresh[l]&p.alive, p.isTrue
	p.fresh[l] = 0
	for _, rest := range p.triggers[l] {
		a, b := rest[0], rest[1]
		falseA, falseB := isTrue[a^1], isTrue[b^1]
		if forced := rows & (falseA | falseB) &^ (isTrue[a] | isTrue[b]); forced != 0 {
			p.assign(a, forced&falseB)
			p.assign(b, forced&falseA)
		}
	}
	for _, c := range p.occurs[l^1] {
		p.constraints.push(c)
	}
}

func (p *propagation) examine(c *linear) {
	if c.weights != nil {
		p.weigh(c)
		return
	}
	var some, several, satisfied uint64 // some, or several, of the literals are not false
	for _, l := range c.literals {
		open := ^p.isTrue[l^1]
		some, several, satisfied = some|open, several|some&open, satisfied|p.isTrue[l]
	}
	p.alive &= some
	if unit := p.alive &^ (several | satisfied); unit != 0 {
		for _, l := range c.literals {
			p.assign(l, unit&^p.isTrue[l^1])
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
	var tight uint64 // the rows that cannot afford to lose the literal
	for i, l := range c.literals {
		if i == 0 || c.weights[i] != c.weights[i-1] {
			var trial [64]uint64
			tight = subtract(trial[:copy(trial[:], slack)], c.weights[i], p.alive)
		}
		p.assign(l, tight&^p.isTrue[l^1])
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
