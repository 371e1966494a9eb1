package reason

import (
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/lang"
)

// ThreeValued is the yardstick for reasoning: Kleene's logic, as in SQL. A predicate on a masked field is unknown,
// each connective looks only at the values of its parts, and there is no knowledge. It is immutable.
type ThreeValued struct {
	program *Program
	plan    *plan    // gives the value of each predicate
	inputs  []truths // by the plan's question
	gates   []bitmap.Gate
	blocks  uint32
	settled []uint32 // by rule: the block of the rows that it settles, or noRows if Reasoned does not apply

	predicates map[ref]truths
	shared     map[[4]uint32]uint32
}

// truths names the blocks of the rows in which a condition is true, and in which it is false.
type truths struct{ yes, no uint32 }

func (t truths) not() truths { return truths{t.no, t.yes} }

// The constant blocks.
const (
	noRows = iota
	allRows
)

// ThreeValued compiles the yardstick for the program's rules.
func (p *Program) ThreeValued() *ThreeValued {
	t := &ThreeValued{
		program: p, plan: newPlan(p.formulas, nodeBudget), blocks: allRows + 1, settled: make([]uint32, len(p.rules)),
		predicates: map[ref]truths{}, shared: map[[4]uint32]uint32{},
	}
	for i, r := range p.rules {
		if r.Search == nil && p.readOnce(p.appendPredicates(p.appendPredicates(nil, r.When), r.Expect)) {
			continue
		}
		expect := t.condition(r.Expect)
		t.settled[i] = t.gate(expect.yes, allRows, expect.no, allRows)
		if r.When != nil {
			when := t.condition(r.When)
			t.settled[i] = t.gate(when.yes, t.settled[i], when.no, allRows)
		}
	}
	t.plan.build()
	return t
}

func (p *Program) appendPredicates(predicates []ref, e *lang.Expr) []ref {
	if e == nil {
		return predicates
	}
	if !e.Op.Connective() {
		return append(predicates, p.refs[e])
	}
	for _, arg := range e.Args {
		predicates = p.appendPredicates(predicates, arg)
	}
	return predicates
}

// readOnce reports whether each predicate has one variable, and all to itself. Kleene's logic is then complete.
func (p *Program) readOnce(predicates []ref) bool {
	var variables []int
	for _, predicate := range predicates {
		own := p.support(predicate)
		if len(own) > 1 {
			return false
		}
		variables = append(variables, own...)
	}
	slices.Sort(variables)
	return len(variables) == len(slices.Compact(variables))
}

func (t *ThreeValued) condition(e *lang.Expr) truths {
	if !e.Op.Connective() {
		return t.predicate(t.program.refs[e])
	}
	left := t.condition(e.Args[0])
	if e.Op == lang.Not {
		return left.not()
	}
	for _, arg := range e.Args[1:] {
		switch right := t.condition(arg); e.Op {
		case lang.And:
			left = t.and(left, right)
		case lang.Or:
			left = t.and(left.not(), right.not()).not()
		case lang.Implies:
			left = t.and(left, right.not()).not()
		case lang.Xor:
			left = t.xor(left, right)
		default:
			left = t.xor(left, right).not()
		}
	}
	return left
}

func (t *ThreeValued) predicate(r ref) truths {
	input, ok := t.predicates[r]
	if !ok {
		t.plan.ask(knowledge{}, r)
		input, t.blocks = truths{t.blocks, t.blocks + 1}, t.blocks+2
		t.predicates[r], t.inputs = input, append(t.inputs, input)
	}
	return input
}

func (t *ThreeValued) and(a, b truths) truths {
	return truths{t.gate(a.yes, b.yes, noRows, noRows), t.gate(a.no, allRows, b.no, allRows)}
}

func (t *ThreeValued) xor(a, b truths) truths {
	return truths{t.gate(a.yes, b.no, a.no, b.yes), t.gate(a.yes, b.yes, a.no, b.no)}
}

// gate returns the block of (a and b) or (c and d).
func (t *ThreeValued) gate(a, b, c, d uint32) uint32 {
	key := [4]uint32{a, b, c, d}
	if t.shared[key] == noRows {
		t.shared[key], t.gates = t.blocks, append(t.gates, bitmap.NewGate(t.blocks, a, b, c, d))
		t.blocks++
	}
	return t.shared[key]
}

// Differs is false for a rule whose outcomes in three-valued logic are just those of WithoutKnowledge.
func (t *ThreeValued) Differs(rule int) bool { return t.settled[rule] != noRows }

// Yardstick applies three-valued logic to the batches of a Judge.
type Yardstick struct {
	*ThreeValued
	judge  *Judge
	runner *runner
	memory [][]bitmap.Block // all the gates' blocks, for each block of rows
}

// NewYardstick returns the yardstick that goes with a judge of the same program.
func (t *ThreeValued) NewYardstick(j *Judge) *Yardstick {
	return &Yardstick{ThreeValued: t, judge: j, runner: t.plan.newRunner(j.atoms)}
}

// Read follows each call of the judge's Judge.
func (y *Yardstick) Read() {
	if len(y.gates) == 0 {
		return
	}
	y.runner.run(y.judge.rows)
	var all bitmap.Block
	for w := range all {
		all[w] = ^uint64(0)
	}
	for at := range bitmap.Words(y.judge.rows) / bitmap.BlockWords {
		if at == len(y.memory) {
			y.memory = append(y.memory, make([]bitmap.Block, y.blocks))
			y.memory[at][allRows] = all
		}
		for i, q := range y.plan.questions {
			observed := all
			for _, v := range q.variables {
				bit := y.program.table.Variables[v].FirstBit
				canBeTrue, canBeFalse := y.judge.atoms.CanBeTrue[bit].Block(at), y.judge.atoms.CanBeFalse[bit].Block(at)
				for w := range observed {
					observed[w] &= canBeTrue[w] ^ canBeFalse[w]
				}
			}
			yes, no := &y.memory[at][y.inputs[i].yes], &y.memory[at][y.inputs[i].no]
			for w, value := range y.runner.out[q.output].Block(at) {
				yes[w], no[w] = observed[w]&value, observed[w]&^value
			}
		}
		bitmap.Run(y.gates, y.memory[at])
	}
}

// Reasoned writes the rows that three-valued logic leaves unknown but that are not among the judge's unknown ones, and
// reports whether there may be any. It is for a rule that Differs.
func (y *Yardstick) Reasoned(rule int, unknown, into bitmap.Bitmap) bool {
	var found uint64
	for at := range bitmap.Words(y.judge.rows) / bitmap.BlockWords {
		settled, unknown, into := &y.memory[at][y.settled[rule]], unknown.Block(at), into.Block(at)
		for w := range into {
			into[w] = ^(settled[w] | unknown[w])
			found |= into[w]
		}
	}
	return found != 0
}
