package reason

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

func source(line int, text string) lang.Source {
	return lang.Source{Text: text, Locate: func(int) string { return fmt.Sprintf("line %d", line) }}
}

// problem is what a rules file gives.
type problem struct {
	declared  []lang.Declaration
	knowledge []*lang.Expr
	rules     []Rule
	types     *lang.Types
}

// newProblem reads rules as "expect" or "when => expect".
func newProblem(t testing.TB, declared []lang.Declaration, knowledge, rules []string) problem {
	t.Helper()
	p := problem{declared: declared}
	var conditions []*lang.Expr
	parse := func(text string) *lang.Expr {
		e, err := lang.Parse(source(len(conditions)+1, text))
		if err != nil {
			t.Fatal(err)
		}
		conditions = append(conditions, e)
		return e
	}
	for _, line := range knowledge {
		p.knowledge = append(p.knowledge, parse(line))
	}
	for _, text := range rules {
		if when, expect, ok := strings.Cut(text, "=>"); ok {
			p.rules = append(p.rules, Rule{When: parse(when), Expect: parse(expect)})
		} else {
			p.rules = append(p.rules, Rule{Expect: parse(text)})
		}
	}
	var err error
	p.types, err = lang.Check(declared, conditions)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p problem) judge(t testing.TB, budget int, records []record) (*Judge, *column.Batch) {
	t.Helper()
	program, err := compile(p.types, p.knowledge, p.rules, budget)
	if err != nil {
		t.Fatal(err)
	}
	var schema column.Schema
	j := program.NewJudge(&schema)
	b := batchOf(&schema, records)
	j.Judge(b)
	return j, b
}

func (g generator) problem(t *testing.T) problem {
	declared := []lang.Declaration{{Name: source(0, "n"), Type: "integer"}, {Name: source(0, "s")}, {Name: source(0, "x"), Type: "number"}}
	for _, name := range fieldNames[:3] {
		declared = append(declared, lang.Declaration{Name: source(0, name), Type: "boolean"})
	}
	if g.IntN(3) == 0 {
		declared[0].Min = &lang.Literal{Source: source(0, "1")}
	}
	if g.IntN(3) == 0 {
		declared[1].Values = []lang.Literal{{Source: source(0, "p")}, {Source: source(0, "q")}}
	}
	var knowledge []string
	for range g.IntN(4) {
		knowledge = append(knowledge, g.condition(1)+" -> "+g.condition(1))
	}
	return newProblem(t, declared, knowledge, []string{g.condition(3), g.condition(1), g.condition(1) + "=>" + g.condition(2)})
}

// forRandomCases calls check on random records under random problems whose knowledge is consistent.
func forRandomCases(t *testing.T, cases int, free bool, budget int, search *Search, check func(p problem, j *Judge, row int, r record)) {
	for seed := range uint64(cases) {
		g := generator{rand.New(rand.NewPCG(seed, 1)), free}
		p := g.problem(t)
		for i := range p.rules {
			p.rules[i].Search = search
		}
		records := make([]record, 12)
		for i := range records {
			records[i] = g.record()
		}
		if _, err := compile(p.types, p.knowledge, p.rules, budget); err != nil {
			if !strings.Contains(err.Error(), "contradicts itself") || len(satisfying(records[0].completions(), p.lines()...)) > 0 {
				t.Fatalf("seed %d: %v", seed, err)
			}
			continue
		}
		j, _ := p.judge(t, budget, records)
		for row, r := range records {
			check(p, j, row, r)
			if t.Failed() {
				t.Fatalf("seed %d, record %v, knowledge %v, rules %v", seed, r, p.lines(), p.rules)
			}
		}
	}
}

func (p problem) lines() []*lang.Expr { return slices.Concat(p.knowledge, p.types.Knowledge()) }

func TestOutcomesAgreeWithAllCompletions(t *testing.T) {
	forRandomCases(t, 120, false, nodeBudget, nil, func(p problem, j *Judge, row int, r record) {
		all := r.completions()
		allowed := satisfying(all, p.lines()...)
		if j.Contradictions().Get(row) != (len(allowed) == 0) {
			t.Errorf("wrong about the contradiction: %d completions", len(allowed))
		}
		checkBroken(t, p, j, row, all)
		if len(allowed) == 0 {
			allowed = all
		}
		for i, rule := range p.rules {
			with, without := possibleIn(allowed, rule), possibleIn(all, rule)
			if j.Outcome(i).at(row) != with || j.WithoutKnowledge(i).at(row) != without || with != without && !j.program.UsesKnowledge(i) {
				t.Errorf("rule %d: got %v and %v, want %v and %v", i, j.Outcome(i).at(row), j.WithoutKnowledge(i).at(row), with, without)
			}
		}
	})
}

func checkBroken(t *testing.T, p problem, j *Judge, row int, all []interpreter) {
	var charged, alone []*lang.Expr
	for line, rows := range j.Broken() {
		if rows.Get(row) {
			charged = append(charged, p.lines()[line])
		}
	}
	for _, line := range p.lines() {
		if len(satisfying(all, line)) == 0 {
			alone = append(alone, line)
		}
	}
	if alone != nil && !slices.Equal(charged, alone) || j.Contradictions().Get(row) != (len(satisfying(all, charged...)) == 0) {
		t.Errorf("charged to %v; breaks %v alone", charged, alone)
	}
}

// checkSound allows an outcome that no completion has, but only where something is masked.
func checkSound(t *testing.T) func(p problem, j *Judge, row int, r record) {
	return func(p problem, j *Judge, row int, r record) {
		all := r.completions()
		allowed := satisfying(all, p.lines()...)
		if contradicts := j.Contradictions().Get(row); contradicts && len(allowed) > 0 || !contradicts && len(all) == 1 && len(allowed) == 0 {
			t.Errorf("wrong about the contradiction: %d completions", len(allowed))
		} else if contradicts {
			allowed = all
		}
		for i, rule := range p.rules {
			got, want := j.Outcome(i).at(row), possibleIn(allowed, rule)
			if !got.covers(want) || got == (possible{}) || len(all) == 1 && got != want || !j.WithoutKnowledge(i).at(row).covers(possibleIn(all, rule)) {
				t.Errorf("rule %d: got %v, want %v", i, got, want)
			}
		}
	}
}

func TestFreePropositionsAreSound(t *testing.T) {
	forRandomCases(t, 60, true, nodeBudget, nil, checkSound(t))
}

func TestPropagationIsSound(t *testing.T) {
	forRandomCases(t, 60, false, 0, nil, checkSound(t))
	forRandomCases(t, 30, true, 20, nil, checkSound(t))
}

func TestPropagationChainsUnits(t *testing.T) {
	p := newProblem(t, nil, []string{"a -> b or c", "b -> x > 5", "c -> x > 7", "at_most(1, d, e, x > 3)"}, []string{"x > 3", "d => not a"})
	j, _ := p.judge(t, 0, []record{{"a": "true"}})
	if got := j.Outcome(0).at(0); got != (possible{true, false, false}) || !j.program.rules[0].informed.propagated {
		t.Errorf("x > 3: got %v", got)
	}
	if got := j.Outcome(1).at(0); got != (possible{false, false, true}) {
		t.Errorf("d: got %v", got)
	}
}

func TestContradictoryKnowledgeNamesItsLines(t *testing.T) {
	p := newProblem(t, nil, []string{"a or b", "a -> x > 5", "c or a", "b -> x > 7", "x < 3"}, nil)
	for _, budget := range []int{0, nodeBudget} {
		_, err := compile(p.types, p.knowledge, nil, budget)
		want := "line 1: the knowledge contradicts itself; no record can satisfy:\n" +
			"  line 1: a or b\n  line 2: a -> x > 5\n  line 4: b -> x > 7\n  line 5: x < 3"
		if err == nil || err.Error() != want {
			t.Errorf("got %v", err)
		}
	}
}

func TestJudgeAllocatesNothing(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 1))}
	records := make([]record, 1000)
	for i := range records {
		records[i] = g.record()
	}
	p := newProblem(t, nil, []string{"a -> x > 1", `at_most(1, a, b, s = "p")`}, []string{"x * 2 = n or x < n", "b => n in (1, 3)"})
	for _, budget := range []int{0, nodeBudget} {
		j, b := p.judge(t, budget, records)
		if allocations := testing.AllocsPerRun(3, func() { j.Judge(b) }); allocations != 0 {
			t.Errorf("budget %d: %v allocations", budget, allocations)
		}
	}
}
