package reason

import (
	"fmt"
	"slices"
	"testing"

	"pacstream/engine/atom"
	"pacstream/engine/lang"
)

// kleene is the naive twin: 1 is true, -1 false and 0 unknown. Which predicates are constant, and so never unknown,
// it takes from the program.
func kleene(j *Judge, row int, in interpreter, e *lang.Expr) int {
	if !e.Op.Connective() {
		p := j.program
		if slices.ContainsFunc(p.support(p.refs[e]), func(v int) bool { return j.atoms.Class(p.table.Variables[v], row) == atom.Masked }) {
			return 0
		}
		return map[bool]int{true: 1, false: -1}[in.holds(e)]
	}
	value := kleene(j, row, in, e.Args[0])
	if e.Op == lang.Not {
		return -value
	}
	for _, arg := range e.Args[1:] {
		next := kleene(j, row, in, arg)
		value = map[lang.Op]int{
			lang.And: min(value, next), lang.Or: max(value, next), lang.Implies: max(-value, next), lang.Xor: -value * next, lang.Iff: value * next,
		}[e.Op]
	}
	return value
}

func reasoned(j *Judge, rule, row int) bool {
	y, rows := j.program.ThreeValued().NewYardstick(j), atom.Bitmaps(2)
	if !y.Differs(rule) {
		return j.WithoutKnowledge(rule).At(row) == Unknown && j.Outcome(rule).At(row) != Unknown
	}
	rows[0][0] = j.Outcome(rule).unknown(0)
	y.Read()
	return y.Reasoned(rule, rows[0], rows[1]) && rows[1].Get(row)
}

func TestTheYardstickAgreesWithKleene(t *testing.T) {
	gains := 0
	forRandomCases(t, 30, false, nodeBudget, nil, func(p problem, j *Judge, row int, r record) {
		in := r.completions()[0]
		for i, rule := range p.rules {
			when := 1
			if rule.When != nil {
				when = kleene(j, row, in, rule.When)
			}
			settled := when < 0 || when > 0 && kleene(j, row, in, rule.Expect) != 0
			want := !settled && j.Outcome(i).At(row) != Unknown
			if got := reasoned(j, i, row); got != want {
				t.Errorf("rule %d: reasoned is %v", i, got)
			} else if got {
				gains++
			}
		}
	})
	if gains == 0 {
		t.Error("reasoning never added anything")
	}
}

func TestWhatReasoningAddsToThreeValuedLogic(t *testing.T) {
	p := newProblem(t, nil, []string{"c -> n > 2"}, []string{"x > 2 -> x > 1", "a or not a", "n > 1", "c or n > 1", "at_least(1, a, b)", "a or b"})
	j, _ := p.judge(t, nodeBudget, []record{{"b": "true", "c": "true"}})
	var got []bool
	for i := range p.rules {
		got = append(got, reasoned(j, i, 0))
	}
	if want := "[true true true false true false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
