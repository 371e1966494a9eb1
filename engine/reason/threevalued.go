package reason

import (
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/lang"
)

// ThreeValued is the yardstick for reasoning: Kleene's logic, as in SQL. A predicate on a masked field is unknown,
// each connective looks only at the values of its parts, and there is no knowledge. It is immutable.
type ThreeValued struct {
	program    *Program
	plan       *plan // gives the value of each predicate
	predicates map[ref]*question
	outdone    []bool // by rule: whether reasoning can ever settle more
}

// ThreeValued compiles the yardstick for the program's rules.
func (p *Program) ThreeValued() *ThreeValued {
	t := &ThreeValued{program: p, plan: newPlan(p.formulas, nodeBudget), predicates: map[ref]*question{}}
	for i, r := range p.rules {
		predicates := p.appendPredicates(p.appendPredicates(nil, r.When), r.Expect)
		t.outdone = append(t.outdone, p.UsesKnowledge(i) || !p.readOnce(predicates))
		for _, predicate := range predicates {
			if t.outdone[i] && t.predicates[predicate] == nil {
				t.predicates[predicate] = t.plan.ask(knowledge{}, predicate)
			}
		}
	}
	t.plan.build()
	return t
}

func connective(op lang.Op) bool { return lang.Not <= op && op <= lang.Iff }

func (p *Program) appendPredicates(predicates []ref, e *lang.Expr) []ref {
	if e == nil {
		return predicates
	}
	if !connective(e.Op) {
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

// Outdone is false for a rule that reasoning never settles in more records than three-valued logic does.
func (t *ThreeValued) Outdone(rule int) bool { return t.outdone[rule] }

// truths are the rows in which a condition is true, and those in which it is false.
type truths struct{ yes, no bitmap.Bitmap }

func (t truths) not() truths { return truths{t.no, t.yes} }

func newTruths() truths {
	pair := atom.Bitmaps(2)
	return truths{pair[0], pair[1]}
}

// Yardstick applies three-valued logic to the batches of a Judge.
type Yardstick struct {
	*ThreeValued
	judge   *Judge
	runner  *runner
	values  []truths // by the output of a predicate
	scratch []truths // by depth
	words   int
}

// NewYardstick returns the yardstick that goes with a judge of the same program.
func (t *ThreeValued) NewYardstick(j *Judge) *Yardstick {
	y := &Yardstick{ThreeValued: t, judge: j, runner: t.plan.newRunner(j.atoms)}
	for i, no := range atom.Bitmaps(t.plan.outputs) {
		y.values = append(y.values, truths{y.runner.out[i], no})
	}
	return y
}

// Read follows each call of the judge's Judge.
func (y *Yardstick) Read() {
	y.words = (y.judge.rows + 63) / 64
	y.runner.run(y.judge.rows)
	for _, q := range y.plan.questions {
		yes, no := y.values[q.output].yes[:y.words], y.values[q.output].no[:y.words]
		for w := range yes {
			no[w] = ^yes[w]
		}
		for _, v := range q.variables {
			bit := y.program.table.Variables[v].FirstBit
			canBeTrue, canBeFalse := y.judge.atoms.CanBeTrue[bit][:len(yes)], y.judge.atoms.CanBeFalse[bit][:len(yes)]
			for w := range yes {
				observed := canBeTrue[w] ^ canBeFalse[w]
				yes[w], no[w] = yes[w]&observed, no[w]&observed
			}
		}
	}
}

// Reasoned writes the rows that the judge settles and three-valued logic leaves unknown, for a rule that is Outdone.
func (y *Yardstick) Reasoned(rule int, into bitmap.Bitmap) {
	r, outcome := y.program.rules[rule], y.judge.Outcome(rule)
	expect := y.evaluate(r.Expect, 0)
	for w := range y.words {
		into[w] = expect.yes[w] | expect.no[w]
	}
	if r.When != nil {
		when := y.evaluate(r.When, 0)
		for w := range y.words {
			into[w] = into[w]&when.yes[w] | when.no[w]
		}
	}
	for w := range y.words {
		into[w] = ^(into[w] | outcome.unknown(w))
	}
}

// evaluate may overwrite the scratch from the given depth on.
func (y *Yardstick) evaluate(e *lang.Expr, depth int) truths {
	switch {
	case !connective(e.Op):
		return y.values[y.predicates[y.program.refs[e]].output]
	case e.Op == lang.Not:
		return y.evaluate(e.Args[0], depth).not()
	}
	for len(y.scratch) <= depth {
		y.scratch = append(y.scratch, newTruths())
	}
	left := y.evaluate(e.Args[0], depth)
	for _, arg := range e.Args[1:] {
		right, out := y.evaluate(arg, depth+1), y.scratch[depth]
		switch e.Op {
		case lang.And:
			left = y.and(out, left, right)
		case lang.Or:
			left = y.and(out, left.not(), right.not()).not()
		case lang.Implies:
			left = y.and(out, left, right.not()).not()
		case lang.Xor:
			left = y.xor(out, left, right)
		default:
			left = y.xor(out, left, right).not()
		}
	}
	return left
}

func (y *Yardstick) and(out, a, b truths) truths {
	for w := range y.words {
		out.yes[w], out.no[w] = a.yes[w]&b.yes[w], a.no[w]|b.no[w]
	}
	return out
}

func (y *Yardstick) xor(out, a, b truths) truths {
	for w := range y.words {
		out.yes[w], out.no[w] = a.yes[w]&b.no[w]|a.no[w]&b.yes[w], a.yes[w]&b.yes[w]|a.no[w]&b.no[w]
	}
	return out
}
