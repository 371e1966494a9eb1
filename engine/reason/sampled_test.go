package reason

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// completed fills in a record at random.
func (c sumsCase) completed(r record) valuation {
	v := c.valuation()
	for name, value := range r {
		if number, ok := new(big.Rat).SetString(value); ok {
			v[name] = number
		} else {
			v[name] = truthValue(value == "true")
		}
	}
	return v
}

func (c sumsCase) result(rule int, v valuation) Result {
	switch {
	case !c.whens[rule].holds(v):
		return OutOfScope
	case c.expects[rule].holds(v):
		return Proved
	}
	return Refuted
}

// meets interprets the claims that explanations make about numbers.
func (v valuation) meets(claim *lang.Expr) bool {
	switch claim.Op {
	case lang.And:
		return !slices.ContainsFunc(claim.Args, func(e *lang.Expr) bool { return !v.meets(e) })
	case lang.Or:
		return slices.ContainsFunc(claim.Args, v.meets)
	}
	return claim.Op.Accepts(v[claim.Args[0].String()].Cmp(claim.Args[1].Value))
}

func forRandomSums(t *testing.T, cases int, check func(c sumsCase, j *Judge, b *column.Batch)) {
	for seed := range uint64(cases) {
		c := newSumsCase(seed, map[uint64][]string{1: realFields}[seed%4], seed%4 == 2, 3, 6)
		j, b := c.problem(t).judge(t, nodeBudget, c.records)
		check(c, j, b)
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

// No sampled completion may be missing from an outcome, and an unknown record must have two that disagree.
func TestArithmeticAgreesWithCompletions(t *testing.T) {
	witnesses, steps := 0, 0
	forRandomSums(t, 60, func(c sumsCase, j *Judge, _ *column.Batch) {
		for row, r := range c.records {
			for rule := range c.expects {
				x := j.Explain(rule, row)
				c.checkSamples(t, j, x, rule, row)
				for _, step := range x.Argument.steps() {
					if step.Move == Computes {
						steps++
					}
				}
				if x.Result == Unknown && j.program.ProofSystem(rule) == "" && len(x.Completions) != 2 {
					t.Errorf("completions: %v", x.Completions)
				}
				for _, completion := range x.Completions {
					if c.checkCompletion(t, r, rule, completion, x.Contradiction == nil) {
						witnesses++
					}
				}
				if t.Failed() {
					t.Log(c.describe(rule, row))
					return
				}
			}
		}
	})
	if witnesses < 500 || steps < 10 {
		t.Errorf("only %d completions and %d steps were checked", witnesses, steps)
	}
}

func (a *Argument) steps() []Step {
	if a == nil {
		return nil
	}
	return a.Steps
}

func (c sumsCase) checkSamples(t *testing.T, j *Judge, x Explanation, rule, row int) {
	for range 20 {
		v := c.completed(c.records[row])
		result := c.result(rule, v)
		if !j.WithoutKnowledge(rule).at(row)[result] {
			t.Errorf("without knowledge, %v is missed", v)
		}
		if !allHold(c.knowledge, v) {
			continue
		}
		if !j.Outcome(rule).at(row)[result] || j.Contradictions().Get(row) || x.Contradiction != nil || x.Argument != nil && x.Shown != result {
			t.Errorf("%v is missed", v)
		}
		for _, r := range x.Ranges {
			if r.Known != nil && !v.meets(r.Known) || r.Needed != nil && result == Proved && !v.meets(r.Needed) {
				t.Errorf("%v is outside %v", v, r)
			}
		}
		for _, step := range x.Argument.steps() {
			if step.Move == Computes && !v.meets(step.Claim) {
				t.Errorf("%v goes against %v", v, step.Claim)
			}
		}
	}
}

// checkCompletion reports false for one that gives a comparison a truth value, and not numbers.
func (c sumsCase) checkCompletion(t *testing.T, r record, rule int, completion Completion, informed bool) bool {
	filled := maps.Clone(r)
	for _, value := range completion.Values {
		name, number, _ := strings.Cut(strings.ReplaceAll(value, " / ", "/"), " = ")
		exact, ok := new(big.Rat).SetString(number)
		switch boolean, negated := strings.CutPrefix(value, "not "); {
		case slices.Contains(booleanFields, boolean):
			filled[boolean] = fmt.Sprint(!negated)
		case !ok || !slices.Contains(realFields, name):
			return false
		case c.integers[name] && !exact.IsInt():
			t.Errorf("%s is not whole", value)
		default:
			filled[name] = number
		}
	}
	v := c.completed(filled)
	if got := c.result(rule, v); got != completion.Result {
		t.Errorf("%v gives %v", completion, got)
	}
	for _, line := range c.knowledge {
		words := strings.FieldsFunc(line.text, func(r rune) bool { return r < 'a' || r > 'z' })
		if informed && !line.holds(v) && !slices.ContainsFunc(words, func(word string) bool { return v[word] != nil && filled[word] == "" }) {
			t.Errorf("%v breaks %s", completion, line.text)
		}
	}
	return true
}

func TestBoundsRuleOutOnlyWhatEliminationDoes(t *testing.T) {
	gains := 0
	forRandomSums(t, 100, func(c sumsCase, exact *Judge, b *column.Batch) {
		j := exact.program.NewJudge(&column.Schema{})
		j.Judge(b)
		j.runner.run(b.Len)
		j.findContradictions()
		for _, task := range slices.Concat(j.refiner.consistency, j.refiner.rules) {
			task.overBudget[0] = ^j.contradictions[0]
		}
		j.refiner.propagateBounds(j.contradictions)
		for row, r := range c.records {
			for range 20 {
				v := c.completed(r)
				for rule := range c.expects {
					if allHold(c.knowledge, v) && (j.contradictions.Get(row) || !j.Outcome(rule).at(row)[c.result(rule, v)]) {
						t.Errorf("%v is missed\n%s", v, c.describe(rule, row))
					}
				}
			}
			for rule := range c.expects {
				task := j.refiner.taskOf[j.program.rules[rule].informed]
				if task == nil || exact.contradictions.Get(row) || j.program.ProofSystem(rule) != "" {
					continue
				}
				if j.contradictions.Get(row) || !j.Outcome(rule).at(row).covers(exact.Outcome(rule).at(row)) {
					t.Errorf("bounds give %v\n%s", j.Outcome(rule).at(row), c.describe(rule, row))
				}
				if task.open.Get(row) && j.Outcome(rule).At(row) != Unknown {
					gains++
				}
			}
		}
	})
	if gains < 10 {
		t.Errorf("bounds settled only %d", gains)
	}
}
